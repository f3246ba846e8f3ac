package card

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// drawContest says who would undo a change, and what a hold would do about that. It decides which button to tap, so it stands right
// under a question's first line.
func drawContest(s *view.Sheet, record change.Record, whole change.Step) {
	if record.IsPark() {
		return // It holds its owners off unasked.
	}
	warnings := whole.Plan.OwnerWarnings()
	if isGroup(record) {
		warnings = sayOnce(record.Plans(), actions.Plan.OwnerWarnings)
	}
	view.DrawWarnings(s, warnings)
	if whole.State != change.Confirming || !whole.Plan.Contested {
		return
	}
	if offersHold(s.Scene, record) {
		drawHoldOffer(s, record, whole)
	}
	if lacks := record.HoldOffer.Lacks; lacks != "" {
		s.Aside("A hold would make this stick, but I cannot offer one. " + lacks)
	}
	for _, owner := range whole.Plan.Owners {
		if owner.HoldTakes != "" {
			s.Aside(fmt.Sprintf("I could hold %s off, with the chart value integrations.%s.", owner.Name, owner.HoldTakes))
		}
	}
}

// drawHoldOffer has a line for each owner that would be held off, however many workloads it has.
func drawHoldOffer(s *view.Sheet, record change.Record, whole change.Step) {
	until := "until someone releases it"
	if whole.Timer.For > 0 {
		until = "until the change goes back"
	}
	var owners []string
	holds := map[string][]actions.Plan{}
	for _, hold := range record.HoldOffer.Plans {
		owner := view.HeldOwner(hold)
		if !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
		holds[owner] = append(holds[owner], hold)
	}
	for _, owner := range owners {
		s.Say(fmt.Sprintf("%s “%s” holds %s off %s.", view.MarkHeld, labelHoldAndApply, owner, until))
		effects, warnings := holds[owner][0].Effects, holds[owner][0].Warnings
		// One hold with a switch reaches all that its owner syncs, and not just the workload that led to it.
		if first, _ := holds[owner][0].Change.Action.(actions.Hold); isGroup(record) && (len(holds[owner]) > 1 || first.Switch == "") {
			effects, warnings = sayOnce(holds[owner], actions.Plan.AllEffects), sayOnce(holds[owner], actions.Plan.OwnWarnings)
		}
		s.Aside(effects...)
		view.DrawWarnings(s, warnings)
	}
}
