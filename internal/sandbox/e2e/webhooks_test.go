package e2e

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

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
			Name: "gate.example.com", ClientConfig: reach(server),
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.OperationAll},
				Rule: registrationv1.Rule{
					APIGroups: []string{"", "apps", "autoscaling"}, APIVersions: []string{"*"}, Resources: []string{"*/*"},
					Scope: new(registrationv1.NamespacedScope),
				},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.kube.Name}},
			MatchConditions:   s.botOrProbe(c, probe.Name),
			SideEffects:       new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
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

// CmdMutate has a real mutating webhook stamp the bot's writes, and returns once it does.
func (s *script) CmdMutate(c *call) {
	key := c.parse(1, 1)[0]
	s.step(c)
	server := httptest.NewTLSServer(stampWith(key))
	s.t.Cleanup(server.Close)

	probe := new(appsv1.Deployment)
	c.check(yaml.Unmarshal([]byte(probeWorkload), probe))
	configuration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.kube.Name + "." + path.Dir(key)},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: path.Dir(key), ClientConfig: reach(server),
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.kube.Name}},
			MatchConditions:   s.botOrProbe(c, probe.Name),
			SideEffects:       new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	_, err := s.kube.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(c.ctx, configuration, metav1.CreateOptions{})
	c.check(err)
	s.deleteAfterwards("mutatingwebhookconfigurations/" + configuration.Name)
	c.eventually(func() error {
		made, err := s.kube.Client.AppsV1().Deployments(s.kube.Name).Create(c.ctx, probe, metav1.CreateOptions{
			DryRun: []string{metav1.DryRunAll},
		})
		if err == nil && made.Spec.Template.Annotations[key] == "" {
			return errors.New("the webhook is not in force")
		}
		return err
	})
}

// reach says how the API server calls a webhook of the test's own.
func reach(server *httptest.Server) registrationv1.WebhookClientConfig {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: authority}
}

// botOrProbe keeps a webhook to the bot's requests, and to the object by which a script finds out that it is in force.
func (s *script) botOrProbe(c *call, probe string) []registrationv1.MatchCondition {
	expression := fmt.Sprintf("request.userInfo.username == %q || has(request.name) && request.name == %q", s.installed(c).User, probe)
	return []registrationv1.MatchCondition{{Name: "bot-or-probe", Expression: expression}}
}

func refuseWith(text string) http.HandlerFunc {
	return admit(func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return admissionv1.AdmissionResponse{Result: &metav1.Status{Message: text}}
	})
}

func stampWith(key string) http.HandlerFunc {
	return admit(func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		var deployment appsv1.Deployment
		if err := json.Unmarshal(request.Object.Raw, &deployment); err != nil {
			return admissionv1.AdmissionResponse{Result: &metav1.Status{Message: err.Error()}}
		}
		template := &deployment.Spec.Template.ObjectMeta
		metav1.SetMetaDataAnnotation(template, key, string(request.UID))
		annotations, _ := json.Marshal(template.Annotations)
		patch := fmt.Appendf(nil, `[{"op": "add", "path": "/spec/template/metadata/annotations", "value": %s}]`, annotations)
		return admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: patch}
	})
}

func admit(decide func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "not an admission review", http.StatusBadRequest)
			return
		}
		response := decide(review.Request)
		response.UID = review.Request.UID
		review.Request, review.Response = nil, &response
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}
}
