package doctor

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions/kube"
)

// What the API server says where its cache lacks a CronJob, and where it has an old copy. It gives no code for either.
const (
	noParameter = "no params found"
	notACopy    = ownRefusal + " create only a Job"
)

// checkCronJobs dry-runs the Job of each CronJob that may be run. The admission policy compares that with the API server's cached
// CronJob, so a true copy that it refuses shows a cache that has stopped.
func (c *clusterCheck) checkCronJobs(ctx context.Context, client kubernetes.Interface, namespaces []string) {
	const subject = "Runnable CronJobs"
	var tried int
	var stale []string
	for _, namespace := range namespaces {
		list, err := client.BatchV1().CronJobs(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			c.warn(subject, "not tried: "+err.Error())
			return
		}
		for _, cronJob := range list.Items {
			if !c.cluster.Options.MayRun(cronJob.Name) {
				continue
			}
			name := cronJob.Namespace + "/" + cronJob.Name
			switch err := kube.New(c.cluster.Name, client, c.cluster.Options).TryRun(ctx, &cronJob); {
			case err == nil:
				tried++
			case strings.Contains(err.Error(), noParameter), strings.Contains(err.Error(), notACopy):
				stale = append(stale, name)
			default:
				c.warn(subject, fmt.Sprintf("a dry run of %s was refused: %v", name, err))
			}
		}
	}
	switch {
	case len(stale) > 0:
		c.fail(subject, "the admission policy refuses a true copy of the Job of "+strings.Join(stale, ", "),
			"Unless a mutating webhook edits Jobs, the API server's cache of CronJobs has stopped (kubernetes/kubernetes#130887). "+
				"It starts with the API server, as at a managed control plane's next upgrade. Until then, use kubectl create job --from.")
	case tried > 0:
		c.pass(subject, fmt.Sprintf("%d can be run, by a dry run", tried))
	}
}
