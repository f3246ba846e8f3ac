package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
)

// CmdRevoke takes rights from the bot's Role, and returns once the authorizer knows.
func (s *script) CmdRevoke(c *call) {
	namespace := s.namespaceFlag(c)
	args := c.parse(2, 2)
	verbs, resources := strings.Split(args[0], ","), strings.Split(args[1], ",")
	s.step(c)
	s.installed(c)
	roles := s.kube.Client.RbacV1().Roles(*namespace)
	role, err := roles.Get(c.ctx, install.RoleName(s.state), metav1.GetOptions{})
	c.check(err)
	var kept, taken []rbacv1.PolicyRule
	for _, rule := range singleRules(role.Rules) {
		if slices.Contains(verbs, rule.Verbs[0]) && slices.Contains(resources, rule.Resources[0]) {
			taken = append(taken, rule)
		} else {
			kept = append(kept, rule)
		}
	}
	if len(taken) == 0 {
		c.fatalf("the Role has none of these rights")
	}
	role.Rules = kept
	_, err = roles.Update(c.ctx, role, metav1.UpdateOptions{})
	c.check(err)
	s.revoked[*namespace] = append(s.revoked[*namespace], taken...)
	s.awaitRight(c, *namespace, taken[0], false)
}

func (s *script) CmdRestore(c *call) {
	c.parse(0, 0)
	s.step(c)
	for namespace, rules := range s.revoked {
		roles := s.kube.Client.RbacV1().Roles(namespace)
		role, err := roles.Get(c.ctx, install.RoleName(s.state), metav1.GetOptions{})
		c.check(err)
		role.Rules = append(role.Rules, rules...)
		_, err = roles.Update(c.ctx, role, metav1.UpdateOptions{})
		c.check(err)
		s.awaitRight(c, namespace, rules[0], true)
	}
	clear(s.revoked)
}

// singleRules splits rules so that each has one verb and one resource.
func singleRules(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var single []rbacv1.PolicyRule
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				single = append(single, rbacv1.PolicyRule{
					APIGroups: rule.APIGroups, Resources: []string{resource}, ResourceNames: rule.ResourceNames, Verbs: []string{verb},
				})
			}
		}
	}
	return single
}

func (s *script) awaitRight(c *call, namespace string, rule rbacv1.PolicyRule, allowed bool) {
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: s.site.User,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: resource, Subresource: subresource,
		},
	}}
	c.eventually(func() error {
		answer, err := s.kube.Client.AuthorizationV1().SubjectAccessReviews().Create(c.ctx, review, metav1.CreateOptions{})
		if err == nil && answer.Status.Allowed != allowed {
			return fmt.Errorf("the right to %s %s has not changed", rule.Verbs[0], rule.Resources[0])
		}
		return err
	})
}

// CmdWebhook has a real admission webhook refuse the bot's writes, and returns once it does.
func (s *script) CmdWebhook(c *call) {
	text := strings.TrimSpace(c.ts.ReadFile(c.parse(1, 1)[0]))
	s.step(c)
	server := httptest.NewTLSServer(refuseWith(text))
	s.t.Cleanup(server.Close)

	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "webhook-probe"}}
	configuration := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.kube.Name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "gate.example.com",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.OperationAll},
				Rule: registrationv1.Rule{
					APIGroups: []string{"", "apps", "autoscaling"}, APIVersions: []string{"*"}, Resources: []string{"*/*"},
					Scope: new(registrationv1.NamespacedScope),
				},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.kube.Name}},
			MatchConditions: []registrationv1.MatchCondition{{
				Name:       "bot-or-probe",
				Expression: fmt.Sprintf("request.userInfo.username == %q || has(request.name) && request.name == %q", s.installed(c).User, probe.Name),
			}},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	_, err := s.kube.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(c.ctx, configuration, metav1.CreateOptions{})
	c.check(err)
	s.deleteAfterwards("validatingwebhookconfigurations/" + configuration.Name)
	c.eventually(func() error {
		_, err := s.kube.Client.CoreV1().ConfigMaps(s.kube.Name).Create(c.ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if answer := fmt.Sprint(err); !strings.Contains(answer, "denied the request") {
			return fmt.Errorf("the webhook is not in force: %s", answer)
		}
		return nil
	})
}

func refuseWith(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "not an admission review", http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: text}}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}
}
