package resize_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestResizeInverse(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(4, resizee{})
	rig.rivalResizes("db-1", "120m")
	plan, _ := rig.complete(resizeCPU(db, "300m"))
	if got := plan.Edits[0].From; got != "100m or 120m" {
		t.Errorf("the request goes from %q", got)
	}
	rig.rivalResizes("db-2", "250m")
	old := rig.pod("db-3").UID
	rig.deletePod("db-3")
	rig.awaitReplacement("db-3", old)

	back, done := rig.complete(*plan.Inverse)
	rig.expectCPU("100m/200m", "120m/200m", "250m/300m", "100m/200m")
	rig.ExpectSaid(back.Warnings, "Left alone", "db-2")
	rig.ExpectSaid(done.Notes, "Left alone", "db-2")
	if len(done.Offers) > 0 {
		t.Errorf("a revert offers %+v", done.Offers)
	}

	rig.refuses(*plan.Inverse, actions.Conflict, "db-2", "expected 300m, found 250m")
	rig.deletePod("db-2")
	if again := rig.plan(*plan.Inverse); !again.NoOp {
		t.Errorf("with every pod back or gone: %+v", again)
	}
}

func TestResizeInverseOfAGonePod(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	plan, _ := rig.complete(resizeCPU(rig.barePod("web", resizee{}), "150m"))
	rig.deletePod("web")
	if back, _ := rig.complete(*plan.Inverse); !back.NoOp {
		t.Errorf("got %+v", back)
	}
}

func TestResizeStacks(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(2, resizee{})
	first, _ := rig.complete(resizeCPU(db, "400m"))
	memory := rig.plan(resizeMemory(db, "96Mi"))
	if _, taken := actions.Stack(*first.Inverse, memory); len(taken) > 0 {
		t.Error("memory stacked on CPU")
	}

	// Only the request changes this time, but the limit cannot go back before it.
	second, _ := rig.complete(resizeCPU(rig.podTarget("db-0"), "300m"))
	stacked, taken := actions.Stack(*first.Inverse, second)
	rest := first.Inverse.Without(taken)
	if len(taken) != 1 || rest == nil {
		t.Fatalf("taken = %v, rest = %v", taken, rest)
	}
	rig.complete(*rest)
	rig.expectCPU("300m/400m", "100m/200m")

	third, _ := rig.complete(resizeCPU(db, "500m"))
	both, taken := actions.Stack(stacked, third)
	if rest = stacked.Without(taken); len(taken) != 1 || rest != nil {
		t.Fatalf("taken = %v, rest = %v", taken, rest)
	}
	rig.complete(both)
	rig.expectCPU("100m/200m", "100m/200m")

	if _, taken := actions.Stack(*first.Inverse, rig.plan(resizeCPU(db, "150m"))); len(taken) > 0 {
		t.Error("stacked on an inverse whose values are no longer there")
	}
}

func TestResizeTemporary(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	temporary := func(change actions.Change) (actions.Plan, error) {
		return rig.Cluster.PlanTemporary(t.Context(), change)
	}

	unlimited := rig.barePod("unlimited", resizee{resources: "{requests: {cpu: 100m}}"})
	_, err := temporary(resizeCPU(unlimited, "/300m"))
	rig.ExpectRefusal(err, actions.Invalid, "an added CPU limit cannot be removed")
	if lasting := rig.plan(resizeCPU(unlimited, "/300m")); lasting.Inverse != nil {
		t.Error("an added limit has an inverse")
	}

	plan, err := temporary(resizeCPU(rig.barePod("restarting", resizee{container: restartOnCPU}), "150m"))
	if err != nil {
		t.Fatal(err)
	}
	rig.ExpectSaid(plan.Warnings, "Putting it back will restart")

	for name, resources := range map[string]string{"burstable": burstableSize, "guaranteed": guaranteedSize} {
		plan, err = temporary(resizeMemory(rig.barePod(name, resizee{resources: resources}), "/256Mi"))
		if rig.Minor == 33 {
			rig.ExpectRefusal(err, actions.Invalid, "could not be put back")
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		rig.ExpectSaid(plan.Warnings, "may hold back the revert")
	}
}
