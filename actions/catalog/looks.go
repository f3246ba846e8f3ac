package catalog

import (
	"context"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// The catalog watches no pods. A crash shows as a dip in a workload's ready count, and a dip leads to a look at that workload's pods. A
// pod that never gets ready causes no dip, so a workload is also followed, by looking again, for as long as it is unsettled or unwell.
const (
	// dipDelay lets the statuses of a crash come in, and lookGap is the least time between two looks at one workload.
	dipDelay = 250 * time.Millisecond
	lookGap  = 2 * time.Second
	// A workload is followed every soonestLook at first. Most deploys and scales are over before the first look. Later the gap is a share
	// of the time that it has been followed, up to latestLook.
	soonestLook = 3 * time.Second
	latestLook  = time.Minute
	lookAgeRate = 20
	// lookCostRate times as long as a look took passes before the next, so a large workload is looked at seldom.
	lookCostRate = 10
	lookTimeout  = 30 * time.Second
	// Each queue has so many workers. Those that follow rest between looks.
	lookWorkers = 2
	followPause = 50 * time.Millisecond
)

// Examiner reads from the cluster what the catalog's watches do not show.
type Examiner interface {
	// Look judges a workload or a Job, whose verdict so far is last.
	Look(ctx context.Context, target actions.Target, last health.Verdict) (health.Verdict, error)
	// Sweep returns the pods of a namespace that are not OK. With withUse it asks the metrics API too.
	Sweep(ctx context.Context, namespace string, withUse bool) ([]metav1.ObjectMeta, error)
	// Suspects returns what may have a trouble that its pods do not show.
	Suspects(ctx context.Context, namespace string) (health.Suspects, error)
	ReadSync(context.Context, owners.Syncer) (owners.Sync, error)
}

// look is what is known of the pods of a workload that is being followed.
type look struct {
	verdict health.Verdict
	// since is when the following began, began when the latest look did, and changed when the workload's status last changed.
	since, began, changed time.Time
	// owed is set by a dip or a suspect pod, until a look has begun after it.
	owed time.Time
	took time.Duration
}

// errand is a look at a target, a new reading of a CronJob's clock, or a read of a syncer.
type errand struct {
	target actions.Target
	syncer unique.Handle[owners.Syncer]
}

type errands = workqueue.TypedDelayingInterface[errand]

func (c *Catalog) runErrands(ctx context.Context, queue errands, pause time.Duration) {
	for {
		next, closed := queue.Get()
		if closed {
			return
		}
		if ctx.Err() == nil && c.runErrand(ctx, next) {
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
		queue.Done(next)
	}
}

// runErrand reports whether it asked the cluster.
func (c *Catalog) runErrand(ctx context.Context, e errand) bool {
	switch {
	case e.target.Name == "":
		_ = c.readSync(ctx, e.syncer) // It is read again for as long as it is known to fail.
		return true
	case e.target.Kind.Can(actions.Scheduled):
		c.mu.Lock()
		defer c.mu.Unlock()
		if r := c.lookUp(e.target); r != nil {
			c.awaitRun(r)
			c.settle(r)
		}
		return false
	}
	return c.lookAt(ctx, e.target)
}

// awaitRun has a CronJob judged again when its next run would be overdue. It needs the catalog's lock.
func (c *Catalog) awaitRun(r *record) {
	if wait := time.Until(r.schedule.Due.Add(health.LateRun)); wait > 0 {
		c.routine.AddAfter(errand{target: c.targetOf(r)}, wait)
	}
}

// noteChange decides whether a change from old, which may be nil, to r calls for a look. It needs the catalog's lock.
func (c *Catalog) noteChange(old, r *record) {
	dipped := old != nil && r.ready < old.ready && r.ready < r.replicas
	if r.kind == actions.KindJob { // Its count is of completions. A last container that ends well makes its pod unready too.
		dipped = old != nil && !old.unsettled && r.unsettled
	}
	subject := c.lookUp(c.targetOf(r))
	if r.isPart() {
		// A part speaks only for a controller that has no status of its own.
		if subject = c.controllerRecord(r); subject != nil && !subject.inferred && !subject.kind.Custom() {
			return
		}
	}
	if subject == nil || !subject.hasPods() {
		return
	}
	l, now, task := c.looks[subject.uid], time.Now(), errand{target: c.targetOf(subject)}
	if l != nil {
		l.changed = now
	}
	switch {
	case subject.ended:
		delete(c.looks, subject.uid)
	case dipped, l != nil && l.verdict.Level.Unhealthy():
		l = c.follow(subject, subject.statusVerdict())
		l.owed = now
		c.urgent.AddAfter(task, max(dipDelay, time.Until(l.began.Add(max(lookGap, l.took*lookCostRate)))))
	case l == nil && subject.behind:
		// Its controller has yet to act, and says so with a new status.
	case l == nil && subject.unsettled && old == nil && r.feed != nil && !r.feed.listed.Load():
		c.follow(subject, notLooked)
		c.routine.Add(task)
	case l == nil && subject.unsettled:
		c.follow(subject, subject.statusVerdict())
		c.urgent.AddAfter(task, soonestLook)
	case l != nil && !subject.unsettled && l.owed.IsZero() && l.verdict.Level < health.Unknown:
		delete(c.looks, subject.uid)
	}
}

var notLooked = health.Verdict{Level: health.Unknown, Code: health.NotLooked}

// follow returns the look of a record. One that it begins has the given verdict for the meantime. It needs the catalog's lock.
func (c *Catalog) follow(r *record, meantime health.Verdict) *look {
	if c.looks[r.uid] == nil {
		c.looks[r.uid] = &look{verdict: meantime, since: time.Now()}
	}
	return c.looks[r.uid]
}

// lookAt looks at the pods of a target, and reports false if it is no longer followed.
func (c *Catalog) lookAt(ctx context.Context, target actions.Target) bool {
	c.mu.RLock()
	l, followed := c.looks[target.UID]
	var last health.Verdict
	if followed {
		last = l.verdict
	}
	c.mu.RUnlock()
	if !followed {
		return false
	}
	began := time.Now()
	bounded, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	verdict, err := c.Examiner.Look(bounded, target, last)
	switch {
	case ctx.Err() != nil:
		return true // A listing has given up on it, and it is still in a queue.
	case err != nil && (last.Level.Unhealthy() || kube.IsGone(err, target)):
		verdict = last
	case err != nil:
		verdict = health.Verdict{Level: health.Unknown, Code: health.Unreadable}
	}
	c.Store(target, verdict, began)
	return true
}

// Store takes the verdict of a look at a workload or a Job that began at that time, unless a later one is known.
func (c *Catalog) Store(target actions.Target, verdict health.Verdict, began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.lookUp(target)
	if r == nil || !r.hasPods() {
		return
	}
	status := r.statusVerdict()
	if verdict.Code.OfNeighbor() {
		verdict = status // Nothing worse was found in its pods.
	}
	l := c.follow(r, verdict)
	if began.Before(l.began) {
		return
	}
	l.verdict, l.began, l.took = verdict, began, time.Since(began)
	if l.owed.Before(began) {
		l.owed = time.Time{}
	}
	statusTellsAll := verdict.Level == status.Level && verdict.Code == status.Code && !r.unsettled
	if r.ended || statusTellsAll && l.owed.IsZero() {
		delete(c.looks, r.uid)
	} else {
		c.routine.AddAfter(errand{target: c.targetOf(r)}, l.gap())
	}
	c.settle(r)
}

// gap is how long to wait for the next look. What is known to be wrong is looked at less often: a change of its status prompts a look.
func (l *look) gap() time.Duration {
	gap := time.Since(l.since) / lookAgeRate
	if l.verdict.Level == health.Broken {
		gap *= 4
	}
	return min(max(soonestLook, gap, l.took*lookCostRate), latestLook)
}
