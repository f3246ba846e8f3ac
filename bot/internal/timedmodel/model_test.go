package timedmodel

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

var seeds = flag.Int("seeds", 8, "how many seeds to run")

const moves = 30

func TestMain(m *testing.M) { kubetest.Main(m) }

type model struct {
	t      *testing.T
	random *rand.Rand
	clock  *clocktesting.FakeClock
	shop   *kubetest.Namespace
	node   string
	// hasSchedules gives each replica an intake and a scheduler.
	hasSchedules bool

	// live are the two replicas that people reach, and replicas all that ever ran, by name.
	live     [2]*replica
	replicas sync.Map
	running  sync.WaitGroup
	// names counts the replicas and the records.
	names int
}

func TestTimedChangesGoBack(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{t: t, random: rand.New(rand.NewPCG(seed, 0)), clock: clocktesting.NewFakeClock(time.Now()), shop: kubetest.New(t)}
			if m.shop.Minor < 33 {
				t.Skip("needs in-place resizes")
			}
			m.node = m.shop.AddNode("1", "1Gi")
			m.shop.Apply(shop)
			m.shop.WaitReady("statefulset", "db")
			t.Cleanup(m.stop)
			before := m.objects()

			// Each seed dwells on one subject, so that its changes pile up.
			subjects := slices.Sorted(maps.Keys(m.wishes()))
			subjects = append(subjects, slices.Repeat(subjects[seed%4:][:1], 12)...)
			for range moves {
				m.move(pick(m, subjects))
			}
			for m.settle(); m.runOutNext(); {
				m.settle()
			}

			if diff := cmp.Diff(before, m.objects()); diff != "" {
				t.Errorf("the objects did not end as they began (-before +after):\n%s", diff)
			}
			m.checkRecords()
		})
	}
}

func (m *model) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func pick[T any](m *model, from []T) T { return from[m.random.IntN(len(from))] }

func (m *model) newName(prefix string) string {
	m.names++
	return fmt.Sprint(prefix, m.names)
}

// move makes one thing happen. Half the time the next follows at once, before any takeover.
func (m *model) move(subject string) {
	m.replaceTheDead()
	at, person := pick(m, m.live[:]), change.Person{ID: pick(m, []string{"UALICE", "UBOB", "UCAROL"})}
	if m.random.IntN(4) == 0 {
		at.fuse.Store(1 + m.random.Int32N(8))
	}
	switch roll := m.random.IntN(10); {
	case roll < 6:
		m.ask(at, person, pick(m, m.wishes()[subject]))
	case roll < 7:
		m.tap(at, "extends", func(r *change.Record) error {
			return r.Extend(m.clock.Now(), person, r.Timer().Deadline, r.Timer().Deadline.Add(r.Timer().For))
		})
	case roll < 8:
		m.tap(at, "hurries", func(r *change.Record) error { return r.Hurry(m.clock.Now(), person) })
	default:
		m.runOutNext()
	}
	if m.random.IntN(2) == 0 {
		m.settle()
	}
}

func (m *model) replaceTheDead() {
	for i, r := range m.live {
		if r == nil || r.dead.Load() {
			m.live[i] = m.startReplica(m.newName("replica-"))
			kubetest.Eventually(m.t, "a new replica to read the journal", m.live[i].journal.Ready)
		}
	}
}

// ask plans and records a timed change. What is refused, or is so already, is dropped.
func (m *model) ask(at *replica, person change.Person, wish []actions.Change) {
	lasts := time.Duration(1+m.random.IntN(12)) * 5 * time.Hour
	owed := change.OwedIn(at.journal.Open(), "")
	var steps []change.Step
	for _, wanted := range wish {
		plan, err := at.cluster.PlanTemporary(m.t.Context(), wanted)
		if err != nil || plan.NoOp {
			return
		}
		steps = append(steps, change.NewStep(plan, lasts))
		steps[len(steps)-1].Overlay(owed)
	}
	header := change.Header{ID: m.newName("record"), Created: m.clock.Now(), Asker: person}
	if len(steps) > 1 && !steps[0].Hold {
		header.Outline = &actions.Plan{Verb: "Scale", Right: "scale"}
	}
	record := change.New(header, steps...)
	_, err := at.engine.Start(m.t.Context(), record, nil)
	m.t.Log(at.name, "starts", record.ID, "for", lasts, err)
}

func (m *model) tap(at *replica, verb string, transition change.Transition) {
	if owed := change.OwedIn(m.records(), ""); len(owed) > 0 {
		record, err := at.engine.Amend(m.t.Context(), pick(m, owed).Record, transition)
		m.t.Log(at.name, verb, record.ID, err)
	}
}

// runOutNext moves the clock to the next deadline, and reports whether there is one.
func (m *model) runOutNext() bool {
	var deadlines []time.Time
	for _, record := range m.records() {
		if next := record.Next(m.clock.Now()); !next.At.IsZero() && slices.ContainsFunc(record.Steps, isWaitingForItsTime) {
			deadlines = append(deadlines, record.Timer().Deadline)
		}
	}
	if len(deadlines) == 0 {
		return false
	}
	if next := slices.MinFunc(deadlines, time.Time.Compare); next.After(m.clock.Now()) {
		m.clock.SetTime(next)
		m.t.Log("time runs on")
	}
	return true
}

func isWaitingForItsTime(step change.Step) bool {
	return step.Timer.State == change.Armed || step.Timer.State == change.Overtaken
}

// settle lets dead replicas' leases lapse, and waits until no record has anything to do for now.
func (m *model) settle() {
	kubetest.Eventually(m.t, "the records to come to rest", func() bool {
		m.replaceTheDead()
		for _, each := range m.replicas.Range {
			r := each.(*replica)
			r.lapsed.Store(r.dead.Load())
		}
		m.clock.Step(time.Second)
		records := m.records()
		return !slices.ContainsFunc(records, func(record change.Record) bool {
			next, resumed := record.Next(m.clock.Now().Add(2*time.Minute)).Kind, record.Clone()
			return next != change.Wait && next != change.Finish || resumed.Resume(m.clock.Now(), records) == nil
		})
	})
}

// records reads the journal as it is stored.
func (m *model) records() (records []change.Record) {
	list, err := m.shop.Client.CoreV1().ConfigMaps(m.shop.Name).List(m.t.Context(), metav1.ListOptions{LabelSelector: "deckhand.dev/record"})
	m.must(err)
	for _, object := range list.Items {
		record, err := change.Decode([]byte(object.Data["record.json"]))
		m.must(err)
		record.Revision = object.ResourceVersion
		records = append(records, record)
	}
	return records
}

var blame = regexp.MustCompile(`.{0,60}(Someone|someone else|by someone).{0,120}`)

// readCards reads every version of a record's card and notices.
func (m *model) readCards(ctx context.Context, job *engine.Job) error {
	job.Await(ctx, func(record change.Record) bool {
		scene := view.Scene{Cluster: "model", Can: func(actions.Right, actions.Target) bool { return true }}
		drawn, _ := json.Marshal([]any{card.Draw(scene, record), card.Notices(scene, record)})
		if found := blame.Find(drawn); found != nil && ctx.Err() == nil {
			m.t.Errorf("the card of %s blames someone: %s", record.ID, found)
		}
		return record.Over()
	})
	return ctx.Err()
}

func (m *model) checkRecords() {
	written := 0
	for _, record := range m.records() {
		var steps []string
		for _, step := range record.Steps {
			steps = append(steps, fmt.Sprintf("%s %s %v: %s, %s %v %s%s", step.Plan.Verb, step.Target().Name, step.Plan.Edits,
				step.State, step.Timer.State, step.Supersedes, step.Failure.Cause, step.Timer.Cause))
			if step.State == change.Applied {
				written++
			}
			if timer := step.Timer.State; timer.Running() || timer == change.Left {
				m.t.Errorf("a timer of %s ends as %s", record.ID, timer)
			}
		}
		m.t.Log(record.ID, record.Replica, strings.Join(steps, "; "))
	}
	if written < 3 {
		m.t.Errorf("only %d changes were made, which shows nothing", written)
	}
}

func (m *model) stop() {
	if m.t.Failed() {
		m.t.Log("run it again with: -run", m.t.Name())
	}
	m.running.Wait()
}
