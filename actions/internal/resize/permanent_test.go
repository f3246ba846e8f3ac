package resize_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestResizeMadePermanent(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.workload(actions.KindDeployment, "replicas: 2", resizee{})
	_, resized := rig.complete(resizeCPU(db, "150m"))
	permanent := rig.offered(resized.Offers, "Make permanent")
	patch := func(spec string) {
		t.Helper()
		_, err := rig.Client.AppsV1().Deployments(rig.Name).
			Patch(t.Context(), "db", types.StrategicMergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{})
		if err != nil {
			t.Fatal(err)
		}
	}
	templateRequest := func(cpu string) string {
		return `{"template":{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"` + cpu + `"}}}]}}}`
	}

	plan := rig.plan(permanent)
	got := describeEdits(plan)
	if got != "[{CPU request 100m 150m}]" || !plan.Confirm || plan.Rollout == nil || plan.Right != "make-permanent" ||
		plan.Outcome.CPU.String() != "150m" {
		t.Errorf("plan: %+v", plan)
	}

	patch(`{"paused":true}`)
	rig.refuses(permanent, actions.Invalid, "is paused")
	patch(templateRequest("120m"))
	_, err := rig.Cluster.Apply(t.Context(), plan, nil)
	rig.ExpectRefusal(err, actions.Conflict, "expected 100m, found 120m")
	patch(templateRequest("100m"))
	patch(`{"paused":false}`)

	if _, landed, err := rig.Cluster.Landed(t.Context(), plan); landed || err != nil {
		t.Errorf("before the write, landed = %t, %v", landed, err)
	}
	rig.Follow(rig.apply(plan)).Reaches(actions.Done, "")
	deployment, err := rig.Client.AppsV1().Deployments(rig.Name).Get(t.Context(), "db", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	resources := deployment.Spec.Template.Spec.Containers[0].Resources
	if resources.Requests.Cpu().String() != "150m" || resources.Limits.Memory().String() != "128Mi" || deployment.Status.UpdatedReplicas != 2 {
		t.Errorf("the template has %v, and the status is %+v", resources, deployment.Status)
	}
	if _, landed, err := rig.Cluster.Landed(t.Context(), plan); !landed || err != nil || !rig.plan(permanent).NoOp {
		t.Errorf("after the write, landed = %t, %v", landed, err)
	}
}
