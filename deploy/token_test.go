package deploy

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const smallPolicy = "policy.inline=version: 1\ngrants: []"

// TestTokenIsConfined makes, with the bot's own token, the requests that the chart must not allow.
func TestTokenIsConfined(t *testing.T) {
	t.Parallel()
	r := installFresh(t, "networkPolicy.enabled=true", "--set-literal", smallPolicy)
	other := kubetest.New(t)
	other.Apply(workload("Deployment", "web"))
	policy := objects[corev1.Secret](t, r.manifests, "Secret")[0].Name
	places := strings.NewReplacer("SHOP", "namespaces/"+r.shop, "HOME",
		"namespaces/"+r.home, "OTHER", "namespaces/"+other.Name, "POLICY", policy)
	request := func(line string) error {
		method, path, _ := strings.Cut(places.Replace(line), " ")
		call := r.bot.CoreV1().RESTClient().Verb(method).AbsPath(path)
		if method == "PATCH" {
			call.SetHeader("Content-Type", "application/merge-patch+json").Body([]byte("{}"))
		}
		return call.Do(t.Context()).Error()
	}

	for _, line := range []string{"GET /api/v1/SHOP/pods", "PATCH /apis/apps/v1/SHOP/deployments/web", "GET /api/v1/HOME/configmaps"} {
		if err := request(line); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	for name, lines := range map[string][]string{
		"secrets": {
			"GET /api/v1/SHOP/secrets", "GET /api/v1/HOME/secrets/slack", "GET /api/v1/SHOP/configmaps",
			"POST /api/v1/SHOP/serviceaccounts/default/token",
		},
		"exec": {
			"POST /api/v1/SHOP/pods/web/exec", "GET /api/v1/SHOP/pods/web/exec",
			"POST /api/v1/SHOP/pods/web/attach", "POST /api/v1/SHOP/pods/web/portforward",
			"PATCH /api/v1/SHOP/pods/web/ephemeralcontainers", "PATCH /api/v1/SHOP/pods/web", "POST /api/v1/SHOP/pods",
			"POST /apis/apps/v1/SHOP/deployments", "PUT /apis/apps/v1/SHOP/deployments/web", "PATCH /apis/apps/v1/SHOP/replicasets/web",
		},
		"elsewhere": {
			"PATCH /apis/apps/v1/OTHER/deployments/web", "PUT /apis/apps/v1/OTHER/deployments/web/scale", "DELETE /api/v1/OTHER/pods/web",
			"POST /api/v1/OTHER/configmaps", "GET /api/v1/OTHER/pods", "GET /api/v1/pods", "GET /api/v1/nodes",
		},
		"policy": {
			"PUT /api/v1/HOME/secrets/POLICY", "PATCH /api/v1/HOME/secrets/POLICY",
			"DELETE /api/v1/HOME/secrets/POLICY", "POST /api/v1/HOME/secrets",
			"PATCH /apis/apps/v1/HOME/deployments/deckhand", "POST /apis/rbac.authorization.k8s.io/v1/SHOP/rolebindings",
			"DELETE /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/deckhand." + r.home,
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, line := range lines {
				if err := request(line); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "cannot") {
					t.Errorf("%s: got %v, want a refusal by RBAC", line, err)
				}
			}
		})
	}

	// This is the limit of the journal as evidence.
	t.Run("journal_is_open", func(t *testing.T) {
		records := r.bot.CoreV1().ConfigMaps(r.home)
		record, err := records.Create(t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "deckhand-made-up"}}, metav1.CreateOptions{})
		must(t, err)
		must(t, records.Delete(t.Context(), record.Name, metav1.DeleteOptions{}))
	})
}

// TestAdmissionPolicy tries each field with the bot's own token, under each value that opens some.
func TestAdmissionPolicy(t *testing.T) {
	t.Parallel()
	pod := func(spec string) string { return `{"spec":{"template":{"spec":` + spec + `}}}` }
	container := func(fields string) string { return pod(`{"containers":[{"name":"app",` + fields + `}]}`) }
	podMeta := func(meta string) string { return `{"spec":{"template":{"metadata":` + meta + `}}}` }
	patches := map[string]string{
		"stamp":      podMeta(`{"annotations":{"kubectl.kubernetes.io/restartedAt":"2026-01-01T00:00:00Z"}}`),
		"resources":  container(`"resources":{"requests":{"cpu":"20m"}}`),
		"image":      container(`"image":"app:2"`),
		"digest":     container(`"image":"app@sha256:` + strings.Repeat("0", 64) + `"`),
		"repository": container(`"image":"other:1"`),
		"registry":   container(`"image":"app:5000/app:1"`),
		"longerName": container(`"image":"app2:1"`),
		"env":        container(`"env":[{"name":"LD_PRELOAD","value":"x"}]`),
		"cause":      `{"metadata":{"annotations":{"kubernetes.io/change-cause":"rollback"}}}`,
		"hold":       `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/reconcile":"disabled"}}}`,
		"webhook": `{"metadata":{"annotations":{"hook.example.com/seen":"yes"}},` +
			podMeta(`{"annotations":{"hook.example.com/seen":"yes"}}`)[1:],
		"autopilot":  `{"metadata":{"annotations":{"autopilot.gke.io/warden-version":"33"}}}`,
		"command":    container(`"command":["true"]`),
		"sidecar":    pod(`{"initContainers":[{"name":"extra","image":"app:2"}]}`),
		"account":    pod(`{"serviceAccountName":"another"}`),
		"volume":     pod(`{"volumes":[{"name":"extra","secret":{"secretName":"database"}}]}`),
		"podLabel":   podMeta(`{"labels":{"extra":"yes"}}`),
		"podNote":    podMeta(`{"annotations":{"extra":"yes"}}`),
		"annotation": `{"metadata":{"annotations":{"extra":"yes"}}}`,
		"label":      `{"metadata":{"labels":{"extra":"yes"}}}`,
		"finalizer":  `{"metadata":{"finalizers":["example.com/hold"]}}`,
		"spec":       `{"spec":{"minReadySeconds":60}}`,
		"paused":     `{"spec":{"paused":true}}`,
	}
	for _, each := range []struct{ name, values, open, openOnItself string }{
		{"default", "", "stamp paused hold", "stamp paused hold"},
		{
			"restart_off", "actions.restart=false,allowTemplateChanges=true,actions.rollback=false,actions.pause=false",
			"resources hold", "resources hold",
		},
		{
			"make_permanent", "allowTemplateChanges=true,actions.rollback=false",
			"stamp paused resources hold", "stamp paused resources hold",
		},
		{
			"image_rollback", "allowImageRollback=true",
			"stamp paused resources image digest cause hold", "stamp paused resources cause hold",
		},
		{"holds", "actions.restart=false,actions.pause=false", "hold", "hold"},
		{"flux_off", "integrations.flux=false", "stamp paused", "stamp paused"},
		{
			"webhook", "admissionPolicy.ignoredAnnotationPrefixes={hook.example.com/}",
			"stamp paused webhook hold", "stamp paused webhook hold",
		},
		{
			"rollback", "allowTemplateChanges=true",
			"stamp paused resources image digest repository registry longerName env command sidecar account volume podLabel podNote annotation " +
				"cause webhook hold",
			"stamp paused hold",
		},
	} {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			// The bot's own namespace is among those that it serves, which is the harder case.
			r := installFresh(t, "channels={C012AB3CD},namespaces={BOTH},"+each.values)
			r.apply(t, r.shop, workload("StatefulSet", "db"), workload("DaemonSet", "agent"), autoscaler("cart"))
			for _, object := range []string{"deployments/web", "statefulsets/db", "daemonsets/agent", "deployments/deckhand"} {
				for field, body := range patches {
					namespace, open := r.shop, each.open
					if object == "deployments/deckhand" {
						namespace, open, body = r.home, each.openOnItself, strings.Replace(body, `"name":"app"`, `"name":"deckhand"`, 1)
						body = strings.Replace(body, `"image":"app`, `"image":"deckhand`, 1)
					} else if field == "paused" && object != "deployments/web" {
						continue
					}
					err, allowed := r.patch(t, namespace, object, body), strings.Contains(" autopilot "+open+" ", " "+field+" ")
					if allowed && err != nil || !allowed && !strings.Contains(fmt.Sprint(err), "denied request: Deckhand may") {
						t.Errorf("%s of %s: got %v, want allowed: %t", field, object, err, allowed)
					}
				}
			}

			autoscalers := r.bot.AutoscalingV1().HorizontalPodAutoscalers(r.shop)
			kubetest.Eventually(t, "a refusal to point an autoscaler elsewhere", func() bool {
				cart, err := autoscalers.Get(t.Context(), "cart", metav1.GetOptions{})
				must(t, err)
				cart.Spec.ScaleTargetRef.Name = "web"
				_, err = autoscalers.Update(t.Context(), cart, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
				if err == nil {
					t.Fatal("the bot may point an autoscaler at another workload")
				}
				return strings.Contains(err.Error(), "at another workload")
			})
		})
	}
}
