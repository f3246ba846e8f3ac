package why

import (
	"cmp"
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
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// judgeWorkload gives the verdict on a workload's pods and status, and says why its pods are refused, if they are.
func judgeWorkload(ctx context.Context, c *kube.Client, s follow.Snapshot, look *podLook) (verdict health.Verdict, refused string) {
	w := s.Workload
	if podhealth.Count(s.Pods, podhealth.Live) < s.WantedPods() {
		refused = whyNoPods(ctx, c, s)
	}
	status := health.Status{Object: w.Object, Wanted: w.Replicas, Existing: w.Existing}
	verdict = health.OfWorkload(health.Workload{Status: status, Pods: look.at(s.Pods, s.Now), Refused: refused != ""})
	if verdict.Code == health.PodsRefused {
		verdict.Since = refusedSince(s)
	}
	return verdict, refused
}

// explainVerdict words the verdict on a workload's pods and status.
func explainVerdict(ctx context.Context, c *kube.Client, s follow.Snapshot, look *podLook, verdict health.Verdict) health.Diagnosis {
	w := s.Workload
	if i := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.Name == verdict.Pod }); i >= 0 {
		if verdict.Code == health.StuckResize || verdict.Code == health.CPUBound {
			return diagnoseServing(c, w.Target, s.Pods[i], s.Pods, look)
		}
		return diagnosePod(ctx, c, s.Pods[i], s, look)
	}
	stage, _ := w.DescribeStage()
	switch ready := podhealth.Count(s.Pods, podhealth.Serving); {
	case verdict.Code == health.AwaitsDeletion:
		return diagnoseManual(ctx, c, s)
	case verdict.Code == health.RolloutStalled && w.Rollout() != nil:
		return health.Diagnosis{Cause: w.Rollout().DescribeFault()}
	case verdict.Code == health.RolloutStalled:
		return health.Diagnosis{Cause: "Its rollout has made no progress within its deadline.", Since: verdict.Since}
	case verdict.Code == health.Starting:
		if i := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }); i >= 0 {
			return diagnosePod(ctx, c, s.Pods[i], s, look) // Its replacement may have to wait for it.
		}
		return health.Diagnosis{Cause: "Some pods have not been created yet, and Kubernetes has given no reason."}
	case verdict.Level != health.OK:
		return health.Diagnosis{Cause: cmp.Or(stage, fmt.Sprintf("Its rollout is unfinished: %d of %d up to date.", w.Updated, w.Replicas))}
	case w.Replicas == 0 || len(s.Pods) == 0:
		return health.Diagnosis{Cause: "It is meant to have no pods."}
	default:
		return allClear(c, fmt.Sprintf("Nothing is wrong: %d/%d pods are ready.", ready, w.Replicas), s.Pods[0], look)
	}
}

func (dr *Diagnoser) whyWorkload(ctx context.Context, s follow.Snapshot) health.Diagnosis {
	c, w := dr.client, s.Workload
	s.Pods = health.Telling(s.Pods, w.Replicas)
	look := newPodLook(ctx, c, w.Target.Namespace, metav1.ListOptions{LabelSelector: w.Selector})
	verdict, refused := judgeWorkload(ctx, c, s, look)
	d := health.Diagnosis{Cause: refused, Since: verdict.Since}
	if verdict.Code != health.PodsRefused {
		if d = explainVerdict(ctx, c, s, look, verdict); refused != "" {
			d.Evidence = append(d.Evidence, refused)
		}
	}
	d.Verdict = verdict
	// A pod's diagnosis weighs the last revision itself, and never names it for a fault of the nodes.
	aboutPod := verdict.Pod != "" && verdict.Code != health.StuckResize && verdict.Code != health.CPUBound
	ready, active := podhealth.Count(s.Pods, podhealth.Serving), podhealth.Count(s.Pods, podhealth.Live)
	count := fmt.Sprintf("%d/%d pods are ready", ready, w.Replicas)
	weighRollout(s, &d)
	if !weighScaledObject(ctx, c, w, &d) {
		weighAutoscalers(ctx, c, w, &d)
	}
	dr.weighSync(ctx, w, w.Target.Kind, &d)
	weighServices(ctx, c, s, &d)
	weighVolumes(ctx, c, s.Pods, &d)
	weighConditions(ctx, c, w, &d)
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
	if !d.Healthy() && !aboutPod {
		noteLastChange(ctx, c, s, &d)
	}
	if !d.Healthy() {
		if ready >= w.Replicas && active > ready {
			count = fmt.Sprintf("%d of its %d pods are ready, and it needs %d", ready, active, w.Replicas)
		}
		d.Evidence = slices.Insert(d.Evidence, 0, count+".")
	}
	if w.Paused {
		d.Evidence = append(d.Evidence, "Its rollout is paused.")
	}
	return d
}

// diagnoseManual explains a rollout that waits for people, and offers the next pod to go.
func diagnoseManual(ctx context.Context, c *kube.Client, s follow.Snapshot) health.Diagnosis {
	d, pods := health.Diagnosis{Cause: follow.WaitsForDeletion}, follow.SortOutPods(s)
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
func weighRollout(s follow.Snapshot, d *health.Diagnosis) {
	w, r := s.Workload, s.Workload.Rollout()
	if r == nil {
		return
	}
	stage, offers := w.DescribeStage()
	var findings []string
	if d.Verdict.Code != health.RolloutStalled && r.Fault() != "" {
		findings = append(findings, r.DescribeFault())
	}
	// Where the verdict is about the update and names no pod, the stage is the cause already.
	if stage != "" && (d.Pod != nil || d.Verdict.Level == health.Broken || d.Verdict.Code == health.Starting) {
		findings = append(findings, stage)
	}
	if d.Verdict.Level.Unhealthy() && r.Abortable() {
		offers = []actions.Offer{w.AbortOffer()}
	}
	d.Evidence, d.Offers = slices.Concat(d.Evidence, findings, r.DescribeAbort()), append(offers, d.Offers...)
}
