package actions

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// apiObject is any typed Kubernetes object.
type apiObject interface {
	metav1.Object
	runtime.Object
}

// workload is one view over whatever owns pods.
type workload struct {
	// apiObject is the *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet or *argo.Rollout, or else unstructured.
	apiObject
	// target is pinned.
	target Target
	// selector picks the workload's pods, and maybe others'.
	selector string
	template *corev1.PodTemplateSpec
	paused   bool
	// replicas is how many pods there should be. The other counts are from the status, which is
	// of the generation observed.
	replicas, existing, ready, updated int32
	observed                           int64
	// descendants is set for an owner that is known only by them. Its template has no more than the containers of one pod.
	descendants *descendants
}

// viewOf returns nil for an object that is not a workload.
func viewOf(c *Cluster, object runtime.Object) *workload {
	var w workload
	var selector *metav1.LabelSelector
	switch o := object.(type) {
	case *appsv1.Deployment:
		w = workload{
			apiObject: o, template: &o.Spec.Template, paused: o.Spec.Paused, replicas: ptr.Deref(o.Spec.Replicas, 1),
			existing: o.Status.Replicas, ready: o.Status.ReadyReplicas, updated: o.Status.UpdatedReplicas, observed: o.Status.ObservedGeneration,
		}
		w.target.Kind, selector = KindDeployment, o.Spec.Selector
	case *appsv1.StatefulSet:
		w = workload{
			apiObject: o, template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1),
			existing: o.Status.Replicas, ready: o.Status.ReadyReplicas, updated: o.Status.UpdatedReplicas, observed: o.Status.ObservedGeneration,
		}
		w.target.Kind, selector = KindStatefulSet, o.Spec.Selector
	case *appsv1.DaemonSet:
		w = workload{
			apiObject: o, template: &o.Spec.Template, replicas: o.Status.DesiredNumberScheduled,
			existing: o.Status.CurrentNumberScheduled, ready: o.Status.NumberReady,
			updated: o.Status.UpdatedNumberScheduled, observed: o.Status.ObservedGeneration,
		}
		w.target.Kind, selector = KindDaemonSet, o.Spec.Selector
	case *unstructured.Unstructured:
		return viewOfCustom(c, o)
	default:
		return nil
	}
	w.target = targetOf(c, w.target.Kind, w)
	w.selector = metav1.FormatLabelSelector(selector)
	return &w
}

// getWorkload reads the live workload, and refuses a namesake of a target that has a UID.
func getWorkload(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	if target.Kind.has(kinds.OwnsPods | kinds.CustomResource) {
		return getCustomWorkload(ctx, c, target)
	}
	var object runtime.Object
	var err error
	switch apps := c.client.AppsV1(); target.Kind {
	case KindDeployment:
		object, err = apps.Deployments(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	case KindStatefulSet:
		object, err = apps.StatefulSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	case KindDaemonSet:
		object, err = apps.DaemonSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	default:
		return nil, &Refusal{
			Reason: Invalid, Cause: target.String() + " is not a workload.", Next: "Name a Deployment, a StatefulSet or a DaemonSet.",
		}
	}
	if err != nil {
		return nil, err
	}
	w := viewOf(c, object)
	if target.UID != "" && target.UID != w.target.UID {
		return nil, namesake(target)
	}
	noteRead(ctx, w)
	return w, nil
}

// patchPermission is what [patchWorkload] takes.
func (w *workload) patchPermission() []Permission {
	return permissionOn(w.target.Kind.Resource(), w.target.Name, "patch", "")
}

// receipt describes the workload as it was written, or read back.
func (w *workload) receipt() Receipt {
	if rollout := w.rollout(); rollout != nil {
		return rolloutReceipt(rollout)
	}
	return Receipt{Generation: w.GetGeneration(), Template: podspec.Digest(w.template)}
}

// controls reports whether the pod is the workload's. A Deployment's pods are those of its sets.
func (w *workload) controls(pod *corev1.Pod, sets []*appsv1.ReplicaSet) bool {
	return metav1.IsControlledBy(pod, w) || slices.ContainsFunc(sets, func(set *appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(pod, set) && metav1.IsControlledBy(set, w)
	})
}

// replicaSetsOf lists the workload's ReplicaSets, if its kind has any.
func replicaSetsOf(ctx context.Context, c *Cluster, w *workload) ([]*appsv1.ReplicaSet, error) {
	if w.descendants != nil {
		return w.descendants.replicaSets, nil
	}
	if !w.target.Kind.has(kinds.UsesReplicaSets) {
		return nil, nil
	}
	source := listwatch.From(c.limiter, c.client.AppsV1().ReplicaSets(w.target.Namespace), metav1.ListOptions{LabelSelector: w.selector})
	sets, err := listwatch.List(ctx, source, withoutManagedFields[*appsv1.ReplicaSet])
	return slices.DeleteFunc(sets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) }), err
}

// podsOf lists the workload's own pods by name, terminating ones included. They are trimmed.
func podsOf(ctx context.Context, c *Cluster, w *workload) ([]*corev1.Pod, error) {
	if w.descendants != nil {
		return slices.Clone(w.descendants.pods), nil
	}
	pods, err := c.listPods(ctx, w.target.Namespace, metav1.ListOptions{LabelSelector: w.selector})
	if err != nil {
		return nil, err
	}
	sets, err := replicaSetsOf(ctx, c, w)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !w.controls(pod, sets) }), nil
}

// ownerOf returns the workload that controls the pod, or nil if none does.
func ownerOf(ctx context.Context, c *Cluster, pod *corev1.Pod) (*workload, error) {
	ref := builtInController(pod)
	if ref != nil && ref.Kind == "ReplicaSet" {
		set, err := c.client.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && set.UID != ref.UID {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if ref = metav1.GetControllerOf(set); ref != nil && kindOf(ref.APIVersion, ref.Kind) == KindRollout {
			return rolloutIfReadable(ctx, c, Target{Namespace: pod.Namespace, Kind: KindRollout, Name: ref.Name, UID: ref.UID})
		}
		ref = builtInController(set)
	}
	if ref == nil || !Kind(ref.Kind).Can(OwnsPods) {
		return nil, nil
	}
	w, err := getWorkload(ctx, c, Target{Namespace: pod.Namespace, Kind: Kind(ref.Kind), Name: ref.Name})
	if apierrors.IsNotFound(err) || err == nil && w.target.UID != ref.UID {
		return nil, nil
	}
	return w, err
}

// builtInController returns the object's controller if it is of the group apps. Custom resources
// reuse the names of its kinds.
func builtInController(object metav1.Object) *metav1.OwnerReference {
	ref := metav1.GetControllerOf(object)
	if ref == nil || !inAppsGroup(ref.APIVersion) {
		return nil
	}
	return ref
}

func inAppsGroup(apiVersion string) bool {
	version, err := schema.ParseGroupVersion(apiVersion)
	return err == nil && version.Group == appsv1.GroupName
}

// sibling is the target of another object in the workload's namespace.
func (w *workload) sibling(kind Kind, object metav1.Object) Target {
	return Target{Cluster: w.target.Cluster, Namespace: w.target.Namespace, Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}
