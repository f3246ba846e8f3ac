package catalog

import (
	"context"
	"slices"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// watchCustom adds a feed for each custom resource that the options ask for.
func (c *Catalog) watchCustom(limiter *listwatch.Limiter, namespace string) {
	add := func(kind actions.Kind, resource schema.GroupResource, describe func(*unstructured.Unstructured) record) {
		addFeed(c, namespace, kind, listwatch.From(limiter, c.locator(resource, namespace), metav1.ListOptions{}), describe).optional = true
	}
	if c.options.IsOn(actions.IntegrationRollouts) {
		add(actions.KindRollout, actions.KindRollout.Resource().GroupResource(), rolloutRecord)
	}
	if c.options.IsOn(actions.IntegrationKEDA) {
		add(actions.KindScaledObject, actions.KindScaledObject.Resource().GroupResource(), c.scaledObjectRecord)
	}
	for _, resource := range c.options.ScalableKinds {
		isResource := func(kind actions.Kind) bool { return kind.Resource().GroupResource() == resource }
		if !slices.ContainsFunc(actions.Kinds(0), isResource) {
			add("", resource, scalableRecord)
		}
	}
}

// locator finds a resource in whichever version the cluster serves. Where it serves none, the resource is not found without a request of
// its own, since all feeds share what discovery knows.
func (c *Catalog) locator(resource schema.GroupResource, namespace string) kinds.Locator {
	return func(ctx context.Context) (dynamic.ResourceInterface, error) {
		kind, served, err := c.discovery.Find(ctx, resource)
		if err != nil {
			return nil, err
		}
		if !served {
			return nil, apierrors.NewNotFound(resource, "")
		}
		return c.options.Dynamic.Resource(kind.Resource).Namespace(namespace), nil
	}
}

// unreadable is the record of an object with a field of the wrong type. Whoever asks why learns of it.
func unreadable() record {
	return record{status: unique.Make(health.Verdict{Level: health.Unknown, Code: health.Unreadable})}
}

func rolloutRecord(object *unstructured.Unstructured) record {
	rollout, err := argo.Decode(object)
	if err != nil {
		return unreadable()
	}
	status := rollout.Status
	r := workloadRecord(health.Status{Object: rollout, Wanted: rollout.Replicas(), Existing: status.Replicas, Ready: status.Ready})
	r.paused = rollout.Spec.Paused || rollout.NeedsPromotion()
	r.revision, r.behind = status.CurrentHash, !rollout.Observed()
	if ref := rollout.Spec.WorkloadRef; ref != nil {
		r.refersTo = ref.Name
		if ref.Name == rollout.GetName() {
			r.standsFor = actions.KindOf(ref.APIVersion, ref.Kind)
		}
	}
	return r
}

// scalableRecord has no counts, because only a kind's definition says where they are. They come from what the object controls.
func scalableRecord(object *unstructured.Unstructured) record {
	return record{kind: actions.KindOf(object.GetAPIVersion(), object.GetKind())}
}

func (c *Catalog) scaledObjectRecord(object *unstructured.Unstructured) record {
	scaled, err := keda.Decode(object)
	if err != nil {
		return unreadable()
	}
	ref := scaled.Spec.ScaleTargetRef
	own := actions.Target{Cluster: c.cluster, Namespace: scaled.Namespace, Kind: actions.KindScaledObject, Name: scaled.Name, UID: scaled.UID}
	described := actions.Autoscaler{
		Target:   own,
		Workload: actions.Target{Cluster: c.cluster, Namespace: scaled.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name},
		Min:      scaled.Spec.Min, Max: scaled.Spec.Max, Resting: scaled.Resting(), Limited: scaled.Limit(),
	}
	r := record{paused: scaled.Paused(), refersTo: ref.Name, autoscaler: &autoscalerRecord{Autoscaler: described}}
	r.setStatus(health.OfScaledObject(scaled), true)
	return r
}

// Unreferenced serves [kube.Options]. It reports false unless the cluster lacks that kind, or the catalog has it under watch in the
// workload's namespace right now. Rollouts that it cannot watch are known by their ReplicaSets, and any of them may name the workload.
func (c *Catalog) Unreferenced(workload actions.Target, by actions.Kind) bool {
	if c.hasNone(by, workload.Namespace, func(r *record) bool { return r.refersTo == workload.Name }) || c.everyFeed(by, (*feed).absent) {
		return true
	}
	unwatched := by == actions.KindRollout && (!c.options.IsOn(by.Integration()) || c.Refused(by.Integration()))
	return unwatched && c.hasNone(kindReplicaSet, workload.Namespace, func(r *record) bool {
		return r.controller != nil && r.controller.kind == by
	})
}

// withLoad completes a ScaledObject's record from its workload, and from the autoscaler that KEDA made of it. It needs the catalog's lock.
func (c *Catalog) withLoad(scaled *record) *record {
	r, described := *scaled, scaled.autoscaler.Autoscaler
	for _, made := range c.controlled[r.uid] {
		if made.autoscaler != nil && described.Resting == "" && described.Limited == "" {
			described.Replicas, described.Load, described.Limited = made.autoscaler.Replicas, made.autoscaler.Load, made.autoscaler.Limited
			r.status = made.status
		}
	}
	for _, workload := range c.byName[described.Workload.Name] {
		if workload.namespace == r.namespace && workload.kind == described.Workload.Kind && workload.kind.Can(actions.Restartable) {
			described.Replicas = workload.replicas
		}
	}
	r.replicas, r.ready = described.Replicas, described.Replicas
	r.autoscaler = &autoscalerRecord{Autoscaler: described}
	return &r
}

// isMadeOfListed reports whether KEDA made the autoscaler of a ScaledObject that the catalog has. It needs the catalog's lock.
func (c *Catalog) isMadeOfListed(autoscaler *record) bool {
	parent := autoscaler.controller
	return parent != nil && parent.kind == actions.KindScaledObject &&
		slices.ContainsFunc(c.byName[parent.name], func(r *record) bool { return r.uid == parent.uid })
}
