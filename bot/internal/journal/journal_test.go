package journal

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// The fixture stands for what users have stored. Add another beside it; never change it.
func formatOne(t *testing.T) *corev1.ConfigMap {
	t.Helper()
	data, err := os.ReadFile("testdata/record-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "deckhand-0123456789abcdef0123", Labels: map[string]string{"deckhand.dev/record": "v1"}},
		Data:       map[string]string{"record.json": string(data)},
	}
}

// background runs until the test ends, or the returned func is called.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestARecordOfFormatOneIsReadWhole(t *testing.T) {
	t.Parallel()
	stored := formatOne(t)
	record, err := decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	if back, ok := record.Plan.Inverse.Action.(actions.Scale); !ok || back.To != 3 || !record.Timer.State.Pending() || record.EditsSinceOrigin()[0].From != "3" {
		t.Errorf("it reads as %+v", record)
	}
	again, err := encode(record)
	if err != nil {
		t.Fatal(err)
	}
	var before, after any
	if err := errors.Join(json.Unmarshal([]byte(stored.Data[dataKey]), &before), json.Unmarshal([]byte(again.Data[dataKey]), &after)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("saving it again changes it:\n%s", diff)
	}
}

func TestOneCreatorWinsAndNoUpdateIsLost(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	journal, record := New(ns.Client, ns.Name), Record{ID: ID("tap"), State: Applying}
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
			if _, err := journal.Update(t.Context(), first, func(r *Record) error { r.Timer.Attempts++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	last, err := journal.Get(t.Context(), record.ID)
	if err != nil || last.Timer.Attempts != 8 || !last.NewerThan(first) || first.NewerThan(last) {
		t.Errorf("after 8 updates from one stale copy: %+v, %v", last.Timer, err)
	}
}

func TestListingsCatchUpWithOwnWrites(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	journal := New(ns.Client, ns.Name)
	record, err := journal.Create(t.Context(), Record{ID: ID("tap")})
	if err != nil {
		t.Fatal(err)
	}
	background(t, func(ctx context.Context) error { return journal.Run(ctx, func(Record) {}) })
	for attempts := range 20 {
		journal.CatchUp(t.Context(), time.Minute)
		if all := journal.All(); len(all) != 1 || all[0].Timer.Attempts != attempts {
			t.Fatalf("after %d updates the listing is %+v", attempts, all)
		}
		if record, err = journal.Update(t.Context(), record, func(r *Record) error { r.Timer.Attempts++; return nil }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPruningSparesTheOpenTheYoungAndTheNewer(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	journal, now := New(ns.Client, ns.Name), time.Now()
	newer := formatOne(t)
	newer.Data[dataKey] = strings.Replace(newer.Data[dataKey], `"version": 1`, `"version": 2, "closed": true`, 1)
	if _, err := journal.configMaps.Create(t.Context(), newer, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, record := range []Record{
		{ID: "old", Created: now.Add(-maxAge - time.Hour), Closed: true},
		{ID: "open", Created: now.Add(-maxAge - time.Hour)},
		{ID: "young", Created: now, Closed: true},
	} {
		if _, err := journal.Create(t.Context(), record); err != nil {
			t.Fatal(err)
		}
	}
	background(t, func(ctx context.Context) error { return journal.Run(ctx, func(Record) {}) })
	kubetest.Eventually(t, "the cache is filled", func() bool { return len(journal.All()) == 3 })
	if open := journal.Open(); len(open) != 1 || open[0].ID != "open" {
		t.Errorf("open: %+v", open)
	}
	if err := journal.Prune(t.Context(), now.AddDate(0, 0, 1)); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]error{"old": ErrNotFound, "open": nil, "young": nil, "0123456789abcdef0123": ErrUnreadable} {
		if _, err := journal.Get(t.Context(), id); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", id, err, want)
		}
	}
}

func TestARecordOutlivesItsButtonHoweverManyThereAre(t *testing.T) {
	t.Parallel()
	now := time.Now()
	records := slices.Repeat([]Record{{Created: now.Add(-ButtonLife), Closed: true}}, maxCount+10)
	records = append(records, Record{ID: "past both", Created: now.Add(-minAge - time.Hour), Closed: true})
	if old := prunable(records, now); len(old) != 1 || old[0].ID != "past both" {
		t.Errorf("%d would be pruned", len(old))
	}
}

func TestCrewTellsTheLivingFromTheGone(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	log := slog.New(slog.DiscardHandler)
	a, b := NewCrew(ns.Client, ns.Name, "a", log), NewCrew(ns.Client, ns.Name, "b", log)
	dead := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "dead", Labels: map[string]string{labelReplica: "true"}},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(time.Now().Add(-time.Minute)))},
	}
	if _, err := a.leases.Create(t.Context(), dead, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	background(t, func(ctx context.Context) error { return a.Run(ctx, func() {}) })
	stopB := background(t, func(ctx context.Context) error { return b.Run(ctx, func() {}) })
	gone := func(replica string) bool {
		is, err := a.Gone(t.Context(), replica)
		if err != nil {
			t.Fatal(err)
		}
		return is
	}
	kubetest.Eventually(t, "a sees b", func() bool { return a.Size() == 2 && len(a.cached()) == 3 })
	if gone("a") || gone("b") || !gone("dead") || !gone("unknown") {
		t.Errorf("gone: a %t, b %t, dead %t, unknown %t", gone("a"), gone("b"), gone("dead"), gone("unknown"))
	}
	if err := a.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	stopB()
	kubetest.Eventually(t, "only a's lease is left", func() bool { return gone("b") && len(a.cached()) == 1 })
}
