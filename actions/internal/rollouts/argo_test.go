package rollouts_test

import (
	"net/http"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
)

// No controller runs in these tests, so each can stop between two of its moves. The scripts in e2e/testdata/kinds have the real one.

const waiting = `"controllerPause":true,"pauseConditions":[{"reason":"CanaryPauseStep","startTime":"2026-01-01T00:00:00Z"}]`

// canaryAtFirstPause makes a Rollout whose second revision waits at the second of four steps.
func canaryAtFirstPause(t *testing.T) (*actionstest.Rig, actions.Target) {
	r := actionstest.NewRig(t)
	r.InstallCRDs(addons.Rollouts)
	r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationRollouts}})
	r.Create(actions.KindDeployment, "template", "replicas: 0")
	r.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: api, annotations: {rollout.argoproj.io/revision: "2"}},
 spec: {replicas: 4, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: template},
  strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]}}}}`)
	api := actions.Target{Namespace: r.Name, Kind: actions.KindRollout, Name: "api"}
	r.Merge(api, `{"status":{"observedGeneration":"1","stableRS":"old","currentPodHash":"new","currentStepIndex":1,`+waiting+`}}`, "status")
	return r, api
}

func TestASecondPromotionSkipsNothing(t *testing.T) {
	t.Parallel()
	r, api := canaryAtFirstPause(t)
	first, second := r.Plan(api, actions.Promote{}), r.Plan(api, actions.Promote{})
	if edit := first.Edits[0]; !first.Confirm || edit.From != "step 2/4 (pause until promoted)" ||
		edit.To != "step 4/4 (pause until promoted)" {
		t.Errorf("the plan is %+v", first)
	}
	if _, landed, _ := r.Cluster.Landed(t.Context(), first); landed {
		t.Error("the promotion has landed before it was sent")
	}
	_, err := r.Cluster.Apply(t.Context(), first, nil)
	r.Must(err)
	if _, landed, _ := r.Cluster.Landed(t.Context(), first); !landed {
		t.Error("the promotion has not landed")
	}

	r.TakeRequests()
	r.RefuseApply(second, actions.Conflict, "was promoted in the meantime")
	r.RefusePlan(api, actions.Promote{}, actions.Conflict, "was promoted in the meantime")
	r.Merge(api, `{"status":{"currentStepIndex":3,`+waiting+`}}`, "status")
	if offers := actionstest.OfferLabels(r.RefuseApply(second, actions.Conflict, "moved on", "step 4/4").Offers); offers != "Promote, Abort" {
		t.Errorf("the refusal offers %q", offers)
	}
	r.Merge(api, `{"status":{"currentStepIndex":1,"currentPodHash":"newer"}}`, "status")
	r.RefuseApply(second, actions.Conflict, "another revision")
	r.ExpectNoWrite()
}

func TestAnOrderLosesToAMoveBetweenItsReadAndItsWrite(t *testing.T) {
	t.Parallel()
	for _, action := range []actions.Action{actions.Promote{}, actions.Promote{Full: true}, actions.Abort{}} {
		r, api := canaryAtFirstPause(t)
		plan := r.Plan(api, action)
		r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodPatch {
				r.Merge(api, `{"status":{"currentStepIndex":3}}`, "status")
			}
			return next.RoundTrip(request)
		})
		r.RefuseApply(plan, actions.Conflict, "moved on")
		r.ExpectField(api, "[map[reason:CanaryPauseStep startTime:2026-01-01T00:00:00Z]]", "status", "pauseConditions")
		r.ExpectField(api, "<nil>", "status", "abort")
		r.ExpectField(api, "<nil>", "status", "promoteFull")
	}
}

func TestWhatARolloutRefuses(t *testing.T) {
	t.Parallel()
	r, api := canaryAtFirstPause(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 0")
	r.RefusePlan(web, actions.Promote{}, actions.Invalid, "Only a Rollout")
	r.RefusePlan(api, actions.Delete{}, actions.Invalid, "does not delete a Rollout")
	r.RefusePlan(api, actions.Pause{}, actions.Invalid, "waits at step 2/4", "promote it")
	if offers := actionstest.OfferLabels(r.RefusePlan(api, actions.Rollback{}, actions.Invalid,
		"takes its template from Deployment").Offers); offers != "Abort, Roll back" {
		t.Errorf("a rollback is offered %q", offers)
	}
	r.Merge(api, `{"spec":{"paused":true}}`)
	r.RefusePlan(api, actions.Promote{}, actions.Busy, "has not caught up")
	r.Merge(api, `{"status":{"observedGeneration":"2"}}`, "status")
	r.RefusePlan(api, actions.Promote{}, actions.Invalid, "Resume it")
	r.ExpectSaid(r.Plan(api, actions.Abort{}).Warnings, "no pod moves until someone resumes")
	r.Connect("", kube.Options{})
	if refusal := r.RefusePlan(api, actions.Scale{To: 1}, actions.Forbidden); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("with the integration off, the code is %q", refusal.Code)
	}
	r.ExpectNoWrite()
}

func TestADeploymentPointsToTheRolloutThatTakesItsTemplate(t *testing.T) {
	t.Parallel()
	r, _ := canaryAtFirstPause(t)
	lender := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "template"}
	for _, action := range []actions.Action{actions.Scale{To: 2}, actions.Restart{}, actions.Pause{Paused: true}} {
		plan := r.Plan(lender, action)
		r.ExpectSaid(plan.Warnings, "Rollout “api” takes its template")
		if !plan.Confirm || len(plan.Alternatives) != 1 || plan.Alternatives[0].Change.Target.Kind != actions.KindRollout {
			t.Errorf("%T is planned as %+v", action, plan)
		}
	}
	for _, action := range []actions.Action{actions.Observe{}, actions.Promote{}, actions.Abort{}} {
		if target := r.Plan(lender, action).Change.Target; target.Kind != actions.KindRollout {
			t.Errorf("%T is aimed at %s", action, target)
		}
	}
}

func TestOnlyARetryIsCalledOne(t *testing.T) {
	t.Parallel()
	r, api := canaryAtFirstPause(t)
	watch := r.Write(api, actions.Abort{})
	r.Merge(api, `{"status":{"abort":null}}`, "status")
	r.Follow(watch).EndsIn(actions.PutBack, "no longer aborted")
	r.Merge(api, `{"status":{"abort":false}}`, "status")
	r.Follow(watch).EndsIn(actions.Replaced, "retried since")
}
