package actions

import (
	"context"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// This file keeps a change from reading the same object twice. Each read is a round trip, and the cluster may be far away.

type firstReadKey struct{}

// withFirstRead returns the context of one plan, which remembers the first workload that is read with it.
func withFirstRead(ctx context.Context) context.Context {
	return context.WithValue(ctx, firstReadKey{}, new(atomic.Pointer[workload]))
}

func noteRead(ctx context.Context, w *workload) {
	if first, ok := ctx.Value(firstReadKey{}).(*atomic.Pointer[workload]); ok {
		first.CompareAndSwap(nil, w)
	}
}

// plannedObject returns the target as [owners.Of] takes it, and reads it only if this plan has not.
func plannedObject(ctx context.Context, c *Cluster, target Target) (owners.Subject, error) {
	if first, ok := ctx.Value(firstReadKey{}).(*atomic.Pointer[workload]); ok {
		if w := first.Load(); w != nil && w.target == target {
			return owners.Workload(appsv1.SchemeGroupVersion.WithKind(string(target.Kind)), w, w.replicas), nil
		}
	}
	object, err := getObject(ctx, c, target)
	if err != nil {
		return owners.Subject{}, err
	}
	return owners.Decode(object), nil
}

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
func (c *Cluster) notePlannedScale(w *workload) {
	c.plannedScales.Add(scaleKey{w.target.UID, w.replicas}, w.GetResourceVersion(), plannedScaleLife)
}

// scaleToWrite returns the scale as a plan has just seen it, once, and otherwise reads it. To write one that is out of date is
// safe: the server refuses its version.
func (c *Cluster) scaleToWrite(ctx context.Context, target Target, from *int32) (*autoscalingv1.Scale, error) {
	if from == nil {
		return getScale(ctx, c, target)
	}
	key := scaleKey{target.UID, *from}
	version, planned := c.plannedScales.Get(key)
	if !planned {
		return getScale(ctx, c, target)
	}
	c.plannedScales.Remove(key)
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name, UID: target.UID, ResourceVersion: version.(string)},
		Spec:       autoscalingv1.ScaleSpec{Replicas: *from},
	}, nil
}
