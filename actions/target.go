package actions

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Target names one object. Once it has a UID, a namesake created later is not the same target.
type Target struct {
	Cluster   string    `json:"cluster,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Kind      Kind      `json:"kind,omitempty"`
	Name      string    `json:"name,omitempty"`
	UID       types.UID `json:"uid,omitempty"`
}

func targetOf(c *Cluster, kind Kind, object metav1.Object) Target {
	return Target{Cluster: c.name, Namespace: object.GetNamespace(), Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}

// String gives the target as in "Deployment shop/web" or "Node worker-1".
func (t Target) String() string {
	if t.Kind.Can(HostsPods) {
		return string(t.Kind) + " " + t.Name
	}
	return string(t.Kind) + " " + t.Namespace + "/" + t.Name
}

func (t Target) key() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Namespace, Name: t.Name}
}

// is reports whether both name one object. The cluster's name plays no part, since it is a setting and can change.
func (t Target) is(other Target) bool {
	t.Cluster, other.Cluster = "", ""
	return t == other
}
