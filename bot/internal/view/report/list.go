package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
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
	// Troubled are those of the [ListRows] that are not well though their counts are right.
	Troubled []actions.Target
	// Timers are the timed changes in force, on any object.
	Timers   []change.Owed
	Stepping view.Stepping
}

// List draws a page of workloads.
func List(s view.Scene, request command.Read, list Listing) view.Message {
	entries := list.Entries
	summary := words.Count(len(entries), "workload")
	if request.Filter != "" {
		summary += " matching " + request.Filter
	}
	if unhealthy := len(unwell(entries)) + len(list.Troubled); unhealthy > 0 {
		summary += fmt.Sprintf(", %d unhealthy", unhealthy)
	}
	rows, pager, position := listPage(s, request, entries)
	request.Rows = rowKeys(rows)

	sheet := s.NewSheet()
	sheet.Line(view.Bold(summary))
	for _, entry := range rows {
		drawListRow(sheet, entry, request, list)
	}
	drawUnavailable(sheet, list.Unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

// ListRows returns the entries that [List] would show.
func ListRows(s view.Scene, request command.Read, entries []catalog.Entry) []catalog.Entry {
	rows, _, _ := listPage(s, request, entries)
	return rows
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

func unwell(entries []catalog.Entry) []catalog.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry catalog.Entry) bool { return entry.Healthy })
}

func drawListRow(s *view.Sheet, entry catalog.Entry, from command.Read, list Listing) {
	troubled, stepping := slices.Contains(list.Troubled, entry.Target), list.Stepping
	if entry.Target.Name == "" {
		s.Line(view.MarkOver + " The workload in this row\nis no longer listed.")
		s.Buttons(view.Button{Label: "List again",
			Request: command.Read{Verb: from.Verb, Target: from.Target, Filter: from.Filter, Redraw: true}})
		return
	}
	if uncountedState(entry) == "" {
		entry.Replicas = stepping.Count(entry.Target, entry.Replicas)
		entry.Healthy = entry.Healthy && entry.Ready >= entry.Replicas
	}
	target, beside := entry.Target, view.Button{}
	hasSteppers := view.Scales(target.Kind) && !entry.Unmanaged && s.Allowed(actions.Change{Target: target, Action: actions.Scale{}})
	switch {
	case !entry.Healthy || troubled:
		beside = whyButton(target)
	case !hasSteppers:
		beside = view.ReadButton("Show", command.Show, target)
	}
	text := entryText(s.Scene, entry)
	if troubled {
		text = rowText(s.Scene, target, false, notWell(view.Readiness(entry.Ready, entry.Replicas, entry.Paused)))
	}
	s.Line(words.Join("\n", text, rowTimer(target, list.Timers)), beside)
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
			return view.MarkTimer + " Scale goes back " + view.Escape(strings.TrimSpace(view.ReturnsTo(step))) + ", " +
				view.When(step.Timer.Deadline)
		}
		line = view.MarkTimer + " " + view.Escape(step.Plan.Verb) + " goes back " + view.When(step.Timer.Deadline)
	}
	return line
}

// entryText says how a workload stands, and below that where it is.
func entryText(s view.Scene, entry catalog.Entry) view.Markup {
	state := view.Readiness(entry.Ready, entry.Replicas, entry.Paused)
	if !entry.Healthy && entry.Ready >= entry.Replicas {
		state = "has new pods that are not up; " + state
	}
	return rowText(s, entry.Target, entry.Healthy, cmp.Or(uncountedState(entry), state))
}

func rowText(s view.Scene, target actions.Target, healthy bool, state string) view.Markup {
	place := words.Join(" in ", words.KindName(target.Kind), target.Namespace) + inCluster(s, target)
	return view.HealthMark(healthy) + " " + view.Code(target.Name) + " " + view.Escape(state) + "\n" + view.Escape(place)
}

// notWell keeps a full count from reading as an all-clear.
func notWell(readiness string) string { return "is not well, though " + readiness }

// uncountedState says how a Job, a CronJob or a node stands. It is empty for a workload, whose ready pods say that.
func uncountedState(entry catalog.Entry) string {
	switch kind := entry.Target.Kind; {
	case kind.Can(actions.HostsPods):
		return nodeState(entry.Healthy, entry.Paused)
	case kind.Can(actions.Scheduled):
		return cronJobState(!entry.Healthy, entry.Paused)
	case !kind.Can(actions.RunsToEnd):
		return ""
	case entry.Healthy:
		return "has completed " + words.Count(entry.Ready, "pod")
	}
	return "failed"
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
	sample.Replicas = actions.MaxReplicas - 1
	request.Page, request.Rows = 1000, rowKeys(slices.Repeat([]catalog.Entry{sample}, listRows))
	s.Can = func(actions.Right, actions.Target) bool { return true }
	sheet := s.NewSheet()
	drawListRow(sheet, sample, request, Listing{Troubled: []actions.Target{sample.Target}})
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
