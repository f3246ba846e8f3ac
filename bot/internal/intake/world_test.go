package intake_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

const (
	ops, alice, bob = "C0000OPS1", "U000ALICE", "U00000BOB"

	grants = `
version: 1
grants:
  - {people: U000ALICE, channels: any, namespaces: shop, actions: "*", replicas: {max: 8}}
  - {people: U00000BOB, channels: any, namespaces: shop, actions: "*", approval: {approvers: U000ALICE}}
`
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// world stands in for all that intake works with, but for the gate: three workloads, a journal, and an engine that writes at once.
type world struct {
	intake.Cluster
	t      *testing.T
	intake *intake.Intake
	people access.People

	replicas map[string]int32
	strategy string
	// records are newest first.
	records          []change.Record
	audited          []string
	plans, requests  int
	full, failWrites bool
}

func newWorld(t *testing.T) *world {
	parsed, err := policy.Parse([]byte(grants), rights.Names())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, replicas: map[string]int32{"web": 2, "cart": 2, "mail": 2}}
	log, clock := slog.New(slog.DiscardHandler), clocktesting.NewFakePassiveClock(noon)
	w.people = access.People{Directory: w, Policies: access.FixedPolicy(parsed), Log: log}
	w.intake = &intake.Intake{
		Cluster: w, Journal: w, Engine: w, Audit: w, ConfirmTimeout: time.Minute, ApprovalTimeout: time.Hour, Clock: clock, Log: log,
		Gate: access.New(access.Config{IsHome: true, Namespaces: []string{"shop"}, People: w.people, Journal: w, Clock: clock}),
		AccessWarning: func(until time.Time) string {
			if until.After(noon.AddDate(0, 0, 1)) {
				return "My access ends."
			}
			return ""
		},
	}
	return w
}

func workload(name string) actions.Target {
	return actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: name, UID: types.UID(name)}
}

func scale(name string, to int32) intake.One {
	return intake.One{Change: actions.Change{Target: workload(name), Action: actions.Scale{To: to}}}
}

func (w *world) request(user string, wanted intake.Change) intake.Request {
	w.t.Helper()
	person, err := w.people.Identify(w.t.Context(), user, ops)
	who, denied := w.intake.Gate.Admit(w.t.Context(), person)
	if err := errors.Join(err, denied); err != nil {
		w.t.Fatal(err)
	}
	w.requests++
	key := fmt.Sprint("delivery ", w.requests)
	return intake.Request{Asker: who, Origin: intake.Origin{Channel: ops, Delivery: key}, Change: wanted, Key: key}
}

func (w *world) submit(request intake.Request) change.Record {
	w.t.Helper()
	record, err := w.intake.Submit(w.t.Context(), request)
	if err != nil {
		w.t.Fatal(err)
	}
	return record
}

func (*world) Person(_ context.Context, id string) (chat.Person, error) {
	return chat.Person{ID: id, Member: true}, nil
}

func (*world) GroupMembers(context.Context, string) ([]string, error) { return nil, nil }

func (w *world) Plan(_ context.Context, wanted actions.Change) (actions.Plan, error) {
	w.plans++
	asked, isScale := wanted.Action.(actions.Scale)
	if !isScale {
		wanted.Action = actions.Restart{Stamp: fmt.Sprint(w.plans), Strategy: w.strategy}
		return actions.Plan{Change: wanted, Right: wanted.Right(), Confirm: true}, nil
	}
	from := w.replicas[wanted.Target.Name]
	wanted.Action = actions.Scale{From: &from, To: asked.To}
	plan := actions.Plan{
		Change: wanted, Right: wanted.Right(), Outcome: actions.Outcome{Replicas: []int32{asked.To}},
		Inverse: &actions.Change{Target: wanted.Target, Action: actions.Scale{From: &asked.To, To: from}},
	}
	switch {
	case from == asked.To:
		plan.NoOp, plan.Found = true, fmt.Sprint("already at ", from)
	case asked.From != nil && *asked.From != from:
		return actions.Plan{}, &actions.Refusal{Reason: actions.Conflict, Cause: "Someone scaled it."}
	case asked.To == 0:
		plan.Confirm, plan.Alternatives = true, []actions.Offer{{Change: scale("cart", 3).Change}}
	}
	return plan, nil
}

func (w *world) PlanTemporary(ctx context.Context, wanted actions.Change, _ ...actions.Change) (actions.Plan, error) {
	return w.Plan(ctx, wanted)
}

func (w *world) Workload(_ context.Context, target actions.Target) (actions.Workload, error) {
	return actions.Workload{Target: target, Replicas: w.replicas[target.Name]}, nil
}

func (*world) Ready() bool                    { return true }
func (w *world) Open() []change.Record        { return slices.Clone(w.records) }
func (w *world) All() iter.Seq[change.Record] { return slices.Values(w.Open()) }

func (w *world) index(id string) int {
	return slices.IndexFunc(w.records, func(record change.Record) bool { return record.ID == id })
}

func (w *world) Known(id string) (change.Record, bool) {
	if i := w.index(id); i >= 0 {
		return w.records[i], true
	}
	return change.Record{}, false
}

func (w *world) Get(_ context.Context, id string) (change.Record, error) {
	if record, known := w.Known(id); known {
		return record, nil
	}
	return change.Record{}, journal.ErrNotFound
}

func (w *world) Reserve(context.Context, change.Record) (func(), error) {
	if w.full {
		return nil, problem.New("The journal is full.", "")
	}
	return func() {}, nil
}

type job change.Record

func (j job) Await(context.Context, func(change.Record) bool) change.Record { return change.Record(j) }

func (w *world) Start(_ context.Context, record change.Record, _ func(context.Context, error)) (intake.Job, error) {
	if w.index(record.ID) >= 0 {
		return nil, journal.ErrExists
	}
	for i := range record.Steps {
		switch step := &record.Steps[i]; {
		case record.State().Waiting() || record.IsFreeze():
		case w.failWrites:
			step.State = change.Failed
		default:
			step.State = change.Applied
			if step.Timer.For > 0 {
				step.Timer.State = change.Armed
			}
			if written, isScale := step.Plan.Change.Action.(actions.Scale); isScale {
				w.replicas[step.Target().Name] = written.To
			}
		}
	}
	w.records = slices.Insert(w.records, 0, record)
	return job(record), nil
}

func (w *world) Amend(_ context.Context, record change.Record, transition change.Transition) (change.Record, error) {
	record = record.Clone()
	err := transition(&record)
	w.records[w.index(record.ID)] = record
	return record, err
}

func (w *world) Write(_ context.Context, line audit.Line) {
	w.audited = append(w.audited, line.Outcome)
}

func (w *world) WriteEnding(ctx context.Context, line audit.Line) { w.Write(ctx, line) }
