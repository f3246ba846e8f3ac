package shop_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func TestTrafficSpikePinsCheckoutUntilTheCeilingIsRaised(t *testing.T) {
	t.Parallel()
	ns := install(t)
	if got := len(pods(t, ns, "checkout")); got != 2 {
		t.Fatalf("checkout has %d pods before the spike, want 2", got)
	}
	start(t, ns, "traffic-spike")

	autoscalers := ns.Client.AutoscalingV2().HorizontalPodAutoscalers(ns.Name)
	hpa, err := autoscalers.Get(t.Context(), "checkout", metav1.GetOptions{})
	check(t, err)
	load := *hpa.Status.CurrentMetrics[0].Resource.Current.AverageUtilization
	if hpa.Status.CurrentReplicas != 4 || load < 100 {
		t.Fatalf("checkout has %d replicas at %d%%, want 4 above 100%%", hpa.Status.CurrentReplicas, load)
	}

	_, err = autoscalers.Patch(t.Context(), "checkout", types.MergePatchType, []byte(`{"spec":{"maxReplicas":10}}`), metav1.PatchOptions{})
	check(t, err)
	kubetest.Eventually(t, "the load to fall to its target", func() bool {
		hpa, err := autoscalers.Get(t.Context(), "checkout", metav1.GetOptions{})
		check(t, err)
		return hpa.Status.CurrentReplicas >= 8 && *hpa.Status.CurrentMetrics[0].Resource.Current.AverageUtilization <= 70
	})
}

func TestBadDeployCrashLoopsUntilItIsRolledBack(t *testing.T) {
	t.Parallel()
	ns := install(t)
	deployments := ns.Client.AppsV1().Deployments(ns.Name)
	good, err := deployments.Get(t.Context(), "payments", metav1.GetOptions{})
	check(t, err)
	start(t, ns, "bad-deploy")

	crashing := onlyUnreadyPod(t, ns, "payments")
	if exit := crashing.Status.ContainerStatuses[0].LastTerminationState.Terminated; exit == nil || exit.ExitCode != 1 {
		t.Errorf("last exit = %v, want code 1", exit)
	}
	log, err := ns.Client.CoreV1().Pods(ns.Name).GetLogs(crashing.Name, &corev1.PodLogOptions{Previous: true}).DoRaw(t.Context())
	check(t, err)
	if !strings.Contains(string(log), "PAYMENT_GATEWAY_URL is not set") {
		t.Errorf("the log does not give the cause:\n%s", log)
	}

	good.ResourceVersion = ""
	_, err = deployments.Update(t.Context(), good, metav1.UpdateOptions{})
	check(t, err)
	ns.WaitReady("deployment", "payments")
}

func TestStuckPodCannotBeEvictedButItsReplacementIsHealthy(t *testing.T) {
	t.Parallel()
	ns := install(t)
	start(t, ns, "stuck-pod")

	stuck := onlyUnreadyPod(t, ns, "search")
	if stuck.Status.Phase != corev1.PodRunning {
		t.Errorf("the stuck pod is %s, want Running", stuck.Status.Phase)
	}
	err := ns.Client.CoreV1().Pods(ns.Name).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: stuck.Name}})
	if !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		t.Fatalf("eviction: got %v, want the budget's refusal", err)
	}

	check(t, ns.Client.CoreV1().Pods(ns.Name).Delete(t.Context(), stuck.Name, metav1.DeleteOptions{}))
	ns.WaitReady("deployment", "search")
}

func TestReportWorkerIsThrottledAndHasRoomToGrow(t *testing.T) {
	t.Parallel()
	ns := install(t)
	if ns.Minor < 33 {
		t.Skip("in-place resize needs Kubernetes 1.33")
	}
	patch := []byte(`{"spec":{"containers":[{"name":"worker","resources":{"requests":{"cpu":"2"},"limits":{"cpu":"2"}}}]}}`)
	for _, name := range []string{"report-worker-0", "report-worker-1"} {
		uses := func(cpu string) bool {
			request := ns.Client.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", ns.Name, "pods", name)
			usage, err := request.DoRaw(t.Context())
			check(t, err)
			return strings.Contains(string(usage), `"cpu":"`+cpu+`"`)
		}
		if !uses("500m") {
			t.Errorf("%s is not held at its limit of 500m", name)
		}
		_, err := ns.Client.CoreV1().Pods(ns.Name).Patch(t.Context(), name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "resize")
		check(t, err)
		kubetest.Eventually(t, name+" to get all the CPU it wants", func() bool { return uses("1500m") })
	}
}

func TestIncidentWithoutAShopFailsAtOnce(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	for _, incident := range shop.Incidents() {
		err := incident.Start(t.Context(), ns.Config, ns.Name)
		if err == nil || !strings.HasPrefix(err.Error(), "start incident "+incident.Name) {
			t.Errorf("%s: got %v, want a failure to start", incident.Name, err)
		}
	}
}

func install(t *testing.T) *kubetest.Namespace {
	t.Helper()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	check(t, shop.Install(t.Context(), ns.Config, ns.Name))
	return ns
}

// start starts an incident twice, since the second time must change nothing.
func start(t *testing.T, ns *kubetest.Namespace, name string) {
	t.Helper()
	incidents := shop.Incidents()
	incident := incidents[slices.IndexFunc(incidents, func(i shop.Incident) bool { return i.Name == name })]
	for range 2 {
		check(t, incident.Start(t.Context(), ns.Config, ns.Name))
	}
}

func pods(t *testing.T, ns *kubetest.Namespace, app string) []corev1.Pod {
	t.Helper()
	list, err := ns.Client.CoreV1().Pods(ns.Name).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
	check(t, err)
	return list.Items
}

func onlyUnreadyPod(t *testing.T, ns *kubetest.Namespace, app string) corev1.Pod {
	t.Helper()
	unready := slices.DeleteFunc(pods(t, ns, app), func(pod corev1.Pod) bool { return pod.Status.ContainerStatuses[0].Ready })
	if len(unready) != 1 {
		t.Fatalf("%s has %d unready pods, want 1", app, len(unready))
	}
	return unready[0]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
