package cronjobs_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// cronJob makes a CronJob that is due once a year. Its pods have an annotation of the simulated node, and are not retried.
func cronJob(r *actionstest.Rig, name, annotation, value string) actions.Target {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: %s}
spec:
  schedule: 0 2 1 1 *
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata: {labels: {team: billing}}
    spec:
      backoffLimit: 0
      template:
        metadata: {annotations: {sandbox.deckhand.dev/%s: %q, sandbox.deckhand.dev/log: the ledger is locked}}
        spec: {restartPolicy: Never, containers: [{name: app, image: "shop/app:1"}]}`, name, annotation, value))
	return actions.Target{Namespace: r.Name, Kind: actions.KindCronJob, Name: name}
}

func patchCronJob(r *actionstest.Rig, target actions.Target, patch string, subresource ...string) {
	r.T.Helper()
	cronJobs := r.Client.BatchV1().CronJobs(r.Name)
	_, err := cronJobs.Patch(r.T.Context(), target.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	r.Must(err)
}

func TestAFailedRunIsExplainedAndRunAgain(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationJobs)
	nightly := cronJob(r, strings.Repeat("n", 52), "exit-code", "3")

	failed := r.Follow(r.Write(nightly, actions.Run{})).EndsIn(actions.Failed, "")
	r.ExpectSaid([]string{failed.Cause, actionstest.OfferLabels(failed.Offers)}, "exit code 3", "Run again")
	d, err := r.Why.Diagnose(t.Context(), nightly)
	if r.Must(err); d.Healthy() || d.Pod == nil || actionstest.OfferLabels(d.Offers) != "Run again, Clear" {
		t.Errorf("got %+v", d)
	}
	r.ExpectSaid(append(d.Evidence, d.Cause), "failed", "exit code 3", "No success", "Next run: 1 Jan 02:00 UTC")
	log, err := logs.Read(t.Context(), r.Kube, nightly, actions.LogQuery{})
	r.Must(err)
	r.ExpectSaid([]string{log.Text()}, "the ledger is locked")

	cronJob(r, nightly.Name, "run-for", "1s")
	r.Follow(r.Write(nightly, actions.Run{})).EndsIn(actions.Done, "")
	cronJob, err := inspect.CronJob(t.Context(), r.Kube, nightly)
	if r.Must(err); len(cronJob.Jobs) != 2 || cronJob.Jobs[0].State != actions.Done ||
		!cronJob.Jobs[0].Manual || cronJob.LastSuccess.IsZero() {
		t.Errorf("got %+v", cronJob)
	}
	if d, err = r.Why.Diagnose(t.Context(), nightly); err != nil || !d.Healthy() {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestARunStartsOnceAndOnlyWhatWasSeen(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationJobs)
	nightly := cronJob(r, "nightly", "run-for", "1h")
	first, second := r.Plan(nightly, actions.Run{}), r.Plan(nightly, actions.Run{})
	if _, landed, err := r.Cluster.Landed(t.Context(), first); landed || err != nil {
		t.Fatalf("planning started the Job: %v", err)
	}
	_, err := r.Cluster.Apply(t.Context(), first, nil)
	r.Must(err)
	if _, landed, err := r.Cluster.Landed(t.Context(), first); !landed {
		t.Errorf("the Job is not found: %v", err)
	}
	r.RefuseApply(first, actions.Conflict, "has been started already")
	r.RefuseApply(second, actions.Conflict, "has started in the meantime")

	beside := r.Plan(nightly, actions.Run{})
	r.ExpectSaid(beside.Warnings, "beside a Job that has not ended: nightly-manual-")
	cronJob(r, "nightly", "run-for", "2h")
	r.RefuseApply(beside, actions.Conflict, "changed what")

	r.Connect("", kube.Options{})
	if refusal := r.RefusePlan(nightly, actions.Run{}, actions.Forbidden); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("got %+v", refusal)
	}
}

func TestResumingSaysThatAMissedRunStarts(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationJobs)
	nightly := cronJob(r, "nightly", "run-for", "1h")
	suspension := r.Write(nightly, actions.Suspend{Suspended: true})
	r.ExpectSaid(suspension.Plan.Effects, "A missed run starts at once on resuming")
	suspension.Linger = suspension.Deadline
	trail := r.Follow(suspension)
	trail.Reaches(actions.Done, "suspended")
	r.ExpectSaid(r.Plan(nightly, actions.Suspend{}).Effects, "Nothing starts now")

	last := time.Now().AddDate(-2, 0, 0).UTC().Format(time.RFC3339)
	patchCronJob(r, nightly, fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, last), "status")
	resumption := r.Write(nightly, actions.Suspend{})
	r.ExpectSaid(resumption.Plan.Warnings, "one run starts at once")
	trail.EndsIn(actions.Replaced, "resumed since")
	kubetest.Eventually(t, "the controller to start the missed run", func() bool {
		cronJob, err := inspect.CronJob(t.Context(), r.Kube, nightly)
		return err == nil && len(cronJob.Jobs) == 1
	})
}

// The API server takes only a zone that it knows, so the reply is altered to stand for a cluster that knows a newer one.
func TestResumingAsksIfTheZoneIsUnknown(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationJobs)
	nightly := cronJob(r, "nightly", "run-for", "1h")
	patchCronJob(r, nightly, `{"spec":{"suspend":true,"timeZone":"Asia/Tokyo"}}`)
	known := r.Plan(nightly, actions.Suspend{})
	r.ExpectSaid(known.Effects, "The next run is on")

	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		altered := *response
		altered.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("Asia/"), []byte("Mars/"))))
		return &altered, err
	})
	unknown := r.Plan(nightly, actions.Suspend{})
	r.ExpectSaid(unknown.Warnings, "cannot tell whether it missed a run")
	if known.Confirm || !unknown.Confirm {
		t.Errorf("asks in a known zone: %t, and in an unknown one: %t", known.Confirm, unknown.Confirm)
	}
	patchCronJob(r, nightly, `{"spec":{"suspend":false}}`)
	r.ExpectSaid(r.Plan(nightly, actions.Suspend{Suspended: true}).Effects, "cannot tell when it misses a run")
	r.ExpectSaid(r.Plan(nightly, actions.Run{}).Effects, "cannot read its schedule")
	diagnosis, err := r.Why.Diagnose(t.Context(), nightly)
	r.Must(err)
	r.ExpectSaid([]string{diagnosis.Cause}, "cannot tell whether it missed a run")
}
