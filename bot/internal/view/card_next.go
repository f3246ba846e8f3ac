package view

import (
	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

// nextSteps draws the buttons of a change that was made.
func (s *sheet) nextSteps(record journal.Record) {
	var row []button
	state, timer := record.Progress.State, record.Timer.State
	if state == actions.Stalled || state == actions.Unwatched {
		row = append(row, reads("Why?", command.Why, patient(record.Plan.Change)).styled(slack.StylePrimary))
	}
	if timer == "" || timer == journal.Armed || timer == journal.Kept {
		row = append(row, s.recordOffers(record, record.Progress.Offers)...)
	}
	if concernsRollout(record.Plan.Change.Action) && state != actions.Deleted {
		row = append(row, reads("History", command.Revisions, record.Target()))
	}
	inForce := state != actions.Replaced && state != actions.PutBack && state != actions.Deleted
	_, isPause := record.Plan.Change.Action.(actions.Pause)
	switch {
	case record.Overtaken():
	case timer == journal.Armed:
		extend := onRecord("Extend", command.Extend, record)
		extend.request.Deadline = record.Timer.Deadline
		row = append(row, extend, onRecord("Keep", command.Keep, record), onRecord("Revert now", command.RevertNow, record))
	case timer == journal.Failing:
		row = append(row, onRecord("Keep", command.Keep, record))
	case isPause:
		// Its way back is among the offers, under its own name.
	case inForce && (timer == "" || timer == journal.Kept) && record.Plan.Inverse != nil && s.allowed(*record.Plan.Inverse):
		if scale, ok := record.Plan.Change.Action.(actions.Scale); ok {
			s.buttons(steppers(record.Target(), scale.To, nil)...)
		}
		row = append(row, onRecord("Undo", command.Undo, record))
	}
	s.buttons(row...)
	for _, offer := range record.Progress.Offers {
		if _, permanent := offer.Change.Action.(actions.MakePermanent); permanent && timer == "" && !s.allowed(offer.Change) {
			s.aside("Make permanent is switched off. It needs the chart value allowTemplateChanges.")
		}
	}
}

// patient is what to diagnose when a change stalls. A pod that was removed is no longer there to ask.
func patient(change actions.Change) actions.Target {
	var next *actions.Succession
	switch action := change.Action.(type) {
	case actions.Evict:
		next = action.Next
	case actions.DeletePod:
		next = action.Next
	}
	if next == nil {
		return change.Target
	}
	return next.Owner
}

func concernsRollout(action actions.Action) bool {
	switch action.(type) {
	case actions.Observe, actions.Restart, actions.Pause, actions.Rollback, actions.MakePermanent:
		return true
	}
	return false
}

// recordOffers names each offer by its label: the change itself can be too large for a button.
func (s *sheet) recordOffers(record journal.Record, offers []actions.Offer) []button {
	var row []button
	for _, offer := range offers {
		if s.allowed(offer.Change) {
			each := onRecord(offer.Label, command.TakeOffer, record)
			each.request.Offer, each.request.Form = offer.Label, offeredAsForm(offer.Change.Action)
			row = append(row, each)
		}
	}
	return row
}
