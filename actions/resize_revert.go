package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// added lists the values that some pod gains. Kubernetes never takes one away again.
func (r Resize) added() []sizes.Field {
	return slices.DeleteFunc(sizes.Fields(), func(field sizes.Field) bool {
		return !slices.ContainsFunc(r.Each, func(part PodResize) bool { return field.In(part.To) != nil && field.In(part.From) == nil })
	})
}

// had returns the values that the pod had before, and never one that its node had refused.
func (p PodResize) had() corev1.ResourceList {
	had := p.From.DeepCopy()
	maps.Copy(had, p.Had)
	return had
}

// reversed returns each pod to the size that it had.
func (r Resize) reversed() Resize {
	back := Resize{Container: r.Container, Back: true, Owner: r.Owner}
	for _, part := range r.Each {
		back.Each = append(back.Each, PodResize{Name: part.Name, UID: part.UID, From: part.To, To: part.had(), Generation: part.Generation})
	}
	return back
}

func (r Resize) checkRevert(ctx context.Context, c *Cluster, plan *Plan, back Action) error {
	if added := r.added(); len(added) > 0 {
		return &Refusal{
			Reason: Invalid,
			Cause: fmt.Sprintf("This adds a %s, and an added %[1]s cannot be removed from a running pod, so the change could not be put back.",
				added[len(added)-1].Label()),
			Next: "Leave that value out, or ask again without a duration.",
		}
	}
	// A value taken over from an earlier resize lasts as long as this one, and is kept with it.
	if inverse, ok := back.(Resize); ok {
		held := inverse.reversed()
		plan.Outcome = Outcome{CPU: held.highest(corev1.ResourceCPU), Memory: held.highest(corev1.ResourceMemory)}
	}
	limit := sizes.Limit(corev1.ResourceMemory)
	if i := slices.IndexFunc(r.Each, func(part PodResize) bool { return limit.Rises(part.From, part.To) }); i >= 0 {
		pod, err := livePod(ctx, c.client, r.Each[i].target(plan.Change.Target.Namespace))
		if err != nil {
			return err
		}
		if !podspec.RestartsOnResize(pod, r.Container, corev1.ResourceMemory) {
			if err := checkMemoryDecrease(ctx, c.client, pod, r.Container); err != nil {
				return err
			}
			plan.Warnings = append(plan.Warnings,
				"The node may hold back the revert, for as long as the container uses more memory than its old limit.")
		}
	}
	if r.restarts() {
		plan.Warnings = append(plan.Warnings, "Putting it back will restart the container again.")
	}
	return nil
}

// checkMemoryDecrease finds out whether this cluster lowers a memory limit in place, by a dry run
// that lowers the present one by a byte.
func checkMemoryDecrease(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, container string) error {
	lower := new(podspec.Container(pod, container).Resources.Limits).Memory().Value() - 1
	probe := Resize{Container: container, Memory: Size{Limit: resource.NewQuantity(lower, resource.BinarySI)}}
	err := rehearsePodResize(ctx, client, pod, container, probe.changesTo(pod))
	if err != nil && strings.Contains(err.Error(), saidMemoryDecrease) {
		return &Refusal{
			Reason: Invalid,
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
