package engine

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/replicas"
)

// world stands in for all that engines work with: one journal, and one workload's count. Its tests run in a synctest bubble.
type world struct {
	t *testing.T

	mu       sync.Mutex
	records  map[string]change.Record
	revision int
	engines  []*Engine
	replicas int32
	// writes lists the counts that were written, and audit what the auditor heard.
	writes []int32
	audit  []string
	term   int
	gone   []string
	// barred is the gate's answer before a step and frozen in the middle of its write. refusal is the cluster's.
	barred, frozen, refusal error
	// blind is the cluster's answer to a read-back.
	blind error
	// beforeSend and inFlight hold a write up on either side of the fence.
	beforeSend, inFlight func()
	// beforeSave runs before each write to the journal.
	beforeSave func()
}

func newWorld(t *testing.T) *world {
	return &world{
		t: t, records: map[string]change.Record{}, replicas: 3, beforeSend: func() {}, inFlight: func() {}, beforeSave: func() {},
	}
}

// with changes or reads the world once every engine is idle.
func (w *world) with(use func()) {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	use()
}

// start runs a replica until the test ends or stop is called.
func (w *world) start(replica string) (engine *Engine, stop func()) {
	engine = New(Config{
		Replica: replica, FollowTimeout: time.Minute, Journal: w, Cluster: w, Lease: w, Peers: w, Gate: w, Auditor: w,
		Clock: clock.RealClock{}, Log: slog.New(slog.DiscardHandler), OnPanic: func(cause any, _ ...any) { w.t.Error(cause) },
		Report: func(ctx context.Context, job *Job) error {
			job.Await(ctx, func(record change.Record) bool {
				if record.Replica != replica && ctx.Err() == nil {
					w.t.Errorf("%s could still draw the card from the record of %s", replica, record.Replica)
				}
				return record.Over()
			})
			return ctx.Err()
		},
	})
	w.with(func() { w.engines = append(w.engines, engine) })
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { engine.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	w.t.Cleanup(stop)
	return engine, stop
}

func scale(from, to int32) actions.Plan {
	target := actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
	return actions.Plan{
		Right: "scale", Change: actions.Change{Target: target, Action: actions.Scale{From: &from, To: to}},
		Inverse: &actions.Change{Target: target, Action: actions.Scale{From: &to, To: from}},
		Edits:   []actions.Edit{{From: strconv.Itoa(int(from)), To: strconv.Itoa(int(to))}},
	}
}

// timedScale is "/scale web 5 for 1h".
func timedScale() change.Record {
	return change.New(change.Header{ID: "web", Created: time.Now()}, change.NewStep(scale(3, 5), time.Hour))
}

func (w *world) ask(engine *Engine) {
	w.t.Helper()
	if _, err := engine.Start(w.t.Context(), timedScale(), nil); err != nil {
		w.t.Fatal(err)
	}
}

// expect checks the record's states, and every count that was ever written.
func (w *world) expect(state change.State, timer change.TimerState, writes ...int32) (record change.Record) {
	w.t.Helper()
	var written []int32
	w.with(func() { record, written = w.records["web"], slices.Clone(w.writes) })
	if record.State() != state || record.Timer().State != timer || !slices.Equal(written, writes) {
		w.t.Fatalf("it is %s and %s after the writes %v, want %s and %s after %v",
			record.State(), record.Timer().State, written, state, timer, writes)
	}
	return record
}

func (w *world) Create(ctx context.Context, record change.Record) (change.Record, error) {
	return w.Update(ctx, record, func(*change.Record) error { return nil })
}

func (w *world) Get(_ context.Context, id string) (change.Record, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if record, ok := w.records[id]; ok {
		return record, nil
	}
	return change.Record{}, journal.ErrNotFound
}

func (w *world) Update(_ context.Context, record change.Record, transition change.Transition) (change.Record, error) {
	w.mu.Lock()
	before := w.beforeSave
	w.mu.Unlock()
	before()
	w.mu.Lock()
	if stored, ok := w.records[record.ID]; ok {
		record = stored
	}
	next := record.Clone()
	if err := transition(&next); err != nil {
		w.mu.Unlock()
		return record, err
	}
	w.revision++
	next.Revision = strconv.Itoa(w.revision)
	w.records[next.ID] = next
	watchers := slices.Clone(w.engines)
	w.mu.Unlock()
	for _, engine := range watchers {
		engine.Changed(next)
	}
	return next, nil
}

func (w *world) Open() []change.Record {
	return w.Matching(func(record change.Record) bool { return !record.Closed })
}

func (w *world) All() iter.Seq[change.Record] {
	return slices.Values(w.Matching(func(change.Record) bool { return true }))
}

func (w *world) Matching(keep func(change.Record) bool) (kept []change.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, record := range w.records {
		if keep == nil || keep(record) {
			kept = append(kept, record)
		}
	}
	return kept
}

func (w *world) PlanRevert(ctx context.Context, inverse actions.Change, _ time.Time) (actions.Plan, error) {
	return w.Plan(ctx, inverse)
}

func (w *world) Plan(_ context.Context, wanted actions.Change) (actions.Plan, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	action, _ := wanted.Action.(actions.Scale)
	plan := scale(w.replicas, action.To)
	switch w.replicas {
	case action.To:
		plan.NoOp, plan.Found = true, "already there"
	case *action.From:
	default:
		return plan, &actions.Refusal{Reason: actions.Conflict, Cause: "It was scaled since."}
	}
	return plan, nil
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// Apply sends one request through the fence, as a real client does.
func (w *world) Apply(ctx context.Context, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	w.beforeSend()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "/scale", nil)
	if err != nil {
		return actions.Receipt{}, err
	}
	response, err := Fence(transport(func(*http.Request) (*http.Response, error) {
		w.inFlight()
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.refusal != nil {
			return nil, w.refusal
		}
		action, _ := plan.Change.Action.(actions.Scale)
		w.replicas, w.writes = action.To, append(w.writes, action.To)
		return &http.Response{Body: http.NoBody}, nil
	})).RoundTrip(request)
	if err != nil {
		return actions.Receipt{}, err
	}
	return actions.Receipt{}, response.Body.Close()
}

func (w *world) Landed(ctx context.Context, plan actions.Plan) (actions.Receipt, bool, error) {
	w.mu.Lock()
	blind := w.blind
	w.mu.Unlock()
	if blind != nil {
		return actions.Receipt{}, false, blind
	}
	now, err := w.PlanRevert(ctx, plan.Change, time.Time{})
	return actions.Receipt{}, now.NoOp, errors.Unwrap(err)
}

func (w *world) Follow(_ context.Context, _ actions.Watch, report func(actions.Progress)) error {
	report(actions.Progress{State: actions.Done})
	return nil
}

func (w *world) Term(context.Context) (replicas.Term, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return replicas.Term{Number: w.term, Left: 10 * time.Second}, nil
}

func (w *world) Gone(_ context.Context, replica string) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Contains(w.gone, replica), nil
}

func (w *world) MayBegin(context.Context, change.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.barred
}

func (w *world) MayWrite(change.Record, actions.Plan, bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.frozen
}

func (w *world) hear(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.audit = append(w.audit, what)
}

func (w *world) Wrote(context.Context, change.Record, int)       { w.hear("wrote") }
func (w *world) NotApplied(context.Context, change.Record, int)  { w.hear("not applied") }
func (*world) CatchUp(context.Context, change.Record) error      { return nil }
func (w *world) NotReverted(context.Context, change.Record, int) { w.hear("not reverted") }
func (*world) Ready() bool                                       { return true }
func (*world) Prune(context.Context) error                       { return nil }
func (*world) Sweep(context.Context) error                       { return nil }
