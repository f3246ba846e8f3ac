package follow

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// deployWatch tells the follower of a timed change when a deploy has declared all that it set.
type deployWatch struct {
	// version is that of the object for which tool was found.
	version, tool string
}

func (d *deployWatch) deployedBy(object metav1.Object, watch actions.Watch) string {
	if object.GetResourceVersion() != d.version {
		change := watch.Plan.Change
		fields := change.Fields()
		declared, tool := kube.DeclaredSince(object, change.Target.Kind, fields, func(field actions.Field) actions.Values {
			return field.To
		}, watch.Receipt.At)
		if d.version, d.tool = object.GetResourceVersion(), ""; len(declared) == len(fields) {
			d.tool = tool
		}
	}
	return d.tool
}
