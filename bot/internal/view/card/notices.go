package card

import (
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// slowAfter is how long a person keeps looking at a card.
const slowAfter = time.Minute

// Notice is a message in a card's thread. Edits notify nobody, so what must be heard is said there.
type Notice struct {
	// Key is the same for as long as the news is.
	Key     string
	Message view.Message
	// Alarm marks news that somebody must hear, even if the thread cannot take it.
	Alarm bool
	// Channel and Thread are set for one that goes elsewhere than under the card.
	Channel, Thread string
}

// noticeApprovers is the key of a notice that a card makes unnecessary by saying the same when it is first posted.
const noticeApprovers = "approvers"

// noticeAlone is the key of the notice that tells the approvers of an emergency.
const noticeAlone = "alone"

// notices gathers what one record has to tell.
type notices struct {
	scene  view.Scene
	record change.Record
	// whole is the record's overview.
	whole change.Step
	due   []Notice
}

// Notices returns what the record has to tell and has not told yet.
func Notices(s view.Scene, record change.Record) []Notice {
	n := notices{scene: s, record: record, whole: overview(record)}
	n.consent()
	n.emergencies()
	n.custody()
	n.run()
	if record.IsPark() {
		n.park()
		n.failingReverts()
		return n.due
	}
	if record.IsSilence() {
		n.silence()
		return n.due
	}
	if n.whole.State == change.Applied && !record.IsFreeze() && !n.toldByHolds() {
		n.timer()
		if way := wayBackOf(record); len(way.reverted) > 0 {
			n.revert(way)
		} else {
			n.progress()
		}
	} else if n.whole.State == change.Unknown {
		n.timer()
	}
	n.deploys()
	n.holds()
	n.waits()
	n.failingReverts()
	return n.due
}

func (n *notices) tell(key string, whom view.Markup, state Status, news view.Markup, detail ...string) {
	if slices.Contains(n.record.Card.Told, key) {
		return
	}
	sheet, plan := n.scene.NewSheet(), n.whole.Plan
	sheet.Line(view.Markup(state.Mark) + " " + whom + " " + view.Headline(plan) + ": " + news)
	sheet.Say(detail...)
	n.due = append(n.due, Notice{Key: key, Message: sheet.Finish(state.Word + ": " + words.Title(plan)), Alarm: state.Mark == view.MarkAlarm})
}

func (n *notices) tellAsker(key string, state Status, news view.Markup, detail ...string) {
	n.tell(key, view.Mention(n.record.Notified().ID), state, news, detail...)
}

func (n *notices) consent() {
	record, asker, state := n.record, view.Byline(n.record.Asker), StatusOf(n.record)
	switch n.whole.State {
	case change.Approving:
		if !record.Approval.AsksElsewhere() {
			n.tell(noticeApprovers, approvers(record), state, asker+" needs your approval.")
		}
	case change.Denied:
		n.tellAsker("denied", state, view.Byline(record.EndedBy)+" denied it.")
	case change.Expired:
		if len(record.Approval.Approvers) > 0 {
			n.tellAsker("expired", state, "nobody approved it in time.")
		}
	case change.Failed:
		n.tellAsker("failed", state, "not done.", n.whole.Failure.Cause)
	}
	if record.Approval.WentAlone {
		n.tell(noticeAlone, approvers(record), Status{view.MarkAlarm, "Emergency"}, asker+" went ahead without approval.",
			"Reason: "+record.Reason)
	}
}

// custody tells of mishaps with the record itself.
func (n *notices) custody() {
	switch key := fmt.Sprint("restored-", n.record.Restored.Unix()); {
	case n.record.Restored.IsZero():
	case n.record.IsFreeze() && !n.record.InForce():
		n.tellAsker(key, Status{view.MarkAlarm, "Record lost"}, "someone deleted or damaged its record, and it is no longer in force.")
	case n.record.InForce() || n.whole.State.Waiting():
		n.tellAsker(key, Status{view.MarkAlarm, "Record lost"},
			"someone deleted or damaged its record. I wrote it again, and the card still holds.")
	}
	if others := n.record.Elsewhere; others.Interrupted {
		n.tellAsker("interrupted", Status{view.MarkAlarm, "Interrupted"},
			"I was interrupted, and may not have started it in "+view.Escape(words.Join(", ", others.Unanswered...))+".",
			"Where it has no card, nothing was changed. Ask again there if it is still needed.")
	}
	if slices.ContainsFunc(n.record.Steps, func(step change.Step) bool { return step.LandedLate }) {
		n.tellAsker("landed-late", Status{view.MarkAlarm, "Made after all"}, "it was made after all. The write arrived after I had given it up.")
	}
}

func (n *notices) progress() {
	progress := n.whole.Progress
	if verdict := ProgressStatus(progress.State); n.worthTelling() {
		detail := []string{progress.Summary, progress.Cause}
		if repeatButton(n.scene, n.record).Label != "" {
			detail = append(detail, "To make it stick, the card has “"+labelHoldAndApply+"”.")
		}
		n.tellAsker(n.verdictKey(progress.State), verdict, view.Escape(verdict.Word)+".", detail...)
	}
	for _, offer := range progress.Offers {
		if offer.Widens && n.whole.Timer.State == change.Armed {
			n.tellAsker("widen-"+string(offer.Change.Target.UID), Status{view.MarkWarning, "Not everywhere"},
				"it no longer covers every pod. The card has “"+view.Escape(offer.Label)+"”.", progress.Notes...)
		}
	}
}

func (n *notices) verdictKey(state actions.State) string {
	return fmt.Sprint(state, "-", n.whole.Receipt.At.Unix())
}

func (n *notices) worthTelling() bool {
	told := func(state actions.State) bool { return slices.Contains(n.record.Card.Told, n.verdictKey(state)) }
	slow := n.whole.VerdictAt.Sub(n.whole.Receipt.At) > slowAfter
	switch n.whole.Progress.State {
	case actions.Stalled, actions.Failed, actions.PutBack, actions.Deleted, actions.Unwatched:
		return true
	case actions.Paused, actions.Replaced:
		// Someone meant it, so it is news only to an asker who has been waiting, or whose change it has undone behind the bot's back.
		byOthers := n.scene.OverwrittenByOthers
		return slow && !told(actions.Done) || byOthers != nil && slices.ContainsFunc(n.record.Steps, byOthers)
	case actions.Done:
		return told(actions.Stalled) || slow
	}
	return false
}

func (n *notices) timer() {
	switch timer, state := n.whole.Timer, StatusOf(n.record); {
	case timer.State == change.Armed && timer.Reminded:
		n.tellAsker(fmt.Sprint("reminder-", timer.Deadline.Unix()), Status{view.MarkTimer, "Ending soon"},
			"it goes back "+view.When(timer.Deadline)+". The card has Extend and Keep.")
	case timer.State == change.Left:
		n.tellAsker("left", state, "its time is up, and I left it as I found it.", timer.Cause)
	case timer.State == change.Superseded && timer.By.ID != n.record.Notified().ID:
		n.tellAsker("superseded", state, "a later change has superseded it, so I will not put it back.")
	case timer.State == change.Lapsed && timer.Attempts > 0:
		n.tellAsker("recovered", state, "I have stopped trying.", n.whole.Progress.Summary)
	case timer.State != change.Reverted:
	case timer.Attempts > 0:
		n.tellAsker("recovered", Status{view.MarkBack, "Put back"}, "this time I could put it back.")
	case slices.Contains(n.record.Card.Told, "waits"):
		n.tellAsker("recovered", Status{view.MarkBack, "Put back"}, "now I could put it back.")
	case timer.By.ID == "" && timer.Ended.Sub(timer.Deadline) > lateAfter:
		n.tellAsker("late", Status{view.MarkBack, "Put back late"}, "put back. "+earlyOrLate(timer))
	}
}

// deploys tells of each step whose timer a deploy has ended.
func (n *notices) deploys() {
	for i, step := range n.record.Steps {
		if step.Timer.State == change.Deployed {
			news := view.Markup("its timer has ended.")
			if n.record.Outline != nil {
				news = "the timer of " + view.Code(step.Target().Name) + " has ended."
			}
			n.tellAsker(fmt.Sprint("deployed-", i), Status{view.MarkOver, "Kept by a deploy"}, news, keptByDeploy(step.Timer))
		}
	}
}

// failingReverts speaks up after attempts 1, 4, 16, 64 and so on: loud, without burying the thread.
func (n *notices) failingReverts() {
	if i := slices.IndexFunc(n.record.Steps, func(step change.Step) bool { return step.Timer.State == change.Failing }); i >= 0 {
		timer := n.record.Steps[i].Timer
		n.tellAsker(fmt.Sprint("failing-", (bits.Len(uint(timer.Attempts))+1)/2), Status{view.MarkAlarm, "Cannot put back"},
			"I cannot put it back, and keep trying.", timer.Cause)
	}
}

// ToldByCard returns the keys of the notices that posting the card itself makes unnecessary.
func ToldByCard(record change.Record) []string {
	if record.State() == change.Approving && !record.Approval.AsksElsewhere() {
		return []string{noticeApprovers}
	}
	return nil
}
