package bot

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// linger is how long a change stays under watch in case something undoes it. An autoscaler holds
// back a scale-down for five minutes.
const linger = 6 * time.Minute

// oversee follows a change that was made and runs its timer, until both are over.
func (j *job) oversee(ctx context.Context) error {
	if err := j.releaseAbsorbed(ctx); err != nil {
		return err
	}
	for {
		record := j.snapshot()
		announced := record.Announced.Equal(record.Receipt.At)
		if announced && (record.Card.Successor != "" || record.Followed && !record.Timer.State.Pending()) {
			return nil
		}
		following, stopFollowing := context.WithCancel(ctx)
		var follower sync.WaitGroup
		follower.Go(func() { j.follow(following, record) })

		var err error
		if !announced {
			err = j.announce(ctx, record)
		}
		due := false
		if err == nil {
			due, err = j.awaitTimer(ctx, record)
		}
		stopFollowing()
		follower.Wait()
		if due {
			err = j.revert(ctx)
		}
		if err != nil && !errors.Is(err, errMovedOn) {
			return err
		}
	}
}

// follow keeps the card's progress current for the record's latest write.
func (j *job) follow(ctx context.Context, record journal.Record) {
	defer j.contain()
	defer j.presentable.open()
	if record.Followed {
		return
	}
	watch := actions.Watch{
		Plan: record.Plan, Receipt: record.Receipt, Last: record.Progress,
		Deadline: record.Receipt.At.Add(j.config.FollowTimeout), Linger: record.Receipt.At.Add(linger),
	}
	if record.Timer.State == journal.Reverted {
		watch.Plan, watch.Linger = *record.Timer.Revert, time.Time{}
	} else if record.Timer.State.Pending() && record.Timer.Deadline.After(watch.Linger) {
		watch.Linger = record.Timer.Deadline
	}
	stored := record.Progress
	report := func(progress actions.Progress) {
		// A card must not show an offer, nor a thread a verdict, that the record does not hold.
		if progress.State != stored.State || !reflect.DeepEqual(progress.Offers, stored.Offers) {
			if j.save(ctx, func(r *journal.Record) error { settle(r, progress); return nil }) != nil {
				return
			}
			stored = progress
		}
		j.show(&progress)
		j.presentable.open()
	}
	err := j.cluster.Follow(ctx, watch, report)
	if ctx.Err() != nil {
		return
	}
	last := j.snapshot().Progress
	if err != nil {
		j.log.Warn("cannot follow a change", "record", j.id, "error", err)
		if last.State == actions.Working {
			last = actions.Progress{State: actions.Unwatched, Summary: "The change was made, but I cannot follow it."}
			if problem, ok := view.Refusal(err); ok {
				last.Cause = problem.Cause
			}
		}
	}
	// This fails only if the job is over.
	_ = j.save(ctx, func(r *journal.Record) error {
		settle(r, last)
		r.Followed = true
		// A revert that reached only some pods is still owed.
		if r.Timer.State == journal.Reverted && last.State == actions.Failed {
			r.Timer.State, r.Timer.Attempts, r.Timer.Cause = journal.Failing, record.Timer.Attempts+1, cmp.Or(last.Cause, last.Summary)
		}
		return nil
	})
	j.show(&last)
}

func settle(record *journal.Record, progress actions.Progress) {
	record.Progress = progress
	if progress.State != actions.Working && record.Settled.IsZero() {
		record.Settled = time.Now()
	}
}
