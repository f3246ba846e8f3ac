package doctor

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// chartNeeds is generated from the chart's Roles, so a new action needs no edit here.
//
//go:embed needs.yaml
var chartNeeds []byte

// rbacNeeds holds the permissions that each part of the bot takes.
type rbacNeeds struct {
	Actions         map[string][]rbacNeed `json:"actions"`
	Events          []rbacNeed            `json:"events"`
	KubernetesCheck []rbacNeed            `json:"kubernetesCheck"`
	Journal         []rbacNeed            `json:"journal"`
	// Integrations has what each reads. Those show that its switch is on in the cluster, and its writes follow from the actions'.
	Integrations map[actions.Integration][]rbacNeed `json:"integrations"`
}

// rbacNeed is a permission as kubectl auth can-i takes it: "update deployments.apps/scale".
type rbacNeed string

func (n rbacNeed) in(namespace string) *authorizationv1.ResourceAttributes {
	verb, rest, _ := strings.Cut(string(n), " ")
	rest, subresource, _ := strings.Cut(rest, "/")
	resource, group, _ := strings.Cut(rest, ".")
	return &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource}
}

// clusterCheck checks one cluster.
type clusterCheck struct {
	*report
	cluster fleet.Spec
	isHome  bool
}

func (c *clusterCheck) run(ctx context.Context, rules *policy.Policy) {
	var needs rbacNeeds
	if err := yaml.UnmarshalStrict(chartNeeds, &needs); err != nil {
		c.fail("RBAC", err.Error(), "Run make generate, and build again.")
		return
	}
	c.checkCredentials()
	client, account, err := c.signIn(ctx)
	if err != nil {
		c.fail("Kubernetes", err.Error(), "Check that the API server can be reached from here, and that the credentials are still valid.")
		return
	}
	// Run from a laptop, the doctor judges that person's rights, so it says whose they are.
	c.pass("Kubernetes", "signed in to "+c.cluster.Name+" as "+account)

	if c.cluster.ArgoCDOnly {
		c.checkArgoCDAlone(ctx, client, account, needs.Integrations[actions.IntegrationArgoCD])
		return
	}
	namespaces := c.cluster.Namespaces
	if namespaces == nil {
		namespaces = []string{metav1.NamespaceAll}
	}
	const grant = "Add the namespace to the chart's namespaces, or grant these in a Role"
	for _, namespace := range namespaces {
		check := func(subject string, needs []rbacNeed, fix string) {
			subject += " in " + cmp.Or(namespace, "all namespaces")
			if c.holds(ctx, client, subject, namespace, needs, fix) {
				c.pass(subject, "allowed")
			}
		}
		check("Action view", needs.Actions[string(actions.RightView)], grant+".")
		for _, action := range rights.Names() {
			if action != string(actions.RightView) && c.uses(action) && len(needs.Actions[action]) > 0 {
				check("Action "+action, needs.Actions[action], grant+". To do without, add "+action+" to DECKHAND_DISABLED_ACTIONS.")
			}
		}
		if !c.cluster.ReadOnly {
			check("Audit events", needs.Events, grant+".")
		}
		if _, checked, _ := rules.KubernetesIdentity("", ""); checked {
			check("Kubernetes check", needs.KubernetesCheck, "Set the chart's kubernetesCheck to true, or grant this in a Role.")
		}
	}
	c.checkIntegrations(ctx, client, namespaces, needs.Integrations)
	if c.uses("resize") {
		c.checkResize(client)
	}
	if c.uses("run") && c.cluster.Options.RunsCronJobs() {
		c.checkCronJobs(ctx, client, namespaces)
	}
	c.checkJournal(ctx, client, needs.Journal)
	c.checkAdmission(ctx, client, account, namespaces)
}

func (c *clusterCheck) config() *rest.Config {
	config := rest.CopyConfig(c.cluster.Kubernetes)
	config.Timeout, config.WarningHandler = 15*time.Second, rest.NoWarnings{}
	config.QPS = -1 // Requests go one at a time, and there are dozens for each namespace.
	return config
}

func (c *clusterCheck) signIn(ctx context.Context) (client kubernetes.Interface, account string, err error) {
	if client, err = kubernetes.NewForConfig(c.config()); err != nil {
		return nil, "", err
	}
	self, err := client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return nil, "", err
	}
	return client, self.Status.UserInfo.Username, nil
}

// uses reports whether the settings leave the action on.
func (c *clusterCheck) uses(action string) bool {
	return !slices.Contains(c.cluster.Disabled, action) && (!c.cluster.ReadOnly || !rights.Writes(actions.Right(action)))
}

// holds reports whether the account has every permission, and records a failure if not.
func (c *clusterCheck) holds(
	ctx context.Context, client kubernetes.Interface, subject, namespace string, needs []rbacNeed, fix string,
) bool {
	missing, err := lacking(ctx, client, namespace, needs)
	switch {
	case err != nil:
		c.fail(subject, err.Error(), "Try again when the API server answers.")
	case len(missing) > 0:
		c.fail(subject, "may not "+strings.Join(missing, ", "), fix)
	}
	return err == nil && len(missing) == 0
}

// lacking returns the permissions that the account does not have.
func lacking(ctx context.Context, client kubernetes.Interface, namespace string, needs []rbacNeed) ([]string, error) {
	var missing []string
	for _, need := range needs {
		review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: need.in(namespace)},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			missing = append(missing, string(need))
		}
	}
	return missing, nil
}

func (c *clusterCheck) checkResize(client kubernetes.Interface) {
	const subject = "In-place resize"
	core, err := client.Discovery().ServerResourcesForGroupVersion(corev1.SchemeGroupVersion.String())
	switch {
	case err != nil:
		c.fail(subject, err.Error(), "Try again when the API server answers.")
	case slices.ContainsFunc(core.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/resize" }):
		c.pass(subject, "supported by the API server")
	default:
		c.fail(subject, "the API server does not serve pods/resize",
			"Upgrade to Kubernetes 1.33 or later, or add resize to DECKHAND_DISABLED_ACTIONS.")
	}
}

func (c *clusterCheck) checkJournal(ctx context.Context, client kubernetes.Interface, needs []rbacNeed) {
	namespace := c.cluster.StateNamespace
	subject := "Journal in " + namespace
	const fix = "Set DECKHAND_STATE_NAMESPACE to the bot's own namespace, or grant these in a Role."
	if !c.holds(ctx, client, subject, namespace, needs, fix) {
		return
	}
	// A dry run finds what RBAC cannot: a missing namespace, a full quota, a webhook.
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "deckhand-doctor-"}}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	if _, err := client.CoreV1().ConfigMaps(namespace).Create(ctx, probe, dryRun); err != nil {
		c.fail(subject, err.Error(),
			fmt.Sprintf("Make sure that the namespace %s exists and accepts new ConfigMaps. Until then the bot changes nothing.", namespace))
		return
	}
	c.pass(subject, "writable")
}
