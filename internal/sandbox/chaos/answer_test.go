package chaos

import (
	"context"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// answer waits for the bot's first word on a request, and answers whatever it asks.
func (t *turn) answer(q *request) {
	card, ok := t.await(q.at, func(m slack.Message) bool {
		// An edit of an earlier card is no answer, unless a step has taken that card over.
		fresh := q.from != "" || t.slack.Versions(m)[0].At.After(q.at)
		return m.Ephemeral() || fresh && statusOf(m) != "" && q.isSubjectOf(m)
	})
	guarded := q.namespace == t.guarded.Name
	if ok && statusOf(card) == "Please confirm" {
		if t.chance(30) {
			t.meddle(q.field)
		}
		if t.chance(20) {
			q.cleared = time.Time{}
			t.click(t.seat, card, "Cancel")
			return
		}
		if !guarded {
			q.cleared = time.Now()
		}
		t.click(t.seat, card, t.yes(q, card))
		if guarded {
			card, ok = t.await(q.at, func(m slack.Message) bool { return m.TS == card.TS && statusOf(m) == "Needs approval" })
		}
	}
	if ok && statusOf(card) == "Needs approval" {
		t.approve(q, card)
	}
}

func (q *request) isSubjectOf(m slack.Message) bool {
	if !q.isClusterOf(m) {
		return false
	}
	if q.reason != "" {
		return strings.Contains(m.String(), q.reason)
	}
	return strings.Contains(m.String(), q.name) && strings.Contains(m.String(), q.arrow())
}

// yes picks the button that goes ahead.
func (t *turn) yes(q *request, card slack.Message) string {
	has := func(label string) bool { return strings.Contains(card.String(), "["+label+"]") }
	switch {
	case has("Hold and apply") && t.chance(75):
		q.brings = keyHold
		return "Hold and apply"
	case has("Scale anyway"):
		return "Scale anyway"
	}
	return "Confirm"
}

func (t *turn) approve(q *request, card slack.Message) {
	approver := t.slack.As(otherThan(t.person), t.channel)
	switch roll := t.dice.IntN(100); {
	case roll < 10:
		t.click(t.seat, card, "Approve")
	case roll < 20:
		t.click(t.slack.As(slack.Carol, t.channel), card, "Approve")
	case roll < 35:
		t.click(approver, card, "Deny")
	default:
		if t.chance(25) {
			t.meddle(q.field)
		}
		q.cleared = time.Now()
		t.click(approver, card, "Approve")
	}
}

// form opens a modal with a command, in place of any that an earlier fault left open.
func (t *turn) form(command string, shows ...string) (slack.Modal, bool) {
	for _, open := t.seat.Modal(); open; _, open = t.seat.Modal() {
		_, _ = t.seat.CloseModal(t.ctx)
	}
	_, _ = t.seat.Command(t.ctx, command)
	return t.awaitModal(shows...)
}

func (t *turn) awaitModal(shows ...string) (slack.Modal, bool) {
	ctx, cancel := context.WithTimeout(t.ctx, attention)
	defer cancel()
	modal, err := t.seat.WaitModal(ctx, shows...)
	return modal, err == nil
}

func (t *turn) submit() {
	modal, _ := t.seat.Modal()
	t.mishap(t.dice)
	_, _ = t.seat.Submit(t.ctx)
	if t.chance(30) {
		t.faults.add("button or form pressed twice")
		_, _ = t.seat.SubmitAgain(t.ctx, modal)
	}
}
