package scaling

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// A count leaps when it grows both to over leapFactor times itself, and by over leapMargin. That is more often a slip than meant.
const (
	leapFactor = 3
	leapMargin = 10
)

// guardCount names each consequence of taking the workload to that count which a person should confirm.
func guardCount(plan *actions.Plan, w *kube.Workload, to int32) {
	plan.Ask(actions.ConcernCapacity, capacityWarning(w.Replicas, to)...)
	plan.Ask(actions.ConcernLeap, leapWarning("The count", w.Replicas, to)...)
	plan.Ask(actions.ConcernClaims, claimsWarning(w, to)...)
}

// refuseLosingClaims refuses to park a workload whose volume claims go with its pods.
func refuseLosingClaims(w *kube.Workload) error {
	claims := claimsLost(w, w.Replicas, 0)
	if claims == "" {
		return nil
	}
	return &actions.Refusal{
		Reason: actions.Invalid, Cause: "Scaling it down would delete the volume claims " + claims + ".",
		Next: "Set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain.",
	}
}

func capacityWarning(from, to int32) []string {
	switch {
	case to == 0:
		return []string{"Every pod stops, so the workload serves nothing while it is at 0."}
	case 2*int64(to) < int64(from):
		return []string{fmt.Sprintf("%d of %d pods stop, which leaves less than half of the capacity.", from-to, from)}
	}
	return nil
}

func leapWarning(subject string, from, to int32) []string {
	if int64(to) > leapFactor*int64(from) && to-from > leapMargin {
		return []string{fmt.Sprintf("%s jumps from %d to %d. Make sure that this is not a typo.", subject, from, to)}
	}
	return nil
}

func claimsWarning(w *kube.Workload, to int32) []string {
	if claims := claimsLost(w, w.Replicas, to); claims != "" {
		return []string{"Scaling down deletes the volume claims " + claims + ". Scaling up again does not bring their data back."}
	}
	return nil
}

// guardBounds has a person confirm new bounds that leap, or that force what a scale would ask about. It does the same for a CPU target
// that may do nothing, because another target on CPU stays.
func guardBounds(
	ctx context.Context, c *kube.Client, plan *actions.Plan, live *autoscalingv2.HorizontalPodAutoscaler,
	spec autoscalingv2.HorizontalPodAutoscalerSpec,
) {
	now, next := hpa.Summarize(live.Spec), hpa.Summarize(spec)
	var capacity, claims []string
	if next.Max < now.Max {
		// The autoscaler's own count lags, and is all there is to go by where its workload cannot be read.
		target, running := kube.DescribeAutoscaler(c.Name, live).Workload, live.Status.CurrentReplicas
		if w, err := c.GetWorkload(ctx, target); err == nil {
			running, claims = w.Replicas, claimsWarning(w, next.Max)
		}
		capacity = capacityWarning(running, next.Max)
	}
	plan.Ask(actions.ConcernCapacity, capacity...)
	plan.Ask(actions.ConcernLeap, leapWarning("The minimum", now.Min, next.Min)...)
	plan.Ask(actions.ConcernLeap, leapWarning("The maximum", now.Max, next.Max)...)
	plan.Ask(actions.ConcernClaims, claims...)
	if others := hpa.OtherCPUTargets(spec.Metrics); len(others) > 0 && next.CPU != now.CPU && next.CPU != 0 {
		plan.Ask(actions.ConcernAutoscaler, fmt.Sprintf("It has another target on CPU, which stays: %s. "+
			"Whichever asks for the most replicas wins, so that one may still rule. To change it, edit the manifest.", phrase.ListSome(others)))
	}
}
