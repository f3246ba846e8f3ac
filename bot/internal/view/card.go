package view

import (
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

// Card draws a change as it stands. Equal records give equal cards, buttons included.
func (s Scene) Card(record journal.Record) chat.Message {
	s.Nonce, s.Now = record.ID, record.Created
	s.Place = Place{Channel: record.Card.Channel, Thread: record.Card.Thread, Started: true}
	sheet, plan, state := s.sheet(), record.Plan, recordStatus(record)
	if record.Card.Predecessor != "" && !record.State.Abandoned() {
		plan.Edits = record.EditsSinceOrigin()
	}
	sheet.line(markup(state.mark) + " " + escape(state.word) + " · " + headline(plan))
	sheet.edits(plan)
	if record.Reason != "" {
		sheet.say("Reason: " + record.Reason)
	}
	switch {
	case record.State.Waiting():
		sheet.question(record)
	case record.State.Abandoned():
		sheet.abandoned(record)
	case record.IsFreeze():
		sheet.freeze(record)
	case record.State == journal.Applied:
		// A success that nobody saw end is no longer true once the revert has found another value.
		if record.Timer.State != journal.Left || record.Progress.State != actions.Done {
			sheet.progress(record.Progress)
		}
		// With no confirmation, this is the one chance to hear that the service will be down.
		if record.Expires.IsZero() && record.Progress.State == actions.Working && record.Timer.Revert == nil {
			sheet.warnings(plan.Warnings)
		}
		sheet.timer(record)
		sheet.nextSteps(record)
	default:
		sheet.progress(record.Progress)
		if scale, ok := plan.Change.Action.(actions.Scale); ok {
			sheet.aside(scalingTo(scale.To))
		}
	}
	sheet.footer(record.Target(), mention(record.Asker.ID), approvalNote(record.Approval))
	return sheet.message(fmt.Sprintf("%s: %s (%s, %s)", state.word, Title(plan), record.Target().Namespace, s.Cluster))
}

func recordStatus(record journal.Record) status {
	switch record.State {
	case journal.Confirming:
		return status{markAsk, "Please confirm"}
	case journal.Approving:
		return status{markAsk, "Needs approval"}
	case journal.Cleared, journal.Applying:
		return progressStatus(actions.Working)
	case journal.Failed:
		return status{markBad, "Not done"}
	case journal.Cancelled:
		return status{markOver, "Cancelled"}
	case journal.Denied:
		return status{markBad, "Denied"}
	case journal.Expired:
		return status{markOver, "Expired"}
	}
	switch timer := record.Timer.State; {
	case record.IsFreeze() && timer.Pending():
		return status{markFrozen, "In force"}
	case record.IsFreeze():
		return status{markOver, "Lifted"}
	case timer == journal.Failing:
		return status{markAlarm, "Cannot put back"}
	case timer == journal.Reverted && record.Timer.Revert == nil:
		return status{markOver, "Ended"}
	case timer == journal.Reverting, timer == journal.Reverted && record.Progress.State == actions.Working:
		return status{markWorking, "Putting back"}
	case timer == journal.Reverted && record.Progress.State == actions.Done:
		return status{markBack, "Put back"}
	case timer == journal.Left:
		return status{markWarning, "Not put back"}
	case timer == journal.Merged:
		return progressStatus(actions.Replaced)
	}
	return progressStatus(record.Progress.State)
}

// approvers mentions those who could approve, which the asker never can.
func approvers(record journal.Record) markup {
	return mentions(slices.DeleteFunc(slices.Clone(record.Approval.Approvers), func(id string) bool { return id == record.Asker.ID }))
}

func approvalNote(approval journal.Approval) markup {
	switch {
	case approval.WentAlone:
		return markAlarm + " went ahead without approval"
	case approval.By.ID != "":
		return "approved by " + mention(approval.By.ID)
	}
	return ""
}

func onRecord(label string, verb command.Verb, record journal.Record) button {
	return button{label: label, request: command.Stored{Verb: verb, Record: record.ID}}
}

func (b button) styled(style slack.Style) button {
	b.style = style
	return b
}

// question asks for a confirmation or an approval.
func (s *sheet) question(record journal.Record) {
	s.consequences(record.Plan)
	if record.Timer.For > 0 {
		s.say(markTimer + " It goes back " + returnsTo(record) + "after " + exactSpan(record.Timer.For) + ".")
	}
	switch {
	case record.State == journal.Approving:
		s.line(approvers(record) + ": " + mention(record.Asker.ID) + " needs a second person for this.")
		alone := button{}
		if record.Approval.MayGoAlone {
			alone = onRecord("Go ahead alone", command.GoAlone, record)
			alone.request.AskReason, alone.request.Reason = true, record.Reason
		}
		s.buttons(
			onRecord("Approve", command.Approve, record).styled(slack.StylePrimary),
			onRecord("Deny", command.Deny, record).styled(slack.StyleDanger),
			onRecord("Withdraw", command.Cancel, record), alone)
	case record.Plan.Contested:
		s.buttons(append(s.recordOffers(record, record.Plan.Instead),
			onRecord(record.Plan.Verb+" anyway", command.Confirm, record), onRecord("Cancel", command.Cancel, record))...)
	default:
		s.buttons(onRecord("Confirm", command.Confirm, record).styled(slack.StylePrimary), onRecord("Cancel", command.Cancel, record))
	}
	s.note("Nothing has changed yet. Expires " + when(record.Expires))
}

func (s *sheet) abandoned(record journal.Record) {
	switch record.State {
	case journal.Failed:
		s.say(record.Failure.Cause, record.Failure.Next)
		s.buttons(showButton(record.Target()))
	case journal.Expired:
		s.say("Nobody answered in time, so nothing was changed. Ask again if it is still needed.")
	default:
		s.line(mention(record.EndedBy.ID) + " stopped this. Nothing was changed.")
	}
}

func (s *sheet) freeze(record journal.Record) {
	switch timer := record.Timer; {
	case timer.State.Pending() && timer.Deadline.IsZero():
		s.line("I change nothing in this namespace until someone lifts the freeze. Promised reverts still run.")
	case timer.State.Pending():
		s.line("I change nothing in this namespace until " + when(timer.Deadline) + ". Promised reverts still run.")
	case timer.By.ID != "":
		s.line(mention(timer.By.ID) + " lifted it " + when(timer.Ended) + ".")
		return
	default:
		s.line("It ran out " + when(timer.Ended) + ".")
		return
	}
	lift := reads("Unfreeze", command.Unfreeze, record.Target())
	lift.request.Record = record.ID
	s.buttons(lift)
}

func (s *sheet) progress(progress actions.Progress) {
	const mostPods = 12
	if progress.State == actions.Replaced || progress.State == actions.PutBack {
		progress.Total = 0 // there is nothing left to count towards
	}
	s.say(join("  ", bar(progress.Ready, progress.Total), progress.Summary), progress.Cause)
	if len(progress.Pods) == 1 && progress.Pods[0].Detail == progress.Summary {
		progress.Pods = nil
	}
	// In a long list, the pods that are fine are the first to give way.
	var rows []string
	spare := mostPods
	for _, pod := range progress.Pods {
		if pod.State != actions.Done {
			spare--
		}
	}
	for _, pod := range progress.Pods {
		if pod.State == actions.Done {
			if spare--; spare < 0 {
				continue
			}
		}
		if len(rows) < mostPods {
			rows = append(rows, progressStatus(pod.State).mark+" "+pod.Name+": "+pod.Detail)
		}
	}
	if more := len(progress.Pods) - len(rows); more > 0 {
		rows = append(rows, "and "+count(more, "more pod"))
	}
	s.say(rows...)
	s.aside(progress.Notes...)
}
