package access

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// verdict is Kubernetes' word on one permission.
type verdict int

const (
	// unasked means that the bot did not ask, or may not.
	unasked verdict = iota
	allowed
	denied
)

// reviewer asks Kubernetes what a person may do there. The bot still acts as itself.
type reviewer struct {
	client   kubernetes.Interface
	clientOf func(cluster string) kubernetes.Interface
	// listings remembers for a minute who may list what, as type-ahead cannot wait and a watch asks often. Nothing else is cached.
	listings *cache.LRUExpireCache
}

type listingKey struct {
	user, groups, namespace string
	need                    actions.Permission
}

func newReviewer(client kubernetes.Interface, clientOf func(cluster string) kubernetes.Interface) *reviewer {
	return &reviewer{client: client, clientOf: clientOf, listings: cache.NewLRUExpireCache(10_000)}
}

// require refuses unless the person has every permission in the target's namespace, and may list its kind there. With no identity,
// the policy asks for no review.
func (r *reviewer) require(ctx context.Context, who *policy.Identity, target actions.Target, needs ...actions.Permission) error {
	if who == nil {
		return nil
	}
	for _, need := range needs {
		namespace := cmp.Or(need.Namespace, target.Namespace)
		if verdict, err := r.review(ctx, *who, namespace, need); err != nil || verdict != allowed {
			return refusal(*who, namespace, need, err)
		}
	}
	if target.Kind.Resource().Empty() {
		return nil
	}
	if verdict, err := r.mayList(ctx, *who, target.Namespace, target.Kind); err != nil || verdict != allowed {
		return refusal(*who, target.Namespace, toList(target.Kind), err)
	}
	return nil
}

// refusal returns the fault if there was one, and otherwise says what Kubernetes denies.
func refusal(who policy.Identity, namespace string, need actions.Permission, fault error) error {
	if fault != nil {
		return fault
	}
	place := cmp.Or(namespace, "the cluster")
	return problem.New(
		fmt.Sprintf("Kubernetes does not let %s %s %s in %s.", who.Name, need.Verb, path.Join(need.Resource, need.Subresource), place),
		"Ask a cluster administrator for that right.")
}

// visibleNamespaces returns whether the person may list Deployments in each namespace, which is what it takes to see it.
func (r *reviewer) visibleNamespaces(ctx context.Context, who policy.Identity, namespaces []string) (map[string]verdict, error) {
	var mu sync.Mutex
	verdicts := map[string]verdict{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, namespace := range namespaces {
		group.Go(func() error {
			verdict, err := r.mayList(ctx, who, namespace, actions.KindDeployment)
			mu.Lock()
			defer mu.Unlock()
			verdicts[namespace] = verdict
			return err
		})
	}
	return verdicts, group.Wait()
}

// toList is the right that it takes to see a kind. An operator's object is shown by its pods, and may be known by nothing else.
func toList(kind actions.Kind) actions.Permission {
	if kind.Custom() {
		kind = actions.KindPod
	}
	return actions.Permission{Verb: "list", Group: kind.Resource().Group, Resource: kind.Resource().Resource}
}

func (r *reviewer) mayList(ctx context.Context, who policy.Identity, namespace string, kind actions.Kind) (verdict, error) {
	return r.remembered(ctx, who, namespace, toList(kind))
}

// remembered is a review that may be up to a minute old. It is for what is only shown.
func (r *reviewer) remembered(ctx context.Context, who policy.Identity, namespace string, need actions.Permission) (verdict, error) {
	key := listingKey{who.Name, strings.Join(who.Groups, "\n"), namespace, need}
	cached, _ := r.listings.Get(key)
	if known, ok := cached.(verdict); ok {
		return known, nil
	}
	verdict, err := r.review(ctx, who, namespace, need)
	if err == nil {
		r.listings.Add(key, verdict, time.Minute)
	}
	return verdict, err
}

func (r *reviewer) review(ctx context.Context, who policy.Identity, namespace string, need actions.Permission) (verdict, error) {
	cluster := r.client
	if need.Cluster != "" {
		if r.clientOf == nil || r.clientOf(need.Cluster) == nil {
			return unasked, nil
		}
		cluster = r.clientOf(need.Cluster)
	}
	status, err := ask(ctx, cluster, authorizationv1.SubjectAccessReviewSpec{
		User: who.Name, Groups: who.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: need.Verb, Group: need.Group, Resource: need.Resource, Subresource: need.Subresource, Name: need.Name,
		},
	})
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		// A namespace in which the bot may not ask is closed, and blocks no other.
		return unasked, nil
	case err != nil:
		return unasked, fmt.Errorf("review access in %s: %w", cmp.Or(namespace, "the cluster"), err)
	case status.Allowed:
		return allowed, nil
	}
	return denied, nil
}

// ask uses the review of one namespace, for which a Role is enough, unless the question is about none.
func ask(
	ctx context.Context, cluster kubernetes.Interface, spec authorizationv1.SubjectAccessReviewSpec,
) (authorizationv1.SubjectAccessReviewStatus, error) {
	client, namespace := cluster.AuthorizationV1(), spec.ResourceAttributes.Namespace
	if namespace == "" {
		review, err := client.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		return review.Status, err
	}
	local := &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: spec}
	review, err := client.LocalSubjectAccessReviews(namespace).Create(ctx, local, metav1.CreateOptions{})
	return review.Status, err
}
