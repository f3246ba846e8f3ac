package actions

import "k8s.io/apimachinery/pkg/types"

// Kind is the kind of a Kubernetes object, as the API spells it.
type Kind string

// The kinds that actions work on.
const (
	KindDeployment  Kind = "Deployment"
	KindStatefulSet Kind = "StatefulSet"
	KindDaemonSet   Kind = "DaemonSet"
	KindPod         Kind = "Pod"
	KindAutoscaler  Kind = "HorizontalPodAutoscaler"
)

// Target names one object. Once it has a UID, a namesake created later is not the same target.
type Target struct {
	Cluster   string    `json:"cluster,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Kind      Kind      `json:"kind,omitempty"`
	Name      string    `json:"name,omitempty"`
	UID       types.UID `json:"uid,omitempty"`
}

// String gives the target as in "Deployment shop/web".
func (t Target) String() string {
	return string(t.Kind) + " " + t.Namespace + "/" + t.Name
}
