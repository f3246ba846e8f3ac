package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	markHeld     = "🔒"
	markReleased = "🔓"

	labelHoldAndApply = "Hold and apply"
)

// heldOwner names whom a hold keeps off.
func heldOwner(hold actions.Plan) string {
	if len(hold.Owners) == 0 {
		return "its owner"
	}
	return hold.Owners[0].Name
}

// isLost reports whether a hold was ended by someone else than the bot.
func isLost(hold change.Step) bool {
	return hold.Hold && (hold.Timer.State == change.Left || hold.Timer.State == change.Overtaken)
}

// holdStatus returns the status of a change that was made, where its hold has more to say than its progress.
func holdStatus(record change.Record, whole change.Step) (status, bool) {
	timer := whole.Timer.State
	lasting := timer == change.Untimed || timer == change.Kept || timer == change.Armed || timer == change.Overtaken || record.IsHold()
	switch {
	case slices.ContainsFunc(record.Steps, func(step change.Step) bool { return step.Hold && step.Timer.State == change.Failing }):
		return status{markAlarm, "Cannot release"}, true
	case !lasting:
	case record.Released(), record.IsHold() && timer == change.Reverted:
		return status{markReleased, "Released"}, true
	case slices.ContainsFunc(record.Steps, isLost) && (record.IsHold() || whole.Progress.State == actions.Done):
		return status{markWarning, "No longer held"}, true
	case record.IsHold() && timer.InForce():
		return status{markHeld, "In force"}, true
	case record.IsHold() && timer == change.Merged:
		return status{markOver, "Ended"}, true
	}
	return status{}, false
}

// holdOutdates reports whether the end of a hold has made a change's last progress old news. A hold by itself has none to show.
func holdOutdates(record change.Record, whole change.Step) bool {
	over := record.Released() || slices.ContainsFunc(record.Steps, isLost)
	return record.IsHold() || over && whole.Progress.State == actions.Done && whole.Timer.State != change.Reverted
}

// drawPlannedHolds says what a question's holds would do, whether they are among its steps or on offer.
func drawPlannedHolds(s *sheet, record change.Record, whole change.Step) {
	for i, step := range record.Steps {
		if step.Hold && i != record.MainIndex() {
			drawConsequences(s, step.Plan)
		}
	}
	if whole.State != change.Confirming || !whole.Plan.Contested {
		return
	}
	if s.offersHold(record) {
		for _, hold := range record.HoldOffer.Plans {
			until := "until someone releases it"
			if whole.Timer.For > 0 {
				until = "until the change goes back"
			}
			s.say(words.Join(" ", markHeld, fmt.Sprintf("“%s” holds %s off %s.", labelHoldAndApply, heldOwner(hold), until),
				words.Join(" ", hold.Effects...)))
			drawWarnings(s, hold.Warnings)
		}
	}
	if lacks := record.HoldOffer.Lacks; lacks != "" {
		s.aside("A hold would make this stick, but I cannot offer one. " + lacks)
	}
	for _, owner := range whole.Plan.Owners {
		if owner.HoldTakes != "" {
			s.aside(fmt.Sprintf("I could hold %s off, with the chart value integrations.%s.", owner.Name, owner.HoldTakes))
		}
	}
}

func (s Scene) offersHold(record change.Record) bool {
	return len(record.HoldOffer.Plans) > 0 && s.Can(rights.Hold, record.Main().Target())
}

// contestedButtons are the two ways to go on with a change that something would undo.
func (s Scene) contestedButtons(record change.Record, plan actions.Plan) []button {
	anyway := onRecord("Apply anyway", command.Confirm, record)
	if presentationOf(record.Main().Plan.Change.Action).namesItsVerb {
		anyway.label = plan.Verb + " anyway"
	}
	if !s.offersHold(record) {
		return []button{anyway}
	}
	return []button{onRecord(labelHoldAndApply, command.HoldAndApply, record).styled(slack.StylePrimary), anyway}
}

// repeatButton is empty unless an owner undid the change, and a hold would stop that.
func (s Scene) repeatButton(record change.Record) button {
	if !record.MayHoldAndRepeat() || !s.offersHold(record) {
		return button{}
	}
	return onRecord(labelHoldAndApply, command.HoldAndRepeat, record).styled(slack.StylePrimary)
}

func (s Scene) releaseButton(record change.Record) button {
	if _, holds := record.HoldInForce(); !holds || !s.Can(rights.Hold, record.Main().Target()) {
		return button{}
	}
	return onRecord("Release", command.Release, record)
}

// drawOwnerNotes says how long a change that was made will last, as long as it does.
func drawOwnerNotes(s *sheet, record change.Record, whole change.Step) {
	if state := whole.Progress.State; state != actions.Done || !whole.Stands() && whole.Timer.State != change.Armed || record.Released() {
		return
	}
	for _, owner := range whole.Plan.Owners {
		s.aside(owner.Note)
	}
}

// drawHolds says how the record's holds stand.
func drawHolds(s *sheet, record change.Record) {
	// Under a timed change, the way to end a hold early is to revert that.
	reverts := slices.ContainsFunc(record.Steps, func(step change.Step) bool { return !step.Hold && step.Timer.State.InForce() })
	for _, step := range record.Steps {
		if !step.Hold || step.State != change.Applied || step.Timer.State == change.Untimed {
			continue
		}
		var release button
		if step.Timer.State.InForce() && !reverts {
			release = s.releaseButton(record)
		}
		s.line(holdLine(step), release)
		switch {
		case step.Timer.State == change.Failing:
			s.say(step.Timer.Cause)
		case step.Timer.State.InForce():
			s.aside(slices.Concat(step.Plan.Effects, step.Progress.Notes)...)
		case isLost(step):
			s.say(step.Progress.Cause)
		}
	}
}

func holdLine(hold change.Step) markup {
	timer, owner := hold.Timer, escape(heldOwner(hold.Plan))
	switch timer.State {
	case change.Standing:
		return markHeld + " I hold " + owner + " off until someone releases it."
	case change.Armed:
		return markHeld + " I hold " + owner + " off until " + when(timer.Deadline) + "."
	case change.Failing:
		return markAlarm + " I cannot release the hold on " + owner + ", and keep trying."
	case change.Reverted:
		return markReleased + " I released the hold on " + owner + " " + when(timer.Ended) + "."
	case change.Lapsed:
		return markReleased + " The hold on " + owner + " was gone when its time ended, " + when(timer.Ended) + "."
	case change.Superseded:
		return markReleased + " " + byline(timer.By) + " released the hold on " + owner + " " + when(timer.Ended) + "."
	case change.Merged:
		return markTimer + " I left the hold on " + owner + " to another change that needed it."
	case change.Left, change.Overtaken:
		return markWarning + " I no longer hold " + owner + " off: " + escape(howLost(hold))
	}
	return markHeld + " I am about to release the hold on " + owner + "."
}

func howLost(hold change.Step) string {
	return strings.TrimSuffix(cmp.Or(hold.Timer.Cause, hold.Progress.Summary), ".") + "."
}

// drawReleasedHolds says whose holds a release ends, or ended.
func drawReleasedHolds(s *sheet, release change.Step, verb markup) {
	var askers []string
	for _, earlier := range release.Supersedes {
		if !slices.Contains(askers, earlier.Asker.ID) {
			askers = append(askers, earlier.Asker.ID)
		}
	}
	if len(askers) > 0 {
		s.line(markReleased + " This " + verb + " the hold of " + mentions(askers) + ".")
	}
}

// drawStillSo adds, to a row of what is in force, the holds and idle workloads that the change has left behind.
func drawStillSo(s *sheet, record change.Record) {
	if hold, holds := record.HoldInForce(); holds {
		s.line(holdLine(hold), s.releaseButton(record))
	} else if record.MayHold() {
		s.line(markHeld + " Its hold may be in place. I am finding out.")
	}
	for _, step := range record.Steps {
		how := map[change.Idleness]markup{change.LeftPaused: "paused", change.LeftAtZero: "at zero"}[step.Idleness()]
		if how != "" && step.Stands() {
			s.line(markPaused+" I left "+code(step.Target().Name)+" "+how+", with no timer.", showButton(step.Target()))
		}
	}
}
