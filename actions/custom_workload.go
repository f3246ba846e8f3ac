package actions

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

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// descendants are what an object owns, directly or through built-in workloads. They stand in for an object whose kind Deckhand does
// not know, or may not read.
type descendants struct {
	// uid is the owner's, as its descendants have it.
	uid         types.UID
	pods        []*corev1.Pod
	replicaSets []*appsv1.ReplicaSet
	// wanted is the number of pods that there should be, as far as the descendants tell.
	wanted int32
}

// getCustomWorkload reads a Rollout or an operator's object. One that Deckhand is not set up for is still known by its pods.
func getCustomWorkload(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	_, unavailable := c.locate(ctx, target.Kind)
	switch {
	case unavailable != nil && !isUnavailable(unavailable):
		return nil, unavailable
	case unavailable == nil && target.Kind.Can(Promotable):
		return getRollout(ctx, c, target)
	case unavailable == nil:
		return getListed(ctx, c, target)
	}
	found, err := descendantsOf(ctx, c, target, labels.Nothing())
	switch {
	case err != nil:
		return nil, err
	case found.uid == "" && !target.Kind.Custom():
		return nil, unavailable
	case found.uid == "":
		return nil, &Refusal{Reason: Gone, Cause: "No pod belongs to " + target.String() + ".", Next: "Check the name and the namespace."}
	}
	return viewOfOwner(c, target, found), nil
}

// getListed reads an object of a kind that scales. Its scale may select pods that it does not own.
func getListed(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	object, err := getObject(ctx, c, target)
	if err != nil {
		return nil, err
	}
	target.UID = object.GetUID()
	scale, err := getScale(ctx, c, target)
	// The server fails to show the scale of an object that sets no count.
	countless := apierrors.IsInternalError(err)
	if err != nil && !countless {
		return nil, err
	}
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil || selector.Empty() {
		selector = labels.Nothing()
	}
	found, err := descendantsOf(ctx, c, target, selector)
	if err != nil {
		return nil, err
	}
	found.uid = target.UID
	if !countless {
		found.wanted = scale.Spec.Replicas
	}
	w := viewOfOwner(c, target, found)
	w.apiObject, w.selector = object, scale.Status.Selector
	return w, nil
}

func viewOfOwner(c *Cluster, target Target, found *descendants) *workload {
	target.Cluster, target.UID = c.name, found.uid
	object := new(unstructured.Unstructured)
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	object.SetUID(target.UID)
	w := &workload{apiObject: object, target: target, template: new(corev1.PodTemplateSpec), replicas: found.wanted, descendants: found}
	for _, pod := range found.pods {
		if podhealth.Live(pod) {
			w.existing++
			w.template.Spec.Containers = pod.Spec.Containers
		}
		if podhealth.Serving(pod) {
			w.ready++
		}
	}
	w.updated = max(w.existing, w.replicas) // Nothing says which template is the present one.
	return w
}

// descendantsOf follows controller references down from the target, which it never reads. It adds the pods that the selector matches.
func descendantsOf(ctx context.Context, c *Cluster, target Target, selector labels.Selector) (*descendants, error) {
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
	apps, namespace, all := c.client.AppsV1(), target.Namespace, metav1.ListOptions{}
	// ReplicaSets come after the Deployments that they may belong to.
	for _, source := range []listwatch.Source{
		listwatch.From(c.limiter, apps.Deployments(namespace), all), listwatch.From(c.limiter, apps.StatefulSets(namespace), all),
		listwatch.From(c.limiter, apps.DaemonSets(namespace), all), listwatch.From(c.limiter, apps.ReplicaSets(namespace), all),
	} {
		kept, err := listwatch.List(ctx, source, func(object apiObject) apiObject {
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
				found.replicaSets = append(found.replicaSets, set)
				if _, direct := belongs(set); direct {
					found.wanted += *set.Spec.Replicas
				}
			} else if w := viewOf(c, object); w != nil {
				found.wanted += w.replicas
			} else {
				continue
			}
			family[object.GetUID()] = true
		}
	}
	trim := podtrim.New()
	pods, err := listwatch.List(ctx, listwatch.From(c.limiter, c.client.CoreV1().Pods(namespace), all), func(pod *corev1.Pod) *corev1.Pod {
		if descends, _ := belongs(pod); !descends && !selector.Matches(labels.Set(pod.Labels)) {
			return nil
		}
		return trim(pod)
	})
	found.pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod == nil })
	found.wanted += countWhere(found.pods, func(pod *corev1.Pod) bool {
		_, direct := belongs(pod)
		return direct && podhealth.Live(pod)
	})
	return found, err
}

// refersTo reports whether a reference from within the target's namespace names it.
func refersTo(apiVersion, kind, name string, target Target) bool {
	return name == target.Name && kindOf(apiVersion, kind) == target.Kind
}

func kindOf(apiVersion, kind string) Kind { return Kind(kinds.Of(apiVersion, kind).Name) }
