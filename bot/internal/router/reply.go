package router

import (
	"context"
	"log/slog"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
)

const replyTimeout = 20 * time.Second

// replier is the private way back to the person behind one event.
type replier struct {
	slack *chat.Client
	log   *slog.Logger
	event chat.Event
	place ticket.Place
	// modal is the open modal that takes the replies, if there is one.
	modal string
	// sparesURL keeps the response URL for redrawing. It works five times, and a stepper needs those.
	sparesURL bool
}

// enterThread moves the conversation to a thread, or else under a message that has no replies yet.
func (r *replier) enterThread(thread, message string) {
	r.place.Thread, r.place.Started = thread, thread != ""
	if thread == "" {
		r.place.Thread = message
	}
}

// reply shows a message to the person alone, even if the request has run out of time.
func (r *replier) reply(ctx context.Context, message view.Message) { r.send(ctx, message, false) }

// redraw is reply in place of the private message that was clicked.
func (r *replier) redraw(ctx context.Context, message view.Message) {
	r.send(ctx, message, r.event.Ephemeral)
}

// canRedraw reports whether the event came from a private view.
func (r *replier) canRedraw() bool { return r.event.Ephemeral || r.modal != "" }

func (r *replier) send(ctx context.Context, message view.Message, replace bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
	defer cancel()
	if r.modal != "" && r.slack.UpdateModal(ctx, r.modal, form.InModal(view.Scene{Place: r.place}, message)) == nil {
		return
	}
	thread := ""
	if r.place.Started {
		thread = r.place.Thread
	}
	first := func() error {
		return r.slack.Whisper(ctx, r.place.Channel, thread, r.event.User, chat.Message(message))
	}
	second := func() error { return r.slack.Respond(ctx, r.event.ResponseURL, chat.Message(message), replace) }
	// A response URL cannot reach into a thread.
	if r.event.ResponseURL != "" && (replace || !r.place.Started && !r.sparesURL) {
		first, second = second, first
	}
	err := first()
	if chat.IsPermanent(err) && r.event.ResponseURL != "" {
		err = second()
	}
	if err != nil {
		r.log.Warn("cannot reply", "user", r.event.User, "channel", r.place.Channel, "error", err)
	}
}

// openModal spends the event's trigger, if it has one. Without a modal, a form falls back to buttons.
func (r *replier) openModal(ctx context.Context, modal slack.ModalViewRequest) {
	if r.event.Trigger == "" {
		return
	}
	id, err := r.slack.OpenModal(ctx, r.event.Trigger, modal)
	if err != nil {
		r.log.Warn("cannot open a modal", "user", r.event.User, "error", err)
	}
	r.modal = id
}

// fillModal replaces the open modal.
func (r *replier) fillModal(ctx context.Context, modal slack.ModalViewRequest) {
	if err := r.slack.UpdateModal(ctx, r.modal, modal); err != nil {
		r.log.Info("cannot fill a modal; it may have been closed", "user", r.event.User, "error", err)
	}
}
