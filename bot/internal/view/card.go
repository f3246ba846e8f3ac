package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Card draws a change as it stands. Equal records give equal cards, buttons included.
func (s Scene) Card(record change.Record) Message {
	s.Nonce, s.Now = record.ID, record.Created
	s.Place = ticket.Place{Channel: record.Card.Channel, Thread: record.Card.Thread, Started: true}
	sheet, whole, state := s.sheet(), overview(record), recordStatus(record)
	plan := whole.Plan
	if record.Card.Predecessor != "" && !whole.State.Abandoned() {
		plan.Edits = whole.EditsSinceOrigin()
	}
	sheet.line(markup(state.mark) + " " + escape(state.word) + " · " + headline(plan))
	drawEdits(sheet, plan)
	if record.Reason != "" {
		sheet.say("Reason: " + record.Reason)
	}
	switch {
	case whole.State.Waiting():
		drawQuestion(sheet, record, whole)
	case whole.State.Abandoned():
		drawAbandoned(sheet, record, whole)
	case record.IsFreeze():
		drawFreeze(sheet, record)
	case whole.State == change.Applied:
		drawApplied(sheet, record, whole)
	case whole.State == change.Unknown:
		drawUnknown(sheet, record, whole)
	case record.StandsAside():
		drawWaits(sheet, record)
	default:
		drawProgress(sheet, whole.Progress, rowNoun(record))
		if to := presentationOf(plan.Change.Action).count; to != nil {
			sheet.aside(scalingTo(*to))
		}
	}
	drawLinks(sheet, record.Target())
	sheet.footer(record.Target(), byline(record.Asker), approvalNote(record.Approval))
	return sheet.message(fmt.Sprintf("%s: %s (%s)", state.word, words.Title(plan), words.Join(", ", record.Target().Namespace, s.Cluster)))
}

func recordStatus(record change.Record) status {
	whole := overview(record)
	switch whole.State {
	case change.Confirming:
		return status{markAsk, "Please confirm"}
	case change.Approving:
		return status{markAsk, "Needs approval"}
	case change.Cleared, change.Applying:
		return progressStatus(actions.Working)
	case change.Unknown:
		return statusUnknown
	case change.Failed:
		return status{markBad, "Not done"}
	case change.Cancelled:
		if record.ReplacedBy != "" {
			return progressStatus(actions.Replaced)
		}
		return status{markOver, "Cancelled"}
	case change.Denied:
		return status{markBad, "Denied"}
	case change.Expired:
		return status{markOver, "Expired"}
	}
	if state, speaks := holdStatus(record, whole); speaks {
		return state
	}
	if state, speaks := backStatus(record, whole); speaks {
		return state
	}
	if state, speaks := groupStatus(record, whole); speaks {
		return state
	}
	switch timer, progress := whole.Timer.State, whole.Progress.State; {
	case record.IsFreeze() && timer.InForce():
		return status{markFrozen, "In force"}
	case record.IsFreeze() && !whole.Timer.Outlasted:
		return status{markOver, "Lifted"}
	case timer == change.Failing:
		return status{markAlarm, "Cannot put back"}
	case timer == change.Due:
		return statusWaitsToGoBack
	case timer == change.Deployed:
		return status{markOver, "Kept by a deploy"}
	case timer == change.Lapsed:
		return status{markOver, "Ended"}
	case timer == change.Reverting:
		return status{markWorking, "Putting back"}
	case timer == change.Left:
		return status{markWarning, "Not put back"}
	case timer == change.Merged:
		return progressStatus(actions.Replaced)
	case timer == change.Superseded:
		return status{markOver, "Superseded"}
	case record.EndedBy.ID != "" && progress != actions.Working:
		return status{markOver, "Stopped"}
	}
	return progressStatus(whole.Progress.State)
}

// approvers mentions those who could approve, which the asker never can.
func approvers(record change.Record) markup {
	return mentions(slices.DeleteFunc(slices.Clone(record.Approval.Approvers), func(id string) bool { return id == record.Asker.ID }))
}

func approvalNote(approval change.Approval) markup {
	switch {
	case approval.WentAlone:
		return markAlarm + " went ahead without approval"
	case approval.By.ID != "":
		return "approved by " + byline(approval.By)
	}
	return ""
}

// drawProposal says what a change would do.
func drawProposal(s *sheet, record change.Record, whole change.Step) {
	drawPlannedSteps(s, record)
	drawLeftAsFound(s, record)
	drawConsequences(s, whole.Plan)
	drawPlannedHolds(s, record, whole)
	drawSupersedes(s, whole, "ends")
	if whole.Timer.For > 0 {
		s.say(markTimer + " It goes back " + returnsTo(whole) + "after " + exactSpan(whole.Timer.For) + ".")
	}
}

// drawQuestion asks for a confirmation or an approval.
func drawQuestion(s *sheet, record change.Record, whole change.Step) {
	drawProposal(s, record, whole)
	switch {
	case whole.State == change.Approving:
		s.line(approvers(record) + ": " + byline(record.Asker) + " needs a second person for this.")
		alone := button{}
		if record.Approval.MayGoAlone {
			request := click(command.GoAlone, record)
			request.AskReason, request.Reason = true, record.Reason
			alone = button{label: "Go ahead alone", request: request}
		}
		s.buttons(
			onRecord("Approve", command.Approve, record).styled(slack.StylePrimary),
			onRecord("Deny", command.Deny, record).styled(slack.StyleDanger),
			onRecord("Withdraw", command.Cancel, record), alone)
	case whole.Plan.Contested:
		row := slices.Concat(recordOffers(s, record, whole.Plan.Alternatives), s.contestedButtons(record, whole.Plan))
		s.buttons(append(row, onRecord("Cancel", command.Cancel, record))...)
	default:
		yes := onRecord(cmp.Or(whole.Plan.Proceed, "Confirm"), command.Confirm, record)
		row := append(recordOffers(s, record, whole.Plan.Alternatives), yes.styled(slack.StylePrimary))
		s.buttons(append(row, onRecord("Cancel", command.Cancel, record))...)
	}
	s.note("Nothing has changed yet. Expires " + when(record.Expires))
}

func drawAbandoned(s *sheet, record change.Record, whole change.Step) {
	switch whole.State {
	case change.Failed:
		s.say(whole.Failure.Cause, whole.Failure.Next)
	case change.Expired:
		s.say("Nobody answered in time, so nothing was changed. Ask again if it is still needed.")
	default:
		switch {
		case record.EndedBy.ID == "":
			s.say("Its time was up before I could make it.")
		case record.ReplacedBy != "":
			s.line(byline(record.EndedBy) + " chose another way, which has its own card. This one changed nothing.")
		default:
			s.line(byline(record.EndedBy) + " stopped this. Nothing was changed.")
		}
	}
	drawHolds(s, record)
	var row []button
	if whole.State == change.Failed {
		row = append(row, showButton(record.Target()))
	}
	s.buttons(append(row, undoButton(s, record))...)
}

func drawApplied(s *sheet, record change.Record, whole change.Step) {
	// A success that nobody saw end is no longer true once another value has been found or written.
	overwritten := whole.Timer.State == change.Left || whole.Timer.State == change.Superseded
	if (!overwritten || whole.Progress.State != actions.Done || record.Outline != nil) && !holdOutdates(record, whole) {
		drawProgress(s, whole.Progress, rowNoun(record))
	}
	if state := whole.Progress.State; whole.Followed && !overwritten && (state == actions.Stalled || state == actions.Paused) {
		s.aside("I have stopped watching, so this may have changed since.")
	}
	// With no confirmation, this is the one chance to hear that the service will be down.
	if record.Expires.IsZero() && whole.Progress.State == actions.Working && whole.Timer.Revert == nil {
		drawWarnings(s, whole.Plan.Warnings)
	}
	drawLeftAsFound(s, record)
	drawOwnerNotes(s, record, whole)
	if record.EndedBy.ID != "" {
		s.line(byline(record.EndedBy) + " stopped this.")
	}
	drawHolds(s, record)
	drawSupersedes(s, whole, "ended")
	if !record.IsHold() {
		drawTimer(s, whole)
	}
	drawAccessEnd(s, record.Timer())
	drawWaits(s, record)
	drawNextSteps(s, record, whole)
}

func drawFreeze(s *sheet, record change.Record) {
	timer := record.Timer()
	switch {
	case timer.State == change.Standing:
		s.line("I change nothing in this namespace until someone lifts the freeze. Promised reverts still run.")
	case timer.State.InForce():
		s.line("I change nothing in this namespace until " + when(timer.Deadline) + ". Promised reverts still run.")
	case timer.By.ID != "":
		s.line(byline(timer.By) + " lifted it " + when(timer.Ended) + ".")
	case !record.Restored.IsZero() && (timer.Deadline.IsZero() || timer.Ended.Before(timer.Deadline)):
		s.line("Its record was deleted " + when(timer.Ended) + ", which lifts a freeze.")
	default:
		s.line("It ran out " + when(timer.Ended) + ".")
	}
	if timer.Outlasted {
		s.say("Another freeze was still in force then. “active” lists those in force.")
	}
	if timer.State.InForce() {
		s.buttons(button{label: "Unfreeze", request: command.Click{Verb: command.Unfreeze, Record: record.ID, Target: record.Target()}})
	}
}
