package actions_test

import (
	"slices"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestParseKind(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[actions.Kind][]string{
		actions.KindDeployment:  {"deploy", "Deployment", "deployments.apps", "deployment.v1.apps"},
		actions.KindStatefulSet: {"sts", "statefulsets"},
		actions.KindPod:         {"po", "pods"},
		actions.KindAutoscaler:  {"hpa", "autoscaler", "hpa.v2.autoscaling"},
		"":                      {"", "web", "ing", "statefulset.apps.kruise.io", "pod.apps"},
	} {
		for _, text := range spellings {
			if got, ok := actions.ParseKind(text); got != want || ok != (want != "") {
				t.Errorf("%q reads as %q, %v; want %q", text, got, ok, want)
			}
		}
	}
}

func TestKindsHaveEveryCapabilityAskedFor(t *testing.T) {
	t.Parallel()
	got := actions.Kinds(actions.Scalable | actions.Pausable)
	if !slices.Equal(got, []actions.Kind{actions.KindDeployment, actions.KindRollout}) {
		t.Errorf("got %v", got)
	}
	if actions.Kind("StatefulSet.apps.kruise.io").Can(actions.Restartable) || actions.Kind("Service").Can(actions.KeepsPods) {
		t.Error("a kind that is not in the table has a workload's capability")
	}
}
