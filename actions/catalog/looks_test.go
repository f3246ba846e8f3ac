package catalog

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// Nobody asks for a survey here, so the catalog has only its sweep and the dips to go by.
func TestPodsThatAreReadyBetweenCrashesAreFoundAndLogged(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	pods := ns.Client.CoreV1().Pods(ns.Name)
	crashOnce := func(name string) {
		list, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app=Deployment-" + name})
		if err != nil {
			t.Fatal(err)
		}
		patch := `{"metadata":{"annotations":{"` + node.ExitCode + `":"3","` + node.Exits + `":"2"}}}`
		if _, err := pods.Patch(t.Context(), list.Items[0].Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}); err != nil {
			t.Fatal(err)
		}
		kubetest.Eventually(t, name+" to be ready again", func() bool {
			pod, err := pods.Get(t.Context(), list.Items[0].Name, metav1.GetOptions{})
			return err == nil && pod.Status.ContainerStatuses[0].RestartCount == 2 && pod.Status.ContainerStatuses[0].Ready
		})
		ns.WaitReady("deployment", name)
	}
	for _, name := range []string{"early", "late", "well"} {
		ns.Apply(manifest("Deployment", name, "replicas: 1", "app:1"))
		ns.WaitReady("deployment", name)
	}
	crashOnce("early")
	c := start(t, ns.Config, nil, ns.Name)
	awaitCode := func(name string, level health.Level, code health.Code) {
		kubetest.Eventually(t, name+" to be "+level.String(), func() bool {
			entry, _ := c.Entry(actions.Target{Namespace: ns.Name, Kind: actions.KindDeployment, Name: name})
			return entry.Verdict.Level == level && entry.Verdict.Code == code
		})
	}
	awaitCode("early", health.Broken, health.CrashLoop)
	awaitCode("well", health.OK, "")
	crashOnce("late")
	awaitCode("late", health.Broken, health.CrashLoop)

	if err := ns.Client.AppsV1().Deployments(ns.Name).Delete(t.Context(), "late", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	awaitCode("early", health.OK, "")
	kubetest.Eventually(t, "the troubles to end", func() bool { return len(c.Troubles()) == 0 })
	episodes, _ := c.Episodes()
	var logged []string
	for _, episode := range episodes {
		wasDeleted := episode.Target.Name == "late"
		if episode.Verdict.Code != health.CrashLoop || !episode.Began.Before(episode.Ended) || episode.Deleted != wasDeleted {
			t.Errorf("the log has %+v", episode)
		}
		logged = append(logged, episode.Target.Name)
	}
	if got := strings.Join(logged, " "); got != "early late" {
		t.Errorf("the log has troubles of %q", got)
	}
}
