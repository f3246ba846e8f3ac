package actions

import (
	"regexp"
	"strings"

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

// String gives the target as in "Deployment shop/web" or "Node worker-1".
func (t Target) String() string {
	if t.Kind.Can(HostsPods) {
		return string(t.Kind) + " " + t.Name
	}
	return string(t.Kind) + " " + t.Namespace + "/" + t.Name
}

// podSuffix is what controllers add to a workload's name: an ordinal, or random letters after an optional hash. Those never have a
// vowel, which tells web's pods from web-api's.
var podSuffix = regexp.MustCompile(`^(\d+|([b-df-hj-np-tv-xz0-9]{5,10}-)?[b-df-hj-np-tv-xz2-9]{5})$`)

// IsNamedAsPodOf reports whether the target is a pod that has the name which a workload of that name would give it. It is for a pod that
// may be gone.
func (t Target) IsNamedAsPodOf(workload string) bool {
	suffix, hasPrefix := strings.CutPrefix(t.Name, workload+"-")
	return t.Kind == KindPod && hasPrefix && podSuffix.MatchString(suffix)
}

// HasNameOf reports whether both have the same namespace, kind and name, whatever their clusters and UIDs.
func (t Target) HasNameOf(other Target) bool { return t.Kind == other.Kind && t.Key() == other.Key() }

// Key is the target's namespace and name.
func (t Target) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Namespace, Name: t.Name}
}
