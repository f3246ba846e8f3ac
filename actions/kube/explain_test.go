package kube_test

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
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// restrictTo makes the Cluster act under a Role that may scale, and has these further rules.
func restrictTo(r *actionstest.Rig, rules string) {
	r.T.Helper()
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
	kubetest.Eventually(r.T, "the role to be in force", func() bool {
		answer, err := r.Client.AuthorizationV1().SubjectAccessReviews().Create(r.T.Context(), review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed
	})
	r.Connect("limited", kube.Options{})
}

// admitBy installs cluster-wide admission objects, named after the namespace, and returns the
// refusal that they give to a restart.
func admitBy(r *actionstest.Rig, manifest string, resources ...string) (refusal *actions.Refusal) {
	r.T.Helper()
	web := r.Create(actions.KindDeployment, "web", "replicas: 0")
	r.Apply(strings.NewReplacer(
		"NAME", "deckhand."+r.Name,
		"RULES", "[{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]",
		"SELECTOR", "{matchLabels: {kubernetes.io/metadata.name: "+r.Name+"}}",
	).Replace(manifest))
	defer func() {
		for _, resource := range resources {
			r.Must(r.Client.AdmissionregistrationV1().RESTClient().Delete().Resource(resource).Name("deckhand." + r.Name).Do(r.T.Context()).Error())
		}
	}()
	kubetest.Eventually(r.T, "admission to refuse", func() bool {
		_, err := r.Cluster.Apply(r.T.Context(), r.Plan(web, actions.Restart{}), nil)
		return errors.As(err, &refusal)
	})
	return refusal
}

func TestAMissingRuleIsNamed(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web")
	restrictTo(r, `- {apiGroups: [apps, ""], resources: [deployments, replicasets, pods], verbs: [get, list]}`)
	watch := r.Write(web, actions.Scale{To: 2})
	r.ExpectSaid(watch.Plan.Warnings, "may not list autoscalers")
	r.Follow(watch).EndsIn(actions.Done, "2/2 ready")
	r.RefuseApply(r.Plan(web, actions.Restart{}), actions.Forbidden, "patch deployments in the namespace "+r.Name)
}

func TestAFollowerThatMayNotLookSaysSo(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web")
	restrictTo(r, `- {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}`)
	var last actions.Progress
	err := r.Cluster.Follow(t.Context(), r.Write(web, actions.Scale{To: 2}), func(progress actions.Progress) { last = progress })
	if refusal := r.ExpectRefusal(err, actions.Forbidden, "list pods"); last.State != actions.Unwatched || last.Cause != refusal.Cause {
		t.Errorf("the last report is %+v", last)
	}
}

func TestOwnPolicyIsNotExpectedToRefuseARestart(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	refusal := r.ExpectRefusal(admitBy(r, `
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
			r := actionstest.NewRig(t)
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
			r.Must(err)
			refusal := admitBy(r, fmt.Sprintf(`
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
			r.ExpectRefusal(refusal, actions.Denied, "gate.example.com")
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
		cluster := kube.New("test", kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), kube.Options{})
		_, err := inspect.Workload(t.Context(), cluster, actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"})
		server.Close()
		refusal := &actions.Refusal{}
		if errors.As(err, &refusal); err == nil || refusal.Reason != want {
			t.Errorf("%d: got %v with the reason %q, want %q", code, err, refusal.Reason, want)
		}
	}
}
