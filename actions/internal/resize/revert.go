package resize

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// addedFields lists the values that some pod gains. Kubernetes never takes one away again.
func addedFields(r actions.Resize) []sizes.Field {
	return slices.DeleteFunc(sizes.Fields(), func(field sizes.Field) bool {
		return !slices.ContainsFunc(r.Each, func(part actions.PodResize) bool { return field.In(part.To) != nil && field.In(part.From) == nil })
	})
}

// had returns the values that the pod had before, and never one that its node had refused.
func had(p actions.PodResize) corev1.ResourceList {
	had := p.From.DeepCopy()
	maps.Copy(had, p.Had)
	return had
}

// reversed returns each pod to the size that it had.
func reversed(r actions.Resize) actions.Resize {
	back := actions.Resize{Container: r.Container, Back: true, Workload: r.Workload}
	for _, part := range r.Each {
		back.Each = append(back.Each, actions.PodResize{
			Name: part.Name, UID: part.UID, From: part.To, To: had(part), Generation: part.Generation,
		})
	}
	return back
}

// CheckRevert refuses a resize that Kubernetes could not take back, and warns of what going back will cost.
func (h Handler) CheckRevert(ctx context.Context, r actions.Resize, plan *actions.Plan, back actions.Action) error {
	if added := addedFields(r); len(added) > 0 {
		return &actions.Refusal{
			Reason: actions.Invalid,
			Cause: fmt.Sprintf("This adds a %s, and an added %[1]s cannot be removed from a running pod, so the change could not be put back.",
				added[len(added)-1].Label()),
			Next: "Leave that value out, or ask again without a duration.",
		}
	}
	// A value taken over from an earlier resize lasts as long as this one, and is kept with it.
	if inverse, ok := back.(actions.Resize); ok {
		lasting := reversed(inverse)
		plan.Outcome = actions.Outcome{CPU: highest(lasting, corev1.ResourceCPU), Memory: highest(lasting, corev1.ResourceMemory)}
	}
	limit := sizes.Limit(corev1.ResourceMemory)
	if i := slices.IndexFunc(r.Each, func(part actions.PodResize) bool { return limit.Rises(part.From, part.To) }); i >= 0 {
		pod, err := h.Client.GetPod(ctx, r.Each[i].Target(plan.Change.Target.Namespace))
		if err != nil {
			return err
		}
		if !podspec.RestartsOnResize(pod, r.Container, corev1.ResourceMemory) {
			if err := checkMemoryDecrease(ctx, h.Client, pod, r.Container); err != nil {
				return err
			}
			plan.Warnings = append(plan.Warnings,
				"The node may hold back the revert, for as long as the container uses more memory than its old limit.")
		}
	}
	if restartsAny(r) {
		plan.Warnings = append(plan.Warnings, "Putting it back will restart the container again.")
	}
	return nil
}

// checkMemoryDecrease finds out whether this cluster lowers a memory limit in place, by a dry run
// that lowers the present one by a byte.
func checkMemoryDecrease(ctx context.Context, c *kube.Client, pod *corev1.Pod, container string) error {
	lower := new(podspec.Container(pod, container).Resources.Limits).Memory().Value() - 1
	probe := actions.Resize{Container: container, Memory: actions.Size{Limit: resource.NewQuantity(lower, resource.BinarySI)}}
	err := rehearsePodResize(ctx, c, pod, container, changesTo(probe, pod))
	if err != nil && strings.Contains(err.Error(), saidMemoryDecrease) {
		return &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "This cluster cannot lower a memory limit in place, so the higher limit could not be put back. Kubernetes 1.34 can.",
			Next:   "Leave the memory limit as it is, or ask again without a duration.",
			Err:    err,
		}
	}
	if err != nil && refusalOf(err) == nil {
		return err
	}
	// Any other objection, such as a LimitRange's floor, is to the probe and not to the revert.
	return nil
}
