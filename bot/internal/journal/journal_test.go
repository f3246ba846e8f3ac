package journal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// rig is the journal of the cluster staging, in a fleet that also has prod.
type rig struct {
	*Journal
	t    *testing.T
	lost atomic.Int32
}

func newRig(t *testing.T, now time.Time) *rig {
	ns := kubetest.New(t)
	return &rig{t: t, Journal: New(Config{
		Client: ns.Client, Namespace: ns.Name, Cluster: "staging", OtherClusters: []string{"prod"}, Now: func() time.Time { return now },
		MayBeIdle: neverIdle,
	})}
}

func (r *rig) Changed(change.Record) {}
func (r *rig) Lost(string, error)    { r.lost.Add(1) }

// watch fills the listings, and keeps them current until the test ends.
func (r *rig) watch() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx, r) })
	r.t.Cleanup(func() { cancel(); running.Wait() })
	kubetest.Eventually(r.t, "the listings are filled", r.Ready)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// plant stores a record behind the journal's back, after one replacement in its JSON.
func (r *rig) plant(record change.Record, old, replacement string) {
	r.t.Helper()
	object, err := encode(record)
	r.must(err)
	object.Data[dataKey] = strings.Replace(object.Data[dataKey], old, replacement, 1)
	if record.Revision == "" {
		_, err = r.configMaps.Create(r.t.Context(), object, metav1.CreateOptions{})
	} else {
		_, err = r.configMaps.Update(r.t.Context(), object, metav1.UpdateOptions{})
	}
	r.must(err)
}

func scale(header change.Header, cluster string) change.Record {
	target := actions.Target{Cluster: cluster, Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
	return change.New(header, change.NewStep(actions.Plan{Change: actions.Change{Target: target, Action: actions.Scale{To: 5}}}, 0))
}

func post(r *change.Record) error {
	r.Posted++
	return nil
}

func TestOneCreatorWinsAndNoUpdateIsLost(t *testing.T) {
	t.Parallel()
	journal, record := newRig(t, time.Now()), scale(change.Header{ID: change.ID("tap")}, "staging")
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if _, err := journal.Create(t.Context(), record); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, ErrExists) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	first, err := journal.Get(t.Context(), record.ID)
	if err != nil || winners.Load() != 1 {
		t.Fatalf("%d created it: %v", winners.Load(), err)
	}
	for range 8 {
		racers.Go(func() {
			if _, err := journal.Update(t.Context(), first, post); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	last, err := journal.Get(t.Context(), record.ID)
	if err != nil || last.Posted != 8 || !Newer(last, first) || Newer(first, last) {
		t.Errorf("after 8 updates from one stale copy: %+v, %v", last.Header, err)
	}
}

func TestListingsHaveOwnWritesAtOnce(t *testing.T) {
	t.Parallel()
	journal := newRig(t, time.Now())
	journal.watch()
	record, err := journal.Create(t.Context(), scale(change.Header{ID: change.ID("tap")}, "staging"))
	for updates := range 20 {
		journal.must(err)
		if open := journal.Open(); len(open) != 1 || open[0].Posted != updates {
			t.Fatalf("after %d updates the listing is %+v", updates, open)
		}
		record, err = journal.Update(t.Context(), record, post)
	}
}

func TestASummaryIsNeverStored(t *testing.T) {
	t.Parallel()
	journal := newRig(t, time.Now())
	record, err := journal.Create(t.Context(), scale(change.Header{ID: change.ID("tap"), Closed: true}, "staging"))
	journal.must(err)
	_, err = journal.Update(t.Context(), record.Summary(), post)
	journal.must(err)
	if stored, err := journal.Get(t.Context(), record.ID); err != nil || stored.Posted != 1 || stored.Plan().Change.Action == nil {
		t.Errorf("the journal holds %+v, %v", stored, err)
	}
}

func TestARecordBelongsToItsJournalUnlessItNamesAnotherCluster(t *testing.T) {
	t.Parallel()
	journal := newRig(t, time.Now())
	journal.plant(scale(change.Header{ID: "renamed"}, "its-old-name"), "", "")
	journal.plant(scale(change.Header{ID: "forged"}, "prod"), "", "")
	journal.watch()
	if open := journal.Open(); len(open) != 1 || open[0].ID != "renamed" || open[0].Target().Cluster != "staging" {
		t.Errorf("open: %+v", open)
	}
	if _, err := journal.Get(t.Context(), "forged"); !errors.Is(err, ErrNotOurs) {
		t.Errorf("a record about prod: %v", err)
	}
}

func TestAnOpenRecordThatIsLostIsWrittenAgain(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*rig, change.Record){
		"deleted": func(r *rig, record change.Record) {
			r.must(r.configMaps.Delete(r.t.Context(), namePrefix+record.ID, metav1.DeleteOptions{}))
		},
		"damaged": func(r *rig, record change.Record) { r.plant(record, "{", "") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			journal := newRig(t, time.Now())
			journal.watch()
			record, err := journal.Create(t.Context(), scale(change.Header{ID: "lost", Reason: "sale"}, "staging"))
			journal.must(err)
			lose(journal, record)
			kubetest.Eventually(t, "the loss is reported", func() bool { return journal.lost.Load() == 1 })
			_, err = journal.Update(t.Context(), record, post)
			journal.must(err)
			if stored, err := journal.read(t.Context(), "lost"); err != nil || stored.Reason != "sale" || stored.Restored.IsZero() {
				t.Errorf("it is stored as %+v, %v", stored.Header, err)
			}
		})
	}
}

func TestPruningSparesTheOpenTheYoungAndTheNewer(t *testing.T) {
	t.Parallel()
	now := time.Now()
	journal, long := newRig(t, now), now.Add(-maxAge-time.Hour)
	journal.plant(scale(change.Header{ID: "newer", Created: long, Closed: true}, ""), `"version":3`, `"version":99`)
	for _, header := range []change.Header{
		{ID: "old", Created: long, Closed: true}, {ID: "open", Created: long}, {ID: "young", Created: now, Closed: true},
	} {
		journal.plant(scale(header, ""), "", "")
	}
	journal.watch()
	if open := journal.Open(); len(open) != 1 || open[0].ID != "open" {
		t.Errorf("open: %+v", open)
	}
	journal.must(journal.Prune(t.Context()))
	for id, want := range map[string]error{"old": ErrNotFound, "open": nil, "young": nil, "newer": ErrNotOurs} {
		if _, err := journal.Get(t.Context(), id); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", id, err, want)
		}
	}
}

func TestARecordOutlivesItsButtonHoweverManyThereAre(t *testing.T) {
	t.Parallel()
	now := time.Now()
	records := slices.Repeat([]change.Record{ended("", now.Add(-ButtonLife), change.Applied)}, maxRecords+10)
	records = append(records, ended("past both", now.Add(-LeastKept-time.Hour), change.Applied))
	pruned := ids(change.Unpack(prunable(slices.Values(records), now, neverIdle)))
	if !slices.Equal(pruned, []string{"past both"}) {
		t.Errorf("%d would be pruned", len(pruned))
	}
}
