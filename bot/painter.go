package bot

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// A card waits this long for its write, so that a quick refusal reaches the asker alone. A step
// waits less: the steppers on the card that it takes over must go inert.
const (
	cardDelay = 2 * time.Second
	stepDelay = 250 * time.Millisecond
)

// painter is the only writer of a record's message.
type painter struct {
	*job
	// shown is what Slack has. cardless is set once it is clear that there will be no card.
	shown    chat.Message
	cardless bool
	// excused is set once the asker has been told that the card is late.
	excused bool
}

// paint keeps the card true, and returns nil once it has delivered the one that follows driven.
func (j *job) paint(ctx context.Context, driven <-chan struct{}) error {
	delay := cardDelay
	if j.snapshot().Card.Predecessor != "" {
		delay = stepDelay
	}
	select {
	case <-j.presentable.done:
	case <-time.After(delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	p, pause := &painter{job: j}, newBackoff(30*time.Second)
	for {
		last := false
		select {
		case <-driven:
			last = true
		default:
		}
		if err := p.deliver(ctx); err != nil {
			if ctx.Err() == nil {
				j.log.Warn("cannot deliver a card; trying again", "record", j.id, "error", err)
			}
			if err := pause.wait(ctx); err != nil {
				return err
			}
			continue
		}
		if last {
			return nil
		}
		select {
		case <-j.dirty:
		case <-driven:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *painter) deliver(ctx context.Context) error {
	if p.snapshot().Card.Message == "" && !p.cardless {
		if err := p.place(ctx); err != nil {
			return err
		}
	}
	record := p.snapshot()
	if p.cardless || record.Card.Successor != "" {
		return nil
	}
	if !reflect.DeepEqual(p.publicScene().Card(record), p.shown) {
		var sent chat.Message
		urgent := record.State != journal.Applied || record.Progress.State != actions.Working
		err := p.chat.Edit(ctx, record.Card.Channel, record.Card.Message, urgent, func() chat.Message {
			sent = p.publicScene().Card(p.snapshot())
			return sent
		})
		if err := p.unlessPermanent(err); err != nil {
			return err
		}
		p.shown = sent
	}
	for _, notice := range p.publicScene().Notices(record) {
		if err := p.notify(ctx, record.Card, notice); err != nil {
			return err
		}
	}
	return nil
}

// place finds the record its message: an earlier step's, or a new one.
func (p *painter) place(ctx context.Context) error {
	record := p.snapshot()
	if record.State == journal.Failed {
		p.tellAsker(ctx, record)
		return nil
	}
	message, err := p.inheritMessage(ctx, record)
	if err != nil {
		return err
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var told []string
	if message == "" {
		record = p.snapshot()
		p.excuseDelay(ctx, record)
		p.shown, told = p.publicScene().Card(record), view.ToldByCard(record)
		if message, err = p.chat.Post(ctx, record.Card.Channel, record.Card.Thread, p.shown); chat.IsPermanent(err) {
			p.tellAsker(ctx, record)
			return p.unlessPermanent(err)
		} else if err != nil {
			return err
		}
	}
	return p.save(ctx, func(r *journal.Record) error {
		r.Card.Message, r.Card.Told = message, told
		return nil
	})
}

// excuseDelay gives the asker a first reply in private, when their card has to queue for the channel.
func (p *painter) excuseDelay(ctx context.Context, record journal.Record) {
	if p.tell == nil || p.excused || p.chat.PostDelay(record.Card.Channel) <= cardDelay {
		return
	}
	p.excused = true
	p.tell(ctx, &view.Problem{Cause: p.publicScene().Card(record).Text + ".", Next: "Its card follows, as soon as Slack takes more messages in this channel.", Harmless: true})
}

// inheritMessage asks the earlier step for its message, and waits until its owner has let go.
func (p *painter) inheritMessage(ctx context.Context, record journal.Record) (string, error) {
	if record.Card.Predecessor == "" {
		return "", nil
	}
	err := p.amendOther(ctx, record.Card.Predecessor, func(r *journal.Record) error {
		if r.Card.Successor != "" && r.Card.Successor != record.ID {
			return errMovedOn
		}
		r.Card.Successor = record.ID
		return nil
	})
	if errors.Is(err, errMovedOn) {
		return "", nil
	}
	for pause := newBackoff(time.Second); err == nil; err = pause.wait(ctx) {
		if earlier, err := p.journal.Get(ctx, record.Card.Predecessor); err != nil || earlier.Closed {
			return earlier.Card.Message, err
		}
	}
	return "", err
}

// tellAsker stands in for a card: when the change failed before it had one, or Slack refuses it.
func (p *painter) tellAsker(ctx context.Context, record journal.Record) {
	p.cardless = true
	news := &view.Problem{Cause: "I cannot post the card for “" + view.Title(record.Plan) + "” here. Its state is: " + string(record.State) + ".", Next: "Invite me to the channel again. “history” shows how it ends."}
	p.mu.Lock()
	refusal := p.refusal
	p.mu.Unlock()
	if record.State == journal.Failed {
		news = &view.Problem{Cause: view.Title(record.Plan) + ": " + record.Failure.Cause, Next: record.Failure.Next}
	}
	if p.tell != nil {
		p.tell(ctx, cmp.Or[error](refusal, news))
	} else if err := p.chat.Whisper(ctx, record.Card.Channel, "", record.Asker.ID, p.publicScene().Problem(news)); err != nil {
		p.log.Warn("cannot reach the asker", "record", p.id, "error", err)
	}
}

func (p *painter) notify(ctx context.Context, card journal.Card, notice view.Notice) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	_, err := p.chat.PostAside(ctx, card.Channel, cmp.Or(card.Thread, card.Message), notice.Message)
	if err := p.unlessPermanent(err); err != nil {
		return err
	}
	return p.save(ctx, func(r *journal.Record) error {
		r.Card.Told = append(slices.Clone(r.Card.Told), notice.Key)
		return nil
	})
}

// unlessPermanent lets go of an error that trying again will not cure, such as a deleted card.
func (p *painter) unlessPermanent(err error) error {
	if chat.IsPermanent(err) {
		p.log.Error("Slack refuses a card", "record", p.id, "error", err)
		return nil
	}
	return err
}
