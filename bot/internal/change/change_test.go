package change

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

var (
	noon    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	due     = noon.Add(time.Hour)
	bob     = Person{ID: "U2"}
	header  = Header{ID: "0123456789abcdef0123", Created: noon, Asker: Person{ID: "U1"}}
	working = actions.Progress{State: actions.Working}
)

func scale(name string, from, to int32) actions.Plan {
	target := actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: name}
	return actions.Plan{
		Right: "scale", Change: actions.Change{Target: target, Action: actions.Scale{From: &from, To: to}},
		Inverse: &actions.Change{Target: target, Action: actions.Scale{From: &to, To: from}},
	}
}

func hold(name string) actions.Plan {
	plan := scale(name, 0, 0)
	plan.Right, plan.Change.Action, plan.Inverse.Action = rights.Hold, actions.Hold{}, actions.Hold{Release: true}
	return plan
}

// events are the transitions, each at the time when it would come: a person's at noon, and a timer's at its deadline.
var events = map[string]Transition{
	"confirm": func(r *Record) error { return r.Confirm(noon) },
	"ask":     func(r *Record) error { return r.ConfirmForApproval(noon, Approval{Approvers: []string{bob.ID}}, due) },
	"approve": func(r *Record) error { return r.Approve(noon, bob) },
	"alone":   func(r *Record) error { return r.GoAlone(noon, "outage") },
	"cancel":  func(r *Record) error { return r.Cancel(noon, bob) },
	"deny":    func(r *Record) error { return r.Deny(noon, bob) },
	"expire":  func(r *Record) error { return r.Expire(due.Add(time.Hour)) },
	"stop":    func(r *Record) error { return r.Stop(noon, bob) },
	"begin":   func(r *Record) error { return r.Begin(0, noon) },
	"land":    func(r *Record) error { return r.Land(0, actions.Receipt{At: noon}, working) },
	"fail":    func(r *Record) error { return r.Fail(0, noon, Failure{Cause: "refused"}) },
	"blind":   func(r *Record) error { return r.LoseSight(0, noon, Failure{Cause: "forbidden"}) },
	"wait":    func(r *Record) error { return r.StandAside(0, noon, Obstacle{}) },
	"resume":  func(r *Record) error { return r.Resume(noon, nil) },
	"deploy": func(r *Record) error {
		return r.Report(Watch{Written: noon}, noon, actions.Progress{State: actions.Done, DeployedBy: "Helm"})
	},
	"late":   func(r *Record) error { return r.LandLate(0, "a", actions.Receipt{At: noon}, working) },
	"extend": func(r *Record) error { return r.Extend(noon, bob, due, due.Add(time.Hour)) },
	"keep":   func(r *Record) error { return r.Keep(noon, bob) },
	"hurry":  func(r *Record) error { return r.Hurry(noon, bob) },
	"overwrite": func(r *Record) error {
		return r.Report(Watch{Written: noon}, noon, actions.Progress{State: actions.Replaced, Overwritten: true})
	},
	"merge":     func(r *Record) error { return r.Merge(0, r.Steps[0].Plan.Change.Fields(), noon) },
	"supersede": func(r *Record) error { return r.Supersede(0, r.Steps[0].Plan.Change.Fields(), noon, bob) },
	"revert": func(r *Record) error {
		return r.BeginRevert(0, due, *scale("web", 3, 5).Inverse, new(scale("web", 5, 3)))
	},
	"doubt":    func(r *Record) error { return r.FailRevert(0, due, 1, "no reply", true) },
	"reverted": func(r *Record) error { return r.LandRevert(0, actions.Receipt{At: due}, working) },
	"refuse":   func(r *Record) error { return r.FailRevert(0, due, 1, "refused", false) },
	"leave":    func(r *Record) error { return r.Leave(0, due, "changed") },
	"lapse":    func(r *Record) error { return r.Lapse(0, due, "") },
	"hold":     func(r *Record) error { return r.HoldFirst(noon, []Step{NewStep(hold("web"), time.Hour)}, "") },
	"lift":     func(r *Record) error { return r.Lift(noon, bob, false) },
}

// after returns the record as the named events leave it, with its writes announced.
func after(t *testing.T, record Record, names string) Record {
	t.Helper()
	record = record.Clone()
	for name := range strings.FieldsSeq(names) {
		if err := events[name](&record); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_ = record.Announce(0) // it is legal only after a write
	}
	return record
}

// stateOf names a step by its timer once it has been written.
func stateOf(step Step) string {
	if step.State == Applied && step.Timer.State != Untimed {
		return string(step.Timer.State)
	}
	return string(step.State)
}

func encoded(t *testing.T, record Record) string {
	t.Helper()
	data, err := Encode(record)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Each row is a state, what is due in it at noon and a day later, and every event that is legal in it, with where that leads.
func TestEveryStateMeetsEveryEvent(t *testing.T) {
	t.Parallel()
	timed := NewConfirming(header, due, NewStep(scale("web", 3, 5), time.Hour))
	untimed := New(header, NewStep(scale("web", 3, 5), 0))
	freeze := NewFreeze(header, NewStep(actions.Plan{Right: rights.Freeze}, 0))
	_ = freeze.Announce(0)
	contested := timed.Clone()
	contested.HoldOffer.Plans = []actions.Plan{hold("web")}
	const armed, ending = "confirm begin land ", "leave>left lapse>lapsed "
	const yields, fails = "merge>merged supersede>superseded ", "refuse>failing doubt>failing "
	for _, row := range []struct {
		state      string
		from       Record
		by         string
		now, later TaskKind
		moves      string
	}{
		{"confirming", timed, "", Wait, Expire, "confirm>cleared ask>approving cancel>cancelled expire>expired"},
		{"approving", timed, "ask", Wait, Expire, "approve>cleared alone>cleared cancel>cancelled deny>denied expire>expired"},
		{"cleared", timed, "confirm", Begin, Expire, "begin>applying fail>failed stop>cancelled expire>expired"},
		{"applying", timed, "confirm begin", Write, Write, "land>armed late>armed fail>failed blind>unknown wait>cleared"},
		{"cleared", timed, "confirm begin wait", Wait, GiveUp, "resume>cleared fail>failed stop>cancelled"},
		{
			"unknown", timed, "confirm begin blind", Wait, Revert,
			"extend>unknown keep>unknown hurry>unknown merge>unknown supersede>unknown revert>unknown refuse>unknown doubt>unknown " +
				"leave>unknown lapse>unknown",
		},
		{"unknown", untimed, "blind", Finish, Finish, ""},
		{"failed", timed, "confirm begin fail", Finish, Finish, "late>armed"},
		{"cancelled", timed, "cancel", Finish, Finish, ""},
		{"denied", timed, "ask deny", Finish, Finish, ""},
		{"expired", timed, "expire", Finish, Finish, ""},
		{"applied", untimed, "land", Wait, Wait, "overwrite>applied deploy>applied"},
		{
			"armed", timed, armed, Wait, Revert,
			yields + ending + fails + "extend>armed keep>kept hurry>hurried overwrite>overtaken deploy>deployed revert>reverting",
		},
		{"hurried", timed, armed + "hurry", Revert, Revert, yields + ending + fails + "overwrite>hurried deploy>hurried revert>reverting"},
		{"overtaken", timed, armed + "overwrite", Wait, Revert, yields + ending + "overwrite>overtaken deploy>overtaken wait>overtaken"},
		{
			"reverting", timed, armed + "revert", Revert, Revert,
			yields + ending + fails + "overwrite>reverting deploy>reverting revert>reverting reverted>reverted wait>due",
		},
		{
			"due", timed, armed + "revert wait", Wait, Wait,
			yields + ending + fails + "resume>due keep>kept overwrite>overtaken deploy>deployed",
		},
		{
			"due", timed, armed + "revert wait resume", Revert, Revert,
			yields + ending + fails + "keep>kept overwrite>overtaken deploy>deployed revert>reverting",
		},
		{"superseded", timed, armed + "revert doubt supersede", Finish, Finish, ""},
		{
			"failing", timed, armed + "refuse", Wait, Revert,
			yields + ending + fails + "keep>kept overwrite>failing deploy>failing revert>reverting",
		},
		{"deployed", timed, armed + "deploy", Finish, Finish, ""},
		{"reverted", timed, armed + "revert reverted", Wait, Wait, ""},
		{"kept", timed, armed + "keep", Wait, Wait, "overwrite>kept deploy>kept"},
		{"left", timed, armed + "leave", Finish, Finish, ""},
		{"lapsed", timed, armed + "lapse", Finish, Finish, ""},
		{"merged", timed, armed + "merge", Finish, Finish, ""},
		{"superseded", timed, armed + "supersede", Finish, Finish, ""},
		{"confirming", contested, "", Wait, Expire, "hold>confirming confirm>cleared ask>approving cancel>cancelled expire>expired"},
		{"confirming", contested, "hold", Wait, Expire, "confirm>cleared ask>approving cancel>cancelled expire>expired"},
		{"standing", New(header, NewStep(hold("web"), 0)), "land", Wait, Remind, yields + "overwrite>left deploy>standing"},
		{"standing", freeze, "", Wait, Wait, "lift>lapsed"},
	} {
		t.Run(row.state, func(t *testing.T) {
			t.Parallel()
			record := after(t, row.from, row.by)
			stored, err := Decode([]byte(encoded(t, record)))
			if err != nil || stateOf(record.Steps[0]) != row.state || stateOf(stored.Steps[0]) != row.state {
				t.Fatalf("it is %s, and reads back as %s: %v", stateOf(record.Steps[0]), stateOf(stored.Steps[0]), err)
			}
			if now, later := record.Next(noon).Kind, record.Next(noon.AddDate(0, 0, 1)).Kind; now != row.now || later != row.later {
				t.Errorf("due: %s, and later %s", now, later)
			}
			var moves []string
			for _, name := range slices.Sorted(maps.Keys(events)) {
				moved := record.Clone()
				if err := events[name](&moved); err == nil {
					moves = append(moves, name+">"+stateOf(moved.Steps[0]))
					ends := stateOf(moved.Steps[0]) != row.state && (moved.State().Abandoned() || !moved.Timer().State.Running() && record.InForce())
					if _ = moved.Announce(0); ends && len(moved.Trail) == len(record.Trail) {
						t.Errorf("%s ends it, and leaves no entry in its trail", name)
					}
				} else if !errors.Is(err, ErrMovedOn) || encoded(t, moved) != encoded(t, record) {
					t.Errorf("%s fails with %v, and leaves %s", name, err, encoded(t, moved))
				}
			}
			if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(row.moves)), slices.Sorted(slices.Values(moves))); diff != "" {
				t.Errorf("legal moves (-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhatACardShowsNeverStopsARevert(t *testing.T) {
	t.Parallel()
	for _, shown := range []actions.State{actions.Done, actions.Stalled, actions.Replaced, actions.PutBack, actions.Deleted} {
		record := after(t, New(header, NewStep(scale("web", 3, 5), time.Hour)), "land")
		if err := record.Report(Watch{Written: noon}, noon, actions.Progress{State: shown}); err != nil {
			t.Fatal(err)
		}
		stored, err := Decode([]byte(encoded(t, record)))
		if err != nil || stored.Next(due).Kind != Revert || events["revert"](&stored) != nil {
			t.Errorf("with %s on its card, the timer is %s: %v", shown, stored.Timer().State, err)
		}
	}
}

func TestStepsGoInOrderAndComeBackInReverse(t *testing.T) {
	t.Parallel()
	record := New(header, NewStep(scale("web", 3, 5), time.Hour), NewStep(scale("cart", 1, 2), time.Hour))
	var done []string
	for now := noon; len(done) < 20; {
		task := record.Next(now)
		var err error
		switch i := task.Step; task.Kind {
		case Begin:
			err = record.Begin(i, now)
		case Write:
			err = record.Land(i, actions.Receipt{At: now}, working)
			now = now.Add(time.Second)
		case Announce:
			err = record.Announce(i)
		case Remind:
			err = record.Remind(i, now)
		case Revert:
			err = record.Lapse(i, now, "")
		case Wait:
			now = task.At
		}
		if err != nil {
			t.Fatalf("%+v: %v", task, err)
		}
		if task.Kind == Finish {
			break
		}
		if task.Kind == Write || task.Kind == Revert {
			done = append(done, fmt.Sprint(task.Kind, " ", task.Step, " ", now.Sub(noon)))
		}
	}
	if want := []string{"write 0 1s", "write 1 2s", "revert 1 1h0m0s", "revert 0 1h0m0s"}; !slices.Equal(done, want) {
		t.Errorf("got %q", done)
	}
}
