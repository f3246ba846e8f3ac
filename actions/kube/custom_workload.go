package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// descendants are what an object controls, directly or through built-in workloads. They stand in for an object whose kind Deckhand does
// not know, or may not read.
type descendants struct {
	// uid is the object's own, as its descendants have it.
	uid         types.UID
	Pods        []*corev1.Pod
	ReplicaSets []*appsv1.ReplicaSet
	// wanted is the number of pods that there should be, as far as the descendants tell.
	wanted int32
}

// getCustomWorkload reads a Rollout or an operator's object. One that Deckhand is not set up for is still known by its pods.
func (c *Client) getCustomWorkload(ctx context.Context, target actions.Target) (*Workload, error) {
	_, unavailable := c.Locate(ctx, target.Kind)
	switch {
	case unavailable != nil && !IsUnavailable(unavailable):
		return nil, unavailable
	case unavailable == nil && target.Kind.Can(actions.Promotable):
		return c.GetRollout(ctx, target)
	case unavailable == nil:
		return c.getListed(ctx, target)
	}
	found, err := c.descendantsOf(ctx, target, labels.Nothing())
	switch {
	case err != nil:
		return nil, err
	case found.uid == "" && !target.Kind.Custom():
		return nil, unavailable
	case found.uid == "":
		return nil, &actions.Refusal{
			Reason: actions.Gone, Cause: "No pod belongs to " + target.String() + ".", Next: "Check the name and the namespace.",
		}
	}
	return c.viewOfDescendants(target, found), nil
}

// getListed reads an object of a kind in [Options.ScalableKinds]. Its scale may select pods that it does not control.
func (c *Client) getListed(ctx context.Context, target actions.Target) (*Workload, error) {
	object, err := c.GetObject(ctx, target)
	if err != nil {
		return nil, err
	}
	target.UID = object.GetUID()
	scale, err := c.GetScale(ctx, target)
	// The server fails to show the scale of an object that sets no count.
	countless := apierrors.IsInternalError(err)
	if err != nil && !countless {
		return nil, err
	}
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil || selector.Empty() {
		selector = labels.Nothing()
	}
	found, err := c.descendantsOf(ctx, target, selector)
	if err != nil {
		return nil, err
	}
	found.uid = target.UID
	if !countless {
		found.wanted = scale.Spec.Replicas
	}
	w := c.viewOfDescendants(target, found)
	w.Object, w.Selector = object, scale.Status.Selector
	return w, nil
}

func (c *Client) viewOfDescendants(target actions.Target, found *descendants) *Workload {
	target.Cluster, target.UID = c.Name, found.uid
	object := new(unstructured.Unstructured)
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	object.SetUID(target.UID)
	w := &Workload{Object: object, Target: target, Template: new(corev1.PodTemplateSpec), Replicas: found.wanted, Descendants: found}
	for _, pod := range found.Pods {
		if podhealth.Live(pod) {
			w.Existing++
			w.Template.Spec.Containers = pod.Spec.Containers
		}
		if podhealth.Serving(pod) {
			w.Ready++
		}
	}
	w.Updated = max(w.Existing, w.Replicas) // Nothing says which template is the present one.
	return w
}

// descendantsOf follows controller references down from the target, which it never reads. It adds the pods that the selector matches.
func (c *Client) descendantsOf(ctx context.Context, target actions.Target, selector labels.Selector) (*descendants, error) {
	found, family := new(descendants), map[types.UID]bool{}
	belongs := func(object metav1.Object) (descends, direct bool) {
		ref := metav1.GetControllerOf(object)
		if ref == nil {
			return false, false
		}
		if direct = refersTo(ref.APIVersion, ref.Kind, ref.Name, target) && (target.UID == "" || target.UID == ref.UID); direct {
			found.uid = ref.UID
		}
		return direct || family[ref.UID], direct
	}
	apps, namespace, all := c.API.AppsV1(), target.Namespace, metav1.ListOptions{}
	// ReplicaSets come after the Deployments that they may belong to.
	for _, source := range []listwatch.Source{
		listwatch.From(c.Options.Limiter, apps.Deployments(namespace), all), listwatch.From(c.Options.Limiter, apps.StatefulSets(namespace), all),
		listwatch.From(c.Options.Limiter, apps.DaemonSets(namespace), all), listwatch.From(c.Options.Limiter, apps.ReplicaSets(namespace), all),
	} {
		kept, err := listwatch.List(ctx, source, func(object Object) Object {
			if descends, _ := belongs(object); !descends {
				return nil
			}
			return object
		})
		if err != nil {
			return nil, err
		}
		for _, object := range kept {
			if set, ok := object.(*appsv1.ReplicaSet); ok {
				found.ReplicaSets = append(found.ReplicaSets, set)
				if _, direct := belongs(set); direct {
					found.wanted += *set.Spec.Replicas
				}
			} else if w := c.ViewOf(object); w != nil {
				found.wanted += w.Replicas
			} else {
				continue
			}
			family[object.GetUID()] = true
		}
	}
	trim := podtrim.New()
	pods, err := listwatch.List(ctx, listwatch.From(c.Options.Limiter, c.API.CoreV1().Pods(namespace), all),
		func(pod *corev1.Pod) *corev1.Pod {
			if descends, _ := belongs(pod); !descends && !selector.Matches(labels.Set(pod.Labels)) {
				return nil
			}
			return trim(pod)
		})
	found.Pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod == nil })
	found.wanted += podhealth.Count(found.Pods, func(pod *corev1.Pod) bool {
		_, direct := belongs(pod)
		return direct && podhealth.Live(pod)
	})
	return found, err
}

// refersTo reports whether a reference from within the target's namespace names it.
func refersTo(apiVersion, kind, name string, target actions.Target) bool {
	return name == target.Name && actions.KindOf(apiVersion, kind) == target.Kind
}
