package actions_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
)

// No controller runs in these tests, so each can stop between two of its moves. The scripts in e2e/testdata/kinds have the real one.

func (r *rig) custom(target actions.Target) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(r.Config).Resource(target.Kind.Resource()).Namespace(r.Name)
}

// merge is somebody else's merge patch of a custom resource.
func (r *rig) merge(target actions.Target, patch string, subresource ...string) {
	r.t.Helper()
	options := metav1.PatchOptions{FieldManager: "kubectl-patch"}
	_, err := r.custom(target).Patch(r.t.Context(), target.Name, types.MergePatchType, []byte(patch), options, subresource...)
	r.must(err)
}

func (r *rig) expectField(target actions.Target, want string, path ...string) {
	r.t.Helper()
	object, err := r.custom(target).Get(r.t.Context(), target.Name, metav1.GetOptions{})
	r.must(err)
	if got, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...); fmt.Sprint(got) != want {
		r.t.Errorf("%s is %v, want %s", strings.Join(path, "."), got, want)
	}
}

const waiting = `"controllerPause":true,"pauseConditions":[{"reason":"CanaryPauseStep","startTime":"2026-01-01T00:00:00Z"}]`

// canaryAtFirstPause makes a Rollout whose second revision waits at the second of four steps.
func canaryAtFirstPause(t *testing.T) (*rig, actions.Target) {
	r := newRig(t)
	r.InstallCRDs(addons.Rollouts)
	r.connect("", actions.Options{Integrations: []actions.Integration{actions.IntegrationRollouts}})
	r.create(actions.KindDeployment, "template", "replicas: 0")
	r.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: api, annotations: {rollout.argoproj.io/revision: "2"}},
 spec: {replicas: 4, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: template},
  strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]}}}}`)
	api := actions.Target{Namespace: r.Name, Kind: actions.KindRollout, Name: "api"}
	r.merge(api, `{"status":{"observedGeneration":"1","stableRS":"old","currentPodHash":"new","currentStepIndex":1,`+waiting+`}}`, "status")
	return r, api
}

func TestASecondPromotionSkipsNothing(t *testing.T) {
	t.Parallel()
	r, api := canaryAtFirstPause(t)
	first, second := r.plan(api, actions.Promote{}), r.plan(api, actions.Promote{})
	if edit := first.Edits[0]; !first.Confirm || edit.From != "step 2/4 (pause until promoted)" ||
		edit.To != "step 4/4 (pause until promoted)" {
		t.Errorf("the plan is %+v", first)
	}
	if _, landed, _ := r.cluster.Landed(t.Context(), first); landed {
		t.Error("the promotion has landed before it was sent")
	}
	_, err := r.cluster.Apply(t.Context(), first, nil)
	r.must(err)
	if _, landed, _ := r.cluster.Landed(t.Context(), first); !landed {
		t.Error("the promotion has not landed")
	}

	r.takeRequests()
	r.refuseApply(second, actions.Conflict, "Someone promoted")
	r.refusePlan(api, actions.Promote{}, actions.Conflict, "Someone promoted")
	r.merge(api, `{"status":{"currentStepIndex":3,`+waiting+`}}`, "status")
	if offers := offerLabels(r.refuseApply(second, actions.Conflict, "moved on", "step 4/4").Offers); offers != "Promote, Abort" {
		t.Errorf("the refusal offers %q", offers)
	}
	r.merge(api, `{"status":{"currentStepIndex":1,"currentPodHash":"newer"}}`, "status")
	r.refuseApply(second, actions.Conflict, "another revision")
	r.expectNoWrite()
}

func TestAnOrderLosesToAMoveBetweenItsReadAndItsWrite(t *testing.T) {
	t.Parallel()
	for _, action := range []actions.Action{actions.Promote{}, actions.Promote{Full: true}, actions.Abort{}} {
		r, api := canaryAtFirstPause(t)
		plan := r.plan(api, action)
		r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodPatch {
				r.merge(api, `{"status":{"currentStepIndex":3}}`, "status")
			}
			return next.RoundTrip(request)
		})
		r.refuseApply(plan, actions.Conflict, "moved on")
		r.expectField(api, "[map[reason:CanaryPauseStep startTime:2026-01-01T00:00:00Z]]", "status", "pauseConditions")
		r.expectField(api, "<nil>", "status", "abort")
		r.expectField(api, "<nil>", "status", "promoteFull")
	}
}

func TestWhatARolloutRefuses(t *testing.T) {
	t.Parallel()
	r, api := canaryAtFirstPause(t)
	web := r.create(actions.KindDeployment, "web", "replicas: 0")
	r.refusePlan(web, actions.Promote{}, actions.Invalid, "Only a Rollout")
	r.refusePlan(api, actions.Delete{}, actions.Invalid, "does not delete a Rollout")
	r.refusePlan(api, actions.Pause{}, actions.Invalid, "waits at step 2/4", "promote it")
	if offers := offerLabels(r.refusePlan(api, actions.Rollback{}, actions.Invalid, "never changes the template").Offers); offers != "Abort" {
		t.Errorf("a rollback is offered %q", offers)
	}
	r.merge(api, `{"spec":{"paused":true}}`)
	r.refusePlan(api, actions.Promote{}, actions.Busy, "has not caught up")
	r.merge(api, `{"status":{"observedGeneration":"2"}}`, "status")
	r.refusePlan(api, actions.Promote{}, actions.Invalid, "Resume it")
	r.expectSaid(r.plan(api, actions.Abort{}).Warnings, "no pod moves until someone resumes")
	r.connect("", actions.Options{})
	if refusal := r.refusePlan(api, actions.Scale{To: 1}, actions.Forbidden); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("with the integration off, the code is %q", refusal.Code)
	}
	r.expectNoWrite()
}

func TestADeploymentPointsToTheRolloutThatTakesItsTemplate(t *testing.T) {
	t.Parallel()
	r, _ := canaryAtFirstPause(t)
	lender := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "template"}
	for _, action := range []actions.Action{actions.Scale{To: 2}, actions.Restart{}, actions.Pause{Paused: true}} {
		plan := r.plan(lender, action)
		r.expectSaid(plan.Warnings, "Rollout “api” takes its template")
		if !plan.Confirm || len(plan.Instead) != 1 || plan.Instead[0].Change.Target.Kind != actions.KindRollout {
			t.Errorf("%T is planned as %+v", action, plan)
		}
	}
	for _, action := range []actions.Action{actions.Observe{}, actions.Promote{}, actions.Abort{}} {
		if target := r.plan(lender, action).Change.Target; target.Kind != actions.KindRollout {
			t.Errorf("%T is aimed at %s", action, target)
		}
	}
}
