package shop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// failedRun names the Job that stands for last night's run.
const failedRun = "nightly-29000000"

// failInvoices makes one Job fail and leaves the CronJob as it is, so the next run succeeds.
func failInvoices(ctx context.Context, shop site) error {
	cronJob, err := shop.BatchV1().CronJobs(shop.namespace).Get(ctx, "nightly", metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner := metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: failedRun, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       cronJob.Spec.JobTemplate.Spec,
	}
	job.Spec.Template.Annotations = map[string]string{
		node.ExitCode: "1",
		node.Log:      "INFO 1204 invoices are due\nFATAL the mail relay timed out; nothing was sent",
	}
	_, err = shop.BatchV1().Jobs(shop.namespace).Create(ctx, job, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func invoicesFailed(ctx context.Context, shop site) (bool, error) {
	job, err := shop.BatchV1().Jobs(shop.namespace).Get(ctx, failedRun, metav1.GetOptions{})
	return err == nil && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobFailed
	}), err
}

// logErrors has each pod of web log errors that lie a few minutes back, and one from an hour ago that has nothing to do with them.
func logErrors(ctx context.Context, shop site) error {
	pods, err := shop.pods(ctx, "web")
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return errors.New("web has no pods: scale it up first")
	}
	for i, pod := range pods {
		// The node counts a line's time from the container's start.
		ago := func(minutes int) time.Duration {
			return (time.Since(pod.CreationTimestamp.Time) - time.Duration(minutes)*time.Minute + time.Duration(i)*time.Second).Round(time.Second)
		}
		log := fmt.Sprintf("%s ERROR a template is missing\n%s ERROR GET /search 504 in 30s\n%s INFO GET / 200 9ms\n%s ERROR search is down",
			ago(60), ago(7), ago(5), ago(3))
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, node.TimedLog, log)
		if _, err := shop.CoreV1().Pods(shop.namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func errorsLogged(ctx context.Context, shop site) (bool, error) {
	pods, err := shop.pods(ctx, "web")
	for _, pod := range pods {
		// A pod that has not started has no log yet.
		log, _ := shop.CoreV1().Pods(shop.namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
		if pod.Annotations[node.TimedLog] != "" && !bytes.Contains(log, []byte("ERROR")) {
			return false, nil
		}
	}
	return true, err
}
