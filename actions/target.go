package actions

import "k8s.io/apimachinery/pkg/types"

// Target names one object. Once it has a UID, a namesake created later is not the same target.
type Target struct {
	Cluster   string    `json:"cluster,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Kind      Kind      `json:"kind,omitempty"`
	Name      string    `json:"name,omitempty"`
	UID       types.UID `json:"uid,omitempty"`
}

// String gives the target as in "Deployment shop/web" or "Node worker-1".
func (t Target) String() string {
	if t.Kind.Can(HostsPods) {
		return string(t.Kind) + " " + t.Name
	}
	return string(t.Kind) + " " + t.Namespace + "/" + t.Name
}

// Key is the target's namespace and name.
func (t Target) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Namespace, Name: t.Name}
}
