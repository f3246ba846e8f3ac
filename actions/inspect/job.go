package inspect

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Job reads a live Job. The result's target has a UID.
func Job(ctx context.Context, c *kube.Client, target actions.Target) (actions.Job, error) {
	return kube.Read(c, target, func() (actions.Job, error) {
		job, err := c.GetJob(ctx, target)
		if err != nil {
			return actions.Job{}, err
		}
		return c.DescribeJob(job), nil
	})
}

// CronJob reads a live CronJob with its Jobs. The result's target has a UID.
func CronJob(ctx context.Context, c *kube.Client, target actions.Target) (actions.CronJob, error) {
	return kube.Read(c, target, func() (actions.CronJob, error) {
		cronJob, own, err := c.GetCronJobWithJobs(ctx, target)
		if err != nil {
			return actions.CronJob{}, err
		}
		described := actions.CronJob{
			Target: c.TargetOf(actions.KindCronJob, cronJob), Schedule: cronJob.Spec.Schedule, TimeZone: ptr.Deref(cronJob.Spec.TimeZone, ""),
			Suspended: jobs.IsSuspended(cronJob), LastSuccess: jobs.LastSuccess(cronJob, own), NextRun: jobs.Next(cronJob, time.Now()),
		}
		for _, job := range own {
			described.Jobs = append(described.Jobs, c.DescribeJob(job))
		}
		return described, nil
	})
}

func describeJobPods(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Pod, error) {
	pods, err := c.JobPods(ctx, target)
	if err != nil || len(pods) == 0 {
		return nil, err
	}
	var described []actions.Pod
	for _, pod := range pods {
		described = append(described, describePod(c, pod, nil))
	}
	measure(ctx, c, described, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + metav1.GetControllerOf(pods[0]).Name})
	return described, nil
}

// jobEvents returns the last events of a Job, or of a CronJob and its newest Job, with those of its last pod and the others' warnings.
func jobEvents(ctx context.Context, c *kube.Client, target actions.Target) ([]*corev1.Event, error) {
	var few []types.UID
	var job *batchv1.Job
	if target.Kind == actions.KindJob {
		var err error
		if job, err = c.GetJob(ctx, target); err != nil {
			return nil, err
		}
	} else {
		cronJob, own, err := c.GetCronJobWithJobs(ctx, target)
		if err != nil {
			return nil, err
		}
		if len(own) == 0 {
			return c.EventsOf(ctx, cronJob)
		}
		few, job = append(few, cronJob.UID), own[0]
	}
	pods, err := c.PodsOfJob(ctx, job)
	if err != nil {
		return nil, err
	}
	if few = append(few, job.UID); len(pods) > 0 {
		few = append(few, pods[0].UID)
	}
	return c.EventsAround(ctx, target.Namespace, few, func(about corev1.ObjectReference) bool {
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == about.UID })
	})
}
