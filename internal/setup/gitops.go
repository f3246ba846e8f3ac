package setup

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	applications = schema.GroupResource{Group: "argoproj.io", Resource: "applications"}
	fluxKinds    = []schema.GroupResource{
		{Group: "kustomize.toolkit.fluxcd.io", Resource: "kustomizations"},
		{Group: "helm.toolkit.fluxcd.io", Resource: "helmreleases"},
	}
)

func (s *surveyor) findArgoCD(ctx context.Context) {
	resource, served := s.kinds.find(applications)
	if !served {
		return
	}
	counts := map[string]int{}
	for _, application := range s.list(ctx, resource, metav1.NamespaceAll) {
		counts[application.Namespace]++
	}
	s.ArgoCDNamespaces = slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(s.ArgoCDNamespaces, func(a, b string) int { return counts[b] - counts[a] })
}

// findFlux goes by the labels that Flux sets on these workloads, so that other teams' namespaces stay out. Only if it has deployed
// none of them yet do all of its namespaces count.
func (s *surveyor) findFlux(ctx context.Context, workloads []*metav1.PartialObjectMetadata) {
	var served []schema.GroupVersionResource
	found := sets.New[string]()
	for _, kind := range fluxKinds {
		if resource, ok := s.kinds.find(kind); ok {
			served = append(served, resource)
			found.Insert(distinct(workloads, func(w *metav1.PartialObjectMetadata) string { return w.Labels[kind.Group+"/namespace"] })...)
		}
	}
	if len(found) > 0 {
		// A label may be stale, or name a namespace of the cluster that deploys to this one.
		s.FluxNamespaces = slices.DeleteFunc(sets.List(found), func(name string) bool {
			return len(validation.IsDNS1123Label(name)) > 0 || !s.mayExist(ctx, name)
		})
		return
	}
	for _, resource := range served {
		found.Insert(distinct(s.list(ctx, resource, metav1.NamespaceAll), (*metav1.PartialObjectMetadata).GetNamespace)...)
	}
	s.FluxNamespaces = sets.List(found)
}
