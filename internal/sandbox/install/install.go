// Package install gives the bot the account and the rights that the Helm chart would, without Helm.
//
// It applies the chart's own service account, Roles and admission policy. Installs with
// different state namespaces can share a cluster.
package install

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// Rights are the chart's account, roles and admission policies, rendered for [StatePlaceholder] and [WorkloadPlaceholder].
type Rights string

var (
	// Actions has every action switched on, and no integration.
	//go:embed rbac.yaml
	Actions Rights

	// Integrations has every integration on too. Flux's and Argo CD's objects are in reach in each of the bot's namespaces, and the
	// CronJobs that may be run are nightly and backup. Its policies cost the API server time, so it is not the default.
	//go:embed integrations.yaml
	Integrations Rights
)

// The namespaces that [Rights] are rendered for.
const (
	StatePlaceholder    = "state-namespace"
	WorkloadPlaceholder = "workload-namespace"
)

// ServiceAccount is the name of the bot's account, in the state namespace.
const ServiceAccount = "deckhand"

// tokenLifetime outlasts a demo that was left running.
const tokenLifetime = 30 * 24 * time.Hour

// RoleName is the name of the Role and its binding in each namespace, and of the admission policy.
func RoleName(stateNamespace string) string { return ServiceAccount + "." + stateNamespace }

// Apply is [Rights.Apply] for [Actions].
func Apply(ctx context.Context, admin *rest.Config, stateNamespace string, namespaces ...string) (*rest.Config, error) {
	return Actions.Apply(ctx, admin, stateNamespace, namespaces...)
}

// Apply installs the bot's rights, creating the namespaces that are missing, and returns the bot's
// own credentials once RBAC is in effect. The admission policy follows within about a second, and
// is deleted with the state namespace.
func (r Rights) Apply(ctx context.Context, admin *rest.Config, stateNamespace string, namespaces ...string) (*rest.Config, error) {
	admin = rest.CopyConfig(admin)
	admin.QPS = -1
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{stateNamespace}, namespaces...) {
		_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, fmt.Errorf("create namespace %s: %w", name, err)
		}
	}
	state, err := client.CoreV1().Namespaces().Get(ctx, stateNamespace, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	documents := r.render(stateNamespace, namespaces)
	if err := applyAll(ctx, admin, state, documents); err != nil {
		return nil, err
	}

	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	token, err := client.CoreV1().ServiceAccounts(stateNamespace).CreateToken(ctx, ServiceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("get the bot's token: %w", err)
	}
	bot := rest.AnonymousClientConfig(admin)
	bot.BearerToken = token.Status.Token
	return bot, awaitRights(ctx, bot, documents)
}

// render fills in the placeholders, and repeats for each namespace the documents that belong in it.
func (r Rights) render(stateNamespace string, namespaces []string) []string {
	var documents []string
	for _, document := range strings.Split("\n"+string(r), "\n---\n")[1:] {
		if !strings.Contains(document, WorkloadPlaceholder) {
			documents = append(documents, strings.ReplaceAll(document, StatePlaceholder, stateNamespace))
			continue
		}
		for _, namespace := range namespaces {
			documents = append(documents, strings.NewReplacer(StatePlaceholder, stateNamespace, WorkloadPlaceholder, namespace).Replace(document))
		}
	}
	return documents
}

func applyAll(ctx context.Context, admin *rest.Config, state *corev1.Namespace, documents []string) error {
	client, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	for _, document := range documents {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return fmt.Errorf("read the chart's rights: %w", err)
		}
		if object.GetNamespace() == "" {
			object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: state.Name, UID: state.UID}})
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		options := metav1.ApplyOptions{FieldManager: "install", Force: true}
		_, err := client.Resource(resource).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), &object, options)
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// awaitRights waits for the authorizer, which learns of roles through a watch, to allow the first right of each Role.
func awaitRights(ctx context.Context, bot *rest.Config, documents []string) error {
	client, err := kubernetes.NewForConfig(bot)
	if err != nil {
		return err
	}
	for _, document := range documents {
		var role rbacv1.Role
		if yaml.Unmarshal([]byte(document), &role) != nil || role.Kind != "Role" {
			continue
		}
		rule := role.Rules[0]
		right := authorizationv1.ResourceAttributes{
			Namespace: role.Namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0],
		}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			answer, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
			if apierrors.IsUnauthorized(err) {
				return false, nil // The new account is not in the authenticator's cache yet.
			}
			return err == nil && answer.Status.Allowed, err
		})
		if err != nil {
			return fmt.Errorf("wait for the right to %s %s in %s: %w", right.Verb, right.Resource, right.Namespace, err)
		}
	}
	return nil
}
