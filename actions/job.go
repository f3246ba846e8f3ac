package actions

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Job is how a Job stands.
type Job struct {
	Target Target
	// State is Working, Paused while it is suspended, Done or Failed.
	State State
	// Summary is one line, as in "failed after 3 attempts".
	Summary string
	// Ended is zero until it has.
	Created, Ended time.Time
	// CronJob is nil for a Job that belongs to none. Manual is set if a person started it, and not the schedule.
	CronJob *Target
	Manual  bool
}

// CronJob is how a CronJob stands.
type CronJob struct {
	Target Target
	// TimeZone is empty if the schedule is in the cluster's own, which NextRun takes to be UTC.
	Schedule, TimeZone string
	Suspended          bool
	// LastSuccess and NextRun are zero if there is none. NextRun goes by the schedule, suspended or not.
	LastSuccess, NextRun time.Time
	// Jobs are those that Kubernetes has kept, newest first.
	Jobs []Job
}

// Job reads a live Job. The result's target has a UID.
func (c *Cluster) Job(ctx context.Context, target Target) (Job, error) {
	return read(c, target, func() (Job, error) {
		job, err := getJob(ctx, c, target)
		if err != nil {
			return Job{}, err
		}
		return describeJob(c, job), nil
	})
}

// CronJob reads a live CronJob with its Jobs. The result's target has a UID.
func (c *Cluster) CronJob(ctx context.Context, target Target) (CronJob, error) {
	return read(c, target, func() (CronJob, error) {
		cronJob, own, err := getCronJobWithJobs(ctx, c, target)
		if err != nil {
			return CronJob{}, err
		}
		described := CronJob{
			Target: targetOf(c, KindCronJob, cronJob), Schedule: cronJob.Spec.Schedule, TimeZone: ptr.Deref(cronJob.Spec.TimeZone, ""),
			Suspended: isSuspended(cronJob), LastSuccess: lastSuccess(cronJob, own), NextRun: jobs.Next(cronJob, time.Now()),
		}
		for _, job := range own {
			described.Jobs = append(described.Jobs, describeJob(c, job))
		}
		return described, nil
	})
}

func describeJob(c *Cluster, job *batchv1.Job) Job {
	described := Job{Target: targetOf(c, KindJob, job), Created: job.CreationTimestamp.Time, Manual: jobs.Manual(job)}
	described.State, described.Summary = jobState(job)
	if ending := jobs.Ending(job); ending != nil {
		described.Ended = ending.LastTransitionTime.Time
	}
	if owner := metav1.GetControllerOf(job); owner != nil && owner.Kind == string(KindCronJob) && owner.APIVersion == "batch/v1" {
		described.CronJob = &Target{Cluster: c.name, Namespace: job.Namespace, Kind: KindCronJob, Name: owner.Name, UID: owner.UID}
	}
	return described
}

func isSuspended(cronJob *batchv1.CronJob) bool { return ptr.Deref(cronJob.Spec.Suspend, false) }

// lastSuccess looks at the Jobs too, since the CronJob's status trails them.
func lastSuccess(cronJob *batchv1.CronJob, own []*batchv1.Job) time.Time {
	last := ptr.Deref(cronJob.Status.LastSuccessfulTime, metav1.Time{}).Time
	for _, job := range own {
		if completed := job.Status.CompletionTime; completed != nil && completed.After(last) {
			last = completed.Time
		}
	}
	return last
}

// getOptional reads a target of a kind that takes an integration. It refuses another kind, and a namesake of a target that has a UID.
func getOptional[T metav1.Object](
	ctx context.Context, c *Cluster, target Target, kind Kind, get func(context.Context, string, metav1.GetOptions) (T, error),
) (none T, err error) {
	if target.Kind != kind {
		return none, &Refusal{Reason: Invalid, Cause: target.String() + " is not a " + kind.Noun() + ".", Next: "Name a " + kind.Noun() + "."}
	}
	if err := c.require(kind.Integration()); err != nil {
		return none, err
	}
	object, err := get(ctx, target.Name, metav1.GetOptions{})
	if err == nil && target.UID != "" && target.UID != object.GetUID() {
		return none, namesake(target)
	}
	return object, err
}

func getJob(ctx context.Context, c *Cluster, target Target) (*batchv1.Job, error) {
	return getOptional(ctx, c, target, KindJob, c.client.BatchV1().Jobs(target.Namespace).Get)
}

func getCronJob(ctx context.Context, c *Cluster, target Target) (*batchv1.CronJob, error) {
	return getOptional(ctx, c, target, KindCronJob, c.client.BatchV1().CronJobs(target.Namespace).Get)
}

// getCronJobWithJobs returns the Jobs newest first. It lists them, because the CronJob's status leaves out those that people started.
func getCronJobWithJobs(ctx context.Context, c *Cluster, target Target) (*batchv1.CronJob, []*batchv1.Job, error) {
	cronJob, err := getCronJob(ctx, c, target)
	if err != nil {
		return nil, nil, err
	}
	source := listwatch.From(c.limiter, c.client.BatchV1().Jobs(target.Namespace), metav1.ListOptions{})
	own, err := listwatch.List(ctx, source, func(job *batchv1.Job) *batchv1.Job {
		if !metav1.IsControlledBy(job, cronJob) {
			return nil
		}
		return job
	})
	own = slices.DeleteFunc(own, func(job *batchv1.Job) bool { return job == nil })
	jobs.SortNewestFirst(own)
	return cronJob, own, err
}

// podsOfJob lists the Job's pods, newest first: the last attempt has most to tell.
func podsOfJob(ctx context.Context, c *Cluster, job *batchv1.Job) ([]*corev1.Pod, error) {
	pods, err := c.listPods(ctx, job.Namespace, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(job.Spec.Selector)})
	return attemptsOf(job, pods), err
}

func attemptsOf(job *batchv1.Job, pods []*corev1.Pod) []*corev1.Pod {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, job) })
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods
}

// jobPods lists the pods of a Job, or of a CronJob's newest Job.
func jobPods(ctx context.Context, c *Cluster, target Target) ([]*corev1.Pod, error) {
	if target.Kind == KindJob {
		job, err := getJob(ctx, c, target)
		if err != nil {
			return nil, err
		}
		return podsOfJob(ctx, c, job)
	}
	_, own, err := getCronJobWithJobs(ctx, c, target)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	return podsOfJob(ctx, c, own[0])
}

func describeJobPods(ctx context.Context, c *Cluster, target Target) ([]Pod, error) {
	pods, err := jobPods(ctx, c, target)
	if err != nil || len(pods) == 0 {
		return nil, err
	}
	var described []Pod
	for _, pod := range pods {
		described = append(described, describePod(c, pod, nil))
	}
	measure(ctx, c.client, described, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + metav1.GetControllerOf(pods[0]).Name})
	return described, nil
}

// jobEvents returns the last events of a Job and its pods, or of a CronJob, its newest Job and the pods of that.
func jobEvents(ctx context.Context, c *Cluster, target Target) ([]*corev1.Event, error) {
	pods, err := jobPods(ctx, c, target)
	if err != nil {
		return nil, err
	}
	own := map[types.UID]bool{}
	for _, pod := range pods {
		own[pod.UID], own[metav1.GetControllerOf(pod).UID] = true, true
	}
	return lastEvents(ctx, c.client, target.Namespace, fields.Everything(), func(about corev1.ObjectReference) bool {
		return own[about.UID] || about.Kind == string(target.Kind) && about.Name == target.Name
	})
}
