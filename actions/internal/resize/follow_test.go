package resize_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

func TestResizeRestartsOneAtATime(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(3, resizee{container: restartOnCPU, annotations: node.ReadyAfter + ": 500ms"})
	plan := rig.plan(actions.Change{Target: db, Action: actions.Resize{CPU: actionstest.Sized("150m"), Memory: actionstest.Sized("96Mi")}})
	rig.ExpectSaid(plan.Effects, "For the CPU change, the container restarts in place", "For the memory change, the container keeps running",
		"one at a time")

	// Reports are made between writes, so each is a chance to catch a second pod under way.
	reports := 0
	receipt, err := rig.Cluster.Apply(t.Context(), plan, func(actions.Progress) {
		reports++
		for _, pair := range [][2]string{{"db-0", "db-1"}, {"db-1", "db-2"}} {
			next, previous := rig.pod(pair[1]), rig.pod(pair[0]).Status.ContainerStatuses[0]
			if next.Spec.Containers[0].Resources.Requests.Cpu().String() == "150m" && (previous.RestartCount != 1 || !previous.Ready) {
				t.Errorf("%s was written before %s was ready again", pair[1], pair[0])
			}
		}
	})
	if err != nil || reports < 2 {
		t.Fatalf("apply: %v, after %d reports", err, reports)
	}
	rig.Follow(actions.Watch{Plan: &plan, Receipt: receipt}).Reaches(actions.Done, "")
	if status := rig.pod("db-2").Status.ContainerStatuses[0]; status.RestartCount != 1 || !status.Ready {
		t.Errorf("done, but db-2 is %+v", status)
	}

	// A second restart must not pass for a crash loop.
	rig.complete(*plan.Inverse)
	rig.expectCPU("100m/200m", "100m/200m", "100m/200m")
}

// To its caller, a write that is silent for long looks like one that hangs.
func TestResizeReportsWhileTheServerIsSlow(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	plan := rig.plan(resizeCPU(rig.statefulSet(3, resizee{}), "150m"))
	var written atomic.Int32
	rig.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPatch && written.Add(1) == 1 {
			time.Sleep(time.Second)
		}
		return next.RoundTrip(request)
	})
	midway := false
	_, err := rig.Cluster.Apply(t.Context(), plan, func(actions.Progress) { midway = midway || written.Load() < 3 })
	if err != nil || !midway {
		t.Errorf("apply: %v; reported before the last write: %t", err, midway)
	}
}

func TestResizeCuresACrashLoop(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	rig.NeedsSimulator()
	rig.createPod("hungry", resizee{annotations: node.MemoryInUse + ": 200Mi"})
	kubetest.Eventually(t, "a kill for memory", func() bool {
		statuses := rig.pod("hungry").Status.ContainerStatuses
		return len(statuses) > 0 && statuses[0].RestartCount > 0
	})
	rig.complete(resizeMemory(rig.podTarget("hungry"), "/256Mi"))
	if status := rig.pod("hungry").Status.ContainerStatuses[0]; status.State.Running == nil {
		t.Errorf("done, but the container is not running: %+v", status)
	}
}

func TestResizeStopsAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(3, resizee{container: restartOnCPU, spec: "nodeName: " + rig.AddNode("1", "4Gi")})
	stalled := rig.Follow(rig.apply(rig.plan(resizeCPU(db, "600m")))).Reaches(actions.Stalled, "")
	rig.expectCPU("600m/600m", "600m/600m", "100m/200m")
	if stalled.Summary != "1/3 applied, 1 stalled, 1 failed" || stalled.Pods[2].Detail != "never written: stopped at pod “db-1”" {
		t.Errorf("got %+v", stalled)
	}

	withdrawal, _ := rig.complete(rig.offered(stalled.Offers, "Withdraw"))
	rig.ExpectSaid(withdrawal.Effects, "keeps running")
	rig.expectCPU("600m/600m", "100m/200m", "100m/200m")
}

func TestResizePartly(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(2, resizee{})
	// Each pod passes its dry run, but the quota has room for only one.
	rig.quota("300m", "200m")
	rig.awaitRefusal(resizeCPU(db, "1"), actions.Denied)
	watch := rig.apply(rig.plan(resizeCPU(db, "200m")))
	rig.expectCPU("200m/200m", "100m/200m")

	inherited := watch
	inherited.Last = actions.Progress{}
	for _, watch := range []actions.Watch{watch, inherited} {
		failed := rig.Follow(watch).EndsIn(actions.Failed, "1/2 applied, 1 failed")
		rig.ExpectSaid([]string{failed.Cause}, "db-1", "never written", "ResourceQuota")
	}
	if _, landed, err := rig.Cluster.Landed(t.Context(), *watch.Plan); !landed || err != nil {
		t.Errorf("landed = %t, %v", landed, err)
	}
}

func TestResizeDeferred(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	onNode := "nodeName: " + rig.AddNode("1", "4Gi")
	rig.barePod("neighbour", resizee{resources: "{requests: {cpu: 700m}}", spec: onNode})
	db := rig.statefulSet(1, resizee{spec: onNode})

	following := rig.Follow(rig.apply(rig.plan(resizeCPU(db, "500m"))))
	stalled := following.Reaches(actions.Stalled, "")
	rig.ExpectSaid([]string{stalled.Cause}, "too full", "may still happen later", "will not move", "cluster autoscalers do not see it")
	rig.ExpectSaid([]string{stalled.Pods[0].Detail}, "Deferred", "CPU request 500m desired, 100m applied", "Node didn't have enough resource")
	rig.complete(rig.offered(stalled.Offers, "Withdraw"))
	rig.expectCPU("100m/200m")
	following.Reaches(actions.Replaced, "")

	following = rig.Follow(rig.apply(rig.plan(resizeCPU(db, "500m"))))
	following.Reaches(actions.Stalled, "")
	rig.deletePod("neighbour")
	following.Reaches(actions.Done, "")
}

func TestResizeInfeasible(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(1, resizee{spec: "nodeName: " + rig.AddNode("1", "4Gi")})
	if rig.Minor >= 36 {
		rig.refuses(resizeCPU(db, "2"), actions.Invalid, "Infeasible", "never fit")
	} else {
		following := rig.Follow(actionstest.Lingering(rig.apply(rig.plan(resizeCPU(db, "2")))))
		failed := following.Reaches(actions.Failed, "")
		rig.ExpectSaid([]string{failed.Pods[0].Detail}, "Infeasible", "CPU request 2 desired, 100m applied")
		rig.complete(rig.offered(failed.Offers, "Put the spec back"))
		following.EndsIn(actions.Replaced, "")
	}
	rig.expectCPU("100m/200m")
}

func TestResizeNeedsTheNodesWord(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	silent := rig.AddNode("1", "4Gi")
	pod := rig.barePod("web", resizee{spec: "nodeName: " + silent})
	if err := rig.Nodes.SetReady(t.Context(), silent, false); err != nil {
		t.Fatal(err)
	}
	watch := rig.apply(rig.plan(resizeCPU(pod, "150m")))
	watch.Deadline = time.Now()
	following := rig.Follow(watch)
	following.Until("a verdict", func(progress actions.Progress) bool {
		return progress.State == actions.Unwatched || progress.State == actions.Stalled
	})
	following.Never(actions.Done)
}

func TestResizeBlockedByTheNode(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	rig.NeedsSimulator()
	db := rig.statefulSet(1, resizee{annotations: node.MemoryInUse + ": 100Mi"})
	lower := resizeMemory(db, "/80Mi")
	if rig.Minor == 33 {
		rig.offered(rig.refuses(lower, actions.Invalid, "cannot lower a memory limit in place").Offers, "Change the template")
		return
	}
	kubetest.Eventually(t, "a warning from the metrics", func() bool {
		return slices.Contains(rig.plan(lower).Warnings,
			"The new memory limit is below the 100Mi now in use in pod “db-0”: the node will hold the resize back until use falls.")
	})
	if roomy := rig.plan(resizeMemory(db, "/120Mi")); len(roomy.Warnings) > 0 {
		t.Errorf("above present use: %q", roomy.Warnings)
	}
	following := rig.Follow(rig.apply(rig.plan(lower)))
	rig.ExpectSaid([]string{following.Reaches(actions.Stalled, "").Pods[0].Detail}, "in progress", "80Mi desired, 128Mi applied",
		"below current usage")
	rig.patchPod("db-0", `{"metadata":{"annotations":{"`+node.MemoryInUse+`":"50Mi"}}}`)
	following.Reaches(actions.Done, "")
}

func TestResizeLingers(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	watch := rig.apply(rig.plan(resizeCPU(rig.statefulSet(2, resizee{}), "150m")))
	watch.Linger = time.Now().Add(time.Hour)
	following := rig.Follow(watch)
	following.Reaches(actions.Done, "")

	rig.deletePod("db-1")
	noticed := following.Until("the replacement is noticed", func(progress actions.Progress) bool { return len(progress.Notes) > 0 })
	rig.ExpectSaid(noticed.Notes, "New since the resize", "db-1")
	rig.complete(rig.offered(noticed.Offers, "Resize it too"))
	rig.expectCPU("150m/200m", "150m/200m")
	following.Until("the note goes", func(progress actions.Progress) bool { return len(progress.Notes) == 0 })

	rig.rivalResizes("db-0", "100m")
	rig.ExpectSaid([]string{following.Reaches(actions.PutBack, "").Summary}, "put back by “rival”")
}

func TestResizeThrottling(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("the first figure after a resize takes 15 seconds")
	}
	rig := newResizeRig(t)
	rig.Cluster = operate.New(kube.New("test", rig.Kube.API, kube.Options{
		Throttling: func(ctx context.Context, _ string, pods []string, _ string, _ time.Time, window time.Duration) (float64, error) {
			switch {
			case pods[0] == "absent":
				return 0, errors.New("connection refused")
			case pods[0] == "slow":
				<-ctx.Done()
				return 0, ctx.Err()
			case pods[0] == "helped" && window < 5*time.Minute:
				return 0.02, nil
			}
			return 0.6, nil
		},
	}))
	following := map[string]*actionstest.Trail{}
	for _, name := range []string{"helped", "unhelped", "absent", "slow"} {
		following[name] = rig.Follow(rig.apply(rig.plan(resizeCPU(rig.barePod(name, resizee{}), "/400m"))))
		if verdict := following[name].Reaches(actions.Done, ""); len(verdict.Notes) > 0 {
			t.Errorf("%s: the verdict waited for %q", name, verdict.Notes)
		}
	}
	for name, want := range map[string]string{
		"helped":   "Throttled CPU periods: 60% before, 2% after.",
		"unhelped": "Throttled CPU periods: 60% before, 60% after. The higher limit did not help.",
	} {
		if got := following[name].Until("a note", func(progress actions.Progress) bool { return len(progress.Notes) > 0 }); got.Notes[0] != want {
			t.Errorf("%s: got %q, want %q", name, got.Notes, want)
		}
	}
	for _, name := range []string{"absent", "slow"} {
		if last := following[name].EndsIn(actions.Done, ""); len(last.Notes) > 0 {
			t.Errorf("%s: ended with %+v", name, last)
		}
	}
}
