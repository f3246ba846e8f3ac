package removal

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// kin is what a pod belongs to. It is the same for all pods of one controller.
type kin struct {
	// workload is nil for a pod that has none. Siblings are all of its pods.
	workload *kube.Workload
	siblings []*corev1.Pod
	// job is the pod's Job. It is nil if it has none, or if jobUnread is set.
	job       *batchv1.Job
	jobUnread bool
}

func readKin(ctx context.Context, c *kube.Client, pod *corev1.Pod) (k kin, err error) {
	parent := metav1.GetControllerOf(pod)
	if parent != nil && actions.KindOf(parent.APIVersion, parent.Kind) == actions.KindJob {
		target := actions.Target{Namespace: pod.Namespace, Kind: actions.KindJob, Name: parent.Name, UID: parent.UID}
		job, err := c.GetJob(ctx, target)
		if err != nil {
			return kin{jobUnread: !kube.IsGone(err, target)}, nil //nolint:nilerr // It only serves to warn, and the plan says so.
		}
		return kin{job: job}, nil
	}
	w, err := c.WorkloadOf(ctx, pod)
	if err != nil || w == nil {
		return kin{}, err
	}
	pods, err := c.ListPods(ctx, pod.Namespace, metav1.ListOptions{LabelSelector: w.Selector})
	if err != nil {
		return kin{}, err
	}
	// Mostly all have this pod's controller, which saves the list of the ReplicaSets.
	stranger := func(other *corev1.Pod) bool {
		ref := metav1.GetControllerOf(other)
		return ref == nil || ref.UID != parent.UID
	}
	if slices.ContainsFunc(pods, stranger) {
		sets, err := c.ReplicaSetsOf(ctx, w)
		if err != nil {
			return kin{}, err
		}
		pods = slices.DeleteFunc(pods, func(other *corev1.Pod) bool { return !w.Controls(other, sets) })
	}
	return kin{workload: w, siblings: pods}, nil
}

func doomedJob(job *batchv1.Job) string {
	return fmt.Sprintf("Job “%s” has no retry left for this, so it fails for good.", job.Name)
}
