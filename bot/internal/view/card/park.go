package card

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// A park has up to 200 members, so its card counts them, and names only the first few that need a look. Details has the rest.

// mostParkRows is how many rows of one sort a park's card has.
const mostParkRows = 3

// parkTally is how far a park has come.
type parkTally struct {
	// Of total members, written were changed, stopped are idle, and back are as they were before.
	total, written, stopped, back int32
	// returning is set once the first has been put back or is about to be, and working while any is on its way in either direction.
	returning, working bool
	// troubles are the rows that need a look.
	troubles []actions.PodProgress
	// owners are those that are held off, or would be.
	owners []string
}

func tallyPark(record change.Record) parkTally {
	t := parkTally{returning: record.IsUnparking()}
	for _, step := range record.Steps {
		timer := step.Timer.State
		if step.Hold {
			if owner := view.HeldOwner(step.Plan); (timer.InForce() || step.State.Waiting() || step.State == change.Cleared) &&
				!slices.Contains(t.owners, owner) {
				t.owners = append(t.owners, owner)
			}
			if !isLost(step) && timer != change.Failing {
				continue
			}
		} else {
			t.total++
		}
		if step.State == change.Applied && !step.Hold {
			t.written++
		}
		switch row := stepRow(step); {
		case step.State == change.Cancelled:
		case row.State == actions.Working:
			t.working = true
		case row.State != actions.Done || timer == change.Deployed:
			row.Name = step.Target().Name
			t.troubles = append(t.troubles, row)
		case timer == change.Reverted, timer == change.Lapsed:
			t.back++
		default:
			t.stopped++
		}
	}
	return t
}

// parkStatus speaks for a park that has begun.
func parkStatus(record change.Record) Status {
	switch t, timer := tallyPark(record), groupTimer(record).State; {
	case slices.ContainsFunc(record.Steps, func(step change.Step) bool { return step.Timer.State == change.Failing }):
		return Status{view.MarkAlarm, "Cannot put back"}
	case t.returning && (t.working || timer.InForce()):
		return Status{view.MarkWorking, "Putting back"}
	case t.returning && t.back < t.written:
		return Status{view.MarkWarning, putBackSome(int(t.back), int(t.written))}
	case t.returning:
		return Status{view.MarkBack, "Put back"}
	case t.working || record.Unfinished():
		return ProgressStatus(actions.Working)
	case !record.InForce():
		return Status{view.MarkOver, "Ended"}
	case t.stopped < t.total:
		return Status{view.MarkWarning, fmt.Sprintf("Parked %d of %d", t.stopped, t.total)}
	}
	return Status{view.MarkParked, "Parked"}
}

// parkMembers names the workloads and the CronJobs that a park changes.
func parkMembers(record change.Record) (workloads, cronJobs []string) {
	for _, step := range record.Steps {
		switch target := step.Target(); {
		case step.Hold:
		case target.Kind.Can(actions.Scheduled):
			cronJobs = append(cronJobs, target.Name)
		default:
			workloads = append(workloads, target.Name)
		}
	}
	return workloads, cronJobs
}

// some is as in "3 workloads (cart, db, web)". Of many, it gives only the count.
func some(names []string, noun string) string {
	const longest = 60
	if all := strings.Join(names, ", "); len(all) <= longest {
		return words.Count(len(names), noun) + " (" + all + ")"
	}
	return words.Count(len(names), noun)
}

// drawPlannedPark says what a park would do.
func drawPlannedPark(s *view.Sheet, record change.Record, whole change.Step) {
	workloads, cronJobs := parkMembers(record)
	var lines []string
	if len(workloads) > 0 {
		lines = append(lines, view.MarkWarning+" I stop every pod of "+some(workloads, "workload")+".")
	}
	if len(cronJobs) > 0 {
		lines = append(lines, "I suspend "+some(cronJobs, "CronJob")+".")
	}
	if owners := tallyPark(record).owners; len(owners) > 0 {
		lines = append(lines, view.MarkHeld+" I hold "+strings.Join(owners, " and ")+" off meanwhile.")
	}
	s.Say(lines...)
	s.Say(firstRows(whole.Plan.Effects)...)
	view.DrawWarnings(s, firstRows(slices.Concat(whole.Plan.Warnings, parkWarnings(record))))
	drawParkLeft(s, record)
}

func parkWarnings(record change.Record) []string {
	return sayOnce(record.Plans(), actions.Plan.AllWarnings)
}

func leftRows(record change.Record) (rows []string) {
	for _, left := range record.Left {
		rows = append(rows, "• "+left.Name+": "+left.Cause)
	}
	return rows
}

func drawParkLeft(s *view.Sheet, record change.Record) {
	if len(record.Left) > 0 {
		s.Say(append([]string{"I cannot park these:"}, firstRows(leftRows(record))...)...)
	}
}

func firstRows(rows []string) []string {
	const longest = 120
	shown := slices.Clone(rows[:min(len(rows), mostParkRows)])
	for i := range shown {
		shown[i] = words.Shorten(shown[i], longest)
	}
	if more := len(rows) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more, under Details", more))
	}
	return shown
}

func troubleRows(troubles []actions.PodProgress) (rows []string) {
	for _, row := range troubles {
		rows = append(rows, ProgressStatus(row.State).Mark+" "+row.Name+": "+row.Detail)
	}
	return rows
}

// detailsButton is empty unless the record is a park.
func detailsButton(record change.Record) view.Button {
	if !record.IsPark() {
		return view.Button{}
	}
	return view.RecordButton("Details", command.ParkDetails, record)
}

// drawPark draws a park that has begun.
func drawPark(s *view.Sheet, record change.Record, whole change.Step) {
	t, timer := tallyPark(record), whole.Timer
	if t.returning {
		s.Say(fmt.Sprintf("%s  %d of %d back", bar(t.back, t.written), t.back, t.written))
	} else if t.total > 0 {
		s.Say(fmt.Sprintf("%s  %d of %d stopped", bar(t.stopped, t.total), t.stopped, t.total))
	}
	s.Say(firstRows(troubleRows(t.troubles))...)
	if !t.returning && len(record.Left) > 0 {
		var names []string
		for _, left := range record.Left {
			names = append(names, left.Name)
		}
		s.Aside("Not parked: " + some(names, "other") + ".")
	}
	if len(t.owners) > 0 && record.MayHold() {
		s.Aside(view.MarkHeld + " I hold " + strings.Join(t.owners, " and ") + " off.")
	}
	row := []view.Button{detailsButton(record)}
	switch {
	case t.returning && timer.State.InForce() && timer.State != change.Failing:
		if slices.ContainsFunc(record.Steps, change.Step.IsStartingFirst) {
			s.Say("The rest follow once the StatefulSets are ready, or after " + view.Span(change.StatefulSetWait) + ".")
		}
	case timer.State == change.Armed:
		s.Line(view.MarkTimer + " Goes back " + view.When(timer.Deadline) + ", StatefulSets first.")
		s.Aside("Extend adds " + words.ExactSpan(timer.For) + ".")
		extend := view.ClickOn(command.Extend, record)
		extend.Deadline = timer.Deadline
		unpark := view.RecordButton("Unpark", command.Unpark, record).Styled(slack.StylePrimary)
		row = append([]view.Button{unpark, {Label: "Extend", Request: extend}}, row...)
	case timer.State == change.Left:
		s.Line(view.MarkTimer + " Its time ended " + view.When(timer.Ended) + ".")
	default:
		whole.Plan.Edits = nil
		drawTimer(s, whole)
	}
	if slices.ContainsFunc(record.Steps, func(step change.Step) bool { return step.Timer.State == change.Failing }) {
		row = append(row, view.RecordButton("Keep", command.Keep, record))
	}
	view.DrawAccessEnd(s, record.Timer())
	drawWaits(s, record)
	s.Buttons(append(row, undoButton(s, record))...)
}

// ParkDetails names, for one person, all that a park's card only counts.
func ParkDetails(s view.Scene, record change.Record) view.Message {
	const namesInLine = 8
	sheet, title := s.NewSheet(), words.Title(record.Plan())
	sheet.Line(view.Headline(record.Plan()))
	if !record.State().Waiting() && !record.State().Abandoned() {
		sheet.Say(troubleRows(tallyPark(record).troubles)...)
	}
	sheet.Say(record.Plan().Effects...)
	view.DrawWarnings(sheet, parkWarnings(record))
	if len(record.Left) > 0 {
		sheet.Line(view.Bold("Left as found"))
		sheet.Say(leftRows(record)...)
	}
	workloads, cronJobs := parkMembers(record)
	for i, names := range [][]string{workloads, cronJobs} {
		var lines []string
		for line := range slices.Chunk(names, namesInLine) {
			lines = append(lines, strings.Join(line, ", "))
		}
		if len(names) > 0 {
			sheet.Line(view.Bold(words.Count(len(names), []string{"workload", "CronJob"}[i])))
			sheet.Say(lines...)
		}
	}
	sheet.Aside("Running Jobs, and pods of no workload, go on. No volume claim is deleted. A CronJob that misses a run may start on resuming.")
	sheet.Footer(record.Target())
	return sheet.Finish(title)
}

// park tells of a park as a whole, once for each sort of news, however many members it befalls.
func (n *notices) park() {
	record, t, timer := n.record, tallyPark(n.record), n.whole.Timer
	state, rows := StatusOf(record), firstRows(troubleRows(t.troubles))
	if timer.State == change.Armed && timer.Reminded && !t.returning {
		n.tellAsker(fmt.Sprint("reminder-", timer.Deadline.Unix()), Status{view.MarkTimer, "Ending soon"},
			"it goes back "+view.When(timer.Deadline)+". The card has Extend.")
	}
	stillHeld := func(step change.Step) bool { return step.Timer.Reminders > 0 && step.Timer.State.InForce() }
	if i := slices.IndexFunc(record.Steps, stillHeld); i >= 0 {
		n.tellAsker(fmt.Sprint("hold-reminder-", record.Steps[i].Timer.Reminders), Status{view.MarkHeld, "Still held"},
			"it was kept, so I still hold "+view.Escape(strings.Join(t.owners, " and "))+" off.", "“active” lists the holds, each with Release.")
	}
	switch late := firstRevert(record).Sub(timer.Deadline); {
	case record.Unfinished(), record.State().Waiting(), record.State().Abandoned():
	case !t.returning && len(rows) > 0:
		n.tellAsker("not-all-parked", state, "not all of it is parked.", rows...)
	case !t.returning || timer.State.InForce() || t.working:
	case t.back < t.written:
		n.tellAsker("not-all-back", state, view.Escape(fmt.Sprintf("only %d of %d are back and ready.", t.back, t.written)), rows...)
	case n.toldAny("not-all-back") || n.toldAny("failing-"):
		n.tellAsker("recovered", state, "now all of it is back.")
	case late > lateAfter && timer.By.ID == "":
		n.tellAsker("late", Status{view.MarkBack, "Put back late"}, "put back. That was "+view.Escape(view.Span(late))+" late.")
	}
}

// firstRevert is when a park began to go back. That is what can be late, since the rest wait their turn.
func firstRevert(record change.Record) (first time.Time) {
	for _, step := range record.Steps {
		if ended := step.Timer.Ended; step.Timer.State == change.Reverted && (first.IsZero() || ended.Before(first)) {
			first = ended
		}
	}
	return first
}
