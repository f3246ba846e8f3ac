package jobs

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// IsSuspended reports whether the CronJob is kept from starting Jobs.
func IsSuspended(cronJob *batchv1.CronJob) bool { return ptr.Deref(cronJob.Spec.Suspend, false) }

// LastSuccess looks at the Jobs too, since the CronJob's status trails them.
func LastSuccess(cronJob *batchv1.CronJob, own []*batchv1.Job) time.Time {
	last := ptr.Deref(cronJob.Status.LastSuccessfulTime, metav1.Time{}).Time
	for _, job := range own {
		if completed := job.Status.CompletionTime; completed != nil && completed.After(last) {
			last = completed.Time
		}
	}
	return last
}

// AttemptsOf returns those of the pods that are the Job's, newest first.
func AttemptsOf(job *batchv1.Job, pods []*corev1.Pod) []*corev1.Pod {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, job) })
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods
}

// State returns how a Job stands, and one line that says so.
func State(job *batchv1.Job) (actions.State, string) {
	ending, status := Ending(job), job.Status
	switch wanted := ptr.Deref(job.Spec.Completions, 1); {
	case Failed(job) && ending.Reason == batchv1.JobReasonDeadlineExceeded && Stopped(job):
		return actions.Failed, "was stopped"
	case Failed(job) && ending.Reason == batchv1.JobReasonDeadlineExceeded:
		return actions.Failed, "ran out of time"
	case Failed(job) && status.Failed > 1:
		return actions.Failed, fmt.Sprintf("failed after %d attempts", status.Failed)
	case Failed(job):
		return actions.Failed, "failed"
	case ending != nil:
		return actions.Done, "succeeded"
	case ptr.Deref(job.Spec.Suspend, false):
		return actions.Paused, "is suspended"
	case wanted > 1:
		return actions.Working, fmt.Sprintf("is running, with %d/%d completed", status.Succeeded, wanted)
	case status.Failed > 0:
		return actions.Working, fmt.Sprintf("is trying again (failures: %d)", status.Failed)
	}
	return actions.Working, "is running"
}

// Trouble says why a Job failed or will not get on, and returns the pod that shows it, if one does. Its pods are newest first.
func Trouble(job *batchv1.Job, pods []*corev1.Pod, now time.Time) (cause string, pod *corev1.Pod) {
	ending := Ending(job)
	if ending != nil && !Failed(job) {
		return "", nil
	}
	for _, pod := range pods {
		// While the Job goes on, a pod that has failed is replaced.
		counts := podhealth.Live(pod) || ending != nil && ending.Reason != batchv1.JobReasonDeadlineExceeded
		if found := podhealth.Examine(pod, now); counts && found.Stuck {
			return found.Cause, pod
		}
	}
	if ending != nil {
		return phrase.WithDetail("Kubernetes ended it ("+ending.Reason+")", ending.Message), nil
	}
	return "", nil
}
