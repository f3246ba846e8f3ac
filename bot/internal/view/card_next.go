package view

import (
	"cmp"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// drawNextSteps draws the buttons of a change that was made.
func drawNextSteps(s *sheet, record change.Record, whole change.Step) {
	row := []button{s.repeatButton(record)}
	state, timer, shown := whole.Progress.State, whole.Timer.State, presentationOf(whole.Plan.Change.Action)
	if patient, ok := patientOf(record); ok {
		row = append(row, reads("Why?", command.Why, patient).styled(slack.StylePrimary))
	}
	row = slices.Concat(row, jobButtons(s, whole), drainButtons(record))
	if timer == change.Untimed || timer == change.Armed || timer == change.Overtaken || timer == change.Kept {
		row = append(row, recordOffers(s, record, whole.Progress.Offers)...)
	}
	if shown.rollsPods && state != actions.Deleted {
		row = append(row, reads("History", command.Revisions, record.Target()))
	}
	unfinished := record.Unfinished()
	switch {
	case unfinished && record.EndedBy.ID == "":
		row = append(row, onRecord("Stop", command.Stop, record))
	case unfinished:
	case timer == change.Armed:
		extend := click(command.Extend, record)
		extend.Deadline = whole.Timer.Deadline
		row = append(row, button{label: "Extend", request: extend}, onRecord("Keep", command.Keep, record))
		if !record.IsHold() { // its Release says first what will come back
			row = append(row, onRecord(ifSeveral(record, "Revert all", "Revert now"), command.RevertNow, record))
		}
	case timer == change.Failing, timer == change.Due:
		row = append(row, onRecord("Keep", command.Keep, record))
	case !shown.offersUndo:
		undo := undoButton(s, record)
		if shown.count != nil && undo.label != "" && whole.Stands() {
			s.buttons(steppers(record.Target(), *shown.count, nil)...)
		}
		row = append(row, undo)
	}
	s.buttons(row...)
	for _, offer := range whole.Progress.Offers {
		if timer == change.Untimed && !s.allowed(offer.Change) {
			s.aside(presentationOf(offer.Change.Action).whenOff)
		}
	}
}

func ifSeveral(record change.Record, several, one string) string {
	if record.Outline != nil && len(slices.DeleteFunc(record.Plans(), func(plan actions.Plan) bool { return plan.Inverse == nil })) > 1 {
		return several
	}
	return one
}

// undoButton is empty unless something of the change stands, and all of that may be put back.
func undoButton(s *sheet, record change.Record) button {
	inverses := record.Inverses()
	stands := slices.ContainsFunc(record.Steps, change.Step.Stands)
	if !stands || len(inverses) == 0 || slices.ContainsFunc(inverses, func(inverse actions.Change) bool { return !s.allowed(inverse) }) {
		return button{}
	}
	label := cmp.Or(presentationOf(record.Plan().Change.Action).undoLabel, "Undo")
	return onRecord(ifSeveral(record, "Revert all", label), command.Undo, record)
}

// patientOf returns what to diagnose, if a step has stalled.
func patientOf(record change.Record) (actions.Target, bool) {
	for _, step := range record.Steps {
		if state := step.Progress.State; state != actions.Stalled && state != actions.Unwatched {
			continue
		}
		return workloadOf(step), true
	}
	return actions.Target{}, false
}

// recordOffers names each offer by its key: the change itself can be too large for a button.
func recordOffers(s *sheet, record change.Record, offers []actions.Offer) []button {
	var row []button
	for _, offer := range offers {
		if s.allowed(offer.Change) {
			take := click(command.TakeOffer, record)
			take.Offer, take.Label, take.Form = change.OfferKey(offer), offer.Label, presentationOf(offer.Change.Action).offeredAsForm
			row = append(row, button{label: offer.Label, request: take})
		}
	}
	return row
}
