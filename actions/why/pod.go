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
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func whyPod(ctx context.Context, c *kube.Client, target actions.Target) (actions.Diagnosis, error) {
	pod, err := c.GetPod(ctx, target)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	s, target := follow.Snapshot{Now: time.Now()}, c.TargetOf(actions.KindPod, pod)
	completed := pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil
	if completed || podhealth.Serving(pod) && podhealth.Examine(pod, s.Now).Kind == podhealth.None {
		named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", pod.Name).String()}
		d := diagnoseServing(ctx, c, "Nothing is wrong with this pod now.", target, []*corev1.Pod{pod}, named)
		d.Pod = &target
		return d, nil
	}
	workload, err := c.WorkloadOf(ctx, pod)
	if err == nil && workload != nil {
		s, err = follow.Survey(ctx, c, workload)
	}
	if err != nil {
		return actions.Diagnosis{}, err
	}
	d := diagnosePod(ctx, c, pod, s)
	if workload != nil {
		d.Workload = &workload.Target
	}
	return d, nil
}

// diagnoseServing looks for the troubles of pods that are ready, worst first, which the selection matches. If there are none, the cause
// is allClear.
func diagnoseServing(
	ctx context.Context, c *kube.Client, allClear string, target actions.Target, pods []*corev1.Pod, selection metav1.ListOptions,
) actions.Diagnosis {
	for _, pod := range pods {
		if found := podhealth.ExamineResize(pod); found.Kind != podhealth.None {
			return actions.Diagnosis{Cause: found.Cause, Since: found.Since, Pod: new(c.TargetOf(actions.KindPod, pod))}
		}
	}
	limited := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(kube.ResizableContainers(pod), func(each actions.Container) bool {
			return !each.Resources.Limits.Cpu().IsZero()
		})
	})
	var use map[kube.ContainerKey]corev1.ResourceList
	if limited {
		use = c.UseOf(ctx, target.Namespace, selection)
	}
	pinned := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return examineCPU(pod, use).Kind == podhealth.None })
	if len(pinned) > 0 {
		found := examineCPU(pinned[0], use)
		d := actions.Diagnosis{Cause: found.Cause, Pod: new(c.TargetOf(actions.KindPod, pinned[0])), Offers: sizeRemedies(target, pods, found)}
		d.Evidence = describeReach(pinned[0], len(pinned))
		return d
	}

	d := actions.Diagnosis{Healthy: true, Cause: allClear, Evidence: []string{"Checked: readiness, recent crashes and resizes."}}
	d.Serving = true
	if len(use) > 0 {
		d.Evidence = []string{"Checked: readiness, recent crashes, resizes and CPU use against its limit."}
	} else if limited {
		d.Evidence = append(d.Evidence, "Not checked: CPU use against its limit, as no metrics API gave it.")
	}
	noteLastExit(&d, pods[0], "")
	if d.Crashed {
		d.Pod = new(c.TargetOf(actions.KindPod, pods[0]))
	}
	return d
}

func examineCPU(pod *corev1.Pod, use map[kube.ContainerKey]corev1.ResourceList) podhealth.Trouble {
	for _, status := range podhealth.Statuses(pod) {
		limits := ptr.Deref(status.Resources, podspec.Container(pod, status.Name).Resources).Limits
		if found := podhealth.ExamineCPU(status.Name, limits,
			use[kube.ContainerKey{Pod: pod.Name, Container: status.Name}]); found.Kind != podhealth.None {
			return found
		}
	}
	return podhealth.Trouble{}
}

// diagnosePod explains a pod that is not ready, or keeps crashing. The snapshot is its workload's, if it has one.
func diagnosePod(ctx context.Context, c *kube.Client, pod *corev1.Pod, s follow.Snapshot) actions.Diagnosis {
	seen, events := podhealth.Examine(pod, s.Now), c.PodEvents(ctx, pod)
	found := podhealth.Explain(pod, seen, events, s.Now)
	d := actions.Diagnosis{Cause: found.Cause, Pod: new(c.TargetOf(actions.KindPod, pod)), NeverRan: !podhealth.HasRun(pod, found.Container)}
	switch {
	case found.Kind != podhealth.None:
		d.Since = found.Since
	case pod.DeletionTimestamp != nil:
		d.Cause = "The pod is terminating, and is still within its time."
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
	d.Evidence = append(d.Evidence, podhealth.Evidence(found, events)...)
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
func noteLastExit(d *actions.Diagnosis, pod *corev1.Pod, container string) {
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
