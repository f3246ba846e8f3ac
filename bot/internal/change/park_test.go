package change

import (
	"errors"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

var parkTime = time.Date(2027, time.March, 1, 20, 0, 0, 0, time.UTC)

// newPark has KEDA's hold and its workload, another Deployment, and a StatefulSet.
func newPark() Record {
	step := func(kind actions.Kind, name string, action actions.Action) Step {
		wanted := actions.Change{Target: actions.Target{Namespace: "shop", Kind: kind, Name: name}, Action: action}
		return NewStep(actions.Plan{Change: wanted, Inverse: &wanted}, time.Hour)
	}
	hold := step(actions.KindDeployment, "worker", actions.Hold{Owner: actions.Target{Kind: actions.KindScaledObject, Name: "queue"}})
	worker := step(actions.KindDeployment, "worker", actions.Scale{})
	worker.Plan.Hold = &hold.Plan.Change
	return NewCleared(Header{Created: parkTime, Park: &Park{}}, parkTime.Add(time.Hour),
		hold, worker, step(actions.KindDeployment, "web", actions.Scale{}), step(actions.KindStatefulSet, "db", actions.Scale{}))
}

func TestAParkGoesOnWithoutWhatARefusedHoldCovers(t *testing.T) {
	t.Parallel()
	r := newPark()
	if err := errors.Join(r.Begin(0, parkTime), r.LeaveOut(0, parkTime, Failure{Cause: "no"})); err != nil {
		t.Fatal(err)
	}
	if next := r.Next(parkTime); next != (Task{Kind: Begin, Step: 2}) || r.Steps[1].State != Failed || r.State() != Cleared {
		t.Errorf("it is %s, its worker is %s, and next is %+v", r.State(), r.Steps[1].State, next)
	}
}

func TestAParkComesBackStatefulSetsFirst(t *testing.T) {
	t.Parallel()
	r, end := newPark(), parkTime.Add(time.Hour)
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(now time.Time, want Task) {
		t.Helper()
		if got := r.Next(now); got != want {
			t.Fatalf("next is %+v, want %+v", got, want)
		}
	}
	putBack := func(i int) {
		t.Helper()
		plan := r.Steps[i].Plan
		must(r.BeginRevert(i, end, *plan.Inverse, &plan), r.LandRevert(i, actions.Receipt{At: end}, actions.Progress{State: actions.Working}),
			r.Announce(i))
	}
	for i := range r.Steps {
		must(r.Begin(i, parkTime), r.Land(i, actions.Receipt{At: parkTime}, actions.Progress{State: actions.Done}), r.Announce(i))
	}
	must(r.Remind(0, end))
	expect(end, Task{Kind: Revert, Step: 3})
	putBack(3)
	if err := r.Extend(end, Person{}, end, end.Add(time.Hour)); !errors.Is(err, ErrTimerOver) {
		t.Fatalf("extending the half that waits gives %v", err)
	}
	expect(end, Task{Kind: Wait, At: end.Add(StatefulSetWait)})
	expect(end.Add(StatefulSetWait), Task{Kind: Revert, Step: 2})
	must(r.Report(Watch{Step: 3, Written: end}, end, actions.Progress{State: actions.Done}))
	expect(end, Task{Kind: Revert, Step: 2})

	// One that cannot go back keeps no other at zero.
	must(r.FailRevert(2, end, 1, "no", false))
	expect(end, Task{Kind: Revert, Step: 1})
	putBack(1)
	expect(end, Task{Kind: Revert, Step: 0})
}
