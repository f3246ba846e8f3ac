package actions_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestFollowingOutlastsARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	own, err := cluster.Start(t.Context(), cluster.Options{NoControllers: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	r := &rig{t: t, Namespace: &kubetest.Namespace{Name: "default", Env: &kubetest.Env{Config: own.Config, Client: own.Client}}}
	r.connect("", actions.Options{})
	r.must(cluster.Apply(t.Context(), own.Config, r.Name, []byte(workloadYAML(actions.KindDeployment, "web"))))
	web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	setStatus := func(status string) {
		request := r.request("PATCH", web).SubResource("status").SetHeader("Content-Type", "application/merge-patch+json")
		r.must(request.Body([]byte(`{"status":` + status + `}`)).Do(t.Context()).Error())
	}

	// With no controller, the status stays that of the finished rollout before the restart.
	setStatus(`{"observedGeneration":1,"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1}`)
	trail := r.follow(r.write(web, actions.Restart{}))
	trail.reaches(actions.Working, "0/1")
	r.must(own.RestartAPIServer(t.Context()))
	trail.never(actions.Done)
	setStatus(`{"observedGeneration":2}`)
	trail.endsIn(actions.Done, "1/1 ready")
}

func TestFollowingDoesNotPollAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	watch := r.write(r.run(actions.KindDeployment, "web"), actions.Scale{To: 2})
	r.WaitReady("deployment", "web")
	watch.Linger = time.Now().Add(3 * time.Second)
	r.takeRequests()

	// Goroutines inherit the label, which tells this test's from those of the tests beside it.
	pprof.Do(t.Context(), pprof.Labels("follower", r.Name), func(ctx context.Context) {
		r.must(r.cluster.Follow(ctx, watch, func(actions.Progress) {}))
		if got := r.takeRequests(); len(got) > 6 {
			t.Errorf("got %q, want one list and one watch each of the Deployment, its sets and its pods", got)
		}

		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if err := r.cluster.Follow(ctx, lingering(watch), func(actions.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("Follow returned %v once cancelled", err)
		}
	})
	kubetest.Eventually(t, "the follower's goroutines to end", func() bool {
		var profile bytes.Buffer
		r.must(pprof.Lookup("goroutine").WriteTo(&profile, 1))
		return !slices.ContainsFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool {
			return strings.Contains(stack, r.Name) && (strings.Contains(stack, "deckhand/actions.") || strings.Contains(stack, "StreamWatcher"))
		})
	})
}

// countPodWatches counts the Cluster's watches of pods that are open.
func (r *rig) countPodWatches() *atomic.Int32 {
	open := new(atomic.Int32)
	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		query := request.URL.Query()
		switch {
		case !strings.HasSuffix(request.URL.Path, "/pods"):
		case query.Has("watch"):
			open.Add(1)
			context.AfterFunc(request.Context(), func() { open.Add(-1) })
		case !query.Has("limit"):
			r.t.Errorf("%s is not paged", request.URL)
		}
		return next.RoundTrip(request)
	})
	return open
}

func TestFollowersOfOneWorkloadShareOneWatchOfItsPods(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.NeedsSimulator()
	web := r.run(actions.KindDeployment, "web")
	r.setImage(web, "shop/app:2-unready")
	watch, open := r.write(web, actions.Observe{}), r.countPodWatches()
	for range 10 {
		r.follow(watch).reaches(actions.Working, "0/1")
	}
	kubetest.Eventually(t, "one watch of the pods", func() bool { return open.Load() == 1 })
}

func TestAScaleThatIsDoneHoldsNoPods(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web")
	watch, open := lingering(r.write(web, actions.Scale{To: 2})), r.countPodWatches()
	first := r.follow(watch)
	watch.Last = first.reaches(actions.Done, "2/2 ready")
	kubetest.Eventually(t, "the watch of the pods to end", func() bool { return open.Load() == 0 })

	r.takeRequests()
	successor := r.follow(watch)
	r.patch(web, `{"spec":{"replicas":1}}`)
	first.endsIn(actions.PutBack, "put back to 1 by “kubectl-patch”")
	successor.endsIn(actions.PutBack, "put back to 1 by “kubectl-patch”")
	if requests := r.takeRequests(); slices.Contains(requests, "GET pods") {
		t.Errorf("a takeover asked for %q", requests)
	}
}
