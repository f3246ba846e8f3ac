package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// patience is how long a run is tried again after faults, in a cluster that answers, before its creator is told.
const patience = 2 * time.Minute

var (
	errMissed = problem.New("I was not running, or could not reach the cluster, until it was too late. Nothing was changed.",
		"Ask for it now if it is still needed.")
	errNoChannel = problem.New("I am no longer in the schedule’s channel, so I could not post what happens. Nothing was changed.",
		"Invite me again.")
)

// fire puts the run that is due on record, as made or as not made, and only then notes that in the schedule. A replica that dies in
// between leaves the next attempt to find the record.
func (k *Scheduler) fire(ctx context.Context, id string) error {
	s, err := k.Shelf.Get(ctx, id) // Someone may have skipped the run a moment ago, on another replica.
	window, due := s.Due(k.Clock.Now())
	if err != nil || !due {
		return err
	}
	err = k.submit(ctx, s, window)
	if err != nil && !errors.Is(err, intake.ErrRedelivered) {
		since, _ := k.failing.LoadOrStore(s.Key(window), k.Clock.Now())
		if !problem.IsLasting(err) && k.Clock.Since(since.(time.Time)) < patience {
			return err
		}
		// The attempt may have failed by using up its time.
		declining, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryInterval)
		defer cancel()
		err = k.Intake.Decline(declining, s, window, err)
	}
	if err != nil && !errors.Is(err, intake.ErrRedelivered) {
		return err
	}
	k.failing.Delete(s.Key(window))
	_, err = k.Shelf.Update(ctx, id, func(s *schedule.Schedule) error {
		s.Settle(window.Start)
		return nil
	})
	return err
}

// submit asks for a run as the schedule's creator would, if they typed it now in its channel.
func (k *Scheduler) submit(ctx context.Context, s schedule.Schedule, window wallclock.Window) error {
	if !k.Clock.Now().Before(schedule.Closes(window)) {
		return errMissed
	}
	switch member, err := k.InChannel(ctx, s.Card.Channel); {
	case err != nil:
		return problem.Slack(err)
	case !member:
		return errNoChannel
	}
	person, err := k.People.Identify(ctx, s.Creator.ID, s.Card.Channel)
	if err != nil {
		return problem.Slack(err)
	}
	creator, err := k.Intake.Gate.Admit(ctx, person)
	if err == nil {
		_, err = k.Intake.Submit(ctx, intake.RunOf(s, window, creator))
	}
	if problem.IsExpected(err) && person.Unread != nil {
		return problem.Slack(person.Unread) // The grant may be there.
	}
	return err
}
