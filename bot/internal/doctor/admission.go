package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/deckhand-bot/deckhand/actions"
)

// ownRefusal begins the message of each of the chart's rules. The API server tells policies apart by nothing but their words.
const ownRefusal = "denied request: Deckhand may"

// errNothingToTry means that the account may not make the write, or that no object is there to make it on.
var errNothingToTry = errors.New("nothing to try")

// guarded is a kind that RBAC lets the bot write whole, so that only an admission policy keeps it to some fields.
type guarded struct {
	resource   schema.GroupVersionResource
	verb       string
	namespaces []string
}

func (c *clusterCheck) guardedKinds(namespaces []string) []guarded {
	kind := func(verb, group, version, resource string, namespaces ...string) guarded {
		return guarded{schema.GroupVersionResource{Group: group, Version: version, Resource: resource}, verb, namespaces}
	}
	return []guarded{
		kind("patch", "apps", "v1", "deployments", namespaces...),
		kind("patch", "apps", "v1", "statefulsets", namespaces...),
		kind("patch", "apps", "v1", "daemonsets", namespaces...),
		kind("patch", "argoproj.io", "v1alpha1", "applications", c.namespacesOf(actions.IntegrationArgoCD, namespaces)...),
		kind("patch", "argoproj.io", "v1alpha1", "appprojects", c.namespacesOf(actions.IntegrationArgoCD, namespaces)...),
		kind("patch", "helm.toolkit.fluxcd.io", "v2", "helmreleases", namespaces...),
		kind("patch", "argoproj.io", "v1alpha1", "rollouts", namespaces...),
		kind("patch", "keda.sh", "v1alpha1", "scaledobjects", namespaces...),
		kind("patch", "batch", "v1", "cronjobs", namespaces...),
		kind("create", "batch", "v1", "jobs", namespaces...),
		kind("patch", "", "v1", "nodes", metav1.NamespaceAll),
	}
}

// checkAdmission proves that the admission policy binds whoever the bot really is here. A policy that names another identity refuses
// nothing, and nothing else would show it. So for each kind it dry-runs a write that no chart value opens.
func (c *clusterCheck) checkAdmission(ctx context.Context, client kubernetes.Interface, account string, namespaces []string) {
	const subject = "Admission policy"
	var held, open []string
	for _, kind := range c.guardedKinds(namespaces) {
		switch err := c.tryForbidden(ctx, client, kind); {
		case errors.Is(err, errNothingToTry):
		case err == nil:
			open = append(open, kind.resource.Resource)
		case strings.Contains(err.Error(), ownRefusal):
			held = append(held, kind.resource.Resource)
		default:
			c.warn(subject, fmt.Sprintf("not proved for %s, as a dry run ended otherwise: %v", kind.resource.Resource, err))
		}
	}
	unbound := fmt.Sprintf("it does not bind %s, whose credentials can write any field of %s", account, strings.Join(open, ", "))
	switch {
	case len(open) > 0 && c.isHome:
		// At home the chart binds its own account. So this is a laptop, or a policy that was turned off.
		c.warn(subject, unbound)
	case len(open) > 0:
		c.fail(subject, unbound, "Install the chart there with admissionPolicy.enabled and, unless that is its service account, "+
			"with join.user set to that name. Give it no other role.")
	case len(held) > 0:
		c.pass(subject, fmt.Sprintf("binds %s, by a dry run on %s", account, strings.Join(held, ", ")))
	case !c.cluster.ReadOnly:
		c.warn(subject, "not proved, as there is no object that "+account+" may patch")
	}
}

// tryForbidden makes one dry run, in the first namespace that allows one.
func (c *clusterCheck) tryForbidden(ctx context.Context, client kubernetes.Interface, kind guarded) error {
	for _, namespace := range kind.namespaces {
		review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: kind.verb, Group: kind.resource.Group, Resource: kind.resource.Resource,
			}},
		}, metav1.CreateOptions{})
		switch {
		case err != nil:
			return err
		case !review.Status.Allowed:
		case kind.verb == "create":
			return tryAnyJob(ctx, client, cmp.Or(namespace, c.cluster.StateNamespace))
		default:
			if err := c.tryLabel(ctx, kind.resource, namespace); !errors.Is(err, errNothingToTry) {
				return err
			}
		}
	}
	return errNothingToTry
}

func (c *clusterCheck) tryLabel(ctx context.Context, resource schema.GroupVersionResource, namespace string) error {
	client, err := metadata.NewForConfig(c.config())
	if err != nil {
		return err
	}
	list, err := client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsNotFound(err), err == nil && len(list.Items) == 0:
		return errNothingToTry
	case err != nil:
		return err
	}
	object, patch := list.Items[0], []byte(`{"metadata":{"labels":{"deckhand.dev/doctor":"dry-run"}}}`)
	_, err = client.Resource(resource).Namespace(object.Namespace).
		Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func tryAnyJob(ctx context.Context, client kubernetes.Interface, namespace string) error {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{GenerateName: "deckhand-doctor-"}}
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "any", Image: "any"}},
	}
	_, err := client.BatchV1().Jobs(namespace).Create(ctx, job, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}
