// Package scheduler keeps the schedules of one cluster: it stores those that are agreed to, submits each run when its time comes, and
// has their cards kept true. It knows no Slack.
//
// A schedule belongs to no replica. Any may submit a run, and the journal takes one record of it.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
)

const (
	// tickInterval spaces the looks at the schedules in memory.
	tickInterval = 250 * time.Millisecond
	// standbyDelay is how long the other replicas leave a run to the first, so that they seldom all plan it.
	standbyDelay = 2 * time.Second
	// retryInterval spaces the attempts at whatever has failed.
	retryInterval = 5 * time.Second
	// attemptTimeout bounds one attempt, such as the plan of a park.
	attemptTimeout = time.Minute
)

// Format stores the schedules of the named cluster.
func Format(cluster string) shelf.Format[schedule.Schedule] {
	return shelf.Format[schedule.Schedule]{
		Name: "schedule", Version: schedule.Version, ID: func(s schedule.Schedule) string { return s.ID }, Encode: schedule.Encode,
		Decode: func(data []byte) (schedule.Schedule, error) {
			s, err := schedule.Decode(data)
			return s.In(cluster), err
		},
	}
}

// Cards tells people of schedules. See package cards.
type Cards interface {
	ShowSchedule(ctx context.Context, s schedule.Schedule) error
	RemindOfEnd(ctx context.Context, s schedule.Schedule) error
}

// Scheduler is one replica's part in keeping the schedules. It is safe for concurrent use.
type Scheduler struct {
	Shelf  *shelf.Shelf[schedule.Schedule]
	Intake *intake.Intake
	People access.People
	Cards  Cards
	// InChannel reports whether the bot could post a card there.
	InChannel func(ctx context.Context, channel string) (bool, error)
	// Ready reports whether the cluster answers, and its caches are filled. IsFirst picks one of the live replicas.
	Ready, IsFirst func() bool

	Clock   clock.Clock
	Log     *slog.Logger
	OnPanic func(cause any, attributes ...any)

	// busy has the chores that are under way. Failing has, by the key of a run, when its attempts began to fail.
	busy, failing sync.Map
}

// Run does what is due until ctx ends.
func (k *Scheduler) Run(ctx context.Context) {
	var chores sync.WaitGroup
	defer chores.Wait()
	start := func(name, id string, do func(context.Context, string) error) {
		if _, busy := k.busy.LoadOrStore(name+id, true); !busy {
			chores.Go(func() {
				defer k.busy.Delete(name + id)
				k.attempt(ctx, name, id, do)
			})
		}
	}
	for k.pause(ctx, tickInterval) {
		all := k.Shelf.All()
		if len(all) == 0 || !k.Ready() {
			k.failing.Clear() // A cluster that is away is waited for.
			continue
		}
		now, first := k.Clock.Now(), k.IsFirst()
		for _, s := range all {
			if window, due := s.Due(now); due && (first || now.Sub(window.Start) >= standbyDelay) {
				start("run", s.ID, k.fire)
			}
			if first && k.needsUpkeep(s, now) {
				start("look after", s.ID, k.lookAfter)
			}
		}
	}
}

func (k *Scheduler) pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-k.Clock.After(length):
		return true
	}
}

// attempt does one chore. After a failure it pauses, and so keeps the next attempt from beginning.
func (k *Scheduler) attempt(ctx context.Context, name, id string, do func(context.Context, string) error) {
	defer func() {
		if cause := recover(); cause != nil {
			k.OnPanic(cause, "schedule", id)
			k.pause(ctx, retryInterval)
		}
	}()
	bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	if err := do(bounded, id); err != nil && !errors.Is(err, shelf.ErrNotFound) && ctx.Err() == nil {
		k.Log.Warn("cannot "+name+" a schedule; trying again", "schedule", id, "error", err)
		k.pause(ctx, retryInterval)
	}
}

var errOver = problem.New("The schedule has been cancelled or is gone, so I could not renew it.", "Type its command again for a new one.")

// Book stores the schedule that a record asks for, if the gate still allows it. It may be called again for the same record.
func (k *Scheduler) Book(ctx context.Context, record change.Record) error {
	wanted, renews := schedule.From(record), record.Timing.Booking.Renews
	if renews != "" {
		wanted.ID = renews
	}
	stored, err := k.Shelf.Get(ctx, wanted.ID)
	switch {
	case err == nil && (renews == "" || stored.Request == record.ID):
		return nil
	case err != nil && !errors.Is(err, shelf.ErrNotFound):
		return err
	case !k.Shelf.Ready() || !k.Intake.Journal.Ready():
		return errors.New("the schedules have not been listed yet")
	}
	if err := k.Intake.Gate.MayBegin(ctx, record); err != nil {
		return err
	}
	if err := schedule.CheckRoom(wanted, k.Shelf.All()); err != nil {
		return err
	}
	if renews == "" {
		wanted.Shown = wanted.Digest() // The record's last card is the schedule's first.
		err = k.Shelf.Create(ctx, wanted)
	} else {
		_, err = k.Shelf.Update(ctx, renews, func(s *schedule.Schedule) error { return s.Renew(wanted) })
	}
	switch {
	case errors.Is(err, shelf.ErrExists):
		return nil
	case errors.Is(err, shelf.ErrNotFound), errors.Is(err, schedule.ErrOver):
		return errOver
	}
	return err
}
