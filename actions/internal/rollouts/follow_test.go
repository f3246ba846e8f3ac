package rollouts_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

// slowRollout starts a rollout whose pods are not ready within the test.
func slowRollout(r *actionstest.Rig, spec ...string) actions.Target {
	r.T.Helper()
	r.NeedsSimulator()
	web := r.Start(actions.KindDeployment, "web", append(spec, "replicas: 2")...)
	r.Patch(web, `{"spec":{"template":{
		"metadata":{"annotations":{"sandbox.deckhand.dev/ready-after":"1h"}},
		"spec":{"containers":[{"name":"app","readinessProbe":{"initialDelaySeconds":3600}}]}
	}}}`)
	return web
}

func TestRolloutEndings(t *testing.T) {
	t.Parallel()
	for state, test := range map[actions.State]struct {
		event  func(*actionstest.Rig, actions.Target)
		offers string
	}{
		actions.Paused:   {func(r *actionstest.Rig, web actions.Target) { r.Patch(web, `{"spec":{"paused":true}}`) }, "Resume"},
		actions.Replaced: {func(r *actionstest.Rig, web actions.Target) { r.Write(web, actions.Restart{}) }, ""},
		actions.Deleted:  {(*actionstest.Rig).Remove, ""},
	} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := slowRollout(r)
			trail := r.Follow(r.Write(web, actions.Observe{}))
			if offers := actionstest.OfferLabels(trail.Reaches(actions.Working, "0/2").Offers); offers != "Pause, Roll back" {
				t.Errorf("offers while working: %s", offers)
			}
			r.Patch(web, `{"spec":{"replicas":3}}`) // A new generation, and the same rollout.
			trail.Reaches(actions.Working, "0/3")
			test.event(r, web)
			if offers := actionstest.OfferLabels(trail.EndsIn(state, "").Offers); offers != test.offers {
				t.Errorf("offers at the end: %s", offers)
			}
			reports, _ := trail.Snapshot()
			for i := 1; i < len(reports); i++ {
				if cmp.Equal(reports[i-1], reports[i]) {
					t.Errorf("report %d repeats the one before", i)
				}
			}
		})
	}
}

func TestAPauseIsWatchedPastTheDeadline(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := slowRollout(r)
	watch := r.Write(web, actions.Observe{})
	r.Patch(web, `{"spec":{"paused":true}}`)
	watch.Receipt.At = time.Now().Add(-2 * time.Hour)
	watch.Deadline = watch.Receipt.At.Add(time.Hour)
	trail := r.Follow(actionstest.Lingering(watch))
	trail.Reaches(actions.Paused, "")
	r.Patch(web, `{"spec":{"paused":false}}`)
	trail.Reaches(actions.Working, "0/2")
	r.Remove(web)
	trail.EndsIn(actions.Deleted, "")
}

func TestFollowingEndsAtTheDeadline(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	slow := r.Write(slowRollout(r), actions.Observe{})
	finished := r.Write(r.Start(actions.KindDeployment, "api"), actions.Observe{})
	// A follower that takes over late still looks once.
	slow.Deadline, finished.Deadline = time.Now().Add(-time.Hour), time.Now().Add(-time.Hour)
	r.Follow(slow).EndsIn(actions.Unwatched, "0/2 updated and ready")
	finished.Last = r.Follow(finished).EndsIn(actions.Done, "1/1 ready")
	r.Must(r.Cluster.Follow(t.Context(), finished, func(progress actions.Progress) { t.Errorf("reported again: %+v", progress) }))
}

func TestAnOldMissedDeadlineIsNoVerdict(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := slowRollout(r, "progressDeadlineSeconds: 1")
	r.Follow(r.Write(web, actions.Observe{})).Reaches(actions.Stalled, "no progress")
	r.Patch(web, `{"spec":{"progressDeadlineSeconds":600}}`)

	// Every other watch is turned away as too old, and the rest close after a moment.
	var watches atomic.Int64
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !request.URL.Query().Has("watch") {
			return next.RoundTrip(request)
		}
		if watches.Add(1)%2 == 0 {
			const expired = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`
			return &http.Response{
				StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(expired)),
			}, nil
		}
		ctx, cancel := context.WithCancel(request.Context())
		time.AfterFunc(300*time.Millisecond, cancel)
		return next.RoundTrip(request.WithContext(ctx))
	})
	restart := r.Follow(r.Write(web, actions.Restart{}))
	restart.Reaches(actions.Working, "")
	rollback := r.Follow(r.Write(web, actions.Rollback{}))
	rollback.EndsIn(actions.Done, "2/2 ready")
	rollback.Never(actions.Stalled)
	restart.EndsIn(actions.Replaced, "")
	restart.Never(actions.Stalled)
}

func TestRolloutThatLeavesPodsAlone(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	manual := r.Start(actions.KindStatefulSet, "manual", "updateStrategy: {type: OnDelete}")
	if offers := r.Follow(r.Write(manual, actions.Restart{})).Reaches(actions.Stalled, "OnDelete").Offers; offers != nil {
		t.Errorf("there is nothing to pause or to return to, and the offers are %s", actionstest.OfferLabels(offers))
	}
	canary := r.Start(actions.KindStatefulSet, "canary", "replicas: 3", "updateStrategy: {rollingUpdate: {partition: 2}}")
	r.ExpectSaid(r.Follow(r.Write(canary, actions.Restart{})).EndsIn(actions.Done, "3/3 ready").Notes, "leaves 2 of 3")
	if updated := r.Read(canary).Updated; updated != 1 {
		t.Errorf("done with %d updated", updated)
	}
}
