package node_test

import (
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

func TestPodStartsOnceItsSecretExists(t *testing.T) {
	f := setUp(t)
	f.createPod("p", "", "volumes: [{name: tls, secret: {secretName: tls}}], "+plain)
	f.awaitEvent("FailedMount")
	f.await("p", "unready", unready)
	f.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: tls}")
	f.await("p", "ready", ready)
}

func TestReadyTrailsItsGate(t *testing.T) {
	f := setUp(t)
	gated := func(pod *corev1.Pod) bool { return condition(pod, corev1.PodReady).Reason == "ReadinessGatesNotReady" }
	f.createPod("p", node.GateLag+": never", "readinessGates: [{conditionType: example.com/lb}], "+plain)
	f.await("p", "held by its gate", gated)
	open := []byte(`{"status":{"conditions":[{"type":"example.com/lb","status":"True"}]}}`)
	_, err := f.Client.CoreV1().Pods(f.Name).Patch(t.Context(), "p", types.StrategicMergePatchType, open, metav1.PatchOptions{}, "status")
	f.check(err)
	// The event shows that the node has seen the pod since the gate opened.
	f.annotate(node.StrayWarnings, "true")
	f.awaitEvent("MissingClusterDNS")
	f.await("p", "still held", gated)
	f.annotate(node.GateLag, "0s")
	f.await("p", "ready", ready)
}

func TestJobsReachTheirVerdict(t *testing.T) {
	f := setUp(t)
	verdicts := map[string]batchv1.JobConditionType{"0": batchv1.JobComplete, "2": batchv1.JobFailed}
	for code := range verdicts {
		f.Apply(fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata: {name: exit-%s}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {%s: %[1]q, %[3]s: 1s}}
    spec: {restartPolicy: Never, %s}`, code, node.ExitCode, node.RunFor, plain))
	}
	for code, verdict := range verdicts {
		kubetest.Eventually(t, "a job to be "+string(verdict), func() bool {
			job, err := f.Client.BatchV1().Jobs(f.Name).Get(t.Context(), "exit-"+code, metav1.GetOptions{})
			f.check(err)
			return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == verdict })
		})
	}
}

func TestPressureTaintsTheNode(t *testing.T) {
	f := setUp(t)
	name := f.AddNode("1", "1Gi")
	for _, holds := range []bool{true, false} {
		f.check(f.Nodes.SetPressure(t.Context(), name, corev1.NodeMemoryPressure, holds))
		kubetest.Eventually(t, "the taint to follow the condition", func() bool {
			got, err := f.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
			f.check(err)
			return holds == slices.ContainsFunc(got.Spec.Taints, func(taint corev1.Taint) bool {
				return taint.Key == corev1.TaintNodeMemoryPressure
			})
		})
	}
}
