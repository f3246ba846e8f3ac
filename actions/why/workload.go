package why

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

func whyWorkload(ctx context.Context, c *kube.Client, s follow.Snapshot) actions.Diagnosis {
	w := s.Workload
	// The record of a failed pod says nothing of a workload that has since replaced it.
	s.Pods = slices.DeleteFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed && w.Ready >= w.Replicas })
	ready, active := podhealth.Count(s.Pods, podhealth.Serving), podhealth.Count(s.Pods, podhealth.Live)
	refused := ""
	if active < s.WantedPods() {
		refused = whyNoPods(ctx, c, s)
	}
	var d actions.Diagnosis
	// A pod's diagnosis weighs the last revision itself, and never names it for a fault of the nodes.
	aboutPod := false
	count := fmt.Sprintf("%d/%d pods are ready", ready, w.Replicas)
	switch {
	case len(s.Pods) > 0 && podhealth.Examine(s.Pods[0], s.Now).Kind != podhealth.None:
		d, aboutPod = diagnosePod(ctx, c, s.Pods[0], s), true
		if refused != "" {
			d.Evidence = append(d.Evidence, refused)
		}
	case refused != "":
		d.Cause, d.Since = refused, refusedSince(s)
	case active > ready:
		d, aboutPod = diagnosePod(ctx, c, s.Pods[0], s), true
	case ready < w.Replicas:
		d.Cause = "Some pods have not been created yet, and Kubernetes has given no reason."
	case rollout.Assess(w.Object).Phase == rollout.Manual:
		d = diagnoseManual(ctx, c, s)
	case w.Replicas == 0:
		d = actions.Diagnosis{Healthy: true, Cause: "It is meant to have no pods."}
	default:
		d = diagnoseServing(ctx, c, "Nothing is wrong: "+count+".", w.Target, s.Pods, metav1.ListOptions{LabelSelector: w.Selector})
	}
	if !weighScaledObject(ctx, c, w, &d) {
		weighAutoscalers(ctx, c, w, &d)
	}
	weighRollout(s, &d)
	if rollout := c.RolloutOver(ctx, w.Target); rollout != nil {
		d.Evidence = append(d.Evidence, kube.LendsTemplate(*rollout))
	}
	if warning := c.WarnOfUnreadRollout(ctx, w.Target); warning != "" {
		d.Evidence = append(d.Evidence, warning)
	}
	if w.Target.Kind == actions.KindRollout && w.Rollout() == nil {
		d.Evidence = append(d.Evidence, "Not checked: how its update stands, as Deckhand is not set up to read Rollouts here.")
	}
	d.Workload = &w.Target
	if !d.Healthy && !aboutPod {
		noteLastChange(ctx, c, s, &d)
	}
	if !d.Healthy {
		if ready >= w.Replicas && active > ready {
			count += fmt.Sprintf(", beside %d not ready", active-ready)
		}
		d.Evidence = slices.Insert(d.Evidence, 0, count+".")
	}
	if w.Paused {
		d.Evidence = append(d.Evidence, "Its rollout is paused.")
	}
	return d
}

// diagnoseManual explains a rollout that waits for people, and offers the next pod to go.
func diagnoseManual(ctx context.Context, c *kube.Client, s follow.Snapshot) actions.Diagnosis {
	d, pods := actions.Diagnosis{Cause: follow.WaitsForDeletion}, follow.SortOutPods(s)
	for _, pod := range slices.Backward(s.Pods) {
		if podhealth.Live(pod) && !pods.IsNew(pod) {
			d.Pod = ptr.To(c.TargetOf(actions.KindPod, pod))
			d.Evidence = []string{fmt.Sprintf("Pod %s has an older template.", pod.Name)}
			offerRemoval(ctx, c, pod, &d)
			break
		}
	}
	return d
}

func whyNoPods(ctx context.Context, c *kube.Client, s follow.Snapshot) string {
	if !s.Workload.Target.Kind.Can(actions.UsesReplicaSets) {
		selector := fields.Set{"involvedObject.uid": string(s.Workload.Target.UID), "reason": "FailedCreate"}.AsSelector()
		// Events only explain. Without them, the diagnosis says less.
		s.FailedCreates, _ = c.LastEvents(ctx, s.Workload.Target.Namespace, selector, func(corev1.ObjectReference) bool { return true })
	}
	return follow.CreationFailure(s, actions.Receipt{})
}

// refusedSince returns when a ReplicaSet was first refused a pod, or zero.
func refusedSince(s follow.Snapshot) time.Time {
	for _, set := range s.ReplicaSets {
		for _, condition := range set.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
				return condition.LastTransitionTime.Time
			}
		}
	}
	return time.Time{}
}

// weighRollout adds to a diagnosis how a Rollout's update stands, and what a person can do next.
func weighRollout(s follow.Snapshot, d *actions.Diagnosis) {
	w, r := s.Workload, s.Workload.Rollout()
	if r == nil {
		return
	}
	stage, offers := w.DescribeStage()
	findings := slices.DeleteFunc([]string{r.DescribeFault(), stage}, func(finding string) bool { return finding == "" })
	if d.Healthy && (r.Status.Abort || r.Fault() != "") {
		*d, findings = actions.Diagnosis{Cause: findings[0]}, findings[1:]
	}
	if !d.Healthy && r.Abortable() {
		offers = []actions.Offer{w.AbortOffer()}
	}
	d.Evidence, d.Offers = slices.Concat(d.Evidence, findings, r.DescribeAbort()), append(offers, d.Offers...)
}
