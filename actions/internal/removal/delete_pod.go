package removal

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// DeletePodHandler carries out [actions.DeletePod].
type DeletePodHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan says what will replace the pod, and what not waiting for it risks.
func (h DeletePodHandler) Plan(ctx context.Context, d actions.DeletePod, target actions.Target) (actions.Plan, error) {
	pod, err := h.Client.GetPod(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	kin, err := readKin(ctx, h.Client, pod)
	return planDeletion(h.Client, d, pod, kin), err
}

func planDeletion(c *kube.Client, d actions.DeletePod, pod *corev1.Pod, kin kin) actions.Plan {
	plan := actions.Plan{
		Verb:    "Delete",
		Effects: []string{"PodDisruptionBudgets are not consulted."},
		Right:   actions.Change{Action: d}.Right(),
		Needs:   []actions.Permission{{Verb: "delete", Resource: "pods", Name: pod.Name}},
	}
	switch {
	case d.Now:
		grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		plan.Edits = []actions.Edit{{Field: "Grace period", From: fmt.Sprintf("%d s", grace), To: "0 s"}}
		plan.Effects = append(plan.Effects, "The record goes at once, whatever the container is still doing.")
	case pod.DeletionTimestamp != nil:
		plan.Warnings = append(plan.Warnings, "The pod is already terminating. Only deleting without waiting would hurry it.")
	}
	d.Next = planRemoval(c, pod, kin, &plan)
	if kin.job != nil && jobs.FailsWithout(kin.job, []*corev1.Pod{pod}, false) {
		plan.Warnings = append(plan.Warnings, doomedJob(kin.job))
	}
	if d.Next != nil && d.Next.Workload.Kind.Can(actions.StableIdentity) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"Its replacement takes over the identity and the volumes of %s. Without waiting, both can run at once and write to the same data.",
			pod.Name))
	}
	plan.Change.Action = d
	return plan
}

// Apply deletes the pod that has the planned UID.
func (h DeletePodHandler) Apply(
	ctx context.Context, d actions.DeletePod, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	if d.Draining != "" {
		if err := checkStillDown(ctx, h.Client, d.Draining); err != nil {
			return actions.Receipt{}, err
		}
	}
	var options metav1.DeleteOptions
	if d.Now {
		options.GracePeriodSeconds = ptr.To[int64](0)
	}
	return actions.Receipt{}, kube.DeleteExactly(ctx, h.Client.API.CoreV1().RESTClient(), plan.Change.Target, options)
}

// Landed reports whether the pod is gone, or terminating with the grace period that was asked for.
func (h DeletePodHandler) Landed(ctx context.Context, d actions.DeletePod, plan actions.Plan) (actions.Receipt, bool, error) {
	return removalLanded(ctx, h.Client, plan.Change.Target, func(pod *corev1.Pod) bool {
		return !d.Now || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0
	})
}

// Follow reports until the pod is gone and its replacement is ready.
func (h DeletePodHandler) Follow(ctx context.Context, d actions.DeletePod, watch actions.Watch, report func(actions.Progress)) error {
	return followRemoval(ctx, h.Watcher, watch, d.Next, d.Draining != "", report)
}
