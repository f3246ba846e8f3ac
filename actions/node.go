package actions

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Cordon keeps new pods off a node, or lets them on again.
type Cordon struct {
	Cordoned bool `json:"cordoned"`
}

func (Cordon) name() string { return "cordon" }

func (Cordon) rights() []Right { return []Right{RightCordon} }

// Words gives the action's verb, and the state that it leads to.
func (o Cordon) Words() (verb, state string) {
	if o.Cordoned {
		return "Cordon", "cordoned"
	}
	return "Uncordon", "uncordoned"
}

func (o Cordon) fields(target Target) Fields {
	return switchField(target, pathUnschedulable, o.Cordoned)
}

func (Cordon) with(fields Fields) Action { return Cordon{Cordoned: switchedOn(fields)} }

// Drain is the last of the steps that [operate.Cluster.PlanDrain] returns. It writes nothing: it waits for the evicted pods to stop, and
// says what is left on the node.
type Drain struct {
	// LocalData lets pods go whose emptyDir volumes are lost with them.
	LocalData bool `json:"localData,omitempty"`

	// Planning fills in the rest. Searched are the namespaces whose pods could be listed, with the empty one for all. Stay has the
	// starts of the UIDs of the pods that the person was told would stay, but for those that belong on every node.
	Searched []string `json:"searched,omitempty"`
	Stay     []string `json:"stay,omitempty"`
	// Leave has those of the pods that are to go.
	Leave []string `json:"leave,omitempty"`

	// Now asks, in place of evictions, for a [DeletePod] without waiting of each pod that is terminating on a node that is not ready.
	Now bool `json:"now,omitempty"`
}

func (Drain) name() string { return "drain" }

func (Drain) rights() []Right { return []Right{RightDrain} }

// Reach says where the person who asks for a drain may act. Its functions are called one at a time.
type Reach struct {
	// Namespaces are where to look for pods, if they cannot be listed across the cluster.
	Namespaces []string
	// Sees decides whether a pod is named or only counted, and MayEvict whether it can go.
	Sees, MayEvict func(namespace string) bool
	// Allows has the last word on each step that removes a pod. If it is nil, all are allowed.
	Allows func(Plan) bool
}

// Node is how a node stands.
type Node struct {
	Target Target
	// Faults are its conditions that are not as they should be, the worst first.
	Faults []NodeFault
	// Remarks quote the conditions that add-ons have set, which may be good or bad.
	Remarks  []string
	Cordoned bool
	// Allocatable is what pods may ask of it, their number included.
	Allocatable corev1.ResourceList
}

// NodeFault is one condition of a node.
type NodeFault struct {
	// Name is as kubectl has it, such as "NotReady". Cause is a sentence.
	Name, Cause string
	Since       time.Time
}

// NodeLoad is what runs on a node.
type NodeLoad struct {
	// Pods have not ended. Unwell ones come first. They are of every namespace that could be read, whoever may see them.
	Pods []Pod
	// Requested is the sum of their requests.
	Requested corev1.ResourceList
	// Whole is set if every namespace could be read. Otherwise there may be more.
	Whole bool
}
