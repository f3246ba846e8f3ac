package catalog

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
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
	return record{
		replicas: ptr.Deref(job.Spec.Completions, 1), ready: job.Status.Succeeded, created: job.CreationTimestamp.Unix(),
		healthy: !jobs.Failed(job), paused: ptr.Deref(job.Spec.Suspend, false),
	}
}

// cronJobRecord has the health that applies if none of the CronJob's Jobs is kept.
func cronJobRecord(cronJob *batchv1.CronJob) record {
	return record{healthy: !jobs.LastRunUnconfirmed(cronJob), paused: ptr.Deref(cronJob.Spec.Suspend, false)}
}

// withLastRun returns a CronJob's record with the health of its newest Job. It needs the catalog's lock.
func (c *Catalog) withLastRun(cronJob *record) *record {
	own := c.controlled[cronJob.uid]
	if len(own) == 0 {
		return cronJob
	}
	r := *cronJob
	r.healthy = slices.MaxFunc(own, func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.created, b.created), healthRank(a)-healthRank(b))
	}).healthy
	return &r
}

// isScheduledRun reports whether the record is that of a CronJob's Job.
func (r *record) isScheduledRun() bool {
	return r.controller != nil && r.controller.kind.Can(actions.Scheduled)
}
