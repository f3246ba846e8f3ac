package deploy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// calls turns a proxy's request lines into the rights that they take. Discovery takes none.
func calls(lines []string) []right {
	request := regexp.MustCompile(`^(\w+) /(?:api|apis/([^/]+))/[^/]+/(?:namespaces/([^/]+)/)?(\w+)(/[^/?]+)?(/\w+)?`)
	verbs := map[string]string{"GET": "get", "WATCH": "watch", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
	var made []right
	for _, line := range lines {
		parts := request.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		call := right{namespace: parts[3], verb: verbs[parts[1]], group: parts[2], resource: parts[4] + parts[6]}
		if call.verb == "get" && parts[5] == "" {
			call.verb = "list"
		}
		made = append(made, call)
	}
	return made
}

// checkRights shows that no right is spare: the bot made a call that takes it, and the real
// authorizer refuses that call to an account that has all the other rights.
func (r *release) checkRights(t *testing.T, made []right) {
	t.Helper()
	granted := rights(t, r.manifests)
	if spare := missing(granted, made); len(spare) > 0 {
		t.Errorf("the chart grants what the bot never used: %s", strings.Join(spare, ", "))
	}
	if lacking := missing(made, granted); len(lacking) > 0 {
		t.Errorf("the bot tried what the chart does not grant: %s", strings.Join(lacking, ", "))
	}

	config := rest.CopyConfig(r.Config)
	config.QPS = -1
	admin, err := kubernetes.NewForConfig(config)
	must(t, err)
	allows := func(user string, call right) bool {
		resource, subresource, _ := strings.Cut(call.resource, "/")
		reviews := admin.AuthorizationV1().SubjectAccessReviews()
		review, err := reviews.Create(t.Context(), &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + r.home},
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: call.namespace, Verb: call.verb, Group: call.group, Resource: resource, Subresource: subresource,
			},
		}}, metav1.CreateOptions{})
		must(t, err)
		return review.Status.Allowed
	}
	for i, taken := range granted {
		kept := slices.DeleteFunc(slices.Delete(slices.Clone(granted), i, i+1), func(each right) bool {
			return each.namespace != taken.namespace
		})
		role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("all-but-", i)}}
		for _, each := range kept {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{
				Verbs: []string{each.verb}, APIGroups: []string{each.group}, Resources: []string{each.resource},
			})
		}
		_, err := admin.RbacV1().Roles(taken.namespace).Create(t.Context(), role, metav1.CreateOptions{})
		must(t, err)
		_, err = admin.RbacV1().RoleBindings(taken.namespace).Create(t.Context(), &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role.Name},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role.Name}},
		}, metav1.CreateOptions{})
		must(t, err)
		kubetest.Eventually(t, "the authorizer to know "+role.Name, func() bool { return allows(role.Name, kept[0]) })
		if allows(role.Name, taken) {
			t.Errorf("%s is spare: another rule covers it", taken)
		}
	}
}
