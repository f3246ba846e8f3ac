package router

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

func showHandover(ctx context.Context, c *call, r reading) (view.Message, error) {
	ways := recreated(ctx, c.sites)
	active, err := records(c, r, activeIn(c.sites, ways))
	active.Recreated = ways
	shift := report.Shift{Active: active}
	shift.Unavailable = slices.Compact(slices.Sorted(slices.Values(append(unlistable(c.sites), active.Unavailable...))))
	shift.Workloads, shift.Gaps = survey(ctx, c.sites, r)
	scene := c.scene()
	message := withSchedules(c, report.Handover(scene, r.Read, shift, r.sharedBy), r.Target)
	return report.Noting(scene, message, blindSpots(ctx, c.sites, workloadKinds...)), err
}

// takeOver sends the caller the news of each change in a handover that they may act on, and tells the channel that it has.
func takeOver(ctx context.Context, c *call, tap command.Read) error {
	if err := checkFresh(c); err != nil {
		return err
	}
	var outcome report.Takeover
	unknown, reaches := slices.Clone(c.sites.silent), map[string]error{c.out.place.Channel: nil}
	for _, at := range c.sites.admitted {
		if !at.Journal.Ready() {
			unknown = append(unknown, at.Name)
			continue
		}
		there := c.within(at)
		there.site = at
		for _, record := range at.Journal.Open() {
			if report.IsHandedOver(tap, record.ID) && record.Assignable() {
				takeOverRecord(ctx, there, record, reaches, &outcome)
			}
		}
	}
	if len(unknown) > 0 {
		outcome.Left = append(outcome.Left, view.Unavailable(unknown)+" Tap again in a moment.")
	}
	if len(outcome.Taken) > 0 && !c.event.Ephemeral {
		news := chat.Message(report.TakenOver(c.scene(), c.person.Signature(), outcome))
		under := chat.Place{Channel: c.out.place.Channel, Thread: cmp.Or(c.out.place.Thread, c.event.Message)}
		if _, err := c.router.Slack.Post(ctx, under, chat.Public{Full: news, Withheld: news}); err != nil {
			c.router.Log.Warn("cannot tell the channel of a takeover; each card says so", "channel", under.Channel, "error", err)
		}
	}
	if len(outcome.Taken) == 0 && len(outcome.Left)+outcome.Hidden > 0 {
		c.auditRefusal(ctx, report.NothingTakenOver)
	}
	c.out.reply(ctx, report.TakeoverReceipt(c.scene(), outcome))
	return nil
}

// takeOverRecord adds one record to the outcome. Reaches has what [checkReach] said of each channel.
func takeOverRecord(ctx context.Context, c *call, record change.Record, reaches map[string]error, outcome *report.Takeover) {
	me := c.person.Signature()
	if record.Notified().ID == me.ID {
		outcome.Had++
		return
	}
	if !c.site.who.SeesRecord(record) {
		outcome.Hidden++
		return
	}
	_, err := c.authorize(ctx, access.TakeOver{Record: record})
	if _, known := reaches[record.Card.Channel]; err == nil && !known {
		reaches[record.Card.Channel] = checkReach(ctx, c, record.Card.Channel)
	}
	if err = cmp.Or(err, reaches[record.Card.Channel]); err == nil {
		var moved error
		err = amend(ctx, c, record, audit.Request, "assigned", func(r *change.Record) error {
			moved = r.Assign(c.router.Clock.Now(), me)
			return moved
		})
		if errors.Is(moved, change.ErrMovedOn) {
			return // It has just ended, or another tap of theirs came first.
		}
	}
	if title := words.Title(record.Plan()); err != nil {
		outcome.Left = append(outcome.Left, title+" stays with @"+record.Notified().Name+". "+problem.From(err).Cause)
	} else {
		outcome.Taken = append(outcome.Taken, title)
	}
}

// checkReach makes sure that a mention in another channel would reach the caller. Slack whispers only to those who are in it.
func checkReach(ctx context.Context, c *call, channel string) error {
	message := c.scene().ShortMessage("You are taking over changes whose cards are in this channel. Their news comes in those threads.")
	err := c.router.Slack.Whisper(ctx, channel, "", c.event.User, chat.Message(message))
	if chat.IsPermanent(err) {
		return problem.New("Its card is in a channel where I cannot reach you. Join that, and tap again.", "")
	}
	if err != nil {
		return problem.Slack(err)
	}
	return nil
}
