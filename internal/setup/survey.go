// Package setup is "deckhand init". It surveys a cluster with a person's own credentials, and writes the chart's values for it.
// It only reads, and of each object only the metadata.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

// everyNamespace is the chart's word for them all.
const everyNamespace = "*"

var (
	namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")
	cronJobs   = batchv1.SchemeGroupVersion.WithResource("cronjobs")
	workloads  = []schema.GroupVersionResource{
		appsv1.SchemeGroupVersion.WithResource("deployments"),
		appsv1.SchemeGroupVersion.WithResource("statefulsets"),
		appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	}
)

// Survey is what was found in a cluster. Its lists are sorted.
type Survey struct {
	// Namespaces are the ones that the person chose. If there are none, Candidates are those that they might choose.
	Namespaces, Candidates []string
	// ArgoCDNamespaces hold Applications; the one with the most comes first.
	ArgoCDNamespaces []string
	// FluxNamespaces hold Kustomizations or HelmReleases.
	FluxNamespaces []string
	// ScalableKinds are custom resources, as PLURAL.GROUP.
	ScalableKinds, CronJobs []string
	// NoResize is set if the cluster cannot resize a pod in place.
	NoResize bool
	// Unseen is what could not be looked at.
	Unseen []Unseen
}

// Unseen is one thing that a survey could not look at.
type Unseen struct {
	What string
	Err  error
}

func (u Unseen) String() string {
	if apierrors.IsForbidden(u.Err) {
		return fmt.Sprintf("Could not see %s: your account may not.", u.What)
	}
	// It goes into a comment, which a line break would end.
	words := strings.FieldsFunc(fmt.Sprintf("Could not see %s: %v.", u.What, u.Err), func(r rune) bool { return !unicode.IsPrint(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "")
}

// surveyor fills a Survey in.
type surveyor struct {
	Survey
	client metadata.Interface
	kinds  servedKinds
	// scopes are the namespaces to list in; the empty one means all.
	scopes []string
}

// Look surveys the chosen namespaces. With none chosen it surveys all but the system's, or only fallback if the person may not list
// namespaces. It fails if the cluster does not answer, or lacks a chosen namespace; what else it cannot see is in [Survey.Unseen].
func Look(ctx context.Context, config *rest.Config, chosen []string, fallback string) (Survey, error) {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return Survey{}, err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Survey{}, err
	}
	s := surveyor{client: client, Survey: Survey{Namespaces: sets.List(sets.New(chosen...))}}
	if err := s.discover(discoverer); err != nil {
		return Survey{}, err
	}
	if err := s.chooseScopes(ctx, fallback); err != nil {
		return Survey{}, err
	}
	s.findArgoCD(ctx)
	found := s.findWorkloads(ctx)
	s.findFlux(ctx, found)
	if len(chosen) == 0 {
		s.Candidates = distinct(found, (*metav1.PartialObjectMetadata).GetNamespace)
	}
	return s.Survey, ctx.Err()
}

func (s *surveyor) chooseScopes(ctx context.Context, fallback string) error {
	switch {
	case slices.Contains(s.Namespaces, everyNamespace):
		s.scopes = []string{metav1.NamespaceAll}
	case len(s.Namespaces) == 0:
		s.scopes = []string{metav1.NamespaceAll}
		if _, err := s.client.Resource(namespaces).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			s.scopes = []string{fallback}
			s.Unseen = append(s.Unseen, Unseen{"the namespaces besides " + fallback, err})
		}
	default:
		s.scopes = s.Namespaces
		for _, name := range s.Namespaces {
			if !s.mayExist(ctx, name) {
				return fmt.Errorf("the cluster has no namespace %q. Create it, or check the name and the context", name)
			}
		}
	}
	return nil
}

// mayExist is false only if the namespace is known not to.
func (s *surveyor) mayExist(ctx context.Context, namespace string) bool {
	_, err := s.client.Resource(namespaces).Get(ctx, namespace, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		s.Unseen = append(s.Unseen, Unseen{"whether the namespace " + namespace + " exists", err})
	}
	return !apierrors.IsNotFound(err)
}

// findWorkloads notes the CronJobs and the scalable kinds, and returns every workload.
func (s *surveyor) findWorkloads(ctx context.Context) []*metav1.PartialObjectMetadata {
	found := s.listInScope(ctx, cronJobs)
	s.CronJobs = distinct(found, (*metav1.PartialObjectMetadata).GetName)
	for _, resource := range workloads {
		found = append(found, s.listInScope(ctx, resource)...)
	}
	for _, resource := range s.kinds.scalable {
		// The count of an object that has a controller would be put back.
		own := slices.DeleteFunc(s.listInScope(ctx, resource), func(object *metav1.PartialObjectMetadata) bool {
			return metav1.GetControllerOf(object) != nil
		})
		found = append(found, own...)
		if kind := resource.GroupResource(); len(own) > 0 && kind != rollouts {
			s.ScalableKinds = append(s.ScalableKinds, kind.String())
		}
	}
	slices.Sort(s.ScalableKinds)
	return found
}

func (s *surveyor) listInScope(ctx context.Context, resource schema.GroupVersionResource) (found []*metav1.PartialObjectMetadata) {
	for _, namespace := range s.scopes {
		found = append(found, s.list(ctx, resource, namespace)...)
	}
	if len(s.Namespaces) > 0 {
		return found
	}
	return slices.DeleteFunc(found, func(object *metav1.PartialObjectMetadata) bool {
		return isSystem(object.Namespace) || slices.Contains(s.ArgoCDNamespaces, object.Namespace)
	})
}

// list notes a failure, and returns what it has read.
func (s *surveyor) list(ctx context.Context, resource schema.GroupVersionResource, namespace string) []*metav1.PartialObjectMetadata {
	var found []*metav1.PartialObjectMetadata
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.client.Resource(resource).Namespace(namespace).List(ctx, options)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		found = append(found, object.(*metav1.PartialObjectMetadata))
		return nil
	})
	if err != nil {
		s.Unseen = append(s.Unseen, Unseen{resource.GroupResource().String() + " in " + cmp.Or(namespace, "all namespaces"), err})
	}
	return found
}

// distinct returns one thing about each object, sorted, with no repeats and no blanks.
func distinct(objects []*metav1.PartialObjectMetadata, of func(*metav1.PartialObjectMetadata) string) []string {
	found := sets.New[string]()
	for _, object := range objects {
		found.Insert(of(object))
	}
	return sets.List(found.Delete(""))
}
