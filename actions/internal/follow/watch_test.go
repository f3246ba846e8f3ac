package follow_test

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
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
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
	r := &actionstest.Rig{T: t, Namespace: &kubetest.Namespace{Name: "default", Env: &kubetest.Env{Config: own.Config, Client: own.Client}}}
	r.Connect("", kube.Options{})
	r.Must(cluster.Apply(t.Context(), own.Config, r.Name, []byte(actionstest.WorkloadYAML(actions.KindDeployment, "web"))))
	web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	setStatus := func(status string) {
		request := r.Request("PATCH", web).SubResource("status").SetHeader("Content-Type", "application/merge-patch+json")
		r.Must(request.Body([]byte(`{"status":` + status + `}`)).Do(t.Context()).Error())
	}

	// With no controller, the status stays that of the finished rollout before the restart.
	setStatus(`{"observedGeneration":1,"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1}`)
	trail := r.Follow(r.Write(web, actions.Restart{}))
	trail.Reaches(actions.Working, "0/1")
	r.Must(own.RestartAPIServer(t.Context()))
	trail.Never(actions.Done)
	setStatus(`{"observedGeneration":2}`)
	trail.EndsIn(actions.Done, "1/1 ready")
}

func TestFollowingDoesNotPollAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	watch := r.Write(r.Start(actions.KindDeployment, "web"), actions.Scale{To: 2})
	r.WaitReady("deployment", "web")
	watch.Linger = time.Now().Add(3 * time.Second)
	r.TakeRequests()

	// Goroutines inherit the label, which tells this test's from those of the tests beside it.
	pprof.Do(t.Context(), pprof.Labels("follower", r.Name), func(ctx context.Context) {
		r.Must(r.Cluster.Follow(ctx, watch, func(actions.Progress) {}))
		if got := r.TakeRequests(); len(got) > 6 {
			t.Errorf("got %q, want one list and one watch each of the Deployment, its sets and its pods", got)
		}

		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if err := r.Cluster.Follow(ctx, actionstest.Lingering(watch), func(actions.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("Follow returned %v once cancelled", err)
		}
	})
	kubetest.Eventually(t, "the follower's goroutines to end", func() bool {
		var profile bytes.Buffer
		r.Must(pprof.Lookup("goroutine").WriteTo(&profile, 1))
		return !slices.ContainsFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool {
			return strings.Contains(stack, r.Name) && (strings.Contains(stack, "deckhand/actions.") || strings.Contains(stack, "StreamWatcher"))
		})
	})
}

// countPodWatches counts the Cluster's watches of pods that are open.
func countPodWatches(r *actionstest.Rig) *atomic.Int32 {
	open := new(atomic.Int32)
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		query := request.URL.Query()
		switch {
		case !strings.HasSuffix(request.URL.Path, "/pods"):
		case query.Has("watch"):
			open.Add(1)
			context.AfterFunc(request.Context(), func() { open.Add(-1) })
		case !query.Has("limit"):
			r.T.Errorf("%s is not paged", request.URL)
		}
		return next.RoundTrip(request)
	})
	return open
}

func TestFollowersOfOneWorkloadShareOneWatchOfItsPods(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	r.NeedsSimulator()
	web := r.Start(actions.KindDeployment, "web")
	r.SetImage(web, "shop/app:2-unready")
	watch, open := r.Write(web, actions.Observe{}), countPodWatches(r)
	for range 10 {
		r.Follow(watch).Reaches(actions.Working, "0/1")
	}
	kubetest.Eventually(t, "one watch of the pods", func() bool { return open.Load() == 1 })
}

func TestAScaleThatIsDoneWatchesNoPods(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web")
	watch, open := actionstest.Lingering(r.Write(web, actions.Scale{To: 2})), countPodWatches(r)
	first := r.Follow(watch)
	watch.Last = first.Reaches(actions.Done, "2/2 ready")
	kubetest.Eventually(t, "the watch of the pods to end", func() bool { return open.Load() == 0 })

	r.TakeRequests()
	successor := r.Follow(watch)
	r.Patch(web, `{"spec":{"replicas":1}}`)
	first.EndsIn(actions.PutBack, "put back to 1 by “kubectl-patch”")
	successor.EndsIn(actions.PutBack, "put back to 1 by “kubectl-patch”")
	if requests := r.TakeRequests(); slices.Contains(requests, "GET pods") {
		t.Errorf("a takeover asked for %q", requests)
	}
}
