package actions

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// maxPreviewSteps bounds [RolloutPreview.Steps].
const maxPreviewSteps = 8

// The update strategies, as all three kinds spell them.
const (
	strategyRolling  = "RollingUpdate"
	strategyRecreate = "Recreate"
	strategyOnDelete = "OnDelete"
)

// updateStrategy is how a workload's controller replaces pods.
type updateStrategy struct {
	name               string
	surge, unavailable *intstr.IntOrString
	partition          int32
}

func (w *workload) strategy() updateStrategy {
	var s updateStrategy
	switch o := w.apiObject.(type) {
	case *appsv1.Deployment:
		s.name = string(o.Spec.Strategy.Type)
		if rolling := o.Spec.Strategy.RollingUpdate; rolling != nil {
			s.surge, s.unavailable = rolling.MaxSurge, rolling.MaxUnavailable
		}
	case *appsv1.StatefulSet:
		s.name = string(o.Spec.UpdateStrategy.Type)
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			s.unavailable, s.partition = rolling.MaxUnavailable, ptr.Deref(rolling.Partition, 0)
		}
	case *appsv1.DaemonSet:
		s.name = string(o.Spec.UpdateStrategy.Type)
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			s.surge, s.unavailable = rolling.MaxSurge, rolling.MaxUnavailable
		}
	}
	return s
}

func (s updateStrategy) limits(w *workload) (rollout.Limits, error) {
	switch {
	case s.name == strategyRecreate:
		return rollout.Limits{Replicas: w.replicas, Unavailable: w.replicas}, nil
	case w.target.Kind.has(kinds.StableIdentity):
		return rollout.ForStatefulSet(w.replicas, s.partition, s.unavailable)
	case w.target.Kind.has(kinds.PodPerNode):
		return rollout.ForDaemonSet(w.replicas, s.surge, s.unavailable)
	}
	return rollout.ForDeployment(w.replicas, s.surge, s.unavailable)
}

// Preview says how a rollout of the workload would go, in a plan's Effects, Warnings and Rollout.
// A surge or an unavailable that is not nil is tried in place of the workload's own.
func (c *Cluster) Preview(ctx context.Context, target Target, surge, unavailable *intstr.IntOrString) (Plan, error) {
	w, err := readTemplated(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if surge != nil && target.Kind.has(kinds.StableIdentity) {
		return Plan{}, &Refusal{
			Reason: Invalid,
			Cause:  "A StatefulSet cannot surge: each new pod takes the name of the one it replaces.",
			Next:   "Leave out the surge.",
		}
	}
	if (surge != nil || unavailable != nil) && w.rollout() != nil {
		return Plan{}, &Refusal{Reason: Invalid, Cause: "A Rollout goes by its own steps.", Next: "Leave out the values to try."}
	}
	strategy := w.strategy()
	if surge != nil || unavailable != nil {
		strategy.name = strategyRolling
		strategy.surge, strategy.unavailable = cmp.Or(surge, strategy.surge), cmp.Or(unavailable, strategy.unavailable)
	}
	plan := Plan{Change: Change{Target: w.target}}
	if surge != nil {
		plan.Effects = append(plan.Effects, "Trying surge "+surge.String()+", in place of its own.")
	}
	if unavailable != nil {
		plan.Effects = append(plan.Effects, "Trying unavailable "+unavailable.String()+", in place of its own.")
	}
	if err := strategy.describe(&plan, w); err != nil {
		return Plan{}, &Refusal{Reason: Invalid, Cause: "That rollout cannot work: " + err.Error() + ".", Next: "Try other values."}
	}
	if w.paused {
		plan.Warnings = append(plan.Warnings, "The "+target.Kind.Noun()+" is paused, so no pod is replaced until someone resumes it.")
	}
	return plan, nil
}

// previewInto adds to a plan how the workload's pods will be replaced, and what could go wrong.
func (*Cluster) previewInto(plan *Plan, w *workload) {
	if err := w.strategy().describe(plan, w); err != nil {
		plan.Warnings = append(plan.Warnings, "The rollout cannot be previewed: "+err.Error()+".")
	}
}

func (s updateStrategy) describe(plan *Plan, w *workload) error {
	if r := w.rollout(); r != nil {
		plan.Effects = append(plan.Effects, describeSteps(r)...)
		return nil
	}
	if s.name == strategyOnDelete {
		plan.Effects = append(plan.Effects,
			"No pod is replaced now. The update strategy is OnDelete, so each pod changes only when someone deletes it.")
		return nil
	}
	if s.name != strategyRolling && s.name != strategyRecreate {
		plan.Warnings = append(plan.Warnings,
			fmt.Sprintf("Deckhand does not know the update strategy “%s”, and cannot say how the pods will go.", s.name))
		return nil
	}
	limits, err := s.limits(w)
	switch {
	case err != nil:
		return err
	case limits.Replicas == 0:
		plan.Effects = append(plan.Effects, "There are no pods to replace. Only the template changes.")
	case limits.Held == limits.Replicas:
		plan.Effects = append(plan.Effects, fmt.Sprintf("No pod is replaced: the partition, %d, holds all of them back.", s.partition))
	default:
		plan.Effects = append(plan.Effects, s.sentence(w, limits))
		plan.Warnings = append(plan.Warnings, rolloutWarnings(w, limits)...)
		plan.Rollout = previewOf(limits)
	}
	return nil
}

func (s updateStrategy) sentence(w *workload, limits rollout.Limits) string {
	switch {
	case s.name == strategyRecreate:
		return "All pods are stopped before any new one starts, because the update strategy is Recreate."
	case w.target.Kind.has(kinds.UsesReplicaSets):
		return "Pods are replaced gradually, following the deployment’s update strategy."
	case w.target.Kind.has(kinds.PodPerNode):
		return "The pod on each node is replaced, following the daemon set’s update strategy."
	}
	pace := "one at a time"
	if limits.Unavailable > 1 {
		pace = fmt.Sprintf("up to %d at a time", limits.Unavailable)
	}
	if limits.Held > 0 {
		return fmt.Sprintf("The partition leaves the first %d of %d pods as they are. The rest are replaced %s, in reverse ordinal order.",
			limits.Held, limits.Replicas, pace)
	}
	return "Pods are replaced " + pace + ", in reverse ordinal order."
}

func rolloutWarnings(w *workload, limits rollout.Limits) []string {
	var warnings, unprobed []string
	switch least := limits.LeastAvailable(); {
	case least == 0:
		warnings = append(warnings, "Capacity reaches zero: for a while, no pod is available.")
	case w.ready < least:
		warnings = append(warnings,
			fmt.Sprintf("Only %d of %d pods are ready now, which is already fewer than the rollout would keep.", w.ready, w.replicas))
	}
	for _, container := range w.template.Spec.Containers {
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

func previewOf(limits rollout.Limits) *RolloutPreview {
	preview := &RolloutPreview{MostPods: limits.MostPods(), LeastAvailable: limits.LeastAvailable()}
	for step := range limits.Steps() {
		if len(preview.Steps) < maxPreviewSteps {
			preview.Steps = append(preview.Steps, RolloutStep(step))
		} else {
			preview.MoreSteps++
		}
	}
	return preview
}
