package actions_test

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
)

// logger runs a pod of the containers app and proxy, with the label app=logger and an annotation of the simulated node.
func (r *rig) logger(name, annotation, value string) actions.Target {
	r.t.Helper()
	r.NeedsSimulator()
	r.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {app: logger}, annotations: {sandbox.deckhand.dev/%s: %q}}
spec: {containers: [{name: app, image: "shop/app:1"}, {name: proxy, image: "shop/proxy:1"}]}`, name, annotation, value))
	r.WaitReady("pod", name)
	return actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: name}
}

func (r *rig) search(search actions.LogQuery) (found actions.Log, lines []string) {
	r.t.Helper()
	search.AllPods, search.Selector = true, "app=logger"
	found, err := r.cluster.Logs(r.t.Context(), actions.Target{Namespace: r.Name}, search)
	r.must(err)
	for _, line := range found.Lines {
		lines = append(lines, line.Pod+" "+line.Text)
	}
	return found, lines
}

func TestLogsMergesPodsByTime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.logger("a", "timed-log", "-30m ERROR old\n-8m ERROR first\n-7m fine\n-2m ERROR third")
	r.logger("b", "timed-log", "-5m ERROR second")

	found, lines := r.search(actions.LogQuery{Since: 10 * time.Minute, Grep: "ERROR"})
	if !slices.Equal(lines, []string{"a ERROR first", "b ERROR second", "a ERROR third"}) || found.Matches != 3 || found.Searched != 2 {
		t.Errorf("got %q, %+v", lines, found)
	}
	if found.Partial || !found.OtherContainers {
		t.Errorf("got %+v", found)
	}
	found, lines = r.search(actions.LogQuery{Grep: "error", Tail: 1, Until: time.Now().Add(-4 * time.Minute)})
	if !slices.Equal(lines, []string{"b ERROR second"}) || found.Matches != 3 {
		t.Errorf("got %q of %d matches", lines, found.Matches)
	}
	if found, _ = r.search(actions.LogQuery{Grep: "starting", AllContainers: true}); found.Matches != 4 || found.OtherContainers {
		t.Errorf("got %+v", found)
	}

	r.logger("c", "log-refusal", "forbidden")
	if found, _ = r.search(actions.LogQuery{Grep: "ERROR"}); found.Searched != 2 || found.Pods != 3 || !found.Partial {
		t.Errorf("got %+v", found)
	}
	r.expectSaid(found.Notes, "Could not read c", "refused")

	for phrase, search := range map[string]actions.LogQuery{
		"not a label selector": {Selector: "app in"},
		"from 1 to 1000":       {Selector: "app", Tail: 1001},
		"no container “db”":    {Selector: "app", Container: "db"},
		"has not restarted":    {Selector: "app", Previous: true},
	} {
		_, err := r.cluster.Logs(t.Context(), actions.Target{Namespace: r.Name}, search)
		r.expectRefusal(err, actions.Invalid, phrase)
	}
}

func TestANodeThatRefusesALogIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for refusal, reason := range map[string]actions.Reason{
		"forbidden": actions.Denied, "unauthorized": actions.Denied, "hang-up": actions.Busy,
	} {
		pod := r.logger(refusal, "log-refusal", refusal)
		described, err := r.cluster.Pod(t.Context(), pod)
		r.must(err)
		_, err = r.cluster.Logs(t.Context(), pod, actions.LogQuery{})
		r.expectRefusal(err, reason, "ode “"+described.Node+"”")
	}
}

// hugeLog answers requests for logs with as many of the given lines as were asked for, each of that size, and then "the end".
func hugeLog(lines, size int) interceptor {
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
	r := newRig(t)
	pod := r.logger("a", "log", "")

	r.interceptWith(hugeLog(40, 2<<20))
	log, err := r.cluster.Logs(t.Context(), pod, actions.LogQuery{})
	if r.must(err); !strings.HasSuffix(log.Text(), "x…\nthe end") {
		t.Errorf("the log ends in %q", log.Lines[len(log.Lines)-1].Text)
	}
	r.expectSaid(log.Notes, "Older lines of a were not read, to stay within 64 MiB", "cut to 500 characters")

	r.interceptWith(hugeLog(30_000, 10))
	found, lines := r.search(actions.LogQuery{Grep: "end"})
	if !slices.Equal(lines, []string{"a the end"}) || !found.Partial {
		t.Errorf("got %q, %+v", lines, found)
	}
	r.expectSaid(found.Notes, "Only the last 20000 lines of a")
}
