package actions

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestReadingAPod(t *testing.T) {
	t.Parallel()
	const said = "``` <!here> ```"
	d := newDrill(t, `
apiVersion: v1
kind: Pod
metadata: {name: bare, annotations: {sandbox.deckhand.dev/log: "`+said+`"}}
spec:
  initContainers: [{name: setup, image: "app:1"}, {name: proxy, image: "app:1", restartPolicy: Always}]
  containers: [{name: app, image: "app:1", resources: {requests: {cpu: 10m}}}]`)
	d.WaitReady("pod", "bare")

	found, err := d.bot.FindPods(t.Context(), []string{"forbidden", d.Name}, "bare")
	if err != nil || len(found) != 1 || found[0].UID == "" {
		t.Fatalf("found %v, %v", found, err)
	}
	_, err = d.bot.FindPods(t.Context(), []string{"forbidden"}, "bare")
	d.refused(err, Forbidden, "list pods")
	if none, err := d.bot.FindPods(t.Context(), []string{d.Name}, "bare,x=y"); err != nil || none != nil {
		t.Errorf("a name that cannot be finds %v, %v", none, err)
	}

	pod, err := d.bot.Pod(t.Context(), found[0])
	d.check(err)
	if pod.State != "Running" || !pod.Healthy || pod.Owner != nil || pod.Node == "" || len(pod.Containers) != 2 ||
		pod.Containers[0].Resources.Requests.Cpu().String() != "10m" || !pod.Containers[1].Sidecar {
		t.Errorf("got %+v", pod)
	}

	log, err := d.bot.Logs(t.Context(), found[0], "", false)
	if err != nil || log.Container != "app" || !strings.HasSuffix(log.Text, said) {
		t.Errorf("the log is %+v, %v", log, err)
	}
	_, err = d.bot.Logs(t.Context(), found[0], "", true)
	d.refused(err, Invalid, "has not restarted")
	_, err = d.bot.Logs(t.Context(), found[0], "nope", false)
	d.refused(err, Invalid, "no container “nope”")

	stale := found[0]
	stale.UID = "an-earlier-one"
	_, podErr := d.bot.Pod(t.Context(), stale)
	_, whyErr := d.bot.Why(t.Context(), stale)
	_, eventsErr := d.bot.Events(t.Context(), stale)
	_, logsErr := d.bot.Logs(t.Context(), stale, "", false)
	for _, err := range []error{podErr, whyErr, eventsErr, logsErr} {
		d.refused(err, Gone, "different object")
	}
}

func TestEventsAreTheWorkloadsOwn(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(KindDeployment, "web", 1, "web:1"), drillWorkload(KindDeployment, "web-api", 1, "web:1"))
	d.WaitReady("deployment", "web-api")
	kubetest.Eventually(t, "events of all three kinds", func() bool {
		events, err := d.bot.Events(t.Context(), d.target(KindDeployment, "web"))
		d.check(err)
		kinds := map[string]bool{}
		for _, event := range events {
			if kinds[strings.Fields(event.Object)[0]] = true; strings.Contains(event.Object, "web-api") || event.At.IsZero() {
				t.Fatalf("got %+v", event)
			}
		}
		return len(kinds) == 3 && slices.IsSortedFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	})
}

func TestLogTailIsBoundedPlainText(t *testing.T) {
	t.Parallel()
	if got := logTail([]byte("\x1b[31mred\x1b[0m\r\n\xff\ttab\n")); got != "red\n?\ttab" {
		t.Errorf("got %q", got)
	}
	if got := logTail([]byte(strings.Repeat("é", maxLogBytes) + "end")); len(got) > maxLogBytes || !strings.HasSuffix(got, "éend") || !utf8.ValidString(got) {
		t.Errorf("got %d bytes that start %.10q", len(got), got)
	}
}
