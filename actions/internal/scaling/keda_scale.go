package scaling

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// No count sticks under KEDA, not even 0. Its hold is an annotation on the ScaledObject that pauses it at a count.

// kedaInterval is how often KEDA polls its triggers by default.
const kedaInterval = 30 * time.Second

// warnOfKEDA adds to the plan of a scale what KEDA will do to the count, and the hold that stops it. It reports false if KEDA has no say.
// A plan with nothing to write gets only the hold, for a count that is right now and would not stay so.
func warnOfKEDA(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload, to int32) (bool, error) {
	scaled, err := c.ScaledObjectOver(ctx, w.Target)
	if scaled == nil {
		return false, err
	}
	own := c.ScaledObjectTarget(scaled)
	hold := &actions.Change{Target: w.Target, Action: actions.Hold{Owner: own, Replicas: &to}}
	if plan.NoOp {
		if !scaled.Paused() {
			plan.Hold = hold
		}
		return true, nil
	}
	var warning string
	switch held := scaled.Held(); {
	case held == nil && scaled.Paused(), ownership.KEDAHeldByOthers(scaled) && *held == to:
		plan.Effects = append(plan.Effects, "Someone has paused KEDA, so this lasts until they let it scale again.")
		return true, nil
	case ownership.KEDAHeldByOthers(scaled):
		warning = fmt.Sprintf("Someone has paused KEDA at %d, on ScaledObject “%s”. It will set that count again.", *held, scaled.Name)
	case held != nil && *held == to:
		const note = "Deckhand is holding KEDA off, so this lasts until that hold is released."
		plan.Hold, plan.Owners = hold, append(plan.Owners, actions.Owner{Name: "KEDA", Held: true, Note: note})
		return true, nil
	case held != nil:
		warning = fmt.Sprintf("Deckhand holds KEDA at %d. Unless the hold moves too, KEDA will set that count again.", *held)
		plan.Hold = hold
	default:
		warning = fmt.Sprintf("KEDA keeps this workload between %d and %d replicas, through ScaledObject “%s”. "+
			"It will move %d to whatever its triggers call for.", scaled.Spec.Min, scaled.Spec.Max, scaled.Name, to)
		fitted := boundsToFit(scaled.AsAutoscaler(), w.Replicas, to)
		if to == 0 {
			fitted.Min = &to
		}
		plan.Hold, plan.Alternatives = hold, []actions.Offer{{Label: "Edit bounds", Change: actions.Change{Target: own, Action: fitted}}}
	}
	plan.Contested = true
	plan.Owners = append(plan.Owners, actions.Owner{Name: "KEDA", Undoes: true, Interval: kedaInterval, Note: warning})
	return true, nil
}

// kedaHeldAt reports whether Deckhand has paused KEDA at that count of the workload. KEDA may then have set it already.
func kedaHeldAt(ctx context.Context, c *kube.Client, workload actions.Target, count int32) bool {
	scaled, _ := c.ScaledObjectOver(ctx, workload) // In doubt, the count is someone else's.
	return scaled != nil && ptr.Equal(ownership.KEDAHeldByDeckhand(scaled), &count)
}
