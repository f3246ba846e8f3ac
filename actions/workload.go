package actions

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// apiObject is any typed Kubernetes object.
type apiObject interface {
	metav1.Object
	runtime.Object
}

// workload is one view over a Deployment, a StatefulSet and a DaemonSet.
type workload struct {
	// apiObject is the *appsv1.Deployment, *appsv1.StatefulSet or *appsv1.DaemonSet.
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
}

// viewOf returns nil for an object that is not a workload.
func (c *Cluster) viewOf(object runtime.Object) *workload {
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
			existing: o.Status.CurrentNumberScheduled, ready: o.Status.NumberReady, updated: o.Status.UpdatedNumberScheduled, observed: o.Status.ObservedGeneration,
		}
		w.target.Kind, selector = KindDaemonSet, o.Spec.Selector
	default:
		return nil
	}
	w.target = Target{Cluster: c.name, Namespace: w.GetNamespace(), Kind: w.target.Kind, Name: w.GetName(), UID: w.GetUID()}
	w.selector = metav1.FormatLabelSelector(selector)
	return &w
}

// getWorkload reads the live workload, and refuses a namesake of a target that has a UID.
func (c *Cluster) getWorkload(ctx context.Context, target Target) (*workload, error) {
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
		return nil, &Refusal{Reason: Invalid, Cause: target.String() + " is not a workload.", Next: "Name a Deployment, a StatefulSet or a DaemonSet."}
	}
	if err != nil {
		return nil, err
	}
	w := c.viewOf(object)
	if target.UID != "" && target.UID != w.target.UID {
		return nil, namesake(target)
	}
	noteRead(ctx, w)
	return w, nil
}

// patchPermission is what [Cluster.patchWorkload] takes.
func (w *workload) patchPermission() []Permission {
	return []Permission{{Verb: "patch", Group: appsv1.GroupName, Resource: w.target.Kind.Resource().Resource, Name: w.target.Name}}
}

// receipt describes the workload as it was written, or read back.
func (w *workload) receipt() Receipt {
	return Receipt{Generation: w.GetGeneration(), Template: podspec.Digest(w.template)}
}

// controls reports whether the pod is the workload's. A Deployment's pods are those of its sets.
func (w *workload) controls(pod *corev1.Pod, sets []*appsv1.ReplicaSet) bool {
	return metav1.IsControlledBy(pod, w) || slices.ContainsFunc(sets, func(set *appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(pod, set) && metav1.IsControlledBy(set, w)
	})
}

// replicaSetsOf lists a Deployment's ReplicaSets. The other kinds have none.
func (c *Cluster) replicaSetsOf(ctx context.Context, w *workload) ([]*appsv1.ReplicaSet, error) {
	if w.target.Kind != KindDeployment {
		return nil, nil
	}
	source := listwatch.From(c.limiter, c.client.AppsV1().ReplicaSets(w.target.Namespace), metav1.ListOptions{LabelSelector: w.selector})
	sets, err := listwatch.List(ctx, source, withoutManagedFields[*appsv1.ReplicaSet])
	return slices.DeleteFunc(sets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) }), err
}

// podsOf lists the workload's own pods by name, terminating ones included. They are trimmed.
func (c *Cluster) podsOf(ctx context.Context, w *workload) ([]*corev1.Pod, error) {
	pods, err := c.listPods(ctx, w.target.Namespace, metav1.ListOptions{LabelSelector: w.selector})
	if err != nil {
		return nil, err
	}
	sets, err := c.replicaSetsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !w.controls(pod, sets) }), nil
}

// ownerOf returns the workload that controls the pod, or nil if none does.
func (c *Cluster) ownerOf(ctx context.Context, pod *corev1.Pod) (*workload, error) {
	ref := builtInController(pod)
	if ref != nil && ref.Kind == "ReplicaSet" {
		set, err := c.client.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && set.UID != ref.UID {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		ref = builtInController(set)
	}
	if ref == nil || !Kind(ref.Kind).Can(OwnsPods) {
		return nil, nil
	}
	w, err := c.getWorkload(ctx, Target{Namespace: pod.Namespace, Kind: Kind(ref.Kind), Name: ref.Name})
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
