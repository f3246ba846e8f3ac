package cards

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// card is the only writer of one record's message.
type card struct {
	*Painter
	job *engine.Job
	// shown is what Slack has. Absent is set once it is clear that there will be no message.
	shown  view.Message
	absent bool
	// excused is set once the asker has been told that the card is late.
	excused bool
	// edited is when the latest edit ended, well or not.
	edited time.Time
}

func (c *card) record() change.Record {
	record, _ := c.job.Snapshot()
	return record
}

// deliver brings the message and its thread up to date.
func (c *card) deliver(ctx context.Context) error {
	if c.record().Card.Message == "" && !c.absent {
		if err := c.place(ctx); err != nil {
			return err
		}
	}
	record := c.record()
	switch {
	case record.Card.Yielded:
		return nil
	case record.Card.Successor != "":
		return c.job.Save(ctx, (*change.Record).Yield)
	case !c.absent && !reflect.DeepEqual(c.Scene().Card(record), c.shown):
		var sent view.Message
		urgent := record.State() != change.Applied || record.Main().Progress.State != actions.Working
		err := c.Slack.Edit(ctx, record.Card.Channel, record.Card.Message, urgent, func() chat.Message {
			sent = c.Scene().Card(c.record())
			return chat.Message(sent)
		})
		c.edited = time.Now()
		if err := c.unlessPermanent(err); err != nil {
			return err
		}
		c.shown = sent
	}
	for _, notice := range c.Scene().Notices(record) {
		if err := c.notify(ctx, record.Card, notice); err != nil {
			return err
		}
	}
	return nil
}

// repair draws the stored record once more, if an edit of this replica's may have landed over the next owner's. That happens to a
// replica that stalls, and goes on before it learns that it has lost the record.
func (c *card) repair(ctx context.Context) {
	const recent = 5 * time.Second
	if time.Since(c.edited) > recent {
		return
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	// The owner may edit meanwhile, so this ends only once the record has stood still across an edit.
	for drawn := ""; ; {
		record, err := c.job.ReadOther(ctx, c.record().ID)
		if err != nil || record.Revision == drawn || record.Card.Successor != "" {
			return
		}
		render := func() chat.Message { return chat.Message(c.Scene().Card(record)) }
		if err := c.Slack.Edit(ctx, record.Card.Channel, record.Card.Message, true, render); err != nil {
			return
		}
		drawn = record.Revision
	}
}

// place finds the record its message: an earlier tap's, or a new one.
func (c *card) place(ctx context.Context) error {
	record := c.record()
	if record.State() == change.Failed {
		c.tellAsker(ctx, record, nil)
		return nil
	}
	message, err := c.inherit(ctx, record)
	if err != nil {
		return err
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	var told []string
	if message == "" {
		record = c.record()
		c.excuseDelay(ctx, record)
		c.shown, told = c.Scene().Card(record), view.ToldByCard(record)
		message, err = c.Slack.Post(ctx, record.Card.Channel, record.Card.Thread, chat.Message(c.shown))
		if chat.IsPermanent(err) {
			c.tellAsker(ctx, record, err)
		}
		if err != nil {
			return c.unlessPermanent(err)
		}
	}
	return c.job.Save(ctx, func(r *change.Record) error { return r.Place(message, told) })
}

// excuseDelay gives the asker a first reply in private, when their card has to queue for the channel.
func (c *card) excuseDelay(ctx context.Context, record change.Record) {
	if tell := c.job.Asker(); tell != nil && !c.excused && c.Slack.PostDelay(record.Card.Channel) > cardDelay {
		c.excused = true
		tell(ctx, problem.News(c.Scene().Card(record).Text+".", "Its card follows, as soon as Slack takes more messages in this channel."))
	}
}

// inherit asks the earlier tap's record for its message, and waits until its owner has let go. It returns "" if there is none to have.
func (c *card) inherit(ctx context.Context, record change.Record) (string, error) {
	id := record.Card.Predecessor
	if id == "" {
		return "", nil
	}
	earlier, err := c.job.AmendOther(ctx, id, func(r *change.Record) error { return r.Succeed(record.ID) })
	for pause := backoff.New(50*time.Millisecond, time.Second); err == nil && !earlier.Card.Yielded && !earlier.Closed; {
		if err = pause.Wait(ctx); err == nil {
			earlier, err = c.job.ReadOther(ctx, id)
		}
	}
	if errors.Is(err, change.ErrMovedOn) {
		return "", nil
	}
	return earlier.Card.Message, err
}

// tellAsker stands in for a card, when the change failed before it had one or Slack refuses it.
func (c *card) tellAsker(ctx context.Context, record change.Record, refusal error) {
	c.absent = true
	title := view.Title(record.Plan())
	news := problem.New("I cannot post the card for “"+title+"” here. Its state is: "+string(record.State())+".",
		"Invite me to the channel again. “history” shows how it ends.")
	if chat.IsRestricted(refusal) {
		news.Next = "This channel does not let me post; its manager can allow that. “history” shows how it ends."
	}
	if failure := record.Steps[0].Failure; record.State() == change.Failed {
		news = problem.New(title+": "+failure.Cause, failure.Next)
	}
	if tell := c.job.Asker(); tell != nil {
		tell(ctx, cmp.Or[error](c.job.Failure(), news))
	} else if err := c.Slack.Whisper(ctx, record.Card.Channel, "", record.Asker.ID, chat.Message(c.Scene().Problem(news))); err != nil {
		c.Log.Warn("cannot reach the asker", "record", record.ID, "error", err)
	}
}

// notify posts a notice in the card's thread. An alarm that cannot be posted there goes to the audit channel.
func (c *card) notify(ctx context.Context, place change.Card, notice view.Notice) error {
	if c.absent && !notice.Alarm {
		return nil
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	_, err := c.Slack.PostAside(ctx, place.Channel, cmp.Or(place.Thread, place.Message), chat.Message(notice.Message))
	if chat.IsPermanent(err) && notice.Alarm && c.Audit != nil {
		err = c.Audit.Send(ctx, notice.Message)
	}
	if err := c.unlessPermanent(err); err != nil {
		return err
	}
	return c.job.Save(ctx, func(r *change.Record) error { return r.Tell(notice.Key) })
}

// unlessPermanent lets go of an error that trying again will not cure, such as that of a deleted card.
func (c *card) unlessPermanent(err error) error {
	if chat.IsPermanent(err) {
		c.Log.Error("Slack refuses a card", "record", c.record().ID, "error", err)
		return nil
	}
	return err
}
