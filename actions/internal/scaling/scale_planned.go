package scaling

import (
	"context"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const (
	// plannedScaleLife covers the making of a record. A plan that has waited for a person is likely to be out of date.
	plannedScaleLife = 2 * time.Second
	maxPlannedScales = 1000
)

type scaleKey struct {
	uid      types.UID
	replicas int32
}

// notePlannedScale keeps the version at which a plan saw a workload's count. A scale has the version of its workload.
func (h ScaleHandler) notePlannedScale(w *kube.Workload) {
	h.plannedScales.Add(scaleKey{w.Target.UID, w.Replicas}, w.GetResourceVersion(), plannedScaleLife)
}

// scaleToWrite returns the scale as a plan has just seen it, once, and otherwise reads it. To write one that is out of date is
// safe: the server refuses its version.
func (h ScaleHandler) scaleToWrite(ctx context.Context, target actions.Target, from *int32) (*autoscalingv1.Scale, error) {
	if from == nil {
		return h.client.GetScale(ctx, target)
	}
	key := scaleKey{target.UID, *from}
	version, planned := h.plannedScales.Get(key)
	if !planned {
		return h.client.GetScale(ctx, target)
	}
	h.plannedScales.Remove(key)
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name, UID: target.UID, ResourceVersion: version.(string)},
		Spec:       autoscalingv1.ScaleSpec{Replicas: *from},
	}, nil
}
