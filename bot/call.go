package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

const (
	// callTimeout bounds a request up to its record, and replyTimeout each private reply.
	callTimeout  = 30 * time.Second
	replyTimeout = 20 * time.Second
	// patience is how long a person waits before they are told that they are waiting.
	patience = 4 * time.Second
)

// call is one request from one person, and the way back to them.
type call struct {
	*bot
	event   chat.Event
	place   view.Place
	ticket  view.Ticket
	request command.Stored
	// fault is why the event made no request. picked is the UID chosen in a picker.
	fault  error
	picked string
	// modal is the open modal that takes the replies, if there is one.
	modal string
	who   actor
}

func (c *call) run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if c.openModal(ctx) {
		return
	}
	if c.modal == "" {
		scene := c.scene()
		slow := time.AfterFunc(patience, func() { c.reply(ctx, scene.Say("The cluster is slow to answer. I am still on it.")) })
		defer slow.Stop()
	}
	if err := c.serve(ctx); err != nil {
		c.refuse(ctx, err)
	}
}

// contain keeps a panic on one of the call's side goroutines from ending the process.
func (c *call) contain() {
	if cause := recover(); cause != nil {
		c.chat.ReportPanic(cause, "user", c.event.User, "channel", c.place.Channel)
	}
}

// openModal spends the trigger before anything slow, as it lives for three seconds. It reports
// whether that was all there was to do.
func (c *call) openModal(ctx context.Context) (done bool) {
	named := c.request.Change.Target.Name != "" || c.request.Record != "" || c.picked != ""
	if c.fault != nil || !c.request.AskReason && (!c.request.Form || !named) {
		return false
	}
	modal := c.scene().Loading()
	if c.request.AskReason {
		modal = c.scene().ReasonForm(c.request)
	}
	var err error
	switch {
	case c.modal == "" && c.event.Trigger != "":
		c.modal, err = c.chat.OpenModal(ctx, c.event.Trigger, modal)
	case c.modal != "" && c.request.AskReason:
		err = c.chat.UpdateModal(ctx, c.modal, modal)
	}
	if err != nil {
		// A form falls back to buttons, as it does for a mention.
		c.log.Warn("cannot open a modal", "user", c.event.User, "error", err)
	}
	return c.request.AskReason
}

// serve takes a request down the pipeline.
func (c *call) serve(ctx context.Context) (err error) {
	if c.who, err = c.identify(ctx, c.event.User, c.place.Channel); err != nil {
		return err
	}
	// Approvers need no grant of their own, and anyone may withdraw what they asked for.
	if decide, ok := verdicts[c.request.Verb]; ok && c.who.Member {
		return c.onRecord(ctx, decide)
	}
	if err := c.admit(ctx, &c.who); err != nil {
		return err
	}
	if c.fault != nil {
		return c.fault
	}
	if err := c.checkChannel(ctx); err != nil {
		return err
	}
	if err := c.request.Validate(); err != nil {
		return err
	}
	if amend, ok := amendments[c.request.Verb]; ok {
		return c.onRecord(ctx, amend)
	}
	return c.dispatch(ctx)
}

// dispatch settles what the request is about, and then reads, asks or changes.
func (c *call) dispatch(ctx context.Context) error {
	spec, _ := command.Lookup(c.request.Verb)
	if len(spec.Kinds) > 0 || c.request.Change.Action != nil {
		if c.request.Change.Target.Name == "" && c.picked == "" {
			return c.offerPicker(ctx, spec)
		}
		target, err := c.resolve(ctx, spec)
		if err != nil {
			return err
		}
		c.request = c.request.At(target)
	}
	switch {
	case c.request.Verb == command.Freeze:
		return c.freeze(ctx)
	case c.request.Verb == command.Unfreeze:
		return c.unfreeze(ctx)
	case c.request.Change.Action == nil:
		return c.show(ctx)
	case c.request.Form:
		return c.showForm(ctx)
	case c.request.Step && c.request.From != nil:
		return c.step(ctx)
	}
	_, err := c.change(ctx)
	return err
}

func (c *call) checkChannel(ctx context.Context) error {
	member, err := c.chat.InChannel(ctx, c.place.Channel)
	if err != nil || member || c.request.Verb == command.Help {
		return err
	}
	name, err := c.chat.Name(ctx)
	if err != nil {
		return err
	}
	return &view.Problem{
		Cause: "I am not in this conversation, so I could not post what happens. Nothing was changed.",
		Next:  "In a channel, invite me with /invite @" + name + " and try again. I do not work in direct messages.",
	}
}

// scene draws for the caller, with buttons for what they may do.
func (c *call) scene() view.Scene {
	scene, scope := c.publicScene(), c.who.scope
	scene.Place, scene.Nonce = c.place, rand.Text()[:12]
	scene.Can = func(right actions.Right, namespace string) bool {
		return c.switchedOff(right) == nil && scope.May(string(right), namespace)
	}
	return scene
}

// publicScene draws for everyone: each click is judged when it comes.
func (b *bot) publicScene() view.Scene {
	return view.Scene{
		Cluster: b.config.ClusterName, Prefix: b.config.CommandPrefix, Now: time.Now(),
		Can: func(right actions.Right, _ string) bool { return b.switchedOff(right) == nil },
	}
}

// reply shows a message to the caller alone, even if the request has run out of time.
func (c *call) reply(ctx context.Context, message chat.Message) {
	c.deliver(ctx, message, false)
}

// redraw is reply in place of the private message that was clicked.
func (c *call) redraw(ctx context.Context, message chat.Message) {
	c.deliver(ctx, message, c.event.Ephemeral)
}

func (c *call) deliver(ctx context.Context, message chat.Message, replace bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
	defer cancel()
	if c.modal != "" && c.chat.UpdateModal(ctx, c.modal, view.Scene{Place: c.place}.InModal(message)) == nil {
		return
	}
	thread := ""
	if c.place.Started {
		thread = c.place.Thread
	}
	first := func() error { return c.chat.Whisper(ctx, c.place.Channel, thread, c.event.User, message) }
	second := func() error { return c.chat.Respond(ctx, c.event.ResponseURL, message, replace) }
	// A response URL cannot reach into a thread, and works five times, which a step needs for redrawing.
	if c.event.ResponseURL != "" && (replace || !c.place.Started && !c.ticket.Request.Step) {
		first, second = second, first
	}
	err := first()
	if chat.IsPermanent(err) && c.event.ResponseURL != "" {
		err = second()
	}
	if err != nil {
		c.log.Warn("cannot reply", "user", c.event.User, "channel", c.place.Channel, "error", err)
	}
}

// refuse tells the caller why their request went no further, and leaves a trail of it.
func (c *call) refuse(ctx context.Context, err error) {
	problem, deliberate := view.Refusal(err)
	if !deliberate {
		c.log.Error("request failed", "user", c.event.User, "channel", c.place.Channel, "error", err)
	}
	if !deliberate || !problem.Harmless {
		line := audit.Line{
			Step: audit.Refusal, Outcome: "refused", By: journal.Person{ID: c.event.User, Name: c.who.name}, Channel: c.place.Channel,
			Record: c.request.Record, Action: string(c.request.Verb), Target: c.request.Change.Target, Detail: view.Explain(err).Cause,
		}
		if c.request.Change.Action != nil {
			line.Action = string(c.request.Change.Right())
			c.metrics.actions.WithLabelValues(line.Action, line.Outcome).Inc()
		}
		c.trail.Log(ctx, line)
	}
	c.tell(ctx, err)
}

// tell words an error for the caller, with the button that gets them further.
func (c *call) tell(ctx context.Context, err error) {
	problem := *view.Explain(err)
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok && refusal.NeedsReason {
		again := c.request
		again.From = nil
		if again.Verb == command.Undo || again.Verb == command.TakeOffer {
			again.Change = actions.Change{} // the record has it, and it may be too large for a button
		}
		problem.NeedsReason = &again
	}
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		// A pod's card has the other ways to deal with it.
		protected := refusal.Reason == actions.Denied && c.request.Change.Target.Kind == actions.KindPod
		// A target with no UID was looked up by name, so there is no namesake to show.
		replaced := refusal.Reason == actions.Gone && c.request.Change.Target.UID != ""
		if protected || replaced || refusal.Reason == actions.Conflict {
			problem.Changed = c.request.Change.Target
		}
	}
	c.reply(ctx, c.scene().Problem(&problem))
}
