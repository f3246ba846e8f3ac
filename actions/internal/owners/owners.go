// Package owners answers one question for every write: who else sets these fields, will they put them back, and what holds them off?
// It reads unstructured objects, and does no I/O of its own.
package owners

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Tool is a way in which objects are kept as they were declared. The first three are named after the object that configures them, and
// are stored under that name.
type Tool string

// The tools that are told apart.
const (
	Kustomization Tool = "Kustomization"
	HelmRelease   Tool = "HelmRelease"
	Application   Tool = "Application"
	ResourceSet   Tool = "ResourceSet"
	Helm          Tool = "Helm"
	Kubectl       Tool = "kubectl"
	KEDA          Tool = "KEDA"
	// Operator is whatever runs the object's controller reference.
	Operator Tool = "Operator"
)

// Product is the name by which people know the tool.
func (t Tool) Product() string {
	switch t {
	case Kustomization, HelmRelease:
		return "Flux"
	case Application:
		return "Argo CD"
	case ResourceSet:
		return "Flux Operator"
	}
	return string(t)
}

// Stance is what an owner does about a change that it did not make.
type Stance int

// The stances of an owner. Those before Tolerates undo a change.
const (
	// Unknown belongs to an owner whose settings could not be read. It has to be expected to undo the change.
	Unknown Stance = iota
	// Corrects undoes it.
	Corrects
	// CorrectsAtSync does not look for drift, but syncs by itself and undoes it then. That is an automated Application without self-heal.
	// It need not wait for a new commit: once any has left it with nothing to sync, the first drift starts a sync.
	CorrectsAtSync
	// OverlooksUntilSync leaves these fields out of its comparison, and still writes them whenever it syncs.
	OverlooksUntilSync
	// Syncing has a sync under way, or is retrying one or a failed upgrade. That writes everything, whatever its settings about drift.
	Syncing
	// WaitsForWindow is kept off for now by someone else's sync window, and WaitsForCommit has given up on its present revision.
	WaitsForWindow
	WaitsForCommit
	// Tolerates leaves it until the next deploy.
	Tolerates
	// Ignores is set to overlook these fields, or this object.
	Ignores
	// Suspended is stopped as a whole.
	Suspended
	// Held is held off by Deckhand, and HeldByOthers by someone else.
	Held
	HeldByOthers
)

// Undoes reports whether a change should be expected not to last.
func (s Stance) Undoes() bool { return s < Tolerates }

// Obstacle is why an owner's switch would not hold it off. Zero is none.
type Obstacle int

// The obstacles to a hold.
const (
	// SyncByHand is a person's sync that is under way, which passes a hold's window.
	SyncByHand Obstacle = iota + 1
	// SwitchInGit means that something declares the switch, and would turn it back.
	SwitchInGit
	// MadeBySet and SyncUnderWay stand in the way of [AutoSync]: an ApplicationSet turns it back, and a retry does not look at it.
	MadeBySet
	SyncUnderWay
)

// Owner is something that keeps an object as it was declared.
type Owner struct {
	Tool Tool
	// Kind and Ref name the Kustomization, the Application, the release or the controller. Ref is empty where no mark says which.
	Kind  string
	Ref   types.NamespacedName
	Claim Claim

	// Stance and what follows come from the owner's own object, where that could be read.
	Stance Stance
	UID    types.UID
	// Interval is the longest that it takes to notice a change. Zero is not known.
	Interval time.Duration
	// Revision is what it last took from its source.
	Revision string
	// Pending is an earlier revision that it is still syncing.
	Pending string
	// Matches is set if it last found the object equal to its source.
	Matches bool
	// Cluster names the cluster that it runs in, if that is not the object's.
	Cluster string
	// Switch is the one to hold it off with, unless there is an Obstacle.
	Switch   SwitchKind
	Obstacle Obstacle
	// Project is an Application's. ProjectUID is empty if it could not be read.
	Project    types.NamespacedName
	ProjectUID types.UID
	// SelfHealHeld is set if a hold of Deckhand's has switched an Application's self-heal off.
	SelfHealHeld bool
	// Orphaned is set if the object still bears its marks, but has left its source. Flux never prunes one that left while it was held.
	Orphaned bool
	// Conflicts is set if its next apply fails where a field has another manager.
	Conflicts bool
	// ClientSide is set if it works out its patches from its own last manifest, and so never removes what somebody else added.
	ClientSide bool
}

// Config is what configures a tool. Each object is nil if it cannot be had.
type Config struct {
	Object *unstructured.Unstructured
	// Project is an Application's AppProject.
	Project *unstructured.Unstructured
	// Cluster names the cluster that has them, if that is not the subject's.
	Cluster string
}

// Lookup reads what configures a tool. An Application's namespace is empty for Argo CD's own.
type Lookup func(tool Tool, ref types.NamespacedName) Config

// Of returns the object's owners that may set any of the fields, or whose next deploy a write could make fail.
func Of(object Subject, fields []Field, lookup Lookup) []Owner {
	if MadeByKEDA(object.Unstructured) {
		// KEDA copies the marks of its ScaledObject, so they say nothing here.
		return []Owner{{Tool: KEDA, Claim: Certain}}
	}
	var found []Owner
	for _, find := range []func(Subject, []Field, Lookup) Owner{flux, resourceSet, argoCD, helm, kubectl} {
		owner := find(object, fields, lookup)
		owner.ClientSide = object.managedBy(owner.Tool, metav1.ManagedFieldsOperationUpdate) &&
			!object.managedBy(owner.Tool, metav1.ManagedFieldsOperationApply)
		found = append(found, owner)
	}
	if ref := metav1.GetControllerOf(object); ref != nil {
		found = append(found, Owner{Tool: Operator, Kind: ref.Kind, Ref: types.NamespacedName{Name: ref.Name}, Claim: Possible})
	}
	return slices.DeleteFunc(found, func(owner Owner) bool { return owner.Claim == None && !owner.Conflicts })
}

// MadeByKEDA reports whether the object is the autoscaler of a ScaledObject. KEDA puts its label on the ScaledObject too, which is why
// the label counts only on an object that is not one.
func MadeByKEDA(object metav1.Object) bool {
	if custom, ok := object.(*unstructured.Unstructured); ok && custom.GetKind() != "HorizontalPodAutoscaler" {
		return false
	}
	ref, labels := metav1.GetControllerOf(object), object.GetLabels()
	return ref != nil && ref.Kind == "ScaledObject" ||
		labels["scaledobject.keda.sh/name"] != "" || labels["app.kubernetes.io/managed-by"] == "keda-operator"
}

func text(object map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}

func texts(object map[string]any, path ...string) []string {
	values, _, _ := unstructured.NestedStringSlice(object, path...)
	return values
}

func isTrue(object map[string]any, path ...string) bool {
	value, _, _ := unstructured.NestedBool(object, path...)
	return value
}

// entries returns the objects in a list.
func entries(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if entry, ok := item.(map[string]any); ok {
			found = append(found, entry)
		}
	}
	return found
}
