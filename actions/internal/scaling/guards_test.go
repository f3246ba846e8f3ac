package scaling_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestItsOwnWorkloadKeepsAPod(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	own, other := r.Start(actions.KindStatefulSet, "bot", "replicas: 2"), r.Start(actions.KindStatefulSet, "db")
	r.Connect("", kube.Options{OwnPod: types.NamespacedName{Namespace: r.Name, Name: "bot-1"}})
	r.RefusePlan(own, actions.Scale{To: 0}, actions.Invalid, "is Deckhand itself")
	r.RefusePlan(own, actions.Scale{Park: true}, actions.Invalid, "is Deckhand itself")
	r.RefusePlan(own, actions.Delete{}, actions.Invalid, "is Deckhand itself")
	r.Plan(own, actions.Scale{To: 1})
	r.Plan(other, actions.Scale{To: 0})
}
