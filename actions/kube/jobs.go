package kube

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// DescribeJob sums up a Job of this cluster.
func (c *Client) DescribeJob(job *batchv1.Job) actions.Job {
	described := actions.Job{Target: c.TargetOf(actions.KindJob, job), Created: job.CreationTimestamp.Time, Manual: jobs.Manual(job)}
	described.State, described.Summary = jobs.State(job)
	if ending := jobs.Ending(job); ending != nil {
		described.Ended = ending.LastTransitionTime.Time
	}
	if parent := metav1.GetControllerOf(job); parent != nil && parent.Kind == string(actions.KindCronJob) && parent.APIVersion == "batch/v1" {
		described.CronJob = &actions.Target{
			Cluster: c.Name, Namespace: job.Namespace, Kind: actions.KindCronJob, Name: parent.Name, UID: parent.UID,
		}
	}
	return described
}

// getOptional reads a target of a kind that takes an integration. It refuses another kind, and a namesake of a target that has a UID.
func getOptional[T metav1.Object](
	ctx context.Context, c *Client, target actions.Target, kind actions.Kind, get func(context.Context, string, metav1.GetOptions) (T, error),
) (none T, err error) {
	if target.Kind != kind {
		return none, &actions.Refusal{
			Reason: actions.Invalid, Cause: target.String() + " is not a " + kind.Noun() + ".", Next: "Name a " + kind.Noun() + ".",
		}
	}
	if err := c.Require(kind.Integration()); err != nil {
		return none, err
	}
	object, err := get(ctx, target.Name, metav1.GetOptions{})
	if err == nil && target.UID != "" && target.UID != object.GetUID() {
		return none, RefuseNamesake(target)
	}
	return object, err
}

// GetJob reads a Job, and refuses a namesake.
func (c *Client) GetJob(ctx context.Context, target actions.Target) (*batchv1.Job, error) {
	return getOptional(ctx, c, target, actions.KindJob, c.API.BatchV1().Jobs(target.Namespace).Get)
}

// GetCronJob reads a CronJob, and refuses a namesake.
func (c *Client) GetCronJob(ctx context.Context, target actions.Target) (*batchv1.CronJob, error) {
	return getOptional(ctx, c, target, actions.KindCronJob, c.API.BatchV1().CronJobs(target.Namespace).Get)
}

// GetCronJobWithJobs reads a CronJob and its Jobs, newest first. Its status leaves out those that people started, and no selector finds
// them. So a cache says which they are, or else the namespace's Jobs are listed.
func (c *Client) GetCronJobWithJobs(ctx context.Context, target actions.Target) (*batchv1.CronJob, []*batchv1.Job, error) {
	cronJob, err := c.GetCronJob(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	ifOwn := func(job *batchv1.Job) *batchv1.Job {
		if !metav1.IsControlledBy(job, cronJob) {
			return nil
		}
		return job
	}
	var own []*batchv1.Job
	if names, known := c.jobNames(cronJob); known {
		own, err = c.getJobs(ctx, target.Namespace, names, ifOwn)
	} else {
		own, err = listwatch.List(ctx, listwatch.From(c.Options.Limiter, c.API.BatchV1().Jobs(target.Namespace), metav1.ListOptions{}), ifOwn)
	}
	own = slices.DeleteFunc(own, func(job *batchv1.Job) bool { return job == nil })
	jobs.SortNewestFirst(own)
	return cronJob, own, err
}

// jobNames reports false if no cache knows the CronJob's Jobs, or if there are more than it pays to read one by one.
func (c *Client) jobNames(cronJob *batchv1.CronJob) ([]string, bool) {
	const most = 30
	if c.Options.JobsOf == nil {
		return nil, false
	}
	names, known := c.Options.JobsOf(c.TargetOf(actions.KindCronJob, cronJob))
	for _, active := range cronJob.Status.Active {
		names = append(names, active.Name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return names, known && len(names) <= most
}

// getJobs returns what keep makes of each Job, or nil for one that is gone.
func (c *Client) getJobs(
	ctx context.Context, namespace string, names []string, keep func(*batchv1.Job) *batchv1.Job,
) ([]*batchv1.Job, error) {
	found := make([]*batchv1.Job, len(names))
	var lookups errgroup.Group
	lookups.SetLimit(ParallelLookups)
	for i, name := range names {
		lookups.Go(func() error {
			job, err := c.API.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
			if err == nil {
				found[i] = keep(job)
			} else if !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	return found, lookups.Wait()
}

// PodsOfJob lists the Job's pods, newest first: the last attempt has most to tell.
func (c *Client) PodsOfJob(ctx context.Context, job *batchv1.Job) ([]*corev1.Pod, error) {
	pods, err := c.ListPods(ctx, job.Namespace, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(job.Spec.Selector)})
	return jobs.AttemptsOf(job, pods), err
}

// JobPods lists the pods of a Job, or of a CronJob's newest Job.
func (c *Client) JobPods(ctx context.Context, target actions.Target) ([]*corev1.Pod, error) {
	if target.Kind == actions.KindJob {
		job, err := c.GetJob(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.PodsOfJob(ctx, job)
	}
	_, own, err := c.GetCronJobWithJobs(ctx, target)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	return c.PodsOfJob(ctx, own[0])
}

// TryRun sends the Job that [actions.Run] would create, as a dry run, and returns the API server's own error.
func (c *Client) TryRun(ctx context.Context, cronJob *batchv1.CronJob) error {
	return c.CreateJob(ctx, jobs.Instantiate(cronJob, jobs.ManualName(cronJob)), metav1.DryRunAll)
}

// CreateJob sends the Job once, or as a dry run.
func (c *Client) CreateJob(ctx context.Context, job *batchv1.Job, dryRun ...string) error {
	return SendOnce(c.API.BatchV1().RESTClient().Post()).Namespace(job.Namespace).Resource("jobs").
		VersionedParams(&metav1.CreateOptions{FieldManager: FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(job).Do(ctx).Error()
}
