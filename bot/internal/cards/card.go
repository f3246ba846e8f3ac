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
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// cardWriter is the only writer of one record's message.
type cardWriter struct {
	*Painter
	job *engine.Job
	// shown is what Slack has. Absent is set once it is clear that there will be no message.
	shown  chat.Message
	absent bool
	// confided is the phase that the asker was last shown in private.
	confided phase
	// excused is set once the asker has been told that the card is late.
	excused bool
	// requests has what was last drawn for each channel of the approvers.
	requests map[string]chat.Public
	// edited is when the latest edit ended, well or not.
	edited time.Time
}

func (c *cardWriter) record() change.Record {
	record, _ := c.job.Snapshot()
	return record
}

// deliver brings the message and its thread up to date.
func (c *cardWriter) deliver(ctx context.Context) error {
	if c.record().Card.Message == "" && !c.absent {
		if err := c.place(ctx); err != nil {
			return err
		}
	}
	// The asker's card does not wait for a channel of the approvers that Slack fails for now.
	asking := c.askApprovers(ctx)
	return cmp.Or(c.deliverCard(ctx), asking)
}

func (c *cardWriter) deliverCard(ctx context.Context) error {
	record := c.record()
	switch {
	case record.Card.Yielded:
		return nil
	case record.Card.Successor != "":
		return c.job.Save(ctx, (*change.Record).Yield)
	case !c.absent:
		if err := c.update(ctx, record); err != nil {
			return err
		}
	}
	for _, notice := range card.Notices(c.Scene(), record) {
		if err := c.notify(ctx, record, notice); err != nil {
			return err
		}
	}
	return nil
}

// update edits the message, unless it shows the record already.
func (c *cardWriter) update(ctx context.Context, record change.Record) error {
	withheld, err := c.Slack.Withholds(ctx, PlaceOf(record))
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(Draw(c.Scene(), record).Version(withheld), c.shown) {
		priority := chat.Verdict
		if record.State() == change.Applied && record.Main().Progress.State == actions.Working {
			priority = chat.Progress
		}
		if err := c.unlessPermanent(c.edit(ctx, priority)); err != nil {
			return err
		}
	}
	if withheld {
		c.confide(ctx, record)
	}
	return nil
}

// edit draws the record as it stands when its turn comes.
func (c *cardWriter) edit(ctx context.Context, priority chat.Priority) error {
	record := c.record()
	sent, err := c.Slack.Edit(ctx, PlaceOf(record), record.Card.Message, priority, func() chat.Public { return Draw(c.Scene(), c.record()) })
	if c.edited = time.Now(); err == nil || chat.IsPermanent(err) {
		c.shown = sent
	}
	return err
}

// repair draws the stored record once more, if an edit of this replica's may have landed over its successor's. That happens to a
// replica that stalls, and goes on before it learns that it has lost the record.
func (c *cardWriter) repair(ctx context.Context) {
	const recent = 5 * time.Second
	if time.Since(c.edited) > recent {
		return
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	c.redraw(ctx, func() (change.Record, error) { return c.job.ReadOther(ctx, c.record().ID) })
}

// redraw edits the card of a record that is another replica's. That one may edit meanwhile, so each attempt reads the record afresh,
// and this ends only once the record has stood still across an edit.
func (p *Painter) redraw(ctx context.Context, read func() (change.Record, error)) {
	for drawn := ""; ; {
		record, err := read()
		if err != nil || record.Revision == drawn || record.Card.Successor != "" {
			return
		}
		render := func() chat.Public {
			if latest, err := read(); err == nil {
				record = latest
			}
			return Draw(p.Scene(), record)
		}
		if _, err := p.Slack.Edit(ctx, PlaceOf(record), record.Card.Message, chat.Verdict, render); err != nil {
			return
		}
		drawn = record.Revision
	}
}

// place finds the record its message: an earlier tap's, or a new one.
func (c *cardWriter) place(ctx context.Context) error {
	record := c.record()
	// A schedule's creator is not there to be told in private.
	if record.State() == change.Failed && record.Timing.Run == nil {
		c.tellAsker(ctx, record, nil)
		return nil
	}
	earlier, err := c.inherit(ctx, record)
	if err != nil {
		return err
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	if earlier.Message == "" {
		return c.open(ctx)
	}
	return c.job.Save(ctx, func(r *change.Record) error {
		return errors.Join(r.Place(earlier.Message, nil), r.Share(earlier.SharedBy))
	})
}

// open posts a line that stays true, notes it in the record, and only then makes it the card. So whatever fails on the way, a message
// that no record knows of never says how a change stands.
func (c *cardWriter) open(ctx context.Context) error {
	record, scene := c.record(), c.Scene()
	c.excuseDelay(ctx, record)
	message, err := c.Slack.Post(ctx, PlaceOf(record), public(card.Opening(scene, record), card.WithheldOpening(scene, record)))
	if err == nil {
		err = c.job.Save(ctx, func(r *change.Record) error { return r.Place(message, card.ToldByCard(record)) })
	}
	if err == nil {
		err = c.edit(ctx, chat.First)
	}
	if chat.IsPermanent(err) {
		c.tellAsker(ctx, record, err)
	}
	return c.unlessPermanent(err)
}

// excuseDelay gives the asker a first reply in private, when their card has to queue for the channel.
func (c *cardWriter) excuseDelay(ctx context.Context, record change.Record) {
	if tell := c.job.Asker(); tell != nil && !c.excused && c.Slack.PostDelay(record.Card.Channel) > cardDelay {
		c.excused = true
		tell(ctx, problem.News(card.Draw(c.Scene(), record).Text+".", "Its card follows, as soon as Slack takes more messages in this channel."))
	}
}

// inherit asks the earlier tap's record for its card, and waits until its replica has let go. There may be none to have.
func (c *cardWriter) inherit(ctx context.Context, record change.Record) (change.Card, error) {
	id := record.Card.Predecessor
	if id == "" {
		return change.Card{}, nil
	}
	earlier, err := c.job.AmendOther(ctx, id, func(r *change.Record) error { return r.ClaimCard(record.ID) })
	for pause := backoff.New(50*time.Millisecond, time.Second); err == nil && !earlier.Card.Yielded && !earlier.Closed; {
		if err = pause.Wait(ctx); err == nil {
			earlier, err = c.job.ReadOther(ctx, id)
		}
	}
	if errors.Is(err, change.ErrMovedOn) {
		return change.Card{}, nil
	}
	return earlier.Card, err
}

// tellAsker stands in for a card, when the change failed before it had one or Slack refuses it.
func (c *cardWriter) tellAsker(ctx context.Context, record change.Record, refusal error) {
	c.absent = true
	title := words.Title(record.Plan())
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
	} else {
		c.whisper(ctx, record, "", c.Scene().Problem(news))
	}
}

// notify posts a notice in the card's thread. An alarm that cannot be posted there goes to the audit channel.
func (c *cardWriter) notify(ctx context.Context, record change.Record, notice card.Notice) error {
	if c.absent && !notice.Alarm {
		return nil
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	under := PlaceOf(record)
	under.Thread = cmp.Or(under.Thread, record.Card.Message)
	withheld := card.WithheldNotice(c.Scene(), record, notice)
	if notice.Channel != "" {
		under = chat.Place{Channel: notice.Channel, Thread: notice.Thread, Agreed: under.Agreed && notice.Channel == under.Channel}
		withheld = card.WithheldEmergency(c.Scene(), record)
	}
	_, err := c.Slack.PostAside(ctx, under, public(notice.Message, withheld))
	if chat.IsPermanent(err) && notice.Alarm && c.Audit != nil {
		err = c.Audit.Send(ctx, notice.Message)
	}
	if err := c.unlessPermanent(err); err != nil {
		return err
	}
	return c.job.Save(ctx, func(r *change.Record) error { return r.Tell(notice.Key) })
}

// unlessPermanent lets go of an error that trying again will not cure, such as that of a deleted card.
func (c *cardWriter) unlessPermanent(err error) error {
	if chat.IsPermanent(err) {
		c.Log.Error("Slack refuses a card", "record", c.record().ID, "error", err)
		return nil
	}
	return err
}
