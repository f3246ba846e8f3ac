package e2e

import (
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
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
