package view

import (
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

// slowAfter is how long a person keeps looking at a card.
const slowAfter = time.Minute

// Notice is a message in a card's thread. Edits notify nobody, so what must be heard is said there.
type Notice struct {
	// Key is the same for as long as the news is.
	Key     string
	Message chat.Message
}

// Keys of notices that a card can make unnecessary by saying the same when it is first posted.
const noticeApprovers = "approvers"

// Notices returns what the record has to tell and has not told yet.
func (s Scene) Notices(record journal.Record) []Notice {
	var due []Notice
	asker, timer := mention(record.Asker.ID), record.Timer
	tell := func(key string, whom markup, state status, news markup, detail ...string) {
		if slices.Contains(record.Card.Told, key) {
			return
		}
		sheet := s.sheet()
		sheet.line(markup(state.mark) + " " + whom + " " + headline(record.Plan) + ": " + news)
		sheet.say(detail...)
		due = append(due, Notice{key, sheet.message(state.word + ": " + Title(record.Plan))})
	}
	state := recordStatus(record)
	switch {
	case record.State == journal.Approving:
		tell(noticeApprovers, approvers(record), state, asker+" needs your approval.")
	case record.State == journal.Denied:
		tell("denied", asker, state, mention(record.EndedBy.ID)+" denied it.")
	case record.State == journal.Expired && len(record.Approval.Approvers) > 0:
		tell("expired", asker, state, "nobody approved it in time.")
	case record.State == journal.Failed:
		tell("failed", asker, state, "not done.", record.Failure.Cause)
	}
	if record.Approval.WentAlone {
		tell("alone", approvers(record), status{markAlarm, "Emergency"}, asker+" went ahead without approval.", "Reason: "+record.Reason)
	}
	if record.State != journal.Applied || record.IsFreeze() {
		return due
	}
	if verdict := progressStatus(record.Progress.State); worthTelling(record) {
		tell(verdictKey(record, record.Progress.State), asker, verdict, escape(verdict.word)+".", record.Progress.Summary, record.Progress.Cause)
	}
	for _, offer := range record.Progress.Offers {
		if offer.Widens && timer.State == journal.Armed {
			tell("widen-"+string(offer.Change.Target.UID), asker, status{markWarning, "Not everywhere"}, "it no longer covers every pod. The card has “"+escape(offer.Label)+"”.", record.Progress.Notes...)
		}
	}
	switch {
	case timer.State == journal.Armed && timer.Reminded:
		tell(fmt.Sprint("reminder-", timer.Deadline.Unix()), asker, status{markTimer, "Ending soon"}, "it goes back "+when(timer.Deadline)+". The card has Extend and Keep.")
	case timer.State == journal.Failing:
		// After attempts 1, 4, 16, 64…: loud, without burying the thread.
		tell(fmt.Sprint("failing-", (bits.Len(uint(timer.Attempts))+1)/2), asker, state, "I cannot put it back, and keep trying.", timer.Cause)
	case timer.State == journal.Left:
		tell("left", asker, state, "its time is up, and I left it as I found it.", timer.Cause)
	case timer.State != journal.Reverted || timer.Revert == nil:
	case timer.Attempts > 0:
		tell("recovered", asker, status{markBack, "Put back"}, "this time I could put it back.")
	case timer.By.ID == "" && timer.Ended.Sub(timer.Deadline) > lateAfter:
		tell("late", asker, status{markBack, "Put back late"}, "put back. "+earlyOrLate(timer))
	}
	return due
}

// ToldByCard returns the keys of the notices that posting the card itself makes unnecessary.
func ToldByCard(record journal.Record) []string {
	if record.State == journal.Approving {
		return []string{noticeApprovers}
	}
	return nil
}

func verdictKey(record journal.Record, state actions.State) string {
	return fmt.Sprint(state, "-", record.Receipt.At.Unix())
}

func worthTelling(record journal.Record) bool {
	told := func(state actions.State) bool { return slices.Contains(record.Card.Told, verdictKey(record, state)) }
	switch record.Progress.State {
	case actions.Stalled, actions.Failed, actions.PutBack, actions.Deleted, actions.Unwatched:
		return true
	case actions.Paused, actions.Replaced:
		// Someone meant it, so it is news only to an asker who has been waiting.
		return record.Settled.Sub(record.Receipt.At) > slowAfter && !told(actions.Done)
	case actions.Done:
		return told(actions.Stalled) || record.Settled.Sub(record.Receipt.At) > slowAfter
	}
	return false
}

// AuditLine is one line for the audit channel.
func (s Scene) AuditLine(record journal.Record, plan actions.Plan, isRevert bool) chat.Message {
	sheet, who := s.sheet(), mention(record.Asker.ID)
	if isRevert {
		who = "timed revert for " + who
		if by := record.Timer.By.ID; by != "" {
			who += ", brought forward by " + mention(by)
		}
	}
	sheet.say(Title(plan))
	if record.Reason != "" {
		sheet.aside("Reason: " + record.Reason)
	}
	sheet.footer(plan.Change.Target, who, approvalNote(record.Approval), "<#"+escape(record.Card.Channel)+">")
	return sheet.message(Title(plan))
}

// Alarm is a fault in the bot's own set-up, for the audit channel.
func (s Scene) Alarm(what, detail string) chat.Message {
	sheet := s.sheet()
	sheet.line(markAlarm + " " + bold(what))
	sheet.say(detail)
	sheet.note("cluster " + escape(s.Cluster))
	return sheet.message(what)
}
