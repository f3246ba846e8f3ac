package catalog

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// These selectors leave out, by the labels that Kubernetes gives them, what belongs to a Deployment, a StatefulSet, a DaemonSet or a
// Job. That is nearly every pod, so few are ever sent. A Rollout's pods are counted by its ReplicaSets.
const (
	otherReplicaSets = "!" + appsv1.DefaultDeploymentUniqueLabelKey
	otherPods        = otherReplicaSets + ",!" + appsv1.PodIndexLabel + ",!pod-template-generation,!job-name,!" + argo.HashLabel
)

const kindReplicaSet actions.Kind = "ReplicaSet"

// isPart reports whether the record only counts towards its controller, and is no entry itself.
func (r *record) isPart() bool { return r.kind == actions.KindPod || r.kind == kindReplicaSet }

type partKey struct {
	kind actions.Kind
	key
}

// controller is the owner reference that controls an object.
type controller struct {
	kind actions.Kind
	name string
	uid  types.UID
}

func controllerOf(object metav1.Object) *controller {
	ref := metav1.GetControllerOf(object)
	if ref == nil {
		return nil
	}
	return &controller{kind: actions.KindOf(ref.APIVersion, ref.Kind), name: ref.Name, uid: ref.UID}
}

// watchControlled adds the feeds from which the controllers of pods are inferred. It takes no right on those controllers.
func (c *Catalog) watchControlled(client kubernetes.Interface, limiter *listwatch.Limiter, namespace string) {
	running := metav1.ListOptions{LabelSelector: otherPods, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	pods := listwatch.From(limiter, client.CoreV1().Pods(namespace), running)
	sets := listwatch.From(limiter, client.AppsV1().ReplicaSets(namespace), metav1.ListOptions{LabelSelector: otherReplicaSets})
	addFeed(c, namespace, actions.KindPod, pods, podRecord).optional = true
	addFeed(c, namespace, kindReplicaSet, sets, replicaSetRecord).optional = true
}

func podRecord(pod *corev1.Pod) record {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
	switch {
	case pod.DeletionTimestamp != nil:
		return counted(0, 0)
	case ready:
		return counted(1, 1)
	}
	return counted(1, 0)
}

func replicaSetRecord(set *appsv1.ReplicaSet) record {
	return counted(ptr.Deref(set.Spec.Replicas, 1), set.Status.ReadyReplicas)
}

// adopt files a record under its controller. An operator's object or a Rollout gets a record of its own with the first thing that it
// controls, whether or not its kind is watched. It needs the catalog's lock.
func (c *Catalog) adopt(r *record) {
	parent := r.controller
	if parent == nil {
		return
	}
	c.controlled[parent.uid] = append(c.controlled[parent.uid], r)
	inferable := parent.kind.Can(actions.KeepsPods | actions.CustomResource)
	if r.autoscaler == nil && inferable && !slices.ContainsFunc(c.byName[parent.name], parent.isInferred) {
		inferred := &record{key: key{r.namespace, parent.name}, kind: parent.kind, uid: parent.uid, inferred: true, feed: r.feed}
		c.byName[parent.name] = append(c.byName[parent.name], inferred)
	}
}

// disown undoes adopt. It needs the catalog's lock.
func (c *Catalog) disown(r *record) {
	parent := r.controller
	if parent == nil {
		return
	}
	deleteFrom(c.controlled, parent.uid, func(other *record) bool { return other.uid == r.uid })
	if len(c.controlled[parent.uid]) == 0 {
		deleteFrom(c.byName, parent.name, parent.isInferred)
	}
}

func (parent *controller) isInferred(r *record) bool { return r.inferred && r.uid == parent.uid }

// in is the controller as a target, given the namespace of what it controls.
func (parent *controller) in(namespace string) actions.Target {
	return actions.Target{Namespace: namespace, Kind: parent.kind, Name: parent.name, UID: parent.uid}
}

// controllerRecord returns the completed record of what controls r, or nil. It needs the catalog's lock.
func (c *Catalog) controllerRecord(r *record) *record {
	if r.controller == nil {
		return nil
	}
	return c.lookUp(r.controller.in(r.namespace))
}

// withPods returns a controller's record with the sum of what it controls. It needs the catalog's lock.
func (c *Catalog) withPods(parent *record) *record {
	r := *parent
	r.unlisted = r.inferred
	for _, part := range c.controlled[r.uid] {
		if part.autoscaler != nil {
			continue
		}
		r.replicas, r.ready = r.replicas+part.replicas, r.ready+part.ready
		if part.isPart() && part.unsettled {
			r.status, r.unsettled = part.status, true
		}
		r.unlisted = r.unlisted && !part.isPart()
	}
	return &r
}

// current returns the record with what others know of it, or nil if another record stands for it. It needs the catalog's lock.
func (c *Catalog) current(r *record) *record {
	switch {
	case r.inferred && slices.ContainsFunc(c.byName[r.name], func(other *record) bool { return other.uid == r.uid && !other.inferred }):
		return nil
	case r.inferred || r.kind.Custom():
		return c.withPods(r)
	case r.kind == actions.KindScaledObject && r.autoscaler != nil:
		return c.withLoad(r)
	}
	return r
}

// withoutDoubles leaves one of two namesakes that are the same thing to a person. An operator often names a StatefulSet after its
// controller, and a Rollout is often named after the Deployment that has its template and, in the end, no pods.
func withoutDoubles(hits []hit) []hit {
	owners, rollouts := map[types.UID]bool{}, map[string]actions.Kind{}
	for _, h := range hits {
		if h.controller != nil && h.controller.kind.Custom() {
			owners[h.controller.uid] = true
		}
		if h.standsFor != "" {
			rollouts[h.namespace] = h.standsFor
		}
	}
	return slices.DeleteFunc(hits, func(h hit) bool { return owners[h.uid] || rollouts[h.namespace] == h.kind && h.replicas == 0 })
}

// withoutLookalikes lets a built-in kind win over another group's kind of the same name, as kubectl does. People could not tell the two
// apart in a question.
func withoutLookalikes(namesakes []hit) []hit {
	return slices.DeleteFunc(slices.Clone(namesakes), func(h hit) bool {
		return h.kind.Custom() && slices.ContainsFunc(namesakes, func(other hit) bool {
			return !other.kind.Custom() && other.namespace == h.namespace && other.kind.Noun() == h.kind.Noun()
		})
	})
}
