package rollouts_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestPreviewSaysWhatWillReallyHappen(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for name, test := range map[string]struct {
		kind            actions.Kind
		spec            []string
		effect, warning string
		rolls           bool
	}{
		"recreate": {
			actions.KindDeployment, []string{"replicas: 2", "strategy: {type: Recreate}"}, "All pods are stopped before", "Capacity reaches zero",
			true,
		},
		"empty":  {actions.KindDeployment, []string{"replicas: 0"}, "no pods to replace", "", false},
		"paused": {actions.KindDeployment, []string{"paused: true"}, "gradually", "is paused", true},
		"single": {actions.KindStatefulSet, []string{"updateStrategy: {type: RollingUpdate}"}, "one at a time", "Capacity reaches zero", true},
		"partition": {
			actions.KindStatefulSet, []string{"replicas: 3", "updateStrategy: {rollingUpdate: {partition: 2}}"}, "first 2 of 3 pods", "", true,
		},
		"held":      {actions.KindStatefulSet, []string{"updateStrategy: {rollingUpdate: {partition: 5}}"}, "No pod is replaced", "", false},
		"on-delete": {actions.KindDaemonSet, []string{"updateStrategy: {type: OnDelete}"}, "only when someone deletes it", "", false},
	} {
		plan, err := r.Cluster.Preview(t.Context(), r.Create(test.kind, name, test.spec...), nil, nil)
		r.Must(err)
		r.ExpectSaid(plan.Effects, test.effect)
		r.ExpectSaid(plan.Warnings, test.warning)
		if (plan.Rollout != nil) != test.rolls {
			t.Errorf("%s: Rollout = %+v", name, plan.Rollout)
		}
	}
}

func TestPreviewTriesOtherValues(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 10", "paused: true")
	db := r.Create(actions.KindStatefulSet, "db", "replicas: 3")
	r.Patch(web, `{"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy"}]}}}}`)
	amount := func(text string) *intstr.IntOrString { return new(intstr.Parse(text)) }

	own, err := r.Cluster.Preview(t.Context(), web, nil, nil)
	r.Must(err)
	want := &actions.RolloutPreview{
		MostPods: 13, LeastAvailable: 8, Waves: []actions.RolloutWave{{Start: 3, Stop: 5}, {Start: 5, Stop: 5}, {Start: 2}},
	}
	if diff := cmp.Diff(want, own.Rollout); diff != "" {
		t.Error(diff)
	}
	r.ExpectSaid(own.Warnings, "Container “proxy” has no readiness probe", "Only 0 of 10 pods are ready")

	careful, err := r.Cluster.Preview(t.Context(), web, amount("1"), amount("0"))
	r.Must(err)
	if got := careful.Rollout; got.MostPods != 11 || got.LeastAvailable != 10 || got.MoreWaves == 0 || len(got.Waves)+got.MoreWaves != 10 {
		t.Errorf("got %+v", got)
	}
	paired, err := r.Cluster.Preview(t.Context(), db, nil, amount("2"))
	r.Must(err)
	r.ExpectSaid(paired.Effects, "up to 2 at a time")

	_, err = r.Cluster.Preview(t.Context(), web, amount("0"), amount("0%"))
	r.ExpectRefusal(err, actions.Invalid, "cannot both be 0")
	_, err = r.Cluster.Preview(t.Context(), db, amount("1"), nil)
	r.ExpectRefusal(err, actions.Invalid, "cannot surge")
	r.ExpectNoWrite()
}
