package actions_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
)

const pausedReplicas = "autoscaling.keda.sh/paused-replicas"

// underKEDA makes a Deployment of two pods, and its ScaledObject with these further fields. No controller runs.
func underKEDA(t *testing.T, spec string) (r *rig, worker, queue actions.Target) {
	r = newRig(t)
	r.InstallCRDs(addons.KEDA)
	r.connect("", actions.Options{Integrations: []actions.Integration{actions.IntegrationKEDA}})
	r.Apply(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: queue},
 spec: {scaleTargetRef: {name: worker}, triggers: [{type: cron, metadata: {}}], ` + spec + `}}`)
	worker = r.create(actions.KindDeployment, "worker", "replicas: 2")
	return r, worker, actions.Target{Namespace: r.Name, Kind: actions.KindScaledObject, Name: "queue"}
}

func TestBoundsGoToTheScaledObject(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "minReplicaCount: 2")
	stale := r.plan(worker, actions.Bounds{Max: new(int32(5))})
	written := r.write(worker, actions.Bounds{Min: new(int32(0))}).Plan
	r.expectSaid(written.Warnings, "stops every pod")
	r.expectField(queue, "0", "spec", "minReplicaCount")
	r.expectField(queue, "<nil>", "spec", "maxReplicaCount")
	r.refuseApply(stale, actions.Conflict, "Minimum replicas 2 → 0")
	r.write(queue, written.Inverse.Action)
	r.expectField(queue, "2", "spec", "minReplicaCount")

	r.takeRequests()
	r.refusePlan(worker, actions.Bounds{CPU: new(int32(50))}, actions.Invalid, "triggers")
	r.refusePlan(worker, actions.Bounds{Max: new(int32(1))}, actions.Invalid, "at least the minimum")
	r.refusePlan(queue, actions.EditAutoscaler{}, actions.Invalid, "it sets the bounds")
	r.merge(queue, `{"spec":{"triggers":[{"type":"cpu","metadata":{}}]}}`)
	r.refusePlan(worker, actions.Bounds{Min: new(int32(0))}, actions.Invalid, "nothing would bring it back")
	r.merge(queue, `{"spec":{"idleReplicaCount":0}}`)
	r.refusePlan(worker, actions.Bounds{Min: new(int32(0))}, actions.Invalid, "above the idle count")
	r.expectNoWrite()
}

func TestKEDAIsHeldAtTheCountOfAScale(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "maxReplicaCount: 9")
	if settled := r.plan(worker, actions.Scale{To: 2}); settled.Settled == "" || settled.Hold == nil {
		t.Errorf("a count that is right, and would not stay so, is planned as %+v", settled)
	}
	scale := r.plan(worker, actions.Scale{To: 0})
	if !scale.Contested || scale.Hold == nil || offerLabels(scale.Instead) != "Edit bounds" {
		t.Fatalf("the scale is planned as %+v", scale)
	}
	first := r.write(worker, scale.Hold.Action).Plan
	r.expectField(queue, "0", "metadata", "annotations", pausedReplicas)
	r.patchAs("keda", worker, `{"spec":{"replicas":0}}`)
	_, err := r.cluster.Apply(t.Context(), scale, nil)
	r.must(err)

	second := r.write(worker, r.plan(worker, actions.Scale{To: 1}).Hold.Action).Plan
	r.expectSaid(second.Effects, "takes the place of the hold at 0")
	if first.Inverse.Fields().Overlap(second.Change.Fields()) {
		t.Error("holds at two counts are taken for one")
	}
	if settled := r.plan(worker, first.Inverse.Action).Settled; settled != "held at 1 by a later change" {
		t.Errorf("the first hold's release has Settled = %q", settled)
	}
	r.write(worker, actions.Hold{Release: true})
	r.expectField(queue, "<nil>", "metadata", "annotations", pausedReplicas)
}

func TestSomeoneElsesPauseOfKEDAStays(t *testing.T) {
	t.Parallel()
	r, worker, queue := underKEDA(t, "maxReplicaCount: 9")
	stale := r.plan(worker, actions.Hold{})
	r.merge(queue, `{"metadata":{"annotations":{"`+pausedReplicas+`":"2"}}}`)
	r.refuseApply(stale, actions.Conflict, "Someone else has paused KEDA")
	if plan := r.plan(worker, actions.Scale{To: 3}); !plan.Contested || plan.Hold != nil {
		t.Errorf("the scale is planned as %+v", plan)
	}
	if settled := r.plan(worker, stale.Inverse.Action).Settled; settled != "not held by Deckhand" {
		t.Errorf("the release has Settled = %q", settled)
	}
	r.merge(queue, `{"metadata":{"annotations":{"`+pausedReplicas+`":null,"autoscaling.keda.sh/paused":"true"}}}`)
	if plan := r.plan(worker, actions.Scale{To: 3}); plan.Contested || plan.Hold != nil {
		t.Errorf("under a pause with no count, the scale is planned as %+v", plan)
	}
	r.expectNoWrite()
}
