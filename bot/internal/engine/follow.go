package engine

import (
	"context"
	"reflect"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// followers keep the progress of a record's writes current. Only the driver's goroutine calls them.
type followers struct {
	config  *Config
	job     *Job
	spawn   func(func())
	running []follower
}

type follower struct {
	watch change.Watch
	// stop returns once the follower has.
	stop func()
}

func newFollowers(config *Config, job *Job, spawn func(func())) *followers {
	return &followers{config: config, job: job, spawn: spawn}
}

// reconcile stops the followers that the record no longer calls for, and starts those that it lacks.
func (f *followers) reconcile(ctx context.Context, record change.Record) {
	wanted := record.Watches()
	f.running = slices.DeleteFunc(f.running, func(each follower) bool {
		if i := slices.IndexFunc(wanted, each.watch.Equal); i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
			return false
		}
		each.stop()
		return true
	})
	for _, watch := range wanted {
		following, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		f.running = append(f.running, follower{watch, func() { cancel(); <-done }})
		subject := f.subjectOf(&record.Steps[watch.Step], watch)
		f.spawn(func() {
			defer close(done)
			f.follow(following, subject)
		})
	}
}

// subject is what one follower knows. It is kept off the follower's stack, which lasts as long as a timer.
type subject struct {
	watch  change.Watch
	asked  actions.Watch
	isHold bool
	// stored is the progress that the record has, and last the latest that was reported.
	stored, last actions.Progress
}

func (f *followers) subjectOf(step *change.Step, watch change.Watch) *subject {
	plan, _ := step.Latest()
	return &subject{watch: watch, isHold: step.Hold, stored: step.Progress, last: step.Progress, asked: actions.Watch{
		Plan: &plan, Receipt: step.Receipt, Last: step.Progress, Deadline: step.Receipt.At.Add(f.config.FollowTimeout), Linger: watch.Linger,
		Timed: step.Timer.State.InForce() && !step.Hold,
	}}
}

func (f *followers) follow(ctx context.Context, s *subject) {
	err := f.config.Cluster.Follow(ctx, s.asked, func(progress actions.Progress) { f.take(ctx, s, progress) })
	if ctx.Err() == nil {
		f.finish(ctx, s.watch, s.last, err)
	}
}

// take stores or shows one report.
func (f *followers) take(ctx context.Context, s *subject, progress actions.Progress) {
	s.last = progress
	if s.isHold && progress.Overwritten && f.endAsReleased(ctx, s.watch.Step, s.asked.Plan.Change.Fields()) {
		return
	}
	if mustStore(s.stored, progress) {
		if f.store(ctx, s.watch, progress) != nil {
			return
		}
		s.stored = progress
	}
	f.job.show(s.watch.Step, progress)
}

// finish notes that a follower has returned by itself.
func (f *followers) finish(ctx context.Context, watch change.Watch, last actions.Progress, err error) {
	if err != nil {
		f.config.Log.Warn("cannot follow a change", "record", f.job.id, "error", err)
	}
	if last.State == actions.Working {
		last = actions.Progress{State: actions.Unwatched, Summary: "The change was made, but I cannot follow it."}
		if problem.IsExpected(err) {
			last.Cause = problem.From(err).Cause
		}
	}
	// This fails only if the watch is no longer wanted.
	_ = f.job.Save(ctx, func(r *change.Record) error { return r.EndWatch(watch, f.config.Clock.Now(), last) })
}

// store saves a verdict, and leaves the trail of a timer that it ends. Such a verdict also ends the watch, which must not cut this short.
func (f *followers) store(ctx context.Context, watch change.Watch, progress actions.Progress) error {
	if progress.DeployedBy != "" {
		var cancel context.CancelFunc
		ctx, cancel = WithGrace(ctx)
		defer cancel()
	}
	if err := f.job.Save(ctx, func(r *change.Record) error { return r.Report(watch, f.config.Clock.Now(), progress) }); err != nil {
		return err
	}
	if record := f.job.current(); progress.DeployedBy != "" && record.Steps[watch.Step].Timer.State == change.Deployed {
		f.config.Auditor.NotReverted(ctx, record, watch.Step)
	}
	return nil
}

// endAsReleased reports whether the hold that is step i is gone because a person released it through the bot, and if so notes who. The
// hold's watch can see that write before the release's own record has had its turn to say so.
func (f *followers) endAsReleased(ctx context.Context, i int, hold actions.Fields) bool {
	by, released := change.Releaser(f.config.Journal.Open(), f.job.id, i)
	if released {
		// If this fails, the release has told the record already, or still will.
		_ = f.job.Save(ctx, func(r *change.Record) error { return r.Supersede(i, hold, f.config.Clock.Now(), by) })
	}
	return released
}

// mustStore reports whether progress has a verdict or an offer that the record lacks. People are shown neither before it is stored.
func mustStore(stored, progress actions.Progress) bool {
	return progress.State != stored.State || progress.Overwritten != stored.Overwritten || progress.Revision != stored.Revision ||
		progress.GitMatches != stored.GitMatches || progress.DeployedBy != stored.DeployedBy || !reflect.DeepEqual(progress.Offers, stored.Offers)
}
