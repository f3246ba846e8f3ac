package catalog

import (
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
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
	// status is the verdict by the object's own status. It is zero for OK, and shared by records that have the same.
	status unique.Handle[health.Verdict]
	// See [health.OfStatus] for what is unsettled. Behind is set while the status is of an earlier spec, and ended for a Job that has.
	paused, unsettled, behind, ended bool
	// An inferred record is known only from what its object controls. It is unlisted if all of that has entries of its own.
	inferred, unlisted bool
	// revision names its present template.
	revision   string
	generation int64
	labels     Labels
	// created and finished order a CronJob's Jobs. They are in seconds since 1970.
	created, finished int64
	// schedule is a CronJob's.
	schedule *health.Schedule
	// faults are a node's, if it has any.
	faults *[]actions.NodeFault
	syncer unique.Handle[owners.Syncer]
	// feed is the one that brought it or, if it is inferred, what it controls.
	feed       *feed
	autoscaler *autoscalerRecord
	controller *controller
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

var statusOK unique.Handle[health.Verdict]

func (r *record) statusVerdict() health.Verdict {
	if r.status == statusOK {
		return health.Verdict{Level: health.OK}
	}
	return r.status.Value()
}

func (r *record) setStatus(verdict health.Verdict, settled bool) {
	if r.status, r.unsettled = statusOK, !settled; verdict.Level != health.OK {
		r.status = unique.Make(verdict)
	}
}

// hasPods reports whether the record is of a workload or a Job, whose pods can be looked at.
func (r *record) hasPods() bool { return r.kind.Can(actions.KeepsPods) || r.kind == actions.KindJob }

// workloadRecord is the record of an object with these counts.
func workloadRecord(status health.Status) record {
	r := record{replicas: status.Wanted, ready: status.Ready}
	r.setStatus(health.OfStatus(status))
	return r
}

// counted is the record of an object of which no more than the counts are known.
func counted(replicas, ready int32) record {
	return workloadRecord(health.Status{Wanted: replicas, Ready: ready})
}

func deploymentRecord(deployment *appsv1.Deployment) record {
	status := deployment.Status
	r := workloadRecord(health.Status{
		Object: deployment, Wanted: ptr.Deref(deployment.Spec.Replicas, 1), Existing: status.Replicas, Ready: status.ReadyReplicas,
	})
	r.paused, r.behind = deployment.Spec.Paused, status.ObservedGeneration < deployment.Generation
	r.revision = deployment.Annotations[deploymentRevision]
	return r
}

func statefulSetRecord(set *appsv1.StatefulSet) record {
	status := set.Status
	r := workloadRecord(health.Status{
		Object: set, Wanted: ptr.Deref(set.Spec.Replicas, 1), Existing: status.Replicas, Ready: status.ReadyReplicas,
	})
	r.revision, r.behind = status.UpdateRevision, status.ObservedGeneration < set.Generation
	return r
}

func daemonSetRecord(set *appsv1.DaemonSet) record {
	status := set.Status
	r := workloadRecord(health.Status{
		Object: set, Wanted: status.DesiredNumberScheduled, Existing: status.CurrentNumberScheduled, Ready: status.NumberReady,
	})
	r.revision, r.behind = set.Annotations[appsv1.DeprecatedTemplateGeneration], status.ObservedGeneration < set.Generation
	return r
}

func (c *Catalog) autoscalerRecord(hpa *autoscalingv2.HorizontalPodAutoscaler) record {
	r := record{replicas: hpa.Status.DesiredReplicas, ready: hpa.Status.CurrentReplicas}
	r.autoscaler = &autoscalerRecord{Autoscaler: kube.DescribeAutoscaler(c.cluster, hpa), trimmed: trimAutoscaler(hpa)}
	r.setStatus(health.OfAutoscaler(hpa), true)
	return r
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
	return Entry{
		Target: c.targetOf(r), Replicas: r.replicas, Ready: r.ready, Verdict: c.verdictOf(r), Ended: r.ended, Paused: r.paused,
		Autoscaled: len(c.scaled[c.unpinned(r)]) > 0, Unmanaged: r.inferred,
		Revision: r.revision, Settled: !r.unsettled && !r.behind, Labels: r.labels, Scheduled: r.isScheduledRun(),
	}
}
