package catalog

import (
	"math"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

func (c *Catalog) watchJobs(client kubernetes.Interface, limiter *listwatch.Limiter, namespace string) {
	if !c.options.IsOn(actions.IntegrationJobs) {
		return
	}
	batch, all := client.BatchV1(), metav1.ListOptions{}
	addFeed(c, namespace, actions.KindCronJob, listwatch.From(limiter, batch.CronJobs(namespace), all), cronJobRecord).optional = true
	addFeed(c, namespace, actions.KindJob, listwatch.From(limiter, batch.Jobs(namespace), all), jobRecord).optional = true
}

func jobRecord(job *batchv1.Job) record {
	r := record{
		replicas: ptr.Deref(job.Spec.Completions, 1), ready: job.Status.Succeeded, created: job.CreationTimestamp.Unix(),
		finished: math.MaxInt64, paused: ptr.Deref(job.Spec.Suspend, false),
	}
	if ending := jobs.Ending(job); ending != nil {
		r.ended, r.finished = true, ending.LastTransitionTime.Unix()
	}
	r.setStatus(health.OfJobStatus(job))
	return r
}

func cronJobRecord(cronJob *batchv1.CronJob) record {
	return record{schedule: new(health.ScheduleOf(cronJob)), paused: jobs.IsSuspended(cronJob)}
}

// JobsOf serves [kube.Options]. It reports false unless the namespace's Jobs are under watch right now.
func (c *Catalog) JobsOf(cronJob actions.Target) ([]string, bool) {
	if c.liveFeed(actions.KindJob, cronJob.Namespace) == nil {
		return nil, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	var names []string
	for _, r := range c.controlled[cronJob.UID] {
		if r.kind == actions.KindJob {
			names = append(names, r.name)
		}
	}
	return names, true
}

// isScheduledRun reports whether the record is that of a CronJob's Job.
func (r *record) isScheduledRun() bool {
	return r.controller != nil && r.controller.kind.Can(actions.Scheduled)
}
