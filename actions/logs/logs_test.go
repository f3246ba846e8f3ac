package logs_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/logs"
)

// logger runs a pod of the containers app and proxy, with the label app=logger and an annotation of the simulated node.
func logger(r *actionstest.Rig, name, annotation, value string) actions.Target {
	r.T.Helper()
	r.NeedsSimulator()
	r.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {app: logger}, annotations: {sandbox.deckhand.dev/%s: %q}}
spec: {containers: [{name: app, image: "shop/app:1"}, {name: proxy, image: "shop/proxy:1"}]}`, name, annotation, value))
	r.WaitReady("pod", name)
	return actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: name}
}

func search(r *actionstest.Rig, search actions.LogQuery) (found actions.Log, lines []string) {
	r.T.Helper()
	search.AllPods, search.Selector = true, "app=logger"
	found, err := logs.Read(r.T.Context(), r.Kube, actions.Target{Namespace: r.Name}, search)
	r.Must(err)
	for _, line := range found.Lines {
		lines = append(lines, line.Pod+" "+line.Text)
	}
	return found, lines
}

func TestLogsMergesPodsByTime(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	logger(r, "a", "timed-log", "-30m ERROR old\n-8m ERROR first\n-7m fine\n-2m ERROR third")
	logger(r, "b", "timed-log", "-5m ERROR second")

	found, lines := search(r, actions.LogQuery{Since: 10 * time.Minute, Grep: "ERROR"})
	if !slices.Equal(lines, []string{"a ERROR first", "b ERROR second", "a ERROR third"}) || found.Matches != 3 || found.Searched != 2 {
		t.Errorf("got %q, %+v", lines, found)
	}
	if found.Partial || !found.OtherContainers {
		t.Errorf("got %+v", found)
	}
	found, lines = search(r, actions.LogQuery{Grep: "error", Tail: 1, Until: time.Now().Add(-4 * time.Minute)})
	if !slices.Equal(lines, []string{"b ERROR second"}) || found.Matches != 3 {
		t.Errorf("got %q of %d matches", lines, found.Matches)
	}
	if found, _ = search(r, actions.LogQuery{Grep: "starting", AllContainers: true}); found.Matches != 4 || found.OtherContainers {
		t.Errorf("got %+v", found)
	}

	logger(r, "c", "log-refusal", "forbidden")
	if found, _ = search(r, actions.LogQuery{Grep: "ERROR"}); found.Searched != 2 || found.Pods != 3 || !found.Partial {
		t.Errorf("got %+v", found)
	}
	r.ExpectSaid(found.Notes, "Could not read c", "refused")

	for phrase, search := range map[string]actions.LogQuery{
		"not a label selector": {Selector: "app in"},
		"from 1 to 1000":       {Selector: "app", Tail: 1001},
		"no container “db”":    {Selector: "app", Container: "db"},
		"has not restarted":    {Selector: "app", Previous: true},
	} {
		_, err := logs.Read(t.Context(), r.Kube, actions.Target{Namespace: r.Name}, search)
		r.ExpectRefusal(err, actions.Invalid, phrase)
	}
}

func TestANodeThatRefusesALogIsNamed(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for refusal, reason := range map[string]actions.Reason{
		"forbidden": actions.Denied, "unauthorized": actions.Denied, "hang-up": actions.Busy,
	} {
		pod := logger(r, refusal, "log-refusal", refusal)
		described, err := inspect.Pod(t.Context(), r.Kube, pod)
		r.Must(err)
		_, err = logs.Read(t.Context(), r.Kube, pod, actions.LogQuery{})
		r.ExpectRefusal(err, reason, "ode “"+described.Node+"”")
	}
}

// hugeLog answers requests for logs with as many of the given lines as were asked for, each of that size, and then "the end".
func hugeLog(lines, size int) actionstest.Interceptor {
	line := strings.Repeat("x", size) + "\n"
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !strings.HasSuffix(request.URL.Path, "/log") {
			return next.RoundTrip(request)
		}
		asked, _ := strconv.Atoi(request.URL.Query().Get("tailLines"))
		var parts []io.Reader
		for range min(lines, asked-1) {
			parts = append(parts, strings.NewReader(line))
		}
		body := io.MultiReader(append(parts, strings.NewReader("the end\n"))...)
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
	}
}

func TestAHugeLogKeepsItsNewestLines(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	pod := logger(r, "a", "log", "")

	r.InterceptWith(hugeLog(40, 2<<20))
	log, err := logs.Read(t.Context(), r.Kube, pod, actions.LogQuery{})
	if r.Must(err); !strings.HasSuffix(log.Text(), "x…\nthe end") {
		t.Errorf("the log ends in %q", log.Lines[len(log.Lines)-1].Text)
	}
	r.ExpectSaid(log.Notes, "Older lines of a were not read, to stay within 64 MiB", "cut to 500 characters")

	r.InterceptWith(hugeLog(30_000, 10))
	found, lines := search(r, actions.LogQuery{Grep: "end"})
	if !slices.Equal(lines, []string{"a the end"}) || !found.Partial {
		t.Errorf("got %q, %+v", lines, found)
	}
	r.ExpectSaid(found.Notes, "Only the last 20000 lines of a")
}
