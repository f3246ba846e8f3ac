package actions_test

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
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func newRigWith(t *testing.T, integration actions.Integration) *rig {
	t.Helper()
	r := newRig(t)
	r.NeedsSimulator()
	r.connect("", actions.Options{Integrations: []actions.Integration{integration}})
	return r
}

// cronJob makes a CronJob that is due once a year. Its pods have an annotation of the simulated node, and are not retried.
func (r *rig) cronJob(name, annotation, value string) actions.Target {
	r.t.Helper()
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

func (r *rig) patchCronJob(target actions.Target, patch string, subresource ...string) {
	r.t.Helper()
	cronJobs := r.Client.BatchV1().CronJobs(r.Name)
	_, err := cronJobs.Patch(r.t.Context(), target.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	r.must(err)
}

func TestAFailedRunIsExplainedAndRunAgain(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationJobs)
	nightly := r.cronJob(strings.Repeat("n", 52), "exit-code", "3")

	failed := r.follow(r.write(nightly, actions.Run{})).endsIn(actions.Failed, "")
	r.expectSaid([]string{failed.Cause, offerLabels(failed.Offers)}, "exit code 3", "Run again")
	d, err := r.cluster.Why(t.Context(), nightly)
	if r.must(err); d.Healthy || d.Pod == nil || offerLabels(d.Offers) != "Run again" {
		t.Errorf("got %+v", d)
	}
	r.expectSaid(append(d.Evidence, d.Cause), "failed", "exit code 3", "No success", "Next run: 1 Jan 02:00 UTC")
	log, err := r.cluster.Logs(t.Context(), nightly, actions.LogQuery{})
	r.must(err)
	r.expectSaid([]string{log.Text()}, "the ledger is locked")

	r.cronJob(nightly.Name, "run-for", "1s")
	r.follow(r.write(nightly, actions.Run{})).endsIn(actions.Done, "")
	cronJob, err := r.cluster.CronJob(t.Context(), nightly)
	if r.must(err); len(cronJob.Jobs) != 2 || cronJob.Jobs[0].State != actions.Done ||
		!cronJob.Jobs[0].Manual || cronJob.LastSuccess.IsZero() {
		t.Errorf("got %+v", cronJob)
	}
	if d, err = r.cluster.Why(t.Context(), nightly); err != nil || !d.Healthy {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestARunStartsOnceAndOnlyWhatWasSeen(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationJobs)
	nightly := r.cronJob("nightly", "run-for", "1h")
	first, second := r.plan(nightly, actions.Run{}), r.plan(nightly, actions.Run{})
	if _, landed, err := r.cluster.Landed(t.Context(), first); landed || err != nil {
		t.Fatalf("planning started the Job: %v", err)
	}
	_, err := r.cluster.Apply(t.Context(), first, nil)
	r.must(err)
	if _, landed, err := r.cluster.Landed(t.Context(), first); !landed {
		t.Errorf("the Job is not found: %v", err)
	}
	r.refuseApply(first, actions.Conflict, "has been started already")
	r.refuseApply(second, actions.Conflict, "has started in the meantime")

	beside := r.plan(nightly, actions.Run{})
	r.expectSaid(beside.Warnings, "beside a Job that has not ended: nightly-manual-")
	r.cronJob("nightly", "run-for", "2h")
	r.refuseApply(beside, actions.Conflict, "changed what")

	r.connect("", actions.Options{})
	if refusal := r.refusePlan(nightly, actions.Run{}, actions.Forbidden); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("got %+v", refusal)
	}
}

func TestResumingSaysThatAMissedRunStarts(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationJobs)
	nightly := r.cronJob("nightly", "run-for", "1h")
	suspension := r.write(nightly, actions.Suspend{Suspended: true})
	r.expectSaid(suspension.Plan.Effects, "A missed run starts at once on resuming")
	suspension.Linger = suspension.Deadline
	trail := r.follow(suspension)
	trail.reaches(actions.Done, "suspended")
	r.expectSaid(r.plan(nightly, actions.Suspend{}).Effects, "Nothing starts now")

	last := time.Now().AddDate(-2, 0, 0).UTC().Format(time.RFC3339)
	r.patchCronJob(nightly, fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, last), "status")
	resumption := r.write(nightly, actions.Suspend{})
	r.expectSaid(resumption.Plan.Warnings, "one run starts at once")
	trail.endsIn(actions.Replaced, "resumed since")
	kubetest.Eventually(t, "the controller to start the missed run", func() bool {
		cronJob, err := r.cluster.CronJob(t.Context(), nightly)
		return err == nil && len(cronJob.Jobs) == 1
	})
}

// The API server takes only a zone that it knows, so the reply is altered to stand for a cluster that knows a newer one.
func TestResumingAsksIfTheZoneIsUnknown(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationJobs)
	nightly := r.cronJob("nightly", "run-for", "1h")
	r.patchCronJob(nightly, `{"spec":{"suspend":true,"timeZone":"Asia/Tokyo"}}`)
	known := r.plan(nightly, actions.Suspend{})
	r.expectSaid(known.Effects, "The next run is on")

	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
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
	unknown := r.plan(nightly, actions.Suspend{})
	r.expectSaid(unknown.Warnings, "cannot tell whether it missed a run")
	if known.Confirm || !unknown.Confirm {
		t.Errorf("asks in a known zone: %t, and in an unknown one: %t", known.Confirm, unknown.Confirm)
	}
	r.patchCronJob(nightly, `{"spec":{"suspend":false}}`)
	r.expectSaid(r.plan(nightly, actions.Suspend{Suspended: true}).Effects, "cannot tell when it misses a run")
	r.expectSaid(r.plan(nightly, actions.Run{}).Effects, "cannot read its schedule")
	diagnosis, err := r.cluster.Why(t.Context(), nightly)
	r.must(err)
	r.expectSaid([]string{diagnosis.Cause}, "cannot tell whether it missed a run")
}
