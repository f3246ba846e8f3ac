package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// mostGitNotices keeps a busy repository from burying the thread. The card and each reminder name the latest revision.
const mostGitNotices = 3

// toldByHolds reports whether what befalls the change is its hold's news, and no more.
func (n *notices) toldByHolds() bool {
	return n.record.Released() || n.record.IsHold() && isLost(n.whole)
}

// holds tells the asker that a hold is still there, that it keeps new commits out, or that it is gone.
func (n *notices) holds() {
	for i, step := range n.record.Steps {
		key, timer, owner := fmt.Sprint("hold-", i, "-"), step.Timer, view.Escape(view.HeldOwner(step.Plan))
		switch {
		case !step.Hold:
		case isLost(step):
			n.tellAsker(key+"lost", Status{view.MarkWarning, "No longer held"}, "I no longer hold "+owner+" off: "+view.Escape(view.HowLost(step)),
				step.Progress.Cause)
		case timer.State == change.Superseded && timer.By.ID != n.record.Notified().ID:
			n.tellAsker(key+"released", Status{view.MarkReleased, "Released"}, "someone has released its hold on "+owner+". The card says who.")
		case timer.State == change.Standing || timer.State == change.Armed:
			n.gitMovedOn(key, step)
			if timer.Reminders > 0 {
				n.tellWithRelease(fmt.Sprint(key, "reminder-", timer.Reminders), Status{view.MarkHeld, "Still held"},
					"I have held "+owner+" off since "+view.When(step.Receipt.At)+".", slices.Concat(step.Plan.Effects, step.Progress.Notes)...)
			}
		}
	}
}

func (n *notices) gitMovedOn(prefix string, hold change.Step) {
	if hold.Progress.Revision == "" {
		return
	}
	// Each notice has a number and a revision, so that the keys that were told say how many there have been.
	// The news that Git matches is the one that people wait for, so other teams' commits must not use it up.
	if hold.Progress.GitMatches {
		prefix += "matching-"
	}
	for number := range mostGitNotices {
		slot := fmt.Sprint(prefix, "git-", number, "-")
		key, state, news := slot+hold.Progress.Revision, "New in Git", view.Markup("check whether the fix is in Git before you release the hold.")
		if hold.Progress.GitMatches {
			state, news = "Git matches", "Git has caught up, so you can release the hold."
		}
		switch {
		case slices.Contains(n.record.Card.Told, key):
			return
		case !n.toldAny(slot):
			n.tellWithRelease(key, Status{view.MarkHeld, state}, news, hold.Progress.Notes...)
			return
		}
	}
}

func (n *notices) toldAny(prefix string) bool {
	return slices.ContainsFunc(n.record.Card.Told, func(key string) bool { return strings.HasPrefix(key, prefix) })
}

// tellWithRelease is tellAsker with the button that ends the hold. The card's own may have expired by now.
func (n *notices) tellWithRelease(key string, state Status, news view.Markup, detail ...string) {
	if slices.Contains(n.record.Card.Told, key) {
		return
	}
	scene, plan := n.scene, n.whole.Plan
	scene.Nonce = change.ID(n.record.ID + key)
	scene.Place = ticket.Place{Channel: n.record.Card.Channel, Thread: cmp.Or(n.record.Card.Thread, n.record.Card.Message), Started: true}
	sheet := scene.NewSheet()
	sheet.Line(view.Markup(state.Mark) + " " + view.Mention(n.record.Notified().ID) + " " + view.Headline(plan) + ": " + news)
	sheet.Say(detail...)
	sheet.Buttons(releaseButton(scene, n.record))
	n.due = append(n.due, Notice{Key: key, Message: sheet.Finish(state.Word + ": " + words.Title(plan))})
}
