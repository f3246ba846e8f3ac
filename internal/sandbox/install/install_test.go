package install_test

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func deployment(name string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: ` + name + `}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "web:1"}]
`
}

func TestApply(t *testing.T) {
	t.Parallel()
	state, shop, other := kubetest.New(t), kubetest.New(t), kubetest.New(t)
	state.Apply(deployment("deckhand"))
	shop.Apply(deployment("web"))
	config, err := install.Apply(t.Context(), state.Config, state.Name, shop.Name, state.Name)
	if err != nil {
		t.Fatal(err)
	}
	bot := kubernetes.NewForConfigOrDie(config)

	for _, check := range []struct {
		namespace string
		journal   bool
		pods      bool
	}{{state.Name, true, true}, {shop.Name, false, true}, {other.Name, false, false}} {
		_, err := bot.CoreV1().ConfigMaps(check.namespace).List(t.Context(), metav1.ListOptions{})
		if apierrors.IsForbidden(err) == check.journal {
			t.Errorf("list ConfigMaps in %s: %v, want allowed: %t", check.namespace, err, check.journal)
		}
		if _, err := bot.CoreV1().Pods(check.namespace).List(t.Context(), metav1.ListOptions{}); apierrors.IsForbidden(err) == check.pods {
			t.Errorf("list pods in %s: %v, want allowed: %t", check.namespace, err, check.pods)
		}
	}

	patch := func(namespace, name, body string) error {
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := bot.AppsV1().Deployments(namespace).Patch(t.Context(), name, types.StrategicMergePatchType, []byte(body), dryRun)
		return err
	}
	kubetest.Eventually(t, "the admission policy", func() bool { return patch(shop.Name, "web", `{"spec":{"minReadySeconds":5}}`) != nil })
	const (
		stamp = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`
		image = `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"web:2"}]}}}}`
	)
	for _, check := range []struct{ namespace, name, body, refusal string }{
		{shop.Name, "web", stamp, ""},
		{shop.Name, "web", image, ""},
		{shop.Name, "web", `{"spec":{"paused":true}}`, ""},
		{shop.Name, "web", `{"spec":{"minReadySeconds":5}}`, "this part of a workload's spec"},
		{shop.Name, "web", `{"metadata":{"labels":{"team":"web"}}}`, "labels, owners or finalizers"},
		{state.Name, "deckhand", stamp, ""},
		{state.Name, "deckhand", image, "may not change this pod template"},
	} {
		err := patch(check.namespace, check.name, check.body)
		if (err == nil) != (check.refusal == "") || err != nil && !strings.Contains(err.Error(), check.refusal) {
			t.Errorf("patch %s with %s: %v, want refusal %q", check.name, check.body, err, check.refusal)
		}
	}
}
