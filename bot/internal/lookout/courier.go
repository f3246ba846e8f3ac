package lookout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/threads"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// editGap is the least time between two edits of a card of many troubles, which can change many times a second.
const editGap = 2 * time.Second

// errNotMine stops an update of a card that has gone, or that another replica has seen to.
var errNotMine = errors.New("the card needs nothing from this replica")

// courier keeps one card's message true. It has a goroutine of its own, so that a slow post or diagnosis holds no other card up.
type courier struct {
	*Lookout
	channel, id string
	wake        chan struct{}
	stop        context.CancelFunc

	// shown is the edition that Slack has. Posted is a message that the board may not know of yet.
	shown  int
	posted string
	// explainAfter is set when a read for the card has failed.
	explainAfter time.Time
}

// sendCouriers wakes the courier of each card of a board.
func (l *Lookout) sendCouriers(ctx context.Context, board watch.Board) {
	for _, card := range board.Cards {
		if card.Silent {
			continue
		}
		c := l.couriers[card.ID]
		if c == nil {
			ctx, stop := context.WithCancel(ctx)
			c = &courier{Lookout: l, channel: board.Channel, id: card.ID, wake: make(chan struct{}, 1), stop: stop, shown: -1}
			l.couriers[card.ID] = c
			l.working.Go(func() { c.run(ctx) })
		}
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

// dismissCouriers ends those whose card is on none of the boards.
func (l *Lookout) dismissCouriers(boards []watch.Board) {
	for id, c := range l.couriers {
		if !slices.ContainsFunc(boards, func(b watch.Board) bool { return b.Card(id) != nil }) {
			c.stop()
			delete(l.couriers, id)
		}
	}
}

func (c *courier) run(ctx context.Context) {
	defer c.contain()
	for pause := backoff.New(tick, 30*time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		switch err := c.deliver(ctx); {
		case err == nil, errors.Is(err, errNotMine):
			pause.Reset()
			continue
		case ctx.Err() == nil && !errors.Is(err, errTroubleGone):
			c.Log.Warn("cannot deliver a watch's card; trying again", "channel", c.channel, "error", err)
		}
		_ = pause.Wait(ctx) // The loop ends with ctx.
	}
}

// card returns the card as this replica last saw it.
func (c *courier) card() (watch.Card, error) {
	board, _ := c.Boards.Known(watch.BoardID(c.channel))
	if card := board.Card(c.id); card != nil {
		return *card, nil
	}
	return watch.Card{}, errNotMine
}

// amend edits the stored card.
func (c *courier) amend(ctx context.Context, edit func(*watch.Card) error) (card watch.Card, err error) {
	_, err = c.Boards.Update(ctx, watch.BoardID(c.channel), func(board *watch.Board) error {
		stored := board.Card(c.id)
		if stored == nil {
			return errNotMine
		}
		err := edit(stored)
		card = *stored
		return err
	})
	return card, err
}

func (c *courier) deliver(ctx context.Context) error {
	card, err := c.card()
	if err == nil {
		card, err = c.explain(ctx, card)
	}
	if err == nil && card.Message == "" {
		card, err = c.open(ctx)
	}
	if err == nil && card.Edition != c.shown {
		err = c.edit(ctx, card)
	}
	for _, notice := range card.Owed {
		if err == nil {
			err = c.notify(ctx, notice)
		}
	}
	return err
}

// open posts a line that stays true, and notes it on the board. So a message that no board knows of never says how a trouble stands.
func (c *courier) open(ctx context.Context) (watch.Card, error) {
	if c.posted == "" {
		card, err := c.amend(ctx, func(card *watch.Card) error {
			if !card.TakeTurn(c.Clock.Now(), c.Replica) {
				return errNotMine
			}
			return nil
		})
		if err != nil {
			return card, err
		}
		post := c.Slack.Post
		if len(card.Troubles) == 0 {
			post = c.Slack.PostAside
		}
		graceful, cancel := engine.WithGrace(ctx)
		defer cancel()
		c.posted, err = post(graceful, chat.Place{Channel: c.channel}, c.public(report.WatchOpening(c.Scene(), card)))
		if chat.IsPermanent(err) {
			c.Log.Error("Slack refuses a watch's card", "channel", c.channel, "error", err)
		} else if err != nil {
			return card, err
		}
	}
	graceful, cancel := engine.WithGrace(ctx)
	defer cancel()
	card, err := c.amend(graceful, func(card *watch.Card) error {
		if card.Message == "" {
			card.Message, card.Claim, card.Silent = c.posted, watch.Claim{}, c.posted == ""
		}
		return nil
	})
	if err == nil && card.Silent {
		return card, errNotMine
	}
	if subject, isOne := card.Subject(); err == nil && isOne {
		c.working.Go(func() { c.noteThread(ctx, card, subject) })
	}
	return card, err
}

// noteThread lets a bare "why" in the card's thread mean its workload.
func (c *courier) noteThread(ctx context.Context, card watch.Card, subject actions.Target) {
	note := threads.Note{Channel: c.channel, Thread: card.Message, Subject: subject, At: c.Clock.Now()}
	if err := c.Threads.Put(ctx, note); err != nil && ctx.Err() == nil {
		c.Log.Warn("cannot note what a thread is about", "channel", c.channel, "error", err)
	}
}

// edit draws the card as it stands when its turn comes.
func (c *courier) edit(ctx context.Context, card watch.Card) error {
	priority := chat.Verdict
	switch {
	case c.shown < 0 && c.posted != "" && len(card.Troubles) > 0:
		priority = chat.First
	case card.Live() && (card.Many || len(card.Troubles) == 0):
		priority = chat.Progress
	}
	_, err := c.Slack.Edit(ctx, chat.Place{Channel: c.channel}, card.Message, priority, func() chat.Public {
		if latest, err := c.card(); err == nil {
			card = latest
		}
		scene := c.Scene()
		// Two people who tap the same remedy make one change.
		scene.Nonce = change.ID(fmt.Sprint(card.ID, card.Edition))
		return c.public(report.WatchCard(scene, card, c.writesOn(card)))
	})
	if chat.IsPermanent(err) {
		c.Log.Error("Slack refuses a watch's card", "channel", c.channel, "error", err)
	} else if err != nil {
		return err
	}
	if c.shown = card.Edition; card.Many {
		select {
		case <-ctx.Done():
		case <-time.After(editGap):
		}
	}
	return nil
}

// notify takes a notice off the board, which only one replica can, and posts it. It goes back if Slack does not take it.
func (c *courier) notify(ctx context.Context, notice watch.Notice) error {
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	card, err := c.amend(ctx, func(card *watch.Card) error {
		if !slices.Contains(card.Owed, notice) {
			return errNotMine
		}
		card.Owed = slices.DeleteFunc(card.Owed, func(owed watch.Notice) bool { return owed == notice })
		return nil
	})
	if err != nil {
		return err
	}
	under := chat.Place{Channel: c.channel, Thread: card.Message}
	if _, err = c.Slack.Post(ctx, under, c.public(report.WatchNotice(c.Scene(), card, notice))); err == nil || chat.IsPermanent(err) {
		return nil
	}
	_, failure := c.amend(ctx, func(card *watch.Card) error {
		card.Owed = append(card.Owed, notice)
		return nil
	})
	return errors.Join(err, failure)
}

func (l *Lookout) public(full view.Message) chat.Public {
	return chat.Public{Full: chat.Message(full), Withheld: chat.Message(report.WatchWithheld(l.Scene()))}
}

// writesOn lists what the bot wrote to a card's workloads and their autoscalers, from shortly before their trouble until its end. The
// newest comes first.
func (l *Lookout) writesOn(card watch.Card) (writes []report.PastWrite) {
	if len(card.Troubles) == 0 {
		return nil
	}
	since := card.Troubles[0].Began.Add(-health.RecentChange)
	bears := func(step change.Step) bool {
		wrote := step.State == change.Applied && !rights.OnlyReads(step.Plan.Right) && !step.Hold && step.Receipt.At.After(since)
		return wrote && slices.ContainsFunc(card.Troubles, func(t watch.Trouble) bool {
			return l.touches(step, t.Target) && (t.Ending == "" || step.Receipt.At.Before(t.Ended))
		})
	}
	for _, record := range l.recordsSince(since) {
		if i := slices.IndexFunc(record.Steps, bears); i >= 0 {
			writes = append(writes, report.PastWrite{By: record.Asker, Step: record.Steps[i]})
		}
	}
	slices.SortStableFunc(writes, func(a, b report.PastWrite) int { return b.Step.Receipt.At.Compare(a.Step.Receipt.At) })
	return writes
}

// touches reports whether a step wrote to the workload, to one of its pods or to its autoscaler.
func (l *Lookout) touches(step change.Step, workload actions.Target) bool {
	target := step.Target()
	switch {
	case target.Namespace != workload.Namespace:
		return false
	case target.Kind == actions.KindPod: // A record that is closed no longer says whose the pod was.
		return isAbout(step, workload) || target.IsNamedAsPodOf(workload.Name)
	case target.Kind.Can(actions.HasBounds):
		return slices.ContainsFunc(l.Catalog.ListAutoscalers(catalog.Query{Namespace: target.Namespace, Text: target.Name}),
			func(each actions.Autoscaler) bool {
				return each.Target.Name == target.Name && each.Workload.Name == workload.Name
			})
	}
	return isAbout(step, workload)
}
