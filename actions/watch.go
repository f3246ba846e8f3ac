package actions

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const (
	// rejudgeInterval lets verdicts that depend on time be reached. It costs no API call.
	rejudgeInterval = time.Second
	// firstLookTimeout is how long a follower that starts after its deadline gets for one look.
	firstLookTimeout = 10 * time.Second
	// longestWait is how long after its write a change stays under watch while it waits for a person, as a paused rollout does.
	longestWait = 24 * time.Hour
)

// watchUntil calls judge on every change in what is watched, and reports each result that differs from
// the last. A result with no State is not reported.
//
// Working and Stalled keep it watching until [Watch.Deadline], if there is one; Working then
// becomes Unwatched. Done keeps it watching if what is watched lingers. Any other state ends it, unless its
// end is awaited, and so does a judge that returns stop, with any state but Working.
func watchUntil(
	ctx context.Context, c *Cluster, watch Watch, what watched, report func(Progress), judge func(snapshot) (progress Progress, stop bool),
) error {
	f := &follower{watch: watch, watched: what, report: report, last: watch.Last}
	err := f.run(ctx, c, judge)
	if refusal, ok := errors.AsType[*Refusal](explain(err, what.target)); ok && ctx.Err() == nil {
		f.giveUp(refusal.Cause)
	}
	return err
}

// follower is the state of one call to watchUntil.
type follower struct {
	watch   Watch
	watched watched
	report  func(Progress)
	last    Progress
	deploys deployWatch
	// resumed is when a wait for a person last ended, if the change has a deadline.
	resumed time.Time
}

// run fails only if ctx ends, or RBAC forbids a list.
func (f *follower) run(ctx context.Context, c *Cluster, judge func(snapshot) (Progress, bool)) error {
	what := f.watched
	if f.needsOnlyTarget(snapshot{}) {
		what = watched{target: what.target}
	}
	subscribed := c.subscribe(what)
	defer func() { subscribed.close() }()
	events := &explainer{read: func(pod *corev1.Pod) []podhealth.Event { return podEvents(ctx, c.client, pod) }}
	ticker := time.NewTicker(rejudgeInterval)
	defer ticker.Stop()
	lookBy := time.Now().Add(firstLookTimeout)
	var refusedSince time.Time
	for ctx.Err() == nil {
		if now, current := subscribed.look(); current {
			lookBy, refusedSince, now.last, now.explainer = time.Time{}, time.Time{}, f.last, events
			progress, stop := judge(now)
			if inForce := progress.State != "" && !progress.Overwritten; f.watch.Timed && inForce && now.object != nil {
				progress.DeployedBy = f.deploys.deployedBy(now.object, f.watch)
			}
			f.tell(progress)
			if stop || progress.State != "" && !f.goesOn() {
				return ctx.Err()
			}
			if f.needsOnlyTarget(now) {
				subscribed.keepOnlyTarget()
			} else if f.watched.ownPods && !subscribed.watched.ownPods {
				narrow := subscribed
				subscribed = c.subscribe(f.watched)
				narrow.close()
				continue
			}
		} else if err := subscribed.forbidden(); err == nil {
			refusedSince = time.Time{}
		} else if refusedSince = cmp.Or(refusedSince, time.Now()); time.Since(refusedSince) > listwatch.RefusalGrace {
			return err
		}
		if now, end := time.Now(), f.end(); !end.IsZero() && now.After(end) && now.After(lookBy) {
			f.giveUp("")
			return nil
		}
		select {
		case <-ctx.Done():
		case <-subscribed.changed:
		case <-ticker.C:
		}
	}
	return ctx.Err()
}

func (f *follower) needsOnlyTarget(now snapshot) bool {
	suspect := now.workload != nil && now.workload.ready < now.workload.replicas && f.watch.Receipt.onProbation(now)
	return f.watched.targetOnlyOnceDone && f.last.State == Done && !suspect
}

func (f *follower) tell(progress Progress) {
	if progress.State == "" || reflect.DeepEqual(progress, f.last) {
		return
	}
	if f.awaitsPerson() && progress.State != f.last.State && !f.watch.Deadline.IsZero() {
		// The wait does not count against the change, which gets its whole time again.
		f.resumed = time.Now()
	}
	f.last = progress
	f.report(progress)
}

func (f *follower) awaitsPerson() bool {
	return f.last.State != "" && f.last.State == f.watched.awaitsEndOf && !f.watch.Linger.IsZero()
}

func (f *follower) goesOn() bool {
	state := f.last.State
	lingers := state == Done && f.watched.lingers && time.Now().Before(f.watch.Linger)
	return state == Working || state == Stalled || lingers || f.awaitsPerson()
}

// end is when to stop, as things stand. Zero is never.
func (f *follower) end() time.Time {
	switch {
	case f.last.State == Done && !f.watch.Linger.IsZero():
		return f.watch.Linger
	case f.awaitsPerson():
		return f.watch.Receipt.At.Add(longestWait)
	case !f.resumed.IsZero():
		return f.resumed.Add(f.watch.Deadline.Sub(f.watch.Receipt.At))
	}
	return f.watch.Deadline
}

// giveUp lets a verdict stand, and otherwise says that there is none.
func (f *follower) giveUp(cause string) {
	if f.last.State != Working && f.last.State != "" {
		return
	}
	progress := f.last
	progress.State = Unwatched
	if cause != "" {
		progress.Cause = cause
	}
	f.tell(progress)
}
