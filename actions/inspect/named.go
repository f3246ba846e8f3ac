package inspect

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// FindNamed returns the objects of exactly that name among kinds that no cache keeps, in the given namespaces or, if that is nil, in
// all. What RBAC forbids is passed over.
func FindNamed(ctx context.Context, c *kube.Client, kinds []kube.ServedKind, namespaces []string, name string) ([]actions.Target, error) {
	if namespaces == nil {
		namespaces = []string{metav1.NamespaceAll}
	}
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	found := make([][]actions.Target, len(kinds)*len(namespaces))
	var lookups errgroup.Group
	lookups.SetLimit(kube.ParallelLookups)
	for i := range found {
		kind, namespace := kinds[i/len(namespaces)], namespaces[i%len(namespaces)]
		lookups.Go(func() error {
			list, err := c.Options.Dynamic.Resource(kind.Resource).Namespace(namespace).List(ctx, named)
			if apierrors.IsForbidden(err) {
				return nil
			}
			if err != nil {
				return kube.Explain(err, actions.Target{Namespace: namespace, Kind: kind.Kind, Name: name})
			}
			for _, object := range list.Items {
				found[i] = append(found[i], c.TargetOf(kind.Kind, &object))
			}
			return nil
		})
	}
	err := lookups.Wait()
	return slices.Concat(found...), err
}
