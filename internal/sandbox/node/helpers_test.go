package node_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// fixture is one test's namespace.
type fixture struct {
	*kubetest.Namespace
	t *testing.T
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	return fixture{ns, t}
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// createPod takes the insides of two YAML flow mappings.
func (f fixture) createPod(name, annotations, spec string) {
	f.t.Helper()
	f.Apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, annotations: {%s}}\nspec: {%s}", name, annotations, spec))
}

// annotate sets an annotation on the pod "p".
func (f fixture) annotate(key, value string) {
	f.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	_, err := f.Client.CoreV1().Pods(f.Name).Patch(f.t.Context(), "p", types.MergePatchType, patch, metav1.PatchOptions{})
	f.check(err)
}

func (f fixture) deletePod(name string) {
	f.t.Helper()
	f.check(f.Client.CoreV1().Pods(f.Name).Delete(f.t.Context(), name, metav1.DeleteOptions{}))
}

// await returns the pod once its node has reported on it and it satisfies done.
func (f fixture) await(name, what string, done func(*corev1.Pod) bool) (pod *corev1.Pod) {
	f.t.Helper()
	kubetest.Eventually(f.t, "pod "+name+" to be "+what, func() bool {
		var err error
		pod, err = f.Client.CoreV1().Pods(f.Name).Get(f.t.Context(), name, metav1.GetOptions{})
		f.check(err)
		return len(pod.Status.ContainerStatuses) > 0 && done(pod)
	})
	return pod
}

func (f fixture) awaitGone(name string) {
	f.t.Helper()
	kubetest.Eventually(f.t, "pod "+name+" to be gone", func() bool {
		_, err := f.Client.CoreV1().Pods(f.Name).Get(f.t.Context(), name, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
}

func (f fixture) awaitEvent(reason string) {
	f.t.Helper()
	kubetest.Eventually(f.t, "the event "+reason, func() bool {
		events, err := f.Client.CoreV1().Events(f.Name).List(f.t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		f.check(err)
		return len(events.Items) > 0
	})
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

func ready(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func unready(pod *corev1.Pod) bool { return !ready(pod) }

// summary reads like "Running, unready, CrashLoopBackOff, after Error 1".
func summary(pod *corev1.Pod) string {
	text, status := string(pod.Status.Phase), pod.Status.ContainerStatuses[0]
	if unready(pod) {
		text += ", unready"
	}
	if status.State.Waiting != nil {
		text += ", " + status.State.Waiting.Reason
	}
	if exit := status.LastTerminationState.Terminated; exit != nil {
		text += fmt.Sprintf(", after %s %d", exit.Reason, exit.ExitCode)
	}
	return text
}
