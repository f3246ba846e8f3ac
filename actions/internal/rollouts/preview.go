package rollouts

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// maxPreviewWaves bounds [actions.RolloutPreview.Waves].
const maxPreviewWaves = 8

func limitsOf(s kube.UpdateStrategy, w *kube.Workload) (rollout.Limits, error) {
	switch {
	case s.Name == kube.StrategyRecreate:
		return rollout.Limits{Replicas: w.Replicas, Unavailable: w.Replicas}, nil
	case w.Target.Kind.Can(actions.StableIdentity):
		return rollout.ForStatefulSet(w.Replicas, s.Partition, s.Unavailable)
	case w.Target.Kind.Can(actions.PodPerNode):
		return rollout.ForDaemonSet(w.Replicas, s.Surge, s.Unavailable)
	}
	return rollout.ForDeployment(w.Replicas, s.Surge, s.Unavailable)
}

// Preview says how a rollout of the workload would go, in a plan's Effects, Warnings and Rollout.
// A surge or an unavailable that is not nil is tried in place of the workload's own.
func Preview(ctx context.Context, c *kube.Client, target actions.Target, surge, unavailable *intstr.IntOrString) (actions.Plan, error) {
	w, err := c.ReadTemplated(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if surge != nil && target.Kind.Can(actions.StableIdentity) {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "A StatefulSet cannot surge: each new pod takes the name of the one it replaces.",
			Next:   "Leave out the surge.",
		}
	}
	if (surge != nil || unavailable != nil) && w.Rollout() != nil {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: "A Rollout goes by its own steps.", Next: "Leave out the values to try.",
		}
	}
	strategy := w.Strategy()
	if surge != nil || unavailable != nil {
		strategy.Name = kube.StrategyRolling
		strategy.Surge, strategy.Unavailable = cmp.Or(surge, strategy.Surge), cmp.Or(unavailable, strategy.Unavailable)
	}
	plan := actions.Plan{Change: actions.Change{Target: w.Target}}
	if surge != nil {
		plan.Effects = append(plan.Effects, "Trying surge "+surge.String()+", in place of its own.")
	}
	if unavailable != nil {
		plan.Effects = append(plan.Effects, "Trying unavailable "+unavailable.String()+", in place of its own.")
	}
	if err := describeStrategy(strategy, &plan, w); err != nil {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: "That rollout cannot work: " + err.Error() + ".", Next: "Try other values.",
		}
	}
	warnOfSurgeQuota(ctx, c, &plan, w)
	if w.Paused {
		plan.Warnings = append(plan.Warnings, "The "+target.Kind.Noun()+" is paused, so no pod is replaced until someone resumes it.")
	}
	return plan, nil
}

// previewInto adds to a plan how the workload's pods will be replaced, and what could go wrong.
func previewInto(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload) {
	if err := describeStrategy(w.Strategy(), plan, w); err != nil {
		plan.Warnings = append(plan.Warnings, "The rollout cannot be previewed: "+err.Error()+".")
	}
	warnOfSurgeQuota(ctx, c, plan, w)
}

func describeStrategy(s kube.UpdateStrategy, plan *actions.Plan, w *kube.Workload) error {
	if r := w.Rollout(); r != nil {
		plan.Effects = append(plan.Effects, r.DescribeSteps()...)
		return nil
	}
	if s.Name == kube.StrategyOnDelete {
		plan.Effects = append(plan.Effects,
			"No pod is replaced now. The update strategy is OnDelete, so each pod changes only when someone deletes it.")
		return nil
	}
	if s.Name != kube.StrategyRolling && s.Name != kube.StrategyRecreate {
		plan.Warnings = append(plan.Warnings,
			fmt.Sprintf("Deckhand does not know the update strategy “%s”, and cannot say how the pods will go.", s.Name))
		return nil
	}
	limits, err := limitsOf(s, w)
	switch {
	case err != nil:
		return err
	case limits.Replicas == 0:
		plan.Effects = append(plan.Effects, "There are no pods to replace. Only the template changes.")
	case limits.Spared == limits.Replicas:
		plan.Effects = append(plan.Effects, fmt.Sprintf("No pod is replaced: the partition, %d, holds all of them back.", s.Partition))
	default:
		// A rollback has much else to say, and the bounds tell as much as that a Deployment rolls gradually.
		gradual := s.Name == kube.StrategyRolling && w.Target.Kind.Can(actions.UsesReplicaSets)
		if !gradual || plan.Right != actions.RightRollback {
			plan.Effects = append(plan.Effects, describePace(s, w, limits))
		}
		plan.Warnings = append(plan.Warnings, rolloutWarnings(w, limits)...)
		plan.Rollout = previewOf(limits)
	}
	return nil
}

func describePace(s kube.UpdateStrategy, w *kube.Workload, limits rollout.Limits) string {
	switch {
	case s.Name == kube.StrategyRecreate:
		return "All pods are stopped before any new one starts, because the update strategy is Recreate."
	case w.Target.Kind.Can(actions.UsesReplicaSets):
		return "Pods are replaced gradually, following the deployment’s update strategy."
	case w.Target.Kind.Can(actions.PodPerNode):
		return "The pod on each node is replaced, following the daemon set’s update strategy."
	}
	pace := "one at a time"
	if limits.Unavailable > 1 {
		pace = fmt.Sprintf("up to %d at a time", limits.Unavailable)
	}
	if limits.Spared > 0 {
		return fmt.Sprintf("The partition leaves the first %d of %d pods as they are. The rest are replaced %s, in reverse ordinal order.",
			limits.Spared, limits.Replicas, pace)
	}
	return "Pods are replaced " + pace + ", in reverse ordinal order."
}

func rolloutWarnings(w *kube.Workload, limits rollout.Limits) []string {
	var warnings, unprobed []string
	switch least := limits.LeastAvailable(); {
	case least == 0:
		warnings = append(warnings, "Capacity reaches zero: for a while, no pod is available.")
	case w.Ready < least:
		warnings = append(warnings,
			fmt.Sprintf("Only %d of %d pods are ready now, which is already fewer than the rollout would keep.", w.Ready, w.Replicas))
	}
	for _, container := range w.Template.Spec.Containers {
		if container.ReadinessProbe == nil {
			unprobed = append(unprobed, "“"+container.Name+"”")
		}
	}
	if len(unprobed) > 0 {
		subject := "Container " + unprobed[0] + " has"
		if len(unprobed) > 1 {
			subject = "Containers " + phrase.ListSome(unprobed) + " have"
		}
		warnings = append(warnings, subject+" no readiness probe, so a broken version could replace every healthy pod.")
	}
	return warnings
}

func previewOf(limits rollout.Limits) *actions.RolloutPreview {
	preview := &actions.RolloutPreview{MostPods: limits.MostPods(), LeastAvailable: limits.LeastAvailable()}
	for wave := range limits.Waves() {
		if len(preview.Waves) < maxPreviewWaves {
			preview.Waves = append(preview.Waves, wave)
		} else {
			preview.MoreWaves++
		}
	}
	return preview
}
