package actions_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// restrictTo makes the Cluster act under a Role that may scale, and has these further rules.
func (r *rig) restrictTo(rules string) {
	r.t.Helper()
	r.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: limited}
rules:
- {apiGroups: [apps], resources: [deployments/scale], verbs: [get, update]}
` + rules + `
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: limited}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: limited}
subjects: [{kind: User, name: limited}]
`)
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "limited",
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: r.Name, Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale",
		},
	}}
	kubetest.Eventually(r.t, "the role to be in force", func() bool {
		answer, err := r.Client.AuthorizationV1().SubjectAccessReviews().Create(r.t.Context(), review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed
	})
	r.connect("limited", actions.Options{})
}

// admitBy installs cluster-wide admission objects, named after the namespace, and returns the
// refusal that they give to a restart.
func (r *rig) admitBy(manifest string, resources ...string) (refusal *actions.Refusal) {
	r.t.Helper()
	web := r.create(actions.KindDeployment, "web", "replicas: 0")
	r.Apply(strings.NewReplacer(
		"NAME", "deckhand."+r.Name,
		"RULES", "[{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]",
		"SELECTOR", "{matchLabels: {kubernetes.io/metadata.name: "+r.Name+"}}",
	).Replace(manifest))
	defer func() {
		for _, resource := range resources {
			r.must(r.Client.AdmissionregistrationV1().RESTClient().Delete().Resource(resource).Name("deckhand." + r.Name).Do(r.t.Context()).Error())
		}
	}()
	kubetest.Eventually(r.t, "admission to refuse", func() bool {
		_, err := r.cluster.Apply(r.t.Context(), r.plan(web, actions.Restart{}), nil)
		return errors.As(err, &refusal)
	})
	return refusal
}

func TestAMissingRuleIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web")
	r.restrictTo(`- {apiGroups: [apps, ""], resources: [deployments, replicasets, pods], verbs: [get, list]}`)
	watch := r.write(web, actions.Scale{To: 2})
	r.expectSaid(watch.Plan.Warnings, "may not list autoscalers")
	r.follow(watch).endsIn(actions.Done, "2/2 ready")
	r.refuseApply(r.plan(web, actions.Restart{}), actions.Forbidden, "patch deployments in the namespace "+r.Name)
}

func TestAFollowerThatMayNotLookSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.create(actions.KindDeployment, "web")
	r.restrictTo(`- {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}`)
	var last actions.Progress
	err := r.cluster.Follow(t.Context(), r.write(web, actions.Scale{To: 2}), func(progress actions.Progress) { last = progress })
	if refusal := r.expectRefusal(err, actions.Forbidden, "list pods"); last.State != actions.Unwatched || last.Cause != refusal.Cause {
		t.Errorf("the last report is %+v", last)
	}
}

func TestOwnPolicyIsNotExpectedToRefuseARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	refusal := r.expectRefusal(r.admitBy(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints: {resourceRules: RULES, namespaceSelector: SELECTOR}
  validations: [{expression: "object.spec.template == oldObject.spec.template", message: templates stay}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}
`, "validatingadmissionpolicybindings", "validatingadmissionpolicies"), actions.Denied, "did not ask for", "templates stay")
	if refusal.Code != actions.CodeMutated {
		t.Errorf("the code is %q", refusal.Code)
	}
}

func TestAWebhookIsNeverTakenForSomethingElse(t *testing.T) {
	t.Parallel()
	const lookalike = `deployments.apps "web" is forbidden: User "x" cannot patch resource "deployments" ` +
		`in API group "apps" in the namespace "shop" `
	for _, code := range []int32{http.StatusForbidden, http.StatusConflict, http.StatusInternalServerError, 0} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.NeedsSimulator() // An existing cluster cannot reach the test's own server.
			server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				var review admissionv1.AdmissionReview
				if err := json.NewDecoder(request.Body).Decode(&review); err != nil || code == 0 {
					http.Error(w, "broken", http.StatusBadGateway)
					return
				}
				review.Response = &admissionv1.AdmissionResponse{
					UID: review.Request.UID, Result: &metav1.Status{Code: code, Message: lookalike + strings.Repeat("é\n", 2500)},
				}
				if err := json.NewEncoder(w).Encode(review); err != nil {
					t.Error(err)
				}
			}))
			defer server.Close()
			authority, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
			r.must(err)
			refusal := r.admitBy(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
- name: gate.example.com
  clientConfig: {url: %q, caBundle: %s}
  rules: RULES
  namespaceSelector: SELECTOR
  sideEffects: None
  admissionReviewVersions: [v1]
`, server.URL, authority), "validatingwebhookconfigurations")
			r.expectRefusal(refusal, actions.Denied, "gate.example.com")
			if utf8.RuneCountInString(refusal.Cause) > 500 || !utf8.ValidString(refusal.Cause) {
				t.Errorf("not shortened well: %q", refusal.Cause)
			}
		})
	}
}

func TestOnlyDefiniteAnswersAreRefusals(t *testing.T) {
	t.Parallel()
	for code, want := range map[int]actions.Reason{
		400: actions.Denied, 401: actions.Forbidden, 403: actions.Denied, 404: actions.Gone, 422: actions.Denied, 429: actions.Busy,
		408: "", 500: "", 502: "", 503: "", 504: "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			if _, err := fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":"no"}`, code); err != nil {
				t.Error(err)
			}
		}))
		cluster := actions.New("test", kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), actions.Options{})
		_, err := cluster.Workload(t.Context(), actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"})
		server.Close()
		refusal := &actions.Refusal{}
		if errors.As(err, &refusal); err == nil || refusal.Reason != want {
			t.Errorf("%d: got %v with the reason %q, want %q", code, err, refusal.Reason, want)
		}
	}
}
