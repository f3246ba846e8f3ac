package scaling_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestScaleUpAndBack(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(kind, "web", "replicas: 3")
			watch := r.Write(web, actions.Scale{To: 5})
			pinned := r.Read(web).Target
			want := actions.Plan{
				Change: actions.Change{Target: pinned, Action: actions.Scale{From: new(int32(3)), To: 5}},
				Verb:   "Scale", Edits: []actions.Edit{{From: "3", To: "5"}}, Right: "scale",
				Needs: []actions.Permission{
					{Verb: "update", Group: "apps", Resource: strings.ToLower(string(kind)) + "s", Subresource: "scale", Name: "web"},
				},
				Outcome: actions.Outcome{Replicas: []int32{5}},
				Inverse: &actions.Change{Target: pinned, Action: actions.Scale{From: new(int32(5)), To: 3}},
			}
			if diff := cmp.Diff(want, *watch.Plan); diff != "" {
				t.Error(diff)
			}
			r.Follow(watch).EndsIn(actions.Done, "5/5 ready")
			if ready := r.Read(web).Ready; ready != 5 {
				t.Errorf("done with %d ready", ready)
			}
			r.Follow(r.Write(pinned, watch.Plan.Inverse.Action)).EndsIn(actions.Done, "3/3 ready")
			if pods := len(r.PodUIDs()); pods != 3 {
				t.Errorf("done with %d pods", pods)
			}
		})
	}
}

func TestAReadBackSaysWhenTheCountMayBeAnothers(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	for _, count := range []int32{2, 0, 1} {
		receipt, landed, err := r.Cluster.Landed(t.Context(), *r.Write(web, actions.Scale{To: count}).Plan)
		if doubts := strings.Contains(receipt.Warning, "who set it"); !landed || err != nil || doubts != (count != 2) {
			t.Errorf("at %d: landed is %t, with the warning %q and the error %v", count, landed, receipt.Warning, err)
		}
	}
	// The write is never sent, and Flux sets the same count.
	api := r.Start(actions.KindDeployment, "api", "replicas: 1")
	plan := r.Plan(api, actions.Scale{To: 2})
	_, err := r.Client.AppsV1().Deployments(api.Namespace).Patch(t.Context(), api.Name, types.MergePatchType,
		[]byte(`{"spec":{"replicas":2}}`), metav1.PatchOptions{FieldManager: "kustomize-controller"})
	r.Must(err)
	if receipt, landed, _ := r.Cluster.Landed(t.Context(), plan); landed && !strings.Contains(receipt.Warning, "who set it") {
		t.Error("it takes the count of Flux for its own, without a word")
	}
}

func TestScaleMakesTwoRequests(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 0")
	r.Connect("", kube.Options{Autoscalers: func(string) ([]*autoscalingv2.HorizontalPodAutoscaler, bool) { return nil, true }})
	try := []string{"GET deployments/web/scale", "PUT deployments/web/scale"}
	want := []string{"GET deployments/web", "PUT deployments/web/scale"}
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusConflict {
			want = append(want, try...) // A late status update got in between.
		}
		return response, err
	})
	r.Write(web, actions.Scale{To: 1})
	if diff := cmp.Diff(want, r.TakeRequests()); diff != "" {
		t.Error(diff)
	}
}

func TestScaleAtZero(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 0")
	if noOp := r.Write(web, actions.Scale{To: 0}).Plan.Found; noOp != "already at 0" {
		t.Errorf("Settled = %q", noOp)
	}
	r.ExpectNoWrite()
	r.Follow(r.Write(web, actions.Scale{To: 2})).EndsIn(actions.Done, "2/2 ready")
	r.Follow(r.Write(web, actions.Scale{To: 0})).EndsIn(actions.Done, "0/0 ready")
}

func TestScaleRefusesWhatMakesNoSense(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 0")
	r.RefusePlan(web, actions.Scale{To: -1}, actions.Invalid, "from 0 to 1000")
	r.RefusePlan(web, actions.Scale{To: 1001}, actions.Invalid, "from 0 to 1000")
	r.Plan(web, actions.Scale{To: actions.MaxReplicas})
	r.RefusePlan(actions.Target{Namespace: r.Name, Kind: actions.KindDaemonSet, Name: "agent"}, actions.Scale{To: 1}, actions.Invalid,
		"one pod on each node")
	r.RefusePlan(actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: "web"}, actions.Scale{To: 1}, actions.Invalid,
		"does not scale")
	r.RefusePlan(actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "wbe"}, actions.Scale{To: 1}, actions.Gone,
		"wbe does not exist")
	web.Cluster = "other"
	r.RefusePlan(web, actions.Scale{To: 1}, actions.Invalid, "other")
	r.ExpectNoWrite()
}

func TestScaleChangesOnlyWhatWasSeen(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 3")
	plan := r.Plan(web, actions.Scale{To: 0})
	r.Patch(web, `{"spec":{"replicas":8}}`)
	r.RefuseApply(plan, actions.Conflict, "expected 3, found 8")
	r.RefusePlan(web, plan.Change.Action, actions.Conflict, "expected 3, found 8")
	r.WaitReady("deployment", "web")
	if noOp := r.Plan(web, actions.Scale{From: new(int32(3)), To: 8}).Found; noOp != "already at 8" {
		t.Errorf("Settled = %q", noOp)
	}

	r.Remove(web)
	r.Create(actions.KindDeployment, "web", "replicas: 3")
	r.RefuseApply(plan, actions.Gone, "different object")
	r.RefusePlan(plan.Change.Target, plan.Change.Action, actions.Gone, "different object")
	r.ExpectNoWrite()
}

func TestScaleAsksBeforeALargeCut(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 4")
	for to, warning := range map[int32]string{0: "Every pod stops", 1: "3 of 4 pods stop", 2: "", 9: ""} {
		plan := r.Plan(web, actions.Scale{To: to})
		if want := warning != ""; plan.Confirm != want || len(plan.Warnings) > 0 != want {
			t.Errorf("4 → %d: Confirm = %t with %q", to, plan.Confirm, plan.Warnings)
		}
		r.ExpectSaid(plan.Warnings, warning)
	}
}

func TestScaleAsksBeforeClaimsAreDeleted(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	deletes := r.Create(actions.KindStatefulSet, "db", "replicas: 3", "ordinals: {start: 1}", claims,
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")
	retains := r.Create(actions.KindStatefulSet, "cache", "replicas: 3", claims)

	down := r.Plan(deletes, actions.Scale{To: 2})
	r.ExpectSaid(down.Warnings, "volume claims data-db-3.")
	temporary, err := r.Cluster.PlanTemporary(t.Context(), actions.Change{Target: deletes, Action: actions.Scale{To: 5}})
	r.Must(err)
	r.ExpectSaid(temporary.Warnings, "Going back to 3", "data-db-4, data-db-5")
	if !down.Confirm || !temporary.Confirm {
		t.Error("claims would be deleted unasked")
	}
	if r.Plan(deletes, actions.Scale{To: 5}).Confirm || r.Plan(retains, actions.Scale{To: 2}).Confirm {
		t.Error("asked, though no claim is deleted")
	}
}

func TestStatusChurnIsNoConflict(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 1")
	var churned atomic.Int64
	churn := func(ctx context.Context) error {
		patch := fmt.Sprintf(`{"status":{"conditions":[{"type":"Churn","status":"True","message":"%d"}]}}`, churned.Add(1))
		_, err := r.Client.AppsV1().Deployments(r.Name).
			Patch(ctx, "web", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		return err
	}
	// Each write loses its first ten tries for certain, and the rest against a writer that never rests.
	var toLose atomic.Int64
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet && toLose.Add(-1) >= 0 {
			if err := churn(request.Context()); err != nil {
				return nil, err
			}
		}
		return next.RoundTrip(request)
	})
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for ctx.Err() == nil {
			if err := churn(ctx); err != nil && ctx.Err() == nil {
				t.Error(err)
				return
			}
		}
	})
	for _, action := range []actions.Action{actions.Scale{To: 2}, actions.Restart{}, actions.Pause{Paused: true}} {
		toLose.Store(10)
		r.Write(web, action)
	}
	if got := r.Read(web); got.Replicas != 2 || !got.Paused {
		t.Errorf("got %+v", got)
	}
}

func TestALostAnswerIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	r.Release(web, "shop/app:2")
	var landedWrites atomic.Int64
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil || request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || response.StatusCode == http.StatusConflict {
			return response, err
		}
		landedWrites.Add(1)
		lost := &http.Response{
			StatusCode: http.StatusGatewayTimeout, Header: http.Header{"Retry-After": {"0"}}, Body: io.NopCloser(strings.NewReader("")),
		}
		return lost, response.Body.Close()
	})
	for _, action := range []actions.Action{actions.Scale{To: 2}, actions.Rollback{}, actions.Restart{}, actions.Pause{Paused: true}} {
		plan := r.Plan(web, action)
		_, before, err := r.Cluster.Landed(t.Context(), plan)
		r.Must(err)
		var refusal *actions.Refusal
		if _, err := r.Cluster.Apply(t.Context(), plan, nil); err == nil || errors.As(err, &refusal) {
			t.Errorf("%s: got %v, want an unknown outcome", plan.Verb, err)
		}
		_, after, err := r.Cluster.Landed(t.Context(), plan)
		r.Must(err)
		if writes := landedWrites.Swap(0); before || !after || writes != 1 {
			t.Errorf("%s: Landed was %t and is %t, after %d writes", plan.Verb, before, after, writes)
		}
	}
}

func TestWorkloadInversesStack(t *testing.T) {
	t.Parallel()
	web, api := actions.Target{Name: "web", UID: "1"}, actions.Target{Name: "api", UID: "2"}
	scale := func(from, to int32) actions.Action { return actions.Scale{From: &from, To: to} }
	on := func(target actions.Target, action actions.Action) actions.Change {
		return actions.Change{Target: target, Action: action}
	}
	pause, resume := actions.Pause{Paused: true}, actions.Pause{}
	for name, test := range map[string]struct {
		earlier              actions.Change
		later, inverse, want actions.Action
	}{
		"3 → 5 → 8 returns to 3":    {on(web, scale(5, 3)), scale(5, 8), scale(8, 5), scale(8, 3)},
		"someone scaled in between": {on(web, scale(5, 3)), scale(6, 8), scale(8, 6), nil},
		"another workload":          {on(api, scale(5, 3)), scale(5, 8), scale(8, 5), nil},
		"another field":             {on(web, resume), scale(5, 8), scale(8, 5), nil},
		"paused, then resumed":      {on(web, resume), resume, pause, resume},
	} {
		stacked, taken := actions.Stack(test.earlier, actions.Plan{Change: on(web, test.later), Inverse: new(on(web, test.inverse))})
		if ok := len(taken) > 0; ok != (test.want != nil) || ok && (test.earlier.Without(taken) != nil || !cmp.Equal(stacked.Action, test.want)) {
			t.Errorf("%s: got %+v, %+v", name, stacked, taken)
		}
	}
}
