package bot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// reviewer asks Kubernetes what a person may do there. The bot still acts as itself.
type reviewer struct {
	client kubernetes.Interface
	// sight remembers who may see which namespace, as type-ahead cannot wait. Nothing else is cached.
	sight *cache.LRUExpireCache
}

type sightKey struct{ user, groups, namespace string }

func newReviewer(client kubernetes.Interface) *reviewer {
	return &reviewer{client: client, sight: cache.NewLRUExpireCache(10_000)}
}

// require refuses unless Kubernetes gives the person every permission. With no identity, the
// policy asks for no review.
func (r *reviewer) require(ctx context.Context, who *policy.Identity, namespace string, needs ...actions.Permission) error {
	if who == nil {
		return nil
	}
	for _, need := range needs {
		allowed, err := r.allows(ctx, *who, namespace, need)
		if err != nil {
			return err
		}
		if !allowed {
			return &view.Problem{
				Cause: fmt.Sprintf("Kubernetes does not let %s %s %s in %s.", who.Name, need.Verb, path.Join(need.Resource, need.Subresource), namespace),
				Next:  "Ask a cluster administrator for that right.",
			}
		}
	}
	return nil
}

// visible keeps the namespaces in which the person may list Deployments.
func (r *reviewer) visible(ctx context.Context, who policy.Identity, namespaces []string) ([]string, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, namespace := range namespaces {
		group.Go(func() (err error) {
			key := sightKey{who.Name, strings.Join(who.Groups, "\n"), namespace}
			allowed, known := r.sight.Get(key)
			if !known {
				if allowed, err = r.allows(ctx, who, namespace, actions.Permission{Verb: "list", Group: "apps", Resource: "deployments"}); err != nil {
					return err
				}
				r.sight.Add(key, allowed, time.Minute)
			}
			if allowed != true {
				namespaces[i] = ""
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(namespaces, func(namespace string) bool { return namespace == "" }), err
}

func (r *reviewer) allows(ctx context.Context, who policy.Identity, namespace string, need actions.Permission) (bool, error) {
	review, err := r.client.AuthorizationV1().LocalSubjectAccessReviews(namespace).Create(ctx, &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: who.Name, Groups: who.Groups,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: need.Verb, Group: need.Group, Resource: need.Resource, Subresource: need.Subresource, Name: need.Name,
			},
		},
	}, metav1.CreateOptions{})
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		// A namespace in which the bot may not ask is closed, and holds up no other.
		return false, nil
	case err != nil:
		return false, fmt.Errorf("review access in %s: %w", namespace, err)
	}
	return review.Status.Allowed, nil
}
