package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Object is any typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Workload is one view over whatever controls pods.
type Workload struct {
	// Object is the *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet or *argo.Rollout, or else unstructured.
	Object
	// Target is pinned.
	Target actions.Target
	// Selector picks the workload's pods, and maybe others'.
	Selector string
	Template *corev1.PodTemplateSpec
	Paused   bool
	// Replicas is how many pods there should be. The other counts are from the status, which is
	// of the generation observed.
	Replicas, Existing, Ready, Updated int32
	Observed                           int64
	// Descendants is set for a controller that is known only by them. Its template has no more than the containers of one pod.
	Descendants *descendants
}

// ViewOf returns the view of a workload that has been read, or nil for any other object.
func (c *Client) ViewOf(object runtime.Object) *Workload {
	var w Workload
	var selector *metav1.LabelSelector
	switch o := object.(type) {
	case *appsv1.Deployment:
		w = Workload{
			Object: o, Template: &o.Spec.Template, Paused: o.Spec.Paused, Replicas: ptr.Deref(o.Spec.Replicas, 1),
			Existing: o.Status.Replicas, Ready: o.Status.ReadyReplicas, Updated: o.Status.UpdatedReplicas, Observed: o.Status.ObservedGeneration,
		}
		w.Target.Kind, selector = actions.KindDeployment, o.Spec.Selector
	case *appsv1.StatefulSet:
		w = Workload{
			Object: o, Template: &o.Spec.Template, Replicas: ptr.Deref(o.Spec.Replicas, 1),
			Existing: o.Status.Replicas, Ready: o.Status.ReadyReplicas, Updated: o.Status.UpdatedReplicas, Observed: o.Status.ObservedGeneration,
		}
		w.Target.Kind, selector = actions.KindStatefulSet, o.Spec.Selector
	case *appsv1.DaemonSet:
		w = Workload{
			Object: o, Template: &o.Spec.Template, Replicas: o.Status.DesiredNumberScheduled,
			Existing: o.Status.CurrentNumberScheduled, Ready: o.Status.NumberReady,
			Updated: o.Status.UpdatedNumberScheduled, Observed: o.Status.ObservedGeneration,
		}
		w.Target.Kind, selector = actions.KindDaemonSet, o.Spec.Selector
	case *unstructured.Unstructured:
		return c.viewOfCustom(o)
	default:
		return nil
	}
	w.Target = c.TargetOf(w.Target.Kind, w)
	w.Selector = metav1.FormatLabelSelector(selector)
	return &w
}

// GetWorkload reads the live workload, and refuses a namesake of a target that has a UID.
func (c *Client) GetWorkload(ctx context.Context, target actions.Target) (*Workload, error) {
	if target.Kind.Can(actions.KeepsPods | actions.CustomResource) {
		return c.getCustomWorkload(ctx, target)
	}
	var object runtime.Object
	var err error
	switch apps := c.API.AppsV1(); target.Kind {
	case actions.KindDeployment:
		object, err = apps.Deployments(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	case actions.KindStatefulSet:
		object, err = apps.StatefulSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	case actions.KindDaemonSet:
		object, err = apps.DaemonSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	default:
		return nil, &actions.Refusal{
			Reason: actions.Invalid, Cause: target.String() + " is not a workload.", Next: "Name a Deployment, a StatefulSet or a DaemonSet.",
		}
	}
	if err != nil {
		return nil, err
	}
	w := c.ViewOf(object)
	if target.UID != "" && target.UID != w.Target.UID {
		return nil, RefuseNamesake(target)
	}
	noteRead(ctx, w)
	return w, nil
}

// PatchPermission is the RBAC permission that [Client.PatchWorkload] needs.
func (w *Workload) PatchPermission() []actions.Permission {
	return PermissionOn(w.Target.Kind.Resource(), w.Target.Name, "patch", "")
}

// Receipt describes the workload as it was written, or read back.
func (w *Workload) Receipt() actions.Receipt {
	if rollout := w.Rollout(); rollout != nil {
		return rolloutReceipt(rollout)
	}
	return actions.Receipt{Generation: w.GetGeneration(), Template: podspec.Digest(w.Template)}
}

// Controls reports whether the pod is the workload's. A Deployment's pods are those of its sets.
func (w *Workload) Controls(pod *corev1.Pod, sets []*appsv1.ReplicaSet) bool {
	return metav1.IsControlledBy(pod, w) || slices.ContainsFunc(sets, func(set *appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(pod, set) && metav1.IsControlledBy(set, w)
	})
}

// ReplicaSetsOf lists the workload's ReplicaSets, if its kind has any.
func (c *Client) ReplicaSetsOf(ctx context.Context, w *Workload) ([]*appsv1.ReplicaSet, error) {
	if w.Descendants != nil {
		return w.Descendants.ReplicaSets, nil
	}
	if !w.Target.Kind.Can(actions.UsesReplicaSets) {
		return nil, nil
	}
	source := listwatch.From(c.Options.Limiter, c.API.AppsV1().ReplicaSets(w.Target.Namespace), metav1.ListOptions{LabelSelector: w.Selector})
	sets, err := listwatch.List(ctx, source, WithoutManagedFields[*appsv1.ReplicaSet])
	return slices.DeleteFunc(sets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) }), err
}

// PodsOf lists the workload's own pods by name, terminating ones included. They are trimmed.
func (c *Client) PodsOf(ctx context.Context, w *Workload) ([]*corev1.Pod, error) {
	pods, _, err := c.PodsAndSetsOf(ctx, w)
	return pods, err
}

// PodsAndSetsOf is [Client.PodsOf] and [Client.ReplicaSetsOf], read side by side.
func (c *Client) PodsAndSetsOf(ctx context.Context, w *Workload) (pods []*corev1.Pod, sets []*appsv1.ReplicaSet, err error) {
	if w.Descendants != nil {
		return slices.Clone(w.Descendants.Pods), w.Descendants.ReplicaSets, nil
	}
	var reading sync.WaitGroup
	var errOfSets error
	reading.Go(func() { sets, errOfSets = c.ReplicaSetsOf(ctx, w) })
	pods, err = c.ListPods(ctx, w.Target.Namespace, metav1.ListOptions{LabelSelector: w.Selector})
	reading.Wait()
	if err := cmp.Or(err, errOfSets); err != nil {
		return nil, nil, err
	}
	// A ReplicaSet may have been made between the two reads.
	if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !w.Controls(pod, sets) }) {
		if sets, err = c.ReplicaSetsOf(ctx, w); err != nil {
			return nil, nil, err
		}
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !w.Controls(pod, sets) }), sets, nil
}

// WorkloadOf returns the workload that controls the pod, or nil if none does.
func (c *Client) WorkloadOf(ctx context.Context, pod *corev1.Pod) (*Workload, error) {
	ref := builtInController(pod)
	if ref != nil && ref.Kind == "ReplicaSet" {
		set, err := c.API.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && set.UID != ref.UID {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if ref = metav1.GetControllerOf(set); ref != nil && actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindRollout {
			return c.rolloutIfReadable(ctx, actions.Target{Namespace: pod.Namespace, Kind: actions.KindRollout, Name: ref.Name, UID: ref.UID})
		}
		ref = builtInController(set)
	}
	if ref == nil || !actions.Kind(ref.Kind).Can(actions.KeepsPods) {
		return nil, nil
	}
	w, err := c.GetWorkload(ctx, actions.Target{Namespace: pod.Namespace, Kind: actions.Kind(ref.Kind), Name: ref.Name})
	if apierrors.IsNotFound(err) || err == nil && w.Target.UID != ref.UID {
		return nil, nil
	}
	return w, err
}

// builtInController returns the object's controller if it is of the group apps. Custom resources
// reuse the names of its kinds.
func builtInController(object metav1.Object) *metav1.OwnerReference {
	ref := metav1.GetControllerOf(object)
	if ref == nil || !InAppsGroup(ref.APIVersion) {
		return nil
	}
	return ref
}

// InAppsGroup reports whether the API version is of the group that has the built-in workloads.
func InAppsGroup(apiVersion string) bool {
	version, err := schema.ParseGroupVersion(apiVersion)
	return err == nil && version.Group == appsv1.GroupName
}

// Sibling is the target of another object in the workload's namespace.
func (w *Workload) Sibling(kind actions.Kind, object metav1.Object) actions.Target {
	return actions.Target{Cluster: w.Target.Cluster, Namespace: w.Target.Namespace, Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}

// ReadWorkload is [Client.GetWorkload] with the checks of [Read], for a caller that is not planning a change.
func (c *Client) ReadWorkload(ctx context.Context, target actions.Target) (*Workload, error) {
	if err := c.CheckCluster(target); err != nil {
		return nil, err
	}
	w, err := c.GetWorkload(ctx, target)
	return w, Explain(err, target)
}

// ReadTemplated is [Client.ReadWorkload] for a caller that needs the template. It refuses a controller that is known only by its pods.
func (c *Client) ReadTemplated(ctx context.Context, target actions.Target) (*Workload, error) {
	if _, err := c.Locate(ctx, target.Kind); err != nil {
		return nil, Explain(err, target)
	}
	if target.Kind.Custom() {
		return nil, &actions.Refusal{
			Reason: actions.Invalid, Cause: "Deckhand knows no revisions of " + target.String() + ".", Next: "Name a workload that it owns.",
		}
	}
	return c.ReadWorkload(ctx, target)
}

// StatefulPodName names the StatefulSet's pod of that index, which counts from its first ordinal.
func StatefulPodName(set *appsv1.StatefulSet, index int32) string {
	if set.Spec.Ordinals != nil {
		index += set.Spec.Ordinals.Start
	}
	return fmt.Sprintf("%s-%d", set.Name, index)
}

// WithoutManagedFields drops what is often the larger part of an object, before it is kept in memory.
func WithoutManagedFields[T metav1.Object](object T) T {
	object.SetManagedFields(nil)
	return object
}

// LatestWriter returns the manager that last wrote to the template, if any has since that time. Their times are in whole seconds, so
// among equals it prefers one that is not Deckhand.
func (w *Workload) LatestWriter(since time.Time) []metav1.ManagedFieldsEntry {
	var latest []metav1.ManagedFieldsEntry
	since = since.Truncate(time.Second)
	for _, entry := range owners.Managers(w, "spec", "template") {
		if entry.Time != nil && (entry.Time.After(since) || entry.Time.Time.Equal(since) && (latest == nil || entry.Manager != FieldManager)) {
			latest, since = []metav1.ManagedFieldsEntry{entry}, entry.Time.Time
		}
	}
	return latest
}
