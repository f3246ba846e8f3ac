// Package card draws a record: its one message, the notices in its thread, and its lines in the audit channel. It is pure.
package card

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Draw draws a change as it stands. Equal records give equal cards, buttons included.
func Draw(s view.Scene, record change.Record) view.Message {
	if planned, made := booked(record); made {
		return Schedule(s, planned)
	}
	s.Nonce, s.Now = record.ID, record.Created
	s.Place = ticket.Place{Channel: record.Card.Channel, Thread: record.Card.Thread, Started: true}
	sheet, whole, state := s.NewSheet(), overview(record), StatusOf(record)
	plan := whole.Plan
	if record.Card.Predecessor != "" && !whole.State.Abandoned() {
		plan.Edits = whole.EditsSinceOrigin()
	}
	sheet.Line(view.Markup(state.Mark) + " " + view.Escape(state.Word) + " · " + view.Headline(plan))
	if whole.State.Waiting() {
		drawContest(sheet, record, whole)
	}
	view.DrawEdits(sheet, plan)
	if record.Reason != "" {
		sheet.Say("Reason: " + record.Reason)
	}
	switch {
	case whole.State.Waiting():
		drawQuestion(sheet, record, whole)
	case whole.State == change.Scheduled:
		drawRenewed(sheet, record)
	case whole.State.Abandoned():
		drawAbandoned(sheet, record, whole)
	case record.IsFreeze():
		drawFreeze(sheet, record)
	case record.IsSilence() && (whole.State == change.Applied || whole.State == change.Unknown):
		drawSilence(sheet, record, whole)
	case record.IsPark():
		drawPark(sheet, record, whole)
	case whole.State == change.Applied:
		drawApplied(sheet, record, whole)
	case whole.State == change.Unknown:
		drawUnknown(sheet, record, whole)
	case record.StandsAside():
		drawWaits(sheet, record)
	default:
		drawProgress(sheet, whole.Progress, rowNoun(record))
		if to := view.PresentationOf(plan.Change.Action).Count; to != nil {
			sheet.Aside(view.ScalingTo(*to))
		}
	}
	drawRun(sheet, record)
	view.DrawLinks(sheet, record.Target())
	sheet.Footer(record.Target(), view.Byline(record.Asker), ApprovalNote(record.Approval), AssigneeNote(record))
	return sheet.Finish(fmt.Sprintf("%s: %s (%s)", state.Word, words.Title(plan), words.Join(", ", record.Target().Namespace, s.Cluster)))
}

// AssigneeNote names whoever gets the record's news in place of its asker, if anyone does.
func AssigneeNote(record change.Record) view.Markup {
	if record.Notified().ID == record.Asker.ID {
		return ""
	}
	return "taken over by " + view.Byline(record.Assignee)
}

// StatusOf returns how a record stands, as its card's first line says it.
func StatusOf(record change.Record) Status {
	whole := overview(record)
	switch whole.State {
	case change.Confirming:
		return Status{view.MarkAsk, "Please confirm"}
	case change.Approving:
		return Status{view.MarkAsk, "Needs approval"}
	case change.Cleared, change.Applying:
		return ProgressStatus(actions.Working)
	case change.Unknown:
		return statusUnknown
	case change.Failed:
		return Status{view.MarkBad, "Not done"}
	case change.Cancelled:
		if record.ReplacedBy != "" {
			return ProgressStatus(actions.Replaced)
		}
		return Status{view.MarkOver, "Cancelled"}
	case change.Denied:
		return Status{view.MarkBad, "Denied"}
	case change.Expired:
		return Status{view.MarkOver, "Expired"}
	case change.Scheduled:
		if record.Timing.Booking.Renews != "" {
			return Status{view.MarkSchedule, "Renewed"}
		}
		return statusScheduled
	}
	if record.IsPark() {
		return parkStatus(record)
	}
	if record.IsSilence() {
		return silenceStatus(whole)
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
		return Status{view.MarkFrozen, "In force"}
	case record.IsFreeze() && !whole.Timer.Outlasted:
		return Status{view.MarkOver, "Lifted"}
	case timer == change.Failing:
		return Status{view.MarkAlarm, "Cannot put back"}
	case timer == change.Due:
		return statusWaitsToGoBack
	case timer == change.Deployed:
		return Status{view.MarkOver, "Kept by a deploy"}
	case timer == change.Lapsed:
		return Status{view.MarkOver, "Ended"}
	case timer == change.Reverting:
		return Status{view.MarkWorking, "Putting back"}
	case timer == change.Left:
		return Status{view.MarkWarning, "Not put back"}
	case timer == change.Merged:
		return ProgressStatus(actions.Replaced)
	case timer == change.Superseded:
		return Status{view.MarkOver, "Superseded"}
	case record.EndedBy.ID != "" && progress != actions.Working:
		return Status{view.MarkOver, "Stopped"}
	}
	return ProgressStatus(whole.Progress.State)
}

// approvers mentions those who could approve, which the asker never can.
func approvers(record change.Record) view.Markup {
	return view.Mentions(slices.DeleteFunc(slices.Clone(record.Approval.Approvers), func(id string) bool { return id == record.Asker.ID }))
}

// ApprovalNote says who approved a change, or that its asker went ahead alone.
func ApprovalNote(approval change.Approval) view.Markup {
	switch {
	case approval.WentAlone:
		return view.MarkAlarm + " went ahead without approval"
	case approval.By.ID != "":
		return "approved by " + view.Byline(approval.By)
	}
	return ""
}

// drawProposal says what a change would do, below [drawContest] and its edits.
func drawProposal(s *view.Sheet, record change.Record, whole change.Step) {
	if record.IsPark() {
		drawPlannedPark(s, record, whole)
	} else {
		drawPlannedSteps(s, record)
		drawLeftAsFound(s, record)
		view.DrawOwnConsequences(s, whole.Plan)
		drawPlannedHolds(s, record)
		drawSupersedes(s, whole, "ends")
	}
	drawPlannedTimes(s, record, whole)
}

// drawQuestion asks for a confirmation or an approval.
func drawQuestion(s *view.Sheet, record change.Record, whole change.Step) {
	drawProposal(s, record, whole)
	switch {
	case whole.State == change.Approving:
		s.Line(approvers(record) + ": " + view.Byline(record.Asker) + " needs a second person for this.")
		drawApprovalChannels(s, record.Approval)
		alone := view.Button{}
		if record.Approval.MayGoAlone && record.Timing.Booking == nil {
			request := view.ClickOn(command.GoAlone, record)
			request.AskReason, request.Reason = true, record.Reason
			alone = view.Button{Label: "Go ahead alone", Request: request}
		}
		approve, deny := answerButtons(record)
		s.Buttons(approve, deny, view.RecordButton("Withdraw", command.Cancel, record), alone, detailsButton(record))
	case whole.Plan.Contested:
		row := slices.Concat(recordOffers(s, record, whole.Plan.Alternatives), contestedButtons(s.Scene, record, whole.Plan))
		s.Buttons(append(row, view.RecordButton("Cancel", command.Cancel, record))...)
	default:
		yes := view.RecordButton(cmp.Or(whole.Plan.Proceed, "Confirm"), command.Confirm, record)
		row := append(recordOffers(s, record, whole.Plan.Alternatives), yes.Styled(slack.StylePrimary), detailsButton(record))
		s.Buttons(append(row, view.RecordButton("Cancel", command.Cancel, record))...)
	}
	s.Note("Nothing has changed yet. Expires " + view.When(record.Expires))
}

func drawAbandoned(s *view.Sheet, record change.Record, whole change.Step) {
	switch whole.State {
	case change.Failed:
		s.Say(whole.Failure.Cause, whole.Failure.Next)
	case change.Expired:
		if record.Timing.Run != nil {
			s.Say(runTooLate)
			break
		}
		s.Say("Nobody answered in time, so nothing was changed. Ask again if it is still needed.")
	default:
		switch {
		case record.EndedBy.ID == "":
			s.Say("Its time was up before I could make it.")
		case record.ReplacedBy != "":
			s.Line(view.Byline(record.EndedBy) + " chose another way, which has its own card. This one changed nothing.")
		default:
			s.Line(view.Byline(record.EndedBy) + " stopped this. Nothing was changed.")
		}
	}
	drawHolds(s, record)
	var row []view.Button
	if whole.State == change.Failed {
		row = append(row, view.ShowButton(record.Target()))
	}
	s.Buttons(append(row, undoButton(s, record))...)
}

func drawApplied(s *view.Sheet, record change.Record, whole change.Step) {
	// A success that nobody saw end is no longer true once another value has been found or written.
	overwritten := whole.Timer.State == change.Left || whole.Timer.State == change.Superseded
	if (!overwritten || whole.Progress.State != actions.Done || record.Outline != nil) && !holdOutdates(record, whole) {
		drawProgress(s, whole.Progress, rowNoun(record))
	}
	if state := whole.Progress.State; whole.Followed && !overwritten && (state == actions.Stalled || state == actions.Paused) {
		s.Aside("I have stopped watching, so this may have changed since.")
	}
	// With no confirmation, this is the one chance to hear that the service will be down.
	if record.Expires.IsZero() && whole.Progress.State == actions.Working && whole.Timer.Revert == nil {
		view.DrawWarnings(s, whole.Plan.AllWarnings())
	} else if whole.Timer.Revert == nil {
		view.DrawWarnings(s, whole.Plan.Caveats)
	}
	drawLeftAsFound(s, record)
	drawOwnerNotes(s, record, whole)
	if record.EndedBy.ID != "" {
		s.Line(view.Byline(record.EndedBy) + " stopped this.")
	}
	drawHolds(s, record)
	drawSupersedes(s, whole, "ended")
	if !record.IsHold() {
		drawTimer(s, whole)
	}
	view.DrawAccessEnd(s, record.Timer())
	drawWaits(s, record)
	drawNextSteps(s, record, whole)
}

func drawFreeze(s *view.Sheet, record change.Record) {
	timer := record.Timer()
	switch {
	case timer.State == change.Standing:
		s.Line("I change nothing in this namespace until someone lifts the freeze. Promised reverts still run.")
	case timer.State.InForce():
		s.Line("I change nothing in this namespace until " + view.When(timer.Deadline) + ". Promised reverts still run.")
	case timer.By.ID != "":
		s.Line(view.Byline(timer.By) + " lifted it " + view.When(timer.Ended) + ".")
	case !record.Restored.IsZero() && (timer.Deadline.IsZero() || timer.Ended.Before(timer.Deadline)):
		s.Line("Its record was deleted " + view.When(timer.Ended) + ", which lifts a freeze.")
	default:
		s.Line("It ran out " + view.When(timer.Ended) + ".")
	}
	if timer.State.InForce() && record.Timing.Zone != "" {
		s.Aside("That is " + wallclock.Format(timer.Deadline, record.Timing.Zone) + ".")
	}
	if timer.State.InForce() {
		s.Aside("It stops my writes, and does not stop deploys: CI, GitOps and kubectl go on.")
	}
	if timer.Outlasted {
		s.Say("Another freeze was still in force then. “active” lists those in force.")
	}
	if timer.State.InForce() {
		s.Buttons(view.Button{Label: "Unfreeze", Request: command.Click{Verb: command.Unfreeze, Record: record.ID, Target: record.Target()}})
	}
}
