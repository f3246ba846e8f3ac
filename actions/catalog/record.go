package catalog

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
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
	// created orders a CronJob's Jobs. It is in seconds since 1970.
	created int64
	// An inferred record is known only from what its object controls. It is unlisted if all of that has entries of its own.
	inferred, unlisted bool
	autoscaler         *autoscalerRecord
	controller         *controller
	// standsFor is the kind of the namesake from which a Rollout takes its template.
	standsFor actions.Kind
	// refersTo is the name of a Rollout's workloadRef, or of a ScaledObject's target.
	refersTo string
	// aliases are its other names, with commas between them.
	aliases string
}

type autoscalerRecord struct {
	actions.Autoscaler
	// trimmed is nil for a ScaledObject.
	trimmed *autoscalingv2.HorizontalPodAutoscaler
}

// counted is the record of an object that is healthy when all of its pods are ready.
func counted(replicas, ready int32) record {
	return record{replicas: replicas, ready: ready, healthy: ready >= replicas}
}

func deploymentRecord(deployment *appsv1.Deployment) record {
	status := deployment.Status
	r := counted(ptr.Deref(deployment.Spec.Replicas, 1), status.ReadyReplicas)
	r.paused = deployment.Spec.Paused
	// A rollout can be stuck on its surge while every old pod is still ready.
	r.healthy = r.healthy && status.UnavailableReplicas == 0 && !slices.ContainsFunc(status.Conditions, cannotCreatePods)
	return r
}

func statefulSetRecord(set *appsv1.StatefulSet) record {
	return counted(ptr.Deref(set.Spec.Replicas, 1), set.Status.ReadyReplicas)
}

func daemonSetRecord(set *appsv1.DaemonSet) record {
	return counted(set.Status.DesiredNumberScheduled, set.Status.NumberReady)
}

func (c *Catalog) autoscalerRecord(hpa *autoscalingv2.HorizontalPodAutoscaler) record {
	r := counted(hpa.Status.DesiredReplicas, hpa.Status.CurrentReplicas)
	r.autoscaler = &autoscalerRecord{Autoscaler: kube.DescribeAutoscaler(c.cluster, hpa), trimmed: trimAutoscaler(hpa)}
	r.healthy = r.autoscaler.Limited == ""
	return r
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
	return Entry{
		Target: target, Replicas: r.replicas, Ready: r.ready, Healthy: r.healthy, Paused: r.paused, Autoscaled: autoscaled, Unmanaged: r.inferred,
	}
}
