package follow

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const (
	// rejudgeInterval lets verdicts that depend on time be reached. It costs no API call.
	rejudgeInterval = time.Second
	// longestWait is how long after its write a change stays under watch while it waits for a person, as a paused rollout does.
	longestWait = 24 * time.Hour
)

// Watcher follows changes in one cluster. Its followers share their caches: however many follow a workload, its pods are watched once.
// It is safe for concurrent use.
type Watcher struct {
	// Client is for what a follower has to read besides.
	Client *kube.Client
	// limiter leaves a slot for the lists of commands.
	limiter     *listwatch.Limiter
	targets     listwatch.Pool[kube.Object]
	pods        listwatch.Pool[*corev1.Pod]
	replicaSets listwatch.Pool[*appsv1.ReplicaSet]
	events      listwatch.Pool[*corev1.Event]
}

// NewWatcher returns a watcher that lists and watches through the client. It does no I/O.
func NewWatcher(client *kube.Client) *Watcher {
	return &Watcher{Client: client, limiter: client.Options.Limiter.Share(listwatch.MaxLists - 1)}
}

// Scope says what a follower keeps under watch.
type Scope struct {
	// Target is the one object that is watched, if it has a kind.
	Target actions.Target
	// OwnPods adds the pods of a workload target, and a Deployment's ReplicaSets.
	OwnPods bool
	// PodSelector adds, instead, the pods with these labels.
	PodSelector string
	// PodsOnNodeIn adds, instead, the pods of these namespaces that are on a node target and have not ended.
	PodsOnNodeIn []string
	// FailedCreates adds the events by which the target's controller says that it cannot create pods.
	FailedCreates bool
	// Lingers keeps a change that is Done under watch until [actions.Watch.Linger].
	Lingers bool
	// TargetOnlyOnceDone lets go of all but the target once the change is Done, unless it loses a ready pod while on probation.
	// A timer may keep it under watch for days.
	TargetOnlyOnceDone bool
	// AwaitsEndOf is a verdict that a person is likely to end. A watch that lingers at all goes on through it.
	AwaitsEndOf actions.State
	// StatusLags reports whether a Rollout's status is out of date in a way that the object alone does not show. It may be nil.
	StatusLags func(Snapshot) bool
}

// Until calls judge on every change in what is watched, and reports each result that differs from
// the last. A result with no State is not reported.
//
// Working and Stalled keep it watching until [actions.Watch.Deadline], if there is one; Working then
// becomes Unwatched. Done keeps it watching if what is watched lingers. Any other state ends it, unless its
// end is awaited, and so does a judge that returns stop, with any state but Working.
func (watcher *Watcher) Until(
	ctx context.Context, watch actions.Watch, scope Scope, report func(actions.Progress),
	judge func(Snapshot) (progress actions.Progress, stop bool),
) error {
	f := &follower{watch: watch, scope: scope, report: report, last: watch.Last}
	err := f.run(ctx, watcher, judge)
	if refusal, ok := errors.AsType[*actions.Refusal](kube.Explain(err, scope.Target)); ok && ctx.Err() == nil {
		f.giveUp(refusal.Cause)
	}
	return err
}

// follower is the state of one call to Until.
type follower struct {
	watch    actions.Watch
	scope    Scope
	report   func(actions.Progress)
	last     actions.Progress
	deploys  deployWatch
	unheeded unheededWatch
	// resumed is when a wait for a person last ended, if the change has a deadline.
	resumed time.Time
}

// run fails only if ctx ends, or RBAC forbids a list.
func (f *follower) run(ctx context.Context, watcher *Watcher, judge func(Snapshot) (actions.Progress, bool)) error {
	scope := f.scope
	if f.needsOnlyTarget(Snapshot{}) {
		scope = Scope{Target: scope.Target}
	}
	subscribed := watcher.subscribe(scope)
	defer func() { subscribed.close() }()
	events := &explainer{read: func(pod *corev1.Pod) []podhealth.Event { return watcher.Client.PodEvents(ctx, pod) }}
	ticker := time.NewTicker(rejudgeInterval)
	defer ticker.Stop()
	lookBy := time.Now().Add(kube.FirstLookTimeout)
	var refusedSince time.Time
	for ctx.Err() == nil {
		if seen := f.assess(subscribed, events, judge); seen.current {
			lookBy, refusedSince = time.Time{}, time.Time{}
			if seen.over {
				return ctx.Err()
			}
			if seen.needsOnlyTarget {
				subscribed.keepOnlyTarget()
			} else if f.scope.OwnPods && !subscribed.scope.OwnPods {
				narrow := subscribed
				subscribed = watcher.subscribe(f.scope)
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

// assessment is what one look means for the follower. The rest is unset unless the snapshot was current.
type assessment struct{ current, over, needsOnlyTarget bool }

// assess judges the present snapshot, and reports. It is apart from run so that a follower which waits has no snapshot on its stack.
func (f *follower) assess(subscribed *subscriptions, events *explainer, judge func(Snapshot) (actions.Progress, bool)) assessment {
	now, current := subscribed.look()
	if !current {
		return assessment{}
	}
	now.Last, now.explainer = f.last, events
	progress, stop := judge(now)
	progress = f.unheeded.mark(now, progress, f.scope.StatusLags)
	if inForce := progress.State != "" && !progress.Overwritten; f.watch.Timed && inForce && now.Object != nil {
		progress.DeployedBy = f.deploys.deployedBy(now.Object, f.watch)
	}
	f.tell(progress)
	return assessment{current: true, over: stop || progress.State != "" && !f.goesOn(), needsOnlyTarget: f.needsOnlyTarget(now)}
}

func (f *follower) needsOnlyTarget(now Snapshot) bool {
	suspect := now.Workload != nil && now.Workload.Ready < now.Workload.Replicas && now.OnProbation(f.watch.Receipt)
	return f.scope.TargetOnlyOnceDone && f.last.State == actions.Done && !suspect
}

func (f *follower) tell(progress actions.Progress) {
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
	return f.last.State != "" && f.last.State == f.scope.AwaitsEndOf && !f.watch.Linger.IsZero()
}

func (f *follower) goesOn() bool {
	state := f.last.State
	lingers := state == actions.Done && f.scope.Lingers && time.Now().Before(f.watch.Linger)
	return state == actions.Working || state == actions.Stalled || lingers || f.awaitsPerson()
}

// end is when to stop, as things stand. Zero is never.
func (f *follower) end() time.Time {
	switch {
	case f.last.State == actions.Done && !f.watch.Linger.IsZero():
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
	if f.last.State != actions.Working && f.last.State != "" {
		return
	}
	progress := f.last
	progress.State = actions.Unwatched
	if cause != "" {
		progress.Cause = cause
	}
	f.tell(progress)
}
