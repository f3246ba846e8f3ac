package card

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// wayBack is how far the timers of a record have put it back.
type wayBack struct {
	// reverted are the steps that the bot has put back, and left those that it found changed by someone else.
	reverted, left []change.Step
	// back of total steps are as they were before, whoever saw to that.
	back, total int
	// worst is the revert whose progress speaks for them all.
	worst change.Step
	// pending is set while some step is yet to go back.
	pending bool
}

func wayBackOf(record change.Record) wayBack {
	var way wayBack
	for _, step := range slices.Backward(record.Changed()) {
		way.total, way.pending = way.total+1, way.pending || step.Timer.State.InForce()
		switch step.Timer.State {
		case change.Reverted:
			if state := way.worst.Progress.State; len(way.reverted) == 0 || worse(state, step.Progress.State) != state {
				way.worst = step
			}
			way.back, way.reverted = way.back+1, append(way.reverted, step)
		case change.Lapsed:
			way.back++
		case change.Left:
			way.left = append(way.left, step)
		}
	}
	return way
}

// status counts the steps if some did not go back.
func (w wayBack) status() Status {
	word := "Put back"
	if w.back < w.total {
		word = putBackSome(w.back, w.total)
	}
	switch state := w.worst.Progress.State; {
	case state == actions.Replaced && w.total == 1:
		return ProgressStatus(state) // a later change is all that matters now
	case state == actions.Working:
		return Status{view.MarkWorking, "Putting back"}
	case state == actions.Done:
		return Status{view.MarkBack, word}
	default:
		verdict := ProgressStatus(state)
		return Status{verdict.Mark, word + ", but " + strings.ToLower(verdict.Word)}
	}
}

func putBackSome(back, total int) string { return fmt.Sprintf("Put back %d of %d", back, total) }

// backStatus speaks for a change that has gone back as far as it will, and for an undo that has left something out.
func backStatus(record change.Record, whole change.Step) (Status, bool) {
	if left := len(record.Left); left > 0 && whole.Progress.State == actions.Done {
		made := len(record.Changed())
		return Status{view.MarkBack, putBackSome(made, made+left)}, true
	}
	way := wayBackOf(record)
	return way.status(), len(way.reverted) > 0 && !way.pending
}

// groupTimer returns the timer that speaks for several steps. One that was lost does only if no other has anything to say.
func groupTimer(record change.Record) change.Timer {
	if timer := record.Timer(); timer.State.InForce() {
		return timer
	}
	for _, state := range []change.TimerState{change.Reverted, change.Kept, change.Left} {
		for _, step := range record.Changed() {
			if step.Timer.State == state {
				return step.Timer
			}
		}
	}
	return record.Timer()
}

// drawLeftAsFound says what an undo does not put back.
func drawLeftAsFound(s *view.Sheet, record change.Record) {
	verb := "left"
	if record.State().Waiting() {
		verb = "leave"
	}
	var sentences []string
	for _, left := range record.Left {
		sentences = append(sentences, fmt.Sprintf("I %s %s as I found it. %s", verb, left.Name, left.Cause))
	}
	view.DrawWarnings(s, sentences)
}

// revert tells how putting a change back has gone, where the change or its revert gave cause to wonder.
func (n *notices) revert(way wayBack) {
	if way.pending {
		return
	}
	if len(way.left) > 0 {
		var names, causes []string
		for _, step := range way.left {
			names, causes = append(names, step.Target().Name), append(causes, step.Timer.Cause)
		}
		news := fmt.Sprintf("its time is up. I put back %d of %d, and left %s as I found it.", way.back, way.total, strings.Join(names, ", "))
		n.tellAsker("left", Status{view.MarkWarning, putBackSome(way.back, way.total)}, view.Escape(news), causes...)
	}
	progress := way.worst.Progress
	key := func(state actions.State) string { return "back-" + string(state) }
	switch progress.State {
	case actions.Stalled, actions.Failed, actions.PutBack, actions.Deleted, actions.Unwatched:
	case actions.Done:
		slow := way.worst.VerdictAt.Sub(way.worst.Receipt.At) > slowAfter
		wasStalled := n.toldAny(string(actions.Stalled)) && len(n.due) == 0 && !n.toldAny("recovered") && !n.toldAny("late") && !n.toldAny("left")
		if !slow && !wasStalled && !n.toldAny(key(actions.Stalled)) {
			return
		}
	default:
		return
	}
	state := way.status()
	n.tellAsker(key(progress.State), state, view.Escape(strings.ToLower(state.Word))+".", progress.Summary, progress.Cause)
}
