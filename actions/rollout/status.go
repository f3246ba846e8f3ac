package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Phase is how a rollout stands, by its workload's status alone.
type Phase string

// The phases of a rollout.
const (
	// Unobserved means that the status is older than the spec, and says nothing about it.
	Unobserved Phase = "unobserved"
	// Rolling means that pods have yet to be replaced, or to become available.
	Rolling Phase = "rolling"
	// Manual means that old pods stay until someone deletes them.
	Manual Phase = "manual"
	// Complete means that every pod that is due has been replaced, and all are available.
	Complete Phase = "complete"
)

// Status is how far a rollout has come.
type Status struct {
	Phase Phase
	// Updated of the Due pods have the new template.
	Updated, Due int32
	// Spared pods are left as they are by a partition.
	Spared int32
}

// Assess gives the status of the rollout of a *Deployment, *StatefulSet or *DaemonSet of apps/v1. Anything else is Unobserved.
func Assess(workload runtime.Object) Status {
	var status Status
	var observed, complete, onDelete bool
	switch w := workload.(type) {
	case *appsv1.Deployment:
		replicas := ptr.Deref(w.Spec.Replicas, 1)
		status = Status{Updated: w.Status.UpdatedReplicas, Due: replicas}
		observed = w.Status.ObservedGeneration >= w.Generation
		complete = w.Status.Replicas == replicas && w.Status.AvailableReplicas == replicas
	case *appsv1.StatefulSet:
		replicas := ptr.Deref(w.Spec.Replicas, 1)
		if rolling := w.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			status.Spared = min(ptr.Deref(rolling.Partition, 0), replicas)
		}
		status.Updated, status.Due = w.Status.UpdatedReplicas, replicas-status.Spared
		observed = w.Status.ObservedGeneration >= w.Generation
		complete = w.Status.Replicas == replicas && w.Status.AvailableReplicas == replicas
		onDelete = w.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	case *appsv1.DaemonSet:
		status = Status{Updated: w.Status.UpdatedNumberScheduled, Due: w.Status.DesiredNumberScheduled}
		observed = w.Status.ObservedGeneration >= w.Generation
		complete = w.Status.NumberAvailable >= status.Due
		onDelete = w.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	}
	status.Updated = min(status.Updated, status.Due)
	switch {
	case !observed:
		status.Phase, status.Updated = Unobserved, 0
	case complete && status.Updated == status.Due:
		status.Phase = Complete
	case onDelete && status.Updated < status.Due:
		status.Phase = Manual
	default:
		status.Phase = Rolling
	}
	return status
}
