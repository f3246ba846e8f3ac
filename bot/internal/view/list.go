package view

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
	// Troubled are those of the [Scene.ListRows] that are not well though their counts are right.
	Troubled []actions.Target
	// Timers are the timed changes in force, on any object.
	Timers   []change.Owed
	Stepping Stepping
}

// List draws a page of workloads.
func (s Scene) List(request command.Read, list Listing) Message {
	entries := list.Entries
	summary := words.Count(len(entries), "workload")
	if request.Filter != "" {
		summary += " matching " + request.Filter
	}
	if unhealthy := len(unwell(entries)) + len(list.Troubled); unhealthy > 0 {
		summary += fmt.Sprintf(", %d unhealthy", unhealthy)
	}
	rows, pager, position := s.listPage(request, entries)
	request.Rows = rowKeys(rows)

	sheet := s.sheet()
	sheet.line(bold(summary))
	for _, entry := range rows {
		drawListRow(sheet, entry, request, list)
	}
	drawUnavailable(sheet, list.Unavailable)
	sheet.buttons(pager...)
	sheet.note(position, s.where())
	return sheet.message(summary)
}

// ListRows returns the entries that [Scene.List] would show.
func (s Scene) ListRows(request command.Read, entries []catalog.Entry) []catalog.Entry {
	rows, _, _ := s.listPage(request, entries)
	return rows
}

// listPage returns the rows that a redraw keeps, or else those of the request's page.
func (s Scene) listPage(request command.Read, entries []catalog.Entry) (rows []catalog.Entry, pager []button, position markup) {
	kept := strings.Fields(request.Rows)
	request.Rows = ""
	pages, pager, position := page(s.listPages(request, entries), 1, request)
	if len(kept) > 0 {
		return rowsOf(kept[:min(len(kept), listRows)], entries), pager, position
	}
	return pages[0], pager, position
}

func unwell(entries []catalog.Entry) []catalog.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry catalog.Entry) bool { return entry.Healthy })
}

func drawListRow(s *sheet, entry catalog.Entry, from command.Read, list Listing) {
	troubled, step := slices.Contains(list.Troubled, entry.Target), list.Stepping
	if entry.Target.Name == "" {
		s.line(markOver + " The workload in this row\nis no longer listed.")
		s.buttons(button{label: "List again", request: command.Read{Verb: from.Verb, Target: from.Target, Filter: from.Filter, Redraw: true}})
		return
	}
	if uncountedState(entry) == "" {
		entry.Replicas = step.count(entry.Target, entry.Replicas)
		entry.Healthy = entry.Healthy && entry.Ready >= entry.Replicas
	}
	target, beside := entry.Target, button{}
	hasSteppers := scales(target.Kind) && !entry.Unmanaged && s.allowed(actions.Change{Target: target, Action: actions.Scale{}})
	switch {
	case !entry.Healthy || troubled:
		beside = whyButton(target)
	case !hasSteppers:
		beside = reads("Show", command.Show, target)
	}
	text := s.entryText(entry)
	if troubled {
		text = s.rowText(target, false, notWell(readiness(entry.Ready, entry.Replicas, entry.Paused)))
	}
	s.line(words.Join("\n", text, rowTimer(target, list.Timers)), beside)
	if hasSteppers {
		drawStepperRow(s, target, entry.Replicas, from, step)
	}
}

// maxRowTimer is the most that rowTimer takes of a message.
const maxRowTimer = 120

// rowTimer says when a timed change of the target goes back. Of several, it is the one that the steppers would end.
func rowTimer(target actions.Target, timers []change.Owed) markup {
	var line markup
	for _, owed := range timers {
		step := owed.Step()
		if step.Hold || step.Target().UID != target.UID || step.Target().Cluster != target.Cluster {
			continue
		}
		if presentationOf(step.Plan.Change.Action).count != nil {
			return markTimer + " Scale goes back " + escape(strings.TrimSpace(returnsTo(step))) + ", " + when(step.Timer.Deadline)
		}
		line = markTimer + " " + escape(step.Plan.Verb) + " goes back " + when(step.Timer.Deadline)
	}
	return line
}

// entryText says how a workload stands, and below that where it is.
func (s Scene) entryText(entry catalog.Entry) markup {
	state := readiness(entry.Ready, entry.Replicas, entry.Paused)
	if !entry.Healthy && entry.Ready >= entry.Replicas {
		state = "has new pods that are not up; " + state
	}
	return s.rowText(entry.Target, entry.Healthy, cmp.Or(uncountedState(entry), state))
}

func (s Scene) rowText(target actions.Target, healthy bool, state string) markup {
	place := words.Join(" in ", words.KindName(target.Kind), target.Namespace) + s.inCluster(target)
	return health(healthy) + " " + code(target.Name) + " " + escape(state) + "\n" + escape(place)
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
func whyButton(target actions.Target) button {
	target.UID = ""
	return reads("Why?", command.Why, target)
}

// listPages fills each page with as many rows as fit one message, whatever their health becomes. There is at least one page.
func (s Scene) listPages(request command.Read, entries []catalog.Entry) [][]catalog.Entry {
	const (
		// room is what the heading, the pager and a warning leave.
		room = maxMessage - 1200
		// repeats counts a row's text and its five buttons, each of which carries its names.
		repeats = 6
	)
	nameless := s.namelessRowSize(request)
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
func (s Scene) namelessRowSize(request command.Read) (size int) {
	const uid = "00000000-0000-0000-0000-000000000000"
	sample := catalog.Entry{Target: actions.Target{Cluster: s.Home, Namespace: "n", Kind: actions.KindDeployment, Name: "n", UID: uid}}
	sample.Replicas = actions.MaxReplicas - 1
	request.Page, request.Rows = 1000, rowKeys(slices.Repeat([]catalog.Entry{sample}, listRows))
	s.Can = func(actions.Right, actions.Target) bool { return true }
	sheet := s.sheet()
	drawListRow(sheet, sample, request, Listing{Troubled: []actions.Target{sample.Target}})
	for _, block := range sheet.blocks {
		size += contentSize(block)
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
