package card

import (
	"cmp"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// drawNextSteps draws the buttons of a change that was made.
func drawNextSteps(s *view.Sheet, record change.Record, whole change.Step) {
	row := []view.Button{repeatButton(s.Scene, record)}
	state, timer, shown := whole.Progress.State, whole.Timer.State, view.PresentationOf(whole.Plan.Change.Action)
	if patient, ok := patientOf(record); ok {
		row = append(row, view.ReadButton("Why?", command.Why, patient).Styled(slack.StylePrimary))
	}
	row = slices.Concat(row, jobButtons(s, whole), drainButtons(record))
	if timer == change.Untimed || timer == change.Armed || timer == change.Overtaken || timer == change.Kept {
		row = append(row, recordOffers(s, record, whole.Progress.Offers)...)
	}
	if shown.RollsPods && state != actions.Deleted {
		row = append(row, view.ReadButton("History", command.Revisions, record.Target()))
	}
	unfinished := record.Unfinished()
	switch {
	case unfinished && record.EndedBy.ID == "":
		row = append(row, view.RecordButton("Stop", command.Stop, record))
	case unfinished:
	case timer == change.Armed:
		extend := view.ClickOn(command.Extend, record)
		extend.Deadline = whole.Timer.Deadline
		row = append(row, view.Button{Label: "Extend", Request: extend}, view.RecordButton("Keep", command.Keep, record))
		if !record.IsHold() { // its Release says first what will come back
			row = append(row, view.RecordButton(ifSeveral(record, "Revert all", "Revert now"), command.RevertNow, record))
		}
	case timer == change.Failing, timer == change.Due:
		row = append(row, view.RecordButton("Keep", command.Keep, record))
	case !shown.OffersUndo:
		undo := undoButton(s, record)
		if shown.Count != nil && undo.Label != "" && whole.Stands() {
			s.Buttons(view.Steppers(record.Target(), *shown.Count, nil)...)
		}
		row = append(row, undo)
	}
	s.Buttons(row...)
	for _, offer := range whole.Progress.Offers {
		if timer == change.Untimed && !s.Allowed(offer.Change) {
			s.Aside(view.PresentationOf(offer.Change.Action).WhenOff)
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
func undoButton(s *view.Sheet, record change.Record) view.Button {
	inverses := record.Inverses()
	stands := slices.ContainsFunc(record.Steps, change.Step.Stands)
	if !stands || len(inverses) == 0 || slices.ContainsFunc(inverses, func(inverse actions.Change) bool { return !s.Allowed(inverse) }) {
		return view.Button{}
	}
	label := cmp.Or(view.PresentationOf(record.Plan().Change.Action).UndoLabel, "Undo")
	return view.RecordButton(ifSeveral(record, "Revert all", label), command.Undo, record)
}

// patientOf returns what to diagnose, if a step has stalled.
func patientOf(record change.Record) (actions.Target, bool) {
	for _, step := range record.Steps {
		if state := step.Progress.State; state != actions.Stalled && state != actions.Unwatched {
			continue
		}
		return step.Plan.Subject(), true
	}
	return actions.Target{}, false
}

// recordOffers names each offer by its key: the change itself can be too large for a button.
func recordOffers(s *view.Sheet, record change.Record, offers []actions.Offer) []view.Button {
	var row []view.Button
	for _, offer := range offers {
		also := view.PresentationOf(offer.Change.Action).AlsoTakes
		if s.Allowed(offer.Change) && (also == "" || s.Can(also, offer.Change.Target)) {
			take := view.ClickOn(command.TakeOffer, record)
			take.Offer, take.Label, take.Form = change.OfferKey(offer), offer.Label, view.PresentationOf(offer.Change.Action).OfferedAsForm
			row = append(row, view.Button{Label: offer.Label, Request: take})
		}
	}
	return row
}

// jobButtons lead from the card of a run to its Job.
func jobButtons(s *view.Sheet, step change.Step) []view.Button {
	name := view.PresentationOf(step.Plan.Change.Action).Job
	if name == "" || step.Progress.State == actions.Deleted {
		return nil
	}
	job := actions.Target{Cluster: step.Target().Cluster, Namespace: step.Target().Namespace, Kind: actions.KindJob, Name: name}
	why := view.Button{}
	if step.Progress.State == actions.Failed {
		why = view.ReadButton("Why?", command.Why, job)
	}
	return []view.Button{why, s.LogsButton(job, false)}
}
