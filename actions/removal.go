package actions

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Delete deletes a workload with its pods, or an autoscaler. The pods get their own grace period.
type Delete struct {
	// Selector and Controllers find the pods once the workload is gone. Planning fills them in.
	Selector    string      `json:"sel,omitempty"`
	Controllers []types.UID `json:"ctl,omitempty"`
}

func (Delete) name() string { return "delete" }

func (Delete) rights() []Right { return []Right{RightDeleteWorkload} }

// DeletePod deletes a pod without asking any PodDisruptionBudget.
type DeletePod struct {
	// Now sends a grace period of zero, which takes a right of its own.
	Now  bool        `json:"now,omitempty"`
	Next *Succession `json:"next,omitempty"`
	// Draining names the node, in a step of a drain. The pod is then deleted only while that is not ready.
	Draining string `json:"draining,omitempty"`
}

func (DeletePod) name() string { return "delete-pod" }
func (d DeletePod) rights() []Right {
	if d.Now {
		return []Right{RightDeleteNow, RightDelete}
	}
	return []Right{RightDelete, RightDeleteNow}
}

// Evict removes a pod through the eviction API, so a PodDisruptionBudget may refuse. It asks once,
// and never falls back to deleting.
type Evict struct {
	Next *Succession `json:"next,omitempty"`
	// Draining names the node, in a step of a drain. The pod is then evicted only while that is cordoned.
	Draining string `json:"draining,omitempty"`
}

func (Evict) name() string { return "evict" }

func (Evict) rights() []Right { return []Right{RightEvict} }

// Succession is how to know the pod that takes a removed one's place. Planning fills it in.
type Succession struct {
	Workload Target `json:"owner"`
	Node     string `json:"node,omitempty"`
	// Since is when the workload's newest pod was created, by the cluster's clock. That counts whole
	// seconds, so Peers has the starts of the UIDs of the pods that were created in that second.
	Since time.Time `json:"since"`
	Peers []string  `json:"peers,omitempty"`
}
