package card

import (
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

const labelHoldAndApply = "Hold and apply"

// isLost reports whether a hold was ended by someone else than the bot.
func isLost(hold change.Step) bool {
	return hold.Hold && (hold.Timer.State == change.Left || hold.Timer.State == change.Overtaken)
}

// holdStatus returns the status of a change that was made, where its hold has more to say than its progress.
func holdStatus(record change.Record, whole change.Step) (Status, bool) {
	timer := whole.Timer.State
	lasting := timer == change.Untimed || timer == change.Kept || timer == change.Armed || timer == change.Overtaken || record.IsHold()
	switch {
	case slices.ContainsFunc(record.Steps, func(step change.Step) bool { return step.Hold && step.Timer.State == change.Failing }):
		return Status{view.MarkAlarm, "Cannot release"}, true
	case !lasting:
	case record.Released(), record.IsHold() && timer == change.Reverted:
		return Status{view.MarkReleased, "Released"}, true
	case slices.ContainsFunc(record.Steps, isLost) && (record.IsHold() || whole.Progress.State == actions.Done):
		return Status{view.MarkWarning, "No longer held"}, true
	case record.IsHold() && timer.InForce():
		return Status{view.MarkHeld, "In force"}, true
	case record.IsHold() && timer == change.Merged:
		return Status{view.MarkOver, "Ended"}, true
	}
	return Status{}, false
}

// holdOutdates reports whether the end of a hold has made a change's last progress old news. A hold by itself has none to show.
func holdOutdates(record change.Record, whole change.Step) bool {
	over := record.Released() || slices.ContainsFunc(record.Steps, isLost)
	return record.IsHold() || over && whole.Progress.State == actions.Done && whole.Timer.State != change.Reverted
}

// drawPlannedHolds says what the holds among a question's steps would do. A group's outline has said that.
func drawPlannedHolds(s *view.Sheet, record change.Record) {
	for i, step := range record.Steps {
		if step.Hold && i != record.MainIndex() && !isGroup(record) {
			view.DrawConsequences(s, step.Plan)
		}
	}
}

func offersHold(s view.Scene, record change.Record) bool {
	return len(record.HoldOffer.Plans) > 0 && s.Can(rights.Hold, record.Main().Target())
}

// contestedButtons are the two ways to go on with a change that something would undo.
func contestedButtons(s view.Scene, record change.Record, plan actions.Plan) []view.Button {
	anyway := view.RecordButton("Apply anyway", command.Confirm, record)
	if view.PresentationOf(record.Main().Plan.Change.Action).NamesItsVerb {
		anyway.Label = plan.Verb + " anyway"
	}
	if !offersHold(s, record) {
		return []view.Button{anyway}
	}
	return []view.Button{view.RecordButton(labelHoldAndApply, command.HoldAndApply, record).Styled(slack.StylePrimary), anyway}
}

// repeatButton is empty unless an owner undid the change, and a hold would stop that.
func repeatButton(s view.Scene, record change.Record) view.Button {
	if !record.MayHoldAndRepeat() || !offersHold(s, record) {
		return view.Button{}
	}
	return view.RecordButton(labelHoldAndApply, command.HoldAndRepeat, record).Styled(slack.StylePrimary)
}

func releaseButton(s view.Scene, record change.Record) view.Button {
	if _, holds := record.HoldInForce(); !holds || !s.Can(rights.Hold, record.Main().Target()) {
		return view.Button{}
	}
	return view.RecordButton("Release", command.Release, record)
}

// drawOwnerNotes says how long a change that was made will last, as long as it does.
func drawOwnerNotes(s *view.Sheet, record change.Record, whole change.Step) {
	if state := whole.Progress.State; state != actions.Done || !whole.Stands() && whole.Timer.State != change.Armed || record.Released() {
		return
	}
	for _, owner := range whole.Plan.Owners {
		s.Aside(owner.Note)
	}
}

// drawHolds says how the record's holds stand.
func drawHolds(s *view.Sheet, record change.Record) {
	// Under a timed change, the way to end a hold early is to revert that.
	reverts := slices.ContainsFunc(record.Steps, func(step change.Step) bool { return !step.Hold && step.Timer.State.InForce() })
	// One button releases all the holds on an object.
	offered := false
	var drawn []change.Step
	for _, step := range record.Steps {
		if !step.Hold || step.State != change.Applied || step.Timer.State == change.Untimed ||
			slices.ContainsFunc(drawn, func(other change.Step) bool { return inForceAlike(step, other) }) {
			continue
		}
		drawn = append(drawn, step)
		var release view.Button
		if step.Timer.State.InForce() && !reverts && !offered {
			release, offered = releaseButton(s.Scene, record), true
		}
		s.Line(view.HoldLine(step), release)
		switch {
		case step.Timer.State == change.Failing:
			s.Say(step.Timer.Cause)
		case step.Timer.State.InForce():
			s.Aside(slices.Concat(step.Plan.Effects, step.Progress.Notes)...)
		case step.Timer.State == change.Reverted:
			view.DrawWarnings(s, step.Progress.Notes)
		case isLost(step):
			s.Say(step.Progress.Cause)
		}
	}
}

// inForceAlike reports whether two holds are in force on the same terms, so that one line does for both.
func inForceAlike(a, b change.Step) bool {
	return (a.Timer.State == change.Standing || a.Timer.State == change.Armed) && a.Timer.State == b.Timer.State &&
		a.Timer.Deadline.Truncate(time.Minute).Equal(b.Timer.Deadline.Truncate(time.Minute)) &&
		view.HeldOwner(a.Plan) == view.HeldOwner(b.Plan) &&
		slices.Equal(a.Plan.Effects, b.Plan.Effects) && slices.Equal(a.Progress.Notes, b.Progress.Notes)
}

// drawReleasedHolds says whose holds a release ends, or ended.
func drawReleasedHolds(s *view.Sheet, release change.Step, verb view.Markup) {
	var askers []string
	for _, earlier := range release.Supersedes {
		if !slices.Contains(askers, earlier.Asker.ID) {
			askers = append(askers, earlier.Asker.ID)
		}
	}
	if len(askers) > 0 {
		s.Line(view.MarkReleased + " This " + verb + " the hold that " + view.Mentions(askers) + " set.")
	}
}

// DrawStillSo adds, to a row of what is in force, the holds and idle workloads that the change has left behind.
func DrawStillSo(s *view.Sheet, record change.Record) {
	if record.IsPark() && record.Timer().State == change.Armed {
		return // Its holds are many, and end with it.
	}
	release := releaseButton(s.Scene, record)
	for _, step := range record.Steps {
		if step.Hold && step.Timer.State.InForce() {
			s.Line(view.HoldLine(step), release)
			release = view.Button{}
		}
	}
	if _, holds := record.HoldInForce(); !holds && record.MayHold() {
		s.Line(view.MarkHeld + " Its hold may be in place. I am finding out.")
	}
	for _, step := range record.Steps {
		how := map[change.Idleness]view.Markup{change.LeftPaused: "paused", change.LeftAtZero: "at zero"}[step.Idleness()]
		if how != "" && step.Stands() {
			s.Line(view.MarkPaused+" I left "+view.Code(step.Target().Name)+" "+how+", with no timer.", view.ShowButton(step.Target()))
		}
	}
}
