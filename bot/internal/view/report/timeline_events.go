package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// source is where an event of a timeline comes from. Within one second, they are shown in this order, which is that of cause and effect.
type source int

const (
	fromJournal source = iota
	fromRevisions
	fromVerdicts
)

// event is one line of a timeline, in plain text.
type event struct {
	at         time.Time
	source     source
	mark, text string
}

// troubleEvents has a line for the beginning of a trouble and, if it is over, one for its end.
func troubleEvents(episode health.Episode) []event {
	name := episode.Target.Name
	events := []event{{episode.Began, fromVerdicts, view.MarkWarning, name + " became unhealthy: " + episode.Verdict.Code.Phrase()}}
	switch lasted := view.Span(episode.Ended.Sub(episode.Began)); {
	case episode.Deleted:
		return append(events, event{episode.Ended, fromVerdicts, view.MarkOver, name + " was deleted, after " + lasted + " of trouble"})
	case !episode.Ended.IsZero():
		return append(events, event{episode.Ended, fromVerdicts, view.MarkGood, name + " recovered after " + lasted})
	}
	events[0].text += ". It has not recovered"
	return events
}

func deployEvent(deploy actions.Deploy) event {
	// New tags say what a release is. Without them, its first other edits have to.
	name, edits, shown := deploy.Workload.Name, words.EditLines(slices.Concat(deploy.Tags, deploy.Edits)), cmp.Or(len(deploy.Tags), 2)
	if len(edits) > shown {
		edits = append(edits[:shown], "and "+words.Count(len(edits)-shown, "more change"))
	}
	what, detail := "Deploy of "+name, cmp.Or(strings.Join(edits, ", "), strings.Join(deploy.Images, ", "))
	switch {
	case deploy.Return:
		what = "By now, " + name + " had been rolled back"
	case deploy.First:
		what, deploy.Tool = name+" was created", ""
	case deploy.Restart:
		what, detail = "Restart of "+name, ""
	}
	if deploy.Tool != "" {
		what += " by " + deploy.Tool
	}
	if detail != "" {
		what += " (" + detail + ")"
	}
	if deploy.ChangeCause != "" {
		what += ". Its change-cause: " + deploy.ChangeCause
	}
	return event{deploy.At, fromRevisions, view.MarkDeploy, what}
}

// isOwnWrite reports whether a deploy is what the record wrote, which has a line of its own that names the person.
func isOwnWrite(deploy actions.Deploy, record change.Record) bool {
	// A revision is dated in whole seconds, by another clock, once the controller has seen the write.
	const slack = 3 * time.Second
	return slices.ContainsFunc(record.Trail, func(entry change.Entry) bool {
		step := &record.Steps[entry.Step]
		right := step.Plan.Right
		alike := right == actions.RightRestart && deploy.Restart || right == actions.RightRollback && !deploy.Restart ||
			right == actions.RightMakePermanent && !deploy.Restart && !deploy.Return
		return entry.Kind == change.EntryWritten && alike && step.Target().UID == deploy.Workload.UID && !deploy.First &&
			entry.At.After(deploy.After.Add(-slack)) && entry.At.Before(deploy.At.Add(slack))
	})
}

// changeEvents has a line for a change, with who asked, who approved and why, and one for each later turn that it took. A request that
// its asker dropped has none.
func changeEvents(record change.Record) []event {
	title, state := words.Title(record.Plan()), record.State()
	if state == change.Confirming || (state == change.Cancelled || state == change.Expired) && len(record.Approval.Approvers) == 0 {
		return nil
	}
	first := event{at: record.Created, mark: view.MarkChange}
	if i := slices.IndexFunc(record.Trail, func(entry change.Entry) bool { return entry.Kind == change.EntryWritten }); i >= 0 {
		first.at = record.Trail[i].At
	}
	first.text = words.Join(", ", words.Join(" ", title, string(view.DurationNote(record.Main().Timer))),
		"asked by "+personName(record.Asker), consent(record))
	if record.Timing.Run != nil {
		first.text += ", by schedule"
	}
	if status := card.StatusOf(record); state != change.Applied {
		first.mark, first.text = status.Mark, status.Word+": "+first.text
	} else if record.IsFreeze() {
		first.mark = view.MarkFrozen
	}
	// After a revert, the progress is that of the way back.
	if step := record.Main(); !step.Timer.WroteBack && (step.Progress.State == actions.Stalled || step.Progress.State == actions.Failed) {
		first.text += ". It " + string(step.Progress.State)
	}
	if record.Reason != "" {
		first.text += ". Reason: " + record.Reason
	}
	events := []event{first}
	wentBack := false
	for _, entry := range record.Trail {
		mark, what := turnOf(record, entry)
		about := title
		if step := record.Steps[entry.Step]; record.IsPark() && entry.Kind == change.EntryReverted {
			// One line speaks for up to 200 workloads, and their holds.
			if wentBack || step.Hold {
				continue
			}
			wentBack = true
		} else if len(record.Steps) > 1 && !aboutWholeRecord(entry.Kind) {
			about = words.Title(step.Plan)
		}
		if what != "" {
			events = append(events, event{at: entry.At, mark: mark, text: what + ": " + about})
		}
	}
	return events
}

func consent(record change.Record) string {
	switch approval := record.Approval; {
	case approval.WentAlone:
		return "who went ahead without approval"
	case approval.By.ID != "":
		return "approved by " + personName(approval.By)
	case record.State() == change.Denied:
		return "denied by " + personName(record.EndedBy)
	}
	return ""
}

func aboutWholeRecord(kind change.EntryKind) bool {
	return slices.Contains([]change.EntryKind{change.EntryExtended, change.EntryKept, change.EntryStopped, change.EntryAssigned}, kind)
}

// turnOf words an entry of a record's trail. It is empty for one that the record's first line covers.
func turnOf(record change.Record, entry change.Entry) (mark, what string) {
	by, hold := " by "+personName(entry.By), record.Steps[entry.Step].Hold
	switch kind := entry.Kind; {
	case kind == change.EntryReverted && record.IsSilence() && entry.By.ID != "":
		return view.MarkOver, "Ended early" + by
	case kind == change.EntryReverted && record.IsSilence():
		return view.MarkOver, "Ran out"
	case kind == change.EntryReverted && hold:
		return view.MarkReleased, "Released"
	case kind == change.EntryReverted && entry.By.ID != "":
		return view.MarkBack, "Put back early" + by
	case kind == change.EntryReverted:
		return view.MarkBack, "Put back by its timer"
	case kind == change.EntryFailing:
		return view.MarkAlarm, "Could not be put back"
	case kind == change.EntryExtended:
		return view.MarkTimer, "Extended" + by
	case kind == change.EntryKept:
		return view.MarkTimer, "Kept for good" + by
	case kind == change.EntryDeployed:
		return view.MarkTimer, "Kept for good by a deploy"
	case kind == change.EntryOvertaken:
		return view.MarkOver, "No longer in force"
	case kind == change.EntryLeft && hold:
		return view.MarkReleased, "Found removed"
	case kind == change.EntryLeft:
		return view.MarkOver, "Not put back, as it had been changed since"
	case kind == change.EntrySuperseded && !hold: // A release has a record of its own.
		return view.MarkOver, "Timer ended by a later change"
	case kind == change.EntryLifted:
		return view.MarkReleased, "Lifted" + by
	case kind == change.EntryLapsed:
		return view.MarkOver, "Ran out"
	case kind == change.EntryStopped:
		return view.MarkOver, "Stopped" + by
	case kind == change.EntryFailed && entry.Step > 0:
		return view.MarkBad, "Not done"
	case kind == change.EntryAssigned:
		return view.MarkHandover, "Taken over" + by
	}
	return "", ""
}

// personName names someone in text that may leave Slack.
func personName(person change.Person) string { return "@" + cmp.Or(person.Name, person.ID) }
