package deploy

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// release is the chart, installed in the namespace home for the namespace shop.
type release struct {
	*kubetest.Env
	home, shop, manifests string
	// token and bot hold the credentials of the bot's service account.
	token *rest.Config
	bot   kubernetes.Interface
}

// install runs helm install, in a namespace that admits only restricted pods, and returns once
// the rights and the admission policy are in force. The shop has the Deployment web.
func install(t *testing.T, home, shop string, args ...string) *release {
	t.Helper()
	kubetest.Require(t, "helm")
	scratch := kubetest.New(t)
	scratch.NeedsSimulator()
	r := &release{Env: scratch.Env, home: home, shop: shop}
	for _, name := range []string{home, shop} {
		must(t, cluster.CreateNamespace(t.Context(), r.Client, name))
	}
	r.apply(t, home, fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: Secret
metadata: {name: slack}
stringData: {app-token: %s, bot-token: %s}`, home, slack.AppToken, slack.BotToken))
	r.apply(t, shop, workload("Deployment", "web"))

	if r.Minor < 33 {
		args = append(args, "--set", "actions.resize=false,podMetrics=true") // as the install page says
	}
	_, err := helm(t, append([]string{"install", "deckhand", "chart", "-n", home, "--kubeconfig", r.Kubeconfig}, args...)...)
	must(t, err)
	r.manifests, err = helm(t, "get", "manifest", "deckhand", "-n", home, "--kubeconfig", r.Kubeconfig)
	must(t, err)
	r.token, err = cluster.ServiceAccountConfig(t.Context(), r.Config, home, "deckhand")
	must(t, err)
	r.token.QPS = -1
	r.bot, err = kubernetes.NewForConfig(r.token)
	must(t, err)
	kubetest.Eventually(t, "the admission policy", func() bool {
		return strings.Contains(fmt.Sprint(r.patch(t, shop, "deployments/web", `{"spec":{"minReadySeconds":5}}`)), "ValidatingAdmissionPolicy")
	})
	return r
}

// installFresh is install in namespaces that no other test has. In values, BOTH stands for the two.
func installFresh(t *testing.T, values string, args ...string) *release {
	t.Helper()
	home, shop := kubetest.New(t).Name, kubetest.New(t).Name
	values = "namespaces={" + shop + "},slack.existingSecret=slack,replicas=0," + values
	return install(t, home, shop, append(args, "--set", strings.ReplaceAll(values, "BOTH", home+","+shop))...)
}

func (r *release) apply(t *testing.T, namespace string, documents ...string) {
	t.Helper()
	must(t, cluster.Apply(t.Context(), r.Config, namespace, []byte("---\n"+strings.Join(documents, "\n---\n"))))
}

// patch tries a patch of an object such as "deployments/web" with the bot's token, as a dry run.
func (r *release) patch(t *testing.T, namespace, object, body string) error {
	t.Helper()
	resource, name, _ := strings.Cut(object, "/")
	return r.bot.AppsV1().RESTClient().Patch(types.StrategicMergePatchType).Namespace(namespace).Resource(resource).Name(name).
		Param("dryRun", metav1.DryRunAll).Body([]byte(body)).Do(t.Context()).Error()
}

func workload(kind, name string) string {
	extra := map[string]string{"StatefulSet": "serviceName: " + name}[kind]
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec:
  %s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      containers: [{name: app, image: "app:1",
        resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi}}}]`, kind, name, extra)
}

func autoscaler(name string) string {
	return `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: ` + name + `}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}`
}

// TestInstall runs the install page's lines for deckhand init and Helm, word for word.
func TestInstall(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/install.md")
	must(t, err)
	_, line, _ := strings.Cut(string(page), "helm install deckhand deploy/chart -n deckhand --wait")
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\\\n", ""), "\n")
	env := kubetest.New(t)
	must(t, cluster.CreateNamespace(t.Context(), env.Client, "shop"))
	line = strings.Replace(line, "values.yaml", documentedValues(t, string(page), env.Config), 1)
	r := install(t, "deckhand", "shop", strings.Fields(line)...)

	t.Run("restricted_pod", func(t *testing.T) {
		must(t, cluster.WaitReady(t.Context(), r.Client, r.home, "deployment", "deckhand"))
		lax := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "lax"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		}
		_, err := r.Client.CoreV1().Pods(r.home).Create(t.Context(), lax, metav1.CreateOptions{})
		if !strings.Contains(fmt.Sprint(err), "restricted") {
			t.Errorf("the namespace does not enforce the level: a pod with no security context got %v", err)
		}
		pods, err := r.Client.CoreV1().Pods(r.home).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		if len(pods.Items) != 2 {
			t.Fatalf("%d pods run, want 2", len(pods.Items))
		}
		spec := pods.Items[0].Spec
		c := spec.Containers[0]
		if spec.ServiceAccountName != "deckhand" || c.LivenessProbe == nil || c.ReadinessProbe == nil ||
			len(c.Resources.Requests) != 2 || len(c.Resources.Limits) != 2 {
			t.Errorf("the pod lacks its account, a probe, a request or a limit: %+v", spec)
		}
		kubetest.Eventually(t, "the budget to cover both pods", func() bool {
			budget, err := r.Client.PolicyV1().PodDisruptionBudgets(r.home).Get(t.Context(), "deckhand", metav1.GetOptions{})
			must(t, err)
			return budget.Status.ExpectedPods == 2 && budget.Status.DisruptionsAllowed == 1
		})
	})
	r.tour(t)
}
