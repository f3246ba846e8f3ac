package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func whyPod(ctx context.Context, c *kube.Client, target actions.Target) (health.Diagnosis, error) {
	pod, err := c.GetPod(ctx, target)
	if err != nil {
		return health.Diagnosis{}, err
	}
	s, target := follow.Snapshot{Now: time.Now()}, c.TargetOf(actions.KindPod, pod)
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", pod.Name).String()}
	look, alone := newPodLook(ctx, c, pod.Namespace, named), []*corev1.Pod{pod}
	verdict := health.OfPods(look.at(alone, s.Now))
	switch {
	case verdict.Level == health.OK && pod.DeletionTimestamp != nil:
		verdict.Level = health.Progressing
	case verdict.Level == health.OK:
		d := allClear(c, "Nothing is wrong with this pod now.", pod, look)
		d.Verdict = verdict
		weighVolumes(ctx, c, alone, &d)
		d.Pod = &target
		return d, nil
	case verdict.Code == health.StuckResize, verdict.Code == health.CPUBound:
		d := diagnoseServing(c, target, pod, alone, look)
		d.Verdict = verdict
		return d, nil
	}
	workload, err := c.WorkloadOf(ctx, pod)
	if err == nil && workload != nil {
		s, err = follow.Survey(ctx, c, workload)
	}
	if err != nil {
		return health.Diagnosis{}, err
	}
	d := diagnosePod(ctx, c, pod, s, look)
	d.Verdict = verdict
	weighVolumes(ctx, c, alone, &d)
	if workload != nil {
		d.Workload = &workload.Target
	}
	return d, nil
}

// diagnoseServing explains a pod that is ready, and has a resize that is stuck or too little CPU. It is one of the target's pods.
func diagnoseServing(c *kube.Client, target actions.Target, pod *corev1.Pod, pods []*corev1.Pod, look *podLook) health.Diagnosis {
	found := podhealth.ExamineServing(pod, look.useOf)
	d := health.Diagnosis{Cause: found.Cause, Since: found.Since, Pod: new(c.TargetOf(actions.KindPod, pod))}
	if found.Kind == podhealth.CPUBound {
		pinned := podhealth.Count(pods, func(each *corev1.Pod) bool { return podhealth.ExamineServing(each, look.useOf).Kind == found.Kind })
		d.Evidence, d.Offers = describeReach(pod, int(pinned)), sizeRemedies(target, pods, found)
	}
	return d
}

// allClear says what was checked. The pod is the one that has most to tell.
func allClear(c *kube.Client, cause string, pod *corev1.Pod, look *podLook) health.Diagnosis {
	d := health.Diagnosis{Cause: cause, Serving: podhealth.Serving(pod), Evidence: []string{"Checked: readiness, recent crashes and resizes."}}
	if look.askedUse && len(look.use()) > 0 {
		d.Evidence = []string{"Checked: readiness, recent crashes, resizes and CPU use against its limit."}
	} else if look.askedUse {
		d.Evidence = append(d.Evidence, "Not checked: CPU use against its limit, as no metrics API gave it.")
	}
	noteLastExit(&d, pod, "")
	if d.Crashed {
		d.Pod = new(c.TargetOf(actions.KindPod, pod))
	}
	return d
}

// diagnosePod explains a pod that is not ready, or keeps crashing. The snapshot is its workload's, if it has one.
func diagnosePod(ctx context.Context, c *kube.Client, pod *corev1.Pod, s follow.Snapshot, look *podLook) health.Diagnosis {
	seen, events := podhealth.Examine(pod, s.Now), look.events(pod)
	found := podhealth.Explain(pod, seen, events, s.Now)
	d := health.Diagnosis{Cause: found.Cause, Pod: new(c.TargetOf(actions.KindPod, pod)), NeverRan: !podhealth.HasRun(pod, found.Container)}
	switch {
	case found.Kind != podhealth.None:
		d.Since = found.Since
	case pod.DeletionTimestamp != nil:
		d.Cause = "The pod is shutting down, and its grace period has not run out yet."
	case pod.Status.Phase == corev1.PodRunning:
		d.Cause = "The pod is running, but has not passed its readiness probe yet. It may still be starting."
	default:
		d.Cause = "The pod is still starting."
	}
	alike := 0
	for _, other := range s.Pods {
		if theirs := podhealth.Examine(other, s.Now); seen.Kind != podhealth.None && theirs.Cause == seen.Cause {
			alike++
			if !theirs.Since.IsZero() && theirs.Since.Before(d.Since) {
				d.Since = theirs.Since
			}
		}
	}
	d.Evidence = describeReach(pod, alike)
	if podhealth.Serving(pod) {
		d.Evidence = append(d.Evidence, "It is ready between its restarts, so it counts as ready now.")
	}
	if found.Container != "" && !d.NeverRan {
		noteLastExit(&d, pod, found.Container)
	}
	d.Evidence = slices.Concat(d.Evidence, explainPending(ctx, c, pod), podhealth.Evidence(found, events))
	offerRemedies(ctx, c, pod, found, s, &d)
	return d
}

// describeReach says where the pod is, and how many pods have its trouble.
func describeReach(pod *corev1.Pod, alike int) []string {
	where := ""
	if pod.Spec.NodeName != "" {
		where = " on node " + pod.Spec.NodeName
	}
	reach := []string{fmt.Sprintf("Pod %s%s: %s.", pod.Name, where, podhealth.State(pod))}
	if alike > 1 {
		reach = append(reach, fmt.Sprintf("%d pods have the same trouble.", alike))
	}
	return reach
}

// noteLastExit says how the container last ended, if it was restarted. With no name it takes the first such one that is meant to last.
func noteLastExit(d *health.Diagnosis, pod *corev1.Pod, container string) {
	for _, status := range podhealth.Statuses(pod) {
		meant := status.Name == container || container == "" && !podspec.RunsOnce(pod, status.Name)
		if exit := podhealth.LastExit(status); meant && status.LastTerminationState.Terminated != nil {
			d.Crashed = true
			d.Evidence = append(d.Evidence, fmt.Sprintf("Container “%s” last ended with exit code %d (%s). Restarts: %d.",
				status.Name, exit.ExitCode, cmp.Or(exit.Reason, "no reason given"), status.RestartCount))
			return
		}
	}
}
