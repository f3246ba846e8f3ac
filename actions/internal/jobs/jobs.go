// Package jobs reads Jobs and CronJobs as their controllers do. It does no I/O.
package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

const (
	// CronJobLabel names the CronJob of a Job that Deckhand created. The chart's admission policy selects by it.
	CronJobLabel = "deckhand.dev/cronjob"
	// instantiateAnnotation is how kubectl marks a Job that a person started.
	instantiateAnnotation = "cronjob.kubernetes.io/instantiate"
)

// Ending returns the condition, Complete or Failed, with which the Job ended, or nil if it has not.
func Ending(job *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// Failed reports whether the Job has ended in failure.
func Failed(job *batchv1.Job) bool {
	ending := Ending(job)
	return ending != nil && ending.Type == batchv1.JobFailed
}

// StopDeadline is the activeDeadlineSeconds by which Deckhand stops a Job. The chart's admission policy lets it set no other.
const StopDeadline int64 = 1

// Stopped reports whether the Job has been told to stop. It may not have yet.
func Stopped(job *batchv1.Job) bool {
	return job.Spec.ActiveDeadlineSeconds != nil && *job.Spec.ActiveDeadlineSeconds == StopDeadline
}

// Manual reports whether a person started the Job from its CronJob.
func Manual(job *batchv1.Job) bool { return job.Annotations[instantiateAnnotation] == "manual" }

// SortNewestFirst sorts by creation. That counts whole seconds, within which a Job that has not ended, or ended later, comes first.
func SortNewestFirst(jobs []*batchv1.Job) {
	now := time.Now()
	ended := func(job *batchv1.Job) time.Time {
		if ending := Ending(job); ending != nil {
			return ending.LastTransitionTime.Time
		}
		return now
	}
	slices.SortFunc(jobs, func(a, b *batchv1.Job) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), ended(b).Compare(ended(a)), cmp.Compare(b.Name, a.Name))
	})
}

// Instantiate returns the Job that "kubectl create job --from" would, with [CronJobLabel] added. Its owner reference does not block
// the owner's deletion, which would take the right to update the CronJob's finalizers.
func Instantiate(cronJob *batchv1.CronJob, name string) *batchv1.Job {
	template := cronJob.Spec.JobTemplate
	job := &batchv1.Job{Spec: *template.Spec.DeepCopy()}
	job.ObjectMeta = metav1.ObjectMeta{
		Namespace: cronJob.Namespace, Name: name, Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations),
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "CronJob", Name: cronJob.Name, UID: cronJob.UID, Controller: new(true),
		}},
	}
	metav1.SetMetaDataLabel(&job.ObjectMeta, CronJobLabel, cronJob.Name)
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, instantiateAnnotation, "manual")
	return job
}

// ManualName makes up a name for a Job that a person starts. It fits the value of a label, which has at most 63 characters.
func ManualName(cronJob *batchv1.CronJob) string {
	return strings.TrimRight(fmt.Sprintf("%.50s", cronJob.Name), ".-") + "-manual-" + rand.String(5)
}
