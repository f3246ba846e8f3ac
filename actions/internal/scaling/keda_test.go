package scaling_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
)

const pausedReplicas = "autoscaling.keda.sh/paused-replicas"

// underKEDA makes a Deployment of two pods, and its ScaledObject with these further fields. No controller runs.
func underKEDA(t *testing.T, spec string) (r *actionstest.Rig, worker, queue actions.Target) {
	r = actionstest.NewRig(t)
	r.InstallCRDs(addons.KEDA)
	r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationKEDA}})
	r.Apply(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: queue},
 spec: {scaleTargetRef: {name: worker}, triggers: [{type: cron, metadata: {}}], ` + spec + `}}`)
	worker = r.Create(actions.KindDeployment, "worker", "replicas: 2")
	return r, worker, actions.Target{Namespace: r.Name, Kind: actions.KindScaledObject, Name: "queue"}
}

func TestBoundsGoToTheScaledObject(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "minReplicaCount: 2")
	stale := r.Plan(worker, actions.Bounds{Max: new(int32(5))})
	written := *r.Write(worker, actions.Bounds{Min: new(int32(0))}).Plan
	r.ExpectSaid(written.Warnings, "stops every pod")
	r.ExpectField(queue, "0", "spec", "minReplicaCount")
	r.ExpectField(queue, "<nil>", "spec", "maxReplicaCount")
	r.RefuseApply(stale, actions.Conflict, "Minimum replicas 2 → 0")
	r.Write(queue, written.Inverse.Action)
	r.ExpectField(queue, "2", "spec", "minReplicaCount")

	r.TakeRequests()
	r.RefusePlan(worker, actions.Bounds{CPU: new(int32(50))}, actions.Invalid, "triggers")
	r.RefusePlan(worker, actions.Bounds{Max: new(int32(1))}, actions.Invalid, "at least the minimum")
	r.RefusePlan(queue, actions.EditAutoscaler{}, actions.Invalid, "it sets the bounds")
	r.Merge(queue, `{"spec":{"triggers":[{"type":"cpu","metadata":{}}]}}`)
	r.RefusePlan(worker, actions.Bounds{Min: new(int32(0))}, actions.Invalid, "nothing would bring it back")
	r.Merge(queue, `{"spec":{"idleReplicaCount":0}}`)
	r.RefusePlan(worker, actions.Bounds{Min: new(int32(0))}, actions.Invalid, "above the idle count")
	r.ExpectNoWrite()
}

func TestKEDAIsHeldAtTheCountOfAScale(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "maxReplicaCount: 9")
	if noOp := r.Plan(worker, actions.Scale{To: 2}); !noOp.NoOp || noOp.Hold == nil {
		t.Errorf("a count that is right, and would not stay so, is planned as %+v", noOp)
	}
	scale := r.Plan(worker, actions.Scale{To: 0})
	if !scale.Contested || scale.Hold == nil || actionstest.OfferLabels(scale.Alternatives) != "Edit bounds" {
		t.Fatalf("the scale is planned as %+v", scale)
	}
	first := *r.Write(worker, scale.Hold.Action).Plan
	r.ExpectField(queue, "0", "metadata", "annotations", pausedReplicas)
	r.PatchAs("keda", worker, `{"spec":{"replicas":0}}`)
	_, err := r.Cluster.Apply(t.Context(), scale, nil)
	r.Must(err)

	second := *r.Write(worker, r.Plan(worker, actions.Scale{To: 1}).Hold.Action).Plan
	r.ExpectSaid(second.Effects, "takes the place of the hold at 0")
	if first.Inverse.Fields().Overlap(second.Change.Fields()) {
		t.Error("holds at two counts are taken for one")
	}
	if noOp := r.Plan(worker, first.Inverse.Action).Found; noOp != "held at 1 by a later change" {
		t.Errorf("the first hold's release has Settled = %q", noOp)
	}
	r.Write(worker, actions.Hold{Release: true})
	r.ExpectField(queue, "<nil>", "metadata", "annotations", pausedReplicas)
}

func TestSomeoneElsesPauseOfKEDAStays(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "maxReplicaCount: 9")
	stale := r.Plan(worker, actions.Hold{})
	r.Merge(queue, `{"metadata":{"annotations":{"`+pausedReplicas+`":"2"}}}`)
	r.RefuseApply(stale, actions.Conflict, "Someone else has paused KEDA")
	if plan := r.Plan(worker, actions.Scale{To: 3}); !plan.Contested || plan.Hold != nil {
		t.Errorf("the scale is planned as %+v", plan)
	}
	if noOp := r.Plan(worker, stale.Inverse.Action).Found; noOp != "not held by Deckhand" {
		t.Errorf("the release has Settled = %q", noOp)
	}
	r.Merge(queue, `{"metadata":{"annotations":{"`+pausedReplicas+`":null,"autoscaling.keda.sh/paused":"true"}}}`)
	if plan := r.Plan(worker, actions.Scale{To: 3}); plan.Contested || plan.Hold != nil {
		t.Errorf("under a pause with no count, the scale is planned as %+v", plan)
	}
	r.ExpectNoWrite()
}

func TestBoundsSayWhatOverrulesThem(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "minReplicaCount: 1, idleReplicaCount: 0")
	higher := actions.Bounds{Min: new(int32(4))}
	r.ExpectSaid(r.Plan(worker, higher).Effects, "idle count of 0")

	r.Merge(queue, `{"status":{"conditions":[{"type":"Active","status":"True"}]}}`, "status")
	r.Merge(queue, `{"metadata":{"annotations":{"autoscaling.keda.sh/paused-scale-in":"true"}}}`)
	r.ExpectSaid(r.Plan(worker, higher).Effects, "from 2 to 4", "paused KEDA’s scaling in")

	r.Merge(queue, `{"metadata":{"annotations":{
		"autoscaling.keda.sh/paused-scale-in":"false","autoscaling.keda.sh/paused-scale-out":"true"}}}`)
	r.Patch(worker, `{"spec":{"replicas":0}}`)
	effects := r.Plan(worker, higher).Effects
	r.ExpectSaid(effects, "paused KEDA’s scaling out")
	if len(effects) != 1 {
		t.Errorf("a workload that stays at zero gets the effects %q", effects)
	}
}
