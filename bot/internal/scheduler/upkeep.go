package scheduler

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
)

// cardOf returns where the schedule's card is, and whether the record that asked for it has finished with that.
func (k *Scheduler) cardOf(s schedule.Schedule) (card schedule.Card, free bool) {
	if request, known := k.Intake.Journal.Known(s.ID); known {
		return schedule.CardOf(request), request.Closed
	}
	return s.Card, true
}

func owesReminder(s schedule.Schedule, now time.Time) bool { return s.EndsSoon(now) && !s.Reminded }

func (k *Scheduler) needsUpkeep(s schedule.Schedule, now time.Time) bool {
	card, free := k.cardOf(s)
	return free && (card != s.Card || s.Shown != s.Digest() || owesReminder(s, now) || s.Spent(now))
}

// lookAfter delivers one thing that the schedule owes, or deletes it once it is spent.
func (k *Scheduler) lookAfter(ctx context.Context, id string) error {
	s, err := k.Shelf.Get(ctx, id)
	if err != nil {
		return err
	}
	var note func(*schedule.Schedule)
	now := k.Clock.Now()
	switch card, _ := k.cardOf(s); {
	case card != s.Card:
		note = func(stored *schedule.Schedule) { stored.Card = card }
	case s.Shown != s.Digest():
		// If this edit lands on top of a newer one, the note says so, and the card is drawn again.
		err, note = k.Cards.ShowSchedule(ctx, s), func(stored *schedule.Schedule) { stored.Shown = s.Digest() }
	case owesReminder(s, now):
		err, note = k.Cards.RemindOfEnd(ctx, s), func(stored *schedule.Schedule) { stored.Reminded = stored.Request == s.Request }
	default:
		return k.Shelf.DeleteIf(ctx, id, func(stored schedule.Schedule) bool { return stored.Spent(now) })
	}
	if err != nil {
		return err
	}
	_, err = k.Shelf.Update(ctx, id, func(stored *schedule.Schedule) error {
		note(stored)
		return nil
	})
	return err
}
