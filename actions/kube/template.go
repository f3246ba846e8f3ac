package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// PermanentChange returns the change that writes a container's sizes to the template. It reports false if the workload is nil or a Rollout,
// or if its template has those sizes.
func (w *Workload) PermanentChange(container string, values corev1.ResourceList) (actions.Change, bool) {
	if w == nil || w.Rollout() != nil {
		return actions.Change{}, false
	}
	now, ok := w.TemplateSizes(container)
	if !ok || sizes.Match(values, now, sizes.FieldsIn(values)) {
		return actions.Change{}, false
	}
	action := actions.MakePermanent{Container: container, Resources: sizes.Unflatten(values), Seen: new(sizes.Unflatten(now))}
	return actions.Change{Target: w.Target, Action: action}, true
}

// TemplateSizes returns a container's sizes in the template, and whether the template has that container.
func (w *Workload) TemplateSizes(container string) (corev1.ResourceList, bool) {
	spec := podspec.Container(&corev1.Pod{Spec: w.Template.Spec}, container)
	return sizes.Flatten(spec.Resources), spec.Name != ""
}

// SparedBy says why a rollout would leave the pod as it is, or nothing if it would replace it.
func (w *Workload) SparedBy(pod *corev1.Pod) string {
	strategy := w.Strategy()
	if strategy.Name == StrategyOnDelete {
		return "the update strategy is OnDelete"
	}
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for index := range min(strategy.Partition, w.Replicas) {
			if StatefulPodName(set, index) == pod.Name {
				return "the partition holds it back"
			}
		}
	}
	return ""
}

// The update strategies, as all three kinds spell them.
const (
	StrategyRolling  = "RollingUpdate"
	StrategyRecreate = "Recreate"
	StrategyOnDelete = "OnDelete"
)

// UpdateStrategy is how a workload's controller replaces pods.
type UpdateStrategy struct {
	Name               string
	Surge, Unavailable *intstr.IntOrString
	Partition          int32
}

// Strategy returns the update strategy. It is empty for a custom resource.
func (w *Workload) Strategy() UpdateStrategy {
	var s UpdateStrategy
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		s.Name = string(o.Spec.Strategy.Type)
		if rolling := o.Spec.Strategy.RollingUpdate; rolling != nil {
			s.Surge, s.Unavailable = rolling.MaxSurge, rolling.MaxUnavailable
		}
	case *appsv1.StatefulSet:
		s.Name = string(o.Spec.UpdateStrategy.Type)
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			s.Unavailable, s.Partition = rolling.MaxUnavailable, ptr.Deref(rolling.Partition, 0)
		}
	case *appsv1.DaemonSet:
		s.Name = string(o.Spec.UpdateStrategy.Type)
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			s.Surge, s.Unavailable = rolling.MaxSurge, rolling.MaxUnavailable
		}
	}
	return s
}
