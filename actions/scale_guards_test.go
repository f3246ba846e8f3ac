package actions_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestItsOwnWorkloadKeepsAPod(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	own, other := r.run(actions.KindStatefulSet, "bot", "replicas: 2"), r.run(actions.KindStatefulSet, "db")
	r.connect("", actions.Options{OwnPod: types.NamespacedName{Namespace: r.Name, Name: "bot-1"}})
	r.refusePlan(own, actions.Scale{To: 0}, actions.Invalid, "is Deckhand itself")
	r.refusePlan(own, actions.Delete{}, actions.Invalid, "is Deckhand itself")
	r.plan(own, actions.Scale{To: 1})
	r.plan(other, actions.Scale{To: 0})
}
