package report

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	listRows = 5
	// rowKeyLength is how much of its UID tells a row from the others.
	rowKeyLength = 8
)

// Listing is the workloads that match a request, and what else is known of them.
type Listing struct {
	Entries []catalog.Entry
	// Unavailable are the namespaces that could not be listed.
	Unavailable []string
	Gaps        catalog.Gaps
	// Timers are the timed changes in force, on any object.
	Timers   []change.Owed
	Stepping view.Stepping
}

// List draws a page of workloads.
func List(s view.Scene, request command.Read, list Listing) view.Message {
	entries := list.Entries
	summary := tallyOf(entries).listed(request)
	rows, pager, position := listPage(s, request, entries)
	request.Rows = rowKeys(rows)

	sheet := s.NewSheet()
	sheet.Line(view.Bold(summary))
	for _, entry := range rows {
		drawListRow(sheet, entry, request, list)
	}
	drawUnavailable(sheet, list.Unavailable)
	drawUnchecked(sheet, entries, list.Gaps)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

// listPage returns the rows that a redraw keeps, or else those of the request's page.
func listPage(
	s view.Scene, request command.Read, entries []catalog.Entry,
) (rows []catalog.Entry, pager []view.Button, position view.Markup) {
	kept := strings.Fields(request.Rows)
	request.Rows = ""
	pages, pager, position := page(listPages(s, request, entries), 1, request)
	if len(kept) > 0 {
		return rowsOf(kept[:min(len(kept), listRows)], entries), pager, position
	}
	return pages[0], pager, position
}

func drawListRow(s *view.Sheet, entry catalog.Entry, from command.Read, list Listing) {
	stepping := list.Stepping
	if entry.Target.Name == "" {
		s.Line(view.MarkOver + " The workload in this row\nis no longer listed.")
		s.Buttons(view.Button{Label: "List again",
			Request: command.Read{Verb: from.Verb, Target: from.Target, Filter: from.Filter, Redraw: true}})
		return
	}
	if entry.Target.Kind.Can(actions.KeepsPods) {
		entry.Replicas = stepping.Count(entry.Target, entry.Replicas)
		entry.Verdict = afterStep(entry.Verdict, entry.Ready, entry.Replicas)
	}
	target, beside := entry.Target, view.Button{}
	hasSteppers := view.Scales(target.Kind) && !entry.Unmanaged && s.Allowed(actions.Change{Target: target, Action: actions.Scale{}})
	switch {
	case entry.Verdict.Level != health.OK:
		beside = whyButton(target)
	case !hasSteppers:
		beside = view.ReadButton("Show", command.Show, target)
	}
	s.Line(words.Join("\n", entryText(s.Scene, entry), rowTimer(target, list.Timers)), beside)
	if hasSteppers {
		view.DrawStepperRow(s, target, entry.Replicas, from, stepping)
	}
}

// maxRowTimer is the most that rowTimer takes of a message.
const maxRowTimer = 120

// rowTimer says when a timed change of the target goes back. Of several, it is the one that the steppers would end.
func rowTimer(target actions.Target, timers []change.Owed) view.Markup {
	var line view.Markup
	for _, owed := range timers {
		step := owed.Step()
		if step.Hold || step.Target().UID != target.UID || step.Target().Cluster != target.Cluster {
			continue
		}
		if view.PresentationOf(step.Plan.Change.Action).Count != nil {
			return view.MarkTimer + " Scale goes back " + view.Escape(view.ReturnsTo(step)) + view.At(step.Timer.Deadline)
		}
		line = view.MarkTimer + " " + view.Escape(step.Plan.Verb) + " goes back " + view.When(step.Timer.Deadline)
	}
	return line
}

// entryText says how a workload stands, and below that where it is.
func entryText(s view.Scene, entry catalog.Entry) view.Markup {
	target := entry.Target
	place := words.Join(" in ", words.KindName(target.Kind), target.Namespace) + inCluster(s, target)
	state := view.Escape(entryState(entry))
	return view.LevelMark(entry.Verdict.Level) + " " + view.Code(target.Name) + " " + state + "\n" + view.Escape(place)
}

func entryState(entry catalog.Entry) string {
	switch kind, verdict := entry.Target.Kind, entry.Verdict; {
	case kind.Can(actions.KeepsPods), kind.Can(actions.HasBounds):
		return words.Join(", ", view.Readiness(entry.Ready, entry.Replicas, entry.Paused), verdict.Code.Phrase())
	case verdict.Level == health.Unknown:
		return verdict.Code.Phrase()
	case kind.Can(actions.HostsPods):
		return nodeState(verdict.Level == health.OK, entry.Paused)
	case kind.Can(actions.Scheduled):
		return cronJobState(verdict, entry.Paused)
	case verdict.Code == health.RunFailed:
		return "failed"
	case entry.Ended:
		return "has completed " + words.Count(entry.Ready, "pod")
	case entry.Paused:
		return "is suspended"
	case verdict.Level.Unhealthy():
		return "has not ended: " + verdict.Code.Phrase()
	}
	return "is running"
}

// afterStep keeps a count that a stepper has just raised from reading as reached.
func afterStep(verdict health.Verdict, ready, replicas int32) health.Verdict {
	if verdict.Level == health.OK && ready < replicas {
		return health.Verdict{Level: health.Progressing, Code: health.Starting}
	}
	return verdict
}

// whyButton asks about whatever bears the target's name by then.
func whyButton(target actions.Target) view.Button {
	target.UID = ""
	return view.ReadButton("Why?", command.Why, target)
}

// listPages fills each page with as many rows as fit one message, whatever their health becomes. There is at least one page.
func listPages(s view.Scene, request command.Read, entries []catalog.Entry) [][]catalog.Entry {
	const (
		// room is what the heading, the pager and a warning leave.
		room = view.MaxMessage - 1200
		// repeats counts a row's text and its five buttons, each of which carries its names.
		repeats = 6
	)
	nameless := namelessRowSize(s, request)
	var pages [][]catalog.Entry
	start, used := 0, 0
	for i, entry := range entries {
		size := nameless + repeats*len(entry.Target.Name+entry.Target.Namespace+entry.Target.Cluster+string(entry.Target.Kind))
		if s.Several {
			size += repeats * len(`"c":"",`+entry.Target.Cluster)
		}
		if i > start && (i-start == listRows || used+size > room) {
			pages, start, used = append(pages, entries[start:i]), i, 0
		}
		used += size
	}
	return append(pages, entries[start:])
}

// namelessRowSize measures the largest row, less its names.
func namelessRowSize(s view.Scene, request command.Read) (size int) {
	const uid = "00000000-0000-0000-0000-000000000000"
	sample := catalog.Entry{Target: actions.Target{Cluster: s.Home, Namespace: "n", Kind: actions.KindDeployment, Name: "n", UID: uid}}
	sample.Replicas, sample.Verdict = actions.MaxReplicas-1, health.Verdict{Code: health.Away} // It has the longest phrase.
	request.Page, request.Rows = 1000, rowKeys(slices.Repeat([]catalog.Entry{sample}, listRows))
	s.Can = func(actions.Right, actions.Target) bool { return true }
	sheet := s.NewSheet()
	drawListRow(sheet, sample, request, Listing{})
	for _, block := range sheet.Blocks {
		size += view.ContentSize(block)
	}
	return size + maxRowTimer - 5*len(s.Home+string(sample.Target.Kind))
}

func rowKey(entry catalog.Entry) string {
	return string(entry.Target.UID[:min(len(entry.Target.UID), rowKeyLength)])
}

func rowKeys(rows []catalog.Entry) string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = rowKey(row)
	}
	return strings.Join(keys, " ")
}

// rowsOf finds the rows that a page had. One that is gone keeps its place, with no name, so that no other moves under the finger.
func rowsOf(keys []string, entries []catalog.Entry) []catalog.Entry {
	rows := make([]catalog.Entry, len(keys))
	for i, key := range keys {
		rows[i].Target.UID = types.UID(key)
		if found := slices.IndexFunc(entries, func(entry catalog.Entry) bool { return rowKey(entry) == key }); found >= 0 {
			rows[i] = entries[found]
		}
	}
	return rows
}
