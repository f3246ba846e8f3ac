package catalog

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
)

type key struct{ namespace, name string }

// record is all that is kept of an object. It is replaced, never changed, and points into no part
// of the object that would keep the rest alive.
type record struct {
	key
	kind            actions.Kind
	uid             types.UID
	replicas, ready int32
	healthy, paused bool
	autoscaler      *autoscalerRecord
}

type autoscalerRecord struct {
	actions.Autoscaler
	trimmed *autoscalingv2.HorizontalPodAutoscaler
}

func (c *Catalog) trim(object runtime.Object) *record {
	switch o := object.(type) {
	case *appsv1.Deployment:
		r := newRecord(actions.KindDeployment, o, ptr.Deref(o.Spec.Replicas, 1), o.Status.ReadyReplicas)
		r.paused = o.Spec.Paused
		// A rollout can be stuck on its surge while every old pod is still ready.
		r.healthy = r.healthy && o.Status.UnavailableReplicas == 0 && !slices.ContainsFunc(o.Status.Conditions, cannotCreatePods)
		return r
	case *appsv1.StatefulSet:
		return newRecord(actions.KindStatefulSet, o, ptr.Deref(o.Spec.Replicas, 1), o.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		return newRecord(actions.KindDaemonSet, o, o.Status.DesiredNumberScheduled, o.Status.NumberReady)
	case *autoscalingv2.HorizontalPodAutoscaler:
		r := newRecord(actions.KindAutoscaler, o, o.Status.DesiredReplicas, o.Status.CurrentReplicas)
		r.autoscaler = &autoscalerRecord{Autoscaler: actions.DescribeAutoscaler(c.cluster, o), trimmed: trimAutoscaler(o)}
		r.healthy = r.autoscaler.Limited == ""
		return r
	}
	panic(fmt.Sprintf("catalog: no feed lists %T", object))
}

func newRecord(kind actions.Kind, object metav1.Object, replicas, ready int32) *record {
	return &record{
		key:      key{object.GetNamespace(), object.GetName()},
		kind:     kind,
		uid:      object.GetUID(),
		replicas: replicas,
		ready:    ready,
		healthy:  ready >= replicas,
	}
}

func cannotCreatePods(condition appsv1.DeploymentCondition) bool {
	return condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue
}

// trimAutoscaler keeps what planning a scale needs: the target, the bounds and the marks of KEDA.
func trimAutoscaler(hpa *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	trimmed := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: hpa.Namespace, Name: hpa.Name, UID: hpa.UID, OwnerReferences: hpa.OwnerReferences},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: hpa.Spec.ScaleTargetRef,
			MinReplicas:    hpa.Spec.MinReplicas,
			MaxReplicas:    hpa.Spec.MaxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			CurrentReplicas: hpa.Status.CurrentReplicas,
			DesiredReplicas: hpa.Status.DesiredReplicas,
		},
	}
	for label, value := range hpa.Labels {
		if strings.Contains(label, "keda.sh/") || value == "keda-operator" {
			metav1.SetMetaDataLabel(&trimmed.ObjectMeta, label, value)
		}
	}
	return trimmed
}

// entry needs the catalog's lock.
func (c *Catalog) entry(r *record) Entry {
	target := actions.Target{Cluster: c.cluster, Namespace: r.namespace, Kind: r.kind, Name: r.name}
	autoscaled := c.scaled[target] > 0
	target.UID = r.uid
	return Entry{Target: target, Replicas: r.replicas, Ready: r.ready, Healthy: r.healthy, Paused: r.paused, Autoscaled: autoscaled}
}
