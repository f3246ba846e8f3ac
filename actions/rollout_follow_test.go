package actions_test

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
)

// slowRollout starts a rollout whose pods are not ready within the test.
func (r *rig) slowRollout(spec ...string) actions.Target {
	r.t.Helper()
	r.NeedsSimulator()
	web := r.run(actions.KindDeployment, "web", append(spec, "replicas: 2")...)
	r.patch(web, `{"spec":{"template":{
		"metadata":{"annotations":{"sandbox.deckhand.dev/ready-after":"1h"}},
		"spec":{"containers":[{"name":"app","readinessProbe":{"initialDelaySeconds":3600}}]}
	}}}`)
	return web
}

func TestRolloutEndings(t *testing.T) {
	t.Parallel()
	for state, test := range map[actions.State]struct {
		event  func(*rig, actions.Target)
		offers string
	}{
		actions.Paused:   {func(r *rig, web actions.Target) { r.patch(web, `{"spec":{"paused":true}}`) }, "Resume"},
		actions.Replaced: {func(r *rig, web actions.Target) { r.write(web, actions.Restart{}) }, ""},
		actions.Deleted:  {(*rig).remove, ""},
	} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			web := r.slowRollout()
			trail := r.follow(r.write(web, actions.Observe{}))
			if offers := offerLabels(trail.reaches(actions.Working, "0/2").Offers); offers != "Pause, Roll back" {
				t.Errorf("offers while working: %s", offers)
			}
			r.patch(web, `{"spec":{"replicas":3}}`) // A new generation, and the same rollout.
			trail.reaches(actions.Working, "0/3")
			test.event(r, web)
			if offers := offerLabels(trail.endsIn(state, "").Offers); offers != test.offers {
				t.Errorf("offers at the end: %s", offers)
			}
			reports, _ := trail.snapshot()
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
	r := newRig(t)
	web := r.slowRollout()
	watch := r.write(web, actions.Observe{})
	r.patch(web, `{"spec":{"paused":true}}`)
	watch.Receipt.At = time.Now().Add(-2 * time.Hour)
	watch.Deadline = watch.Receipt.At.Add(time.Hour)
	trail := r.follow(lingering(watch))
	trail.reaches(actions.Paused, "")
	r.patch(web, `{"spec":{"paused":false}}`)
	trail.reaches(actions.Working, "0/2")
	r.remove(web)
	trail.endsIn(actions.Deleted, "")
}

func TestFollowingEndsAtTheDeadline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	slow := r.write(r.slowRollout(), actions.Observe{})
	finished := r.write(r.run(actions.KindDeployment, "api"), actions.Observe{})
	// A follower that takes over late still looks once.
	slow.Deadline, finished.Deadline = time.Now().Add(-time.Hour), time.Now().Add(-time.Hour)
	r.follow(slow).endsIn(actions.Unwatched, "0/2 updated and ready")
	finished.Last = r.follow(finished).endsIn(actions.Done, "1/1 ready")
	r.must(r.cluster.Follow(t.Context(), finished, func(progress actions.Progress) { t.Errorf("reported again: %+v", progress) }))
}

func TestAnOldMissedDeadlineIsNoVerdict(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.slowRollout("progressDeadlineSeconds: 1")
	r.follow(r.write(web, actions.Observe{})).reaches(actions.Stalled, "no progress")
	r.patch(web, `{"spec":{"progressDeadlineSeconds":600}}`)

	// Every other watch is turned away as too old, and the rest close after a moment.
	var watches atomic.Int64
	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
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
	restart := r.follow(r.write(web, actions.Restart{}))
	restart.reaches(actions.Working, "")
	rollback := r.follow(r.write(web, actions.Rollback{}))
	rollback.endsIn(actions.Done, "2/2 ready")
	rollback.never(actions.Stalled)
	restart.endsIn(actions.Replaced, "")
	restart.never(actions.Stalled)
}

func TestRolloutThatLeavesPodsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	manual := r.run(actions.KindStatefulSet, "manual", "updateStrategy: {type: OnDelete}")
	if offers := r.follow(r.write(manual, actions.Restart{})).reaches(actions.Stalled, "OnDelete").Offers; offers != nil {
		t.Errorf("there is nothing to pause or to return to, and the offers are %s", offerLabels(offers))
	}
	canary := r.run(actions.KindStatefulSet, "canary", "replicas: 3", "updateStrategy: {rollingUpdate: {partition: 2}}")
	r.expectSaid(r.follow(r.write(canary, actions.Restart{})).endsIn(actions.Done, "3/3 ready").Notes, "leaves 2 of 3")
	if updated := r.read(canary).Updated; updated != 1 {
		t.Errorf("done with %d updated", updated)
	}
}
