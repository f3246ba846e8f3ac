// Package claims says how the expansion of a PersistentVolumeClaim stands. It does no I/O.
package claims

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// nodeTimeout is how long a node may take to grow the file system of a mounted volume. A kubelet looks about once a minute.
const nodeTimeout = 3 * time.Minute

// Requested is the size that the claim asks for.
func Requested(claim *corev1.PersistentVolumeClaim) *resource.Quantity {
	return claim.Spec.Resources.Requests.Storage()
}

// Size is what the claim asks for or, if it was given more, what it has.
func Size(claim *corev1.PersistentVolumeClaim) *resource.Quantity {
	if capacity := claim.Status.Capacity.Storage(); capacity.Cmp(*Requested(claim)) > 0 {
		return capacity
	}
	return Requested(claim)
}

// Expansion says how far a bound claim is on its way to the size that it asks for.
func Expansion(claim *corev1.PersistentVolumeClaim, now time.Time) actions.Progress {
	capacity, requested := claim.Status.Capacity.Storage(), Requested(claim)
	if capacity.Cmp(*requested) >= 0 {
		return actions.Progress{State: actions.Done, Summary: "the volume has " + capacity.String()}
	}
	progress := actions.Progress{State: actions.Working, Summary: "waiting for the storage driver"}
	status := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	// Until the driver has taken this size up, its errors are about an earlier one.
	if tried := claim.Status.AllocatedResources.Storage(); !tried.IsZero() && tried.Cmp(*requested) != 0 {
		return progress
	}
	var fault string
	for _, condition := range claim.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case corev1.PersistentVolumeClaimResizing:
			progress.Summary = "the storage driver is growing the disk"
		case corev1.PersistentVolumeClaimFileSystemResizePending:
			progress.Summary = "the disk has grown; waiting for a node to grow its file system"
			if now.Sub(condition.LastTransitionTime.Time) > nodeTimeout {
				progress.StallOn("The file system grows only while a pod mounts it, and with some drivers only when that pod starts.")
			}
		case corev1.PersistentVolumeClaimControllerResizeError:
			fault = phrase.WithDetail("The storage driver cannot grow the disk", condition.Message)
		case corev1.PersistentVolumeClaimNodeResizeError:
			fault = phrase.WithDetail("The node cannot grow the file system", condition.Message)
		default:
		}
	}
	progress.StallOn(fault)
	if status == corev1.PersistentVolumeClaimControllerResizeInfeasible || status == corev1.PersistentVolumeClaimNodeResizeInfeasible {
		progress.State, progress.Summary = actions.Failed, fmt.Sprintf("the volume still has %s", capacity)
		if fault == "" {
			progress.Cause = fmt.Sprintf("The storage driver says that %s is not possible.", requested)
		}
	}
	return progress
}
