package router

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// mentionLife is how late Slack may deliver a mention that still changes something.
const mentionLife = 2 * time.Minute

// writers has the verbs that ask for something other than one action on one target.
var writers = map[command.Verb]func(context.Context, *call, command.Write) error{
	command.Freeze:   freeze,
	command.Unfreeze: unfreezeAll,
	command.Park:     park,
	command.Unpark:   unparkAll,
	command.Hold:     holdByHand,
	command.Release:  releaseByName,
	command.Watch:    startWatch,
	command.Unwatch:  unwatchNamed,
}

// serveWrite shows a change's form, or makes the change.
func serveWrite(ctx context.Context, c *call, write command.Write) error {
	c.change = write.Change
	switch handle, special := writers[write.Verb]; {
	case special:
		return handle(ctx, c, write)
	case write.Change.Action == nil:
		return errUnknownVerb
	case write.Form && write.Change.Right() != rights.Drain:
		return showForm(ctx, c, write)
	case lacksReason(ctx, c, write.Terms):
		return errLacksReason
	case write.Stepper && write.From != nil:
		return stepInView(ctx, c, write)
	case write.Stepper:
		_, err := submit(ctx, c, intake.Stepper{Change: write.Change, Message: c.event.Message}, write.Terms)
		return err
	}
	_, err := submit(ctx, c, intake.One{Change: write.Change}, write.Terms)
	return err
}

// submit hands a change to the intake of the call's cluster. It returns the record once its first write has been tried, and none for an
// event that Slack has delivered before.
func submit(ctx context.Context, c *call, wanted intake.Change, terms command.Terms) (record change.Record, err error) {
	request := intake.Request{
		Asker: c.site.who, Change: wanted, Terms: terms, Key: requestKey(c), GoesBack: c.undoes,
		Origin: intake.Origin{Channel: c.out.place.Channel, Thread: c.out.place.Thread, Delivery: c.event.Delivery, Tell: c.tell},
	}
	switch stale := checkFresh(c); {
	case stale != nil:
		err = cmp.Or(c.site.Intake.CheckRepeat(ctx, request), stale)
	case c.submitInEach != nil:
		record, err = c.submitInEach(c.site.Intake, request)
	default:
		record, err = c.site.Intake.Submit(ctx, request)
	}
	switch {
	case errors.Is(err, intake.ErrRedelivered):
		return record, nil
	case err == nil && c.out.modal != "" && !record.State().Abandoned():
		c.say(ctx, "The card in the channel takes it from here.")
	}
	return record, err
}

// requestKey is the same for every repeat of a request: a second delivery of a command, or a second tap on a button.
func requestKey(c *call) string {
	if c.ticket == nil || c.ticket.Nonce == "" {
		return c.event.Delivery
	}
	asked, _ := json.Marshal(c.change) // it was decoded from JSON
	return c.ticket.Nonce + " " + string(asked)
}

// checkFresh refuses a request that the person made, or was offered, too long ago.
func checkFresh(c *call) error {
	now := c.router.Clock.Now()
	switch {
	case c.event.Kind == chat.Mention && !c.event.Sent.IsZero() && now.Sub(c.event.Sent) > mentionLife:
		return problem.New("Slack delivered this message late, so I did not act on it.", "Send it again if it is still needed.")
	case c.ticket != nil && now.Sub(c.ticket.Issued) > journal.ButtonLife:
		expired := problem.New("This button has expired, so nothing was changed.", "Start from how things are now.")
		expired.Changed = c.change.Target
		return expired
	}
	return nil
}

// stepInView serves a tap on a stepper in a private view, which is inert while the write is in flight and then shows the new count.
func stepInView(ctx context.Context, c *call, write command.Write) error {
	viewer, from := *c, *write.From
	if from.Target.Cluster == "" && command.IsListing(from) && c.router.Fleet.Several() {
		known, _ := knownClusters(c) // the tap's own cluster is one
		viewer.site = nil
		viewer.sites, _ = enter(ctx, c.person, known) // a view that cannot be drawn stays as it is
	} else if from.Target.Cluster != "" {
		from.Target.Cluster = c.site.Name
	}
	draw := func(stepping view.Stepping) {
		if !c.out.canRedraw() {
			return
		}
		if message, err := answer(ctx, &viewer, reading{Read: from, stepping: stepping}); err == nil {
			c.out.redraw(ctx, message)
		}
	}
	var inert sync.WaitGroup
	inert.Go(func() {
		defer c.contain()
		draw(view.Stepping{Change: write.Change})
	})
	record, err := submit(ctx, c, intake.Stepper{Change: write.Change, Message: c.event.Message}, write.Terms)
	inert.Wait()
	if len(record.Steps) > 0 && record.State() == change.Applied {
		draw(view.Stepping{Change: write.Change, Done: true})
	} else {
		draw(view.Stepping{})
	}
	return err
}
