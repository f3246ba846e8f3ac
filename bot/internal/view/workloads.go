package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// page returns the rows of the request's page, and buttons to its neighbours.
func page[Row any](rows []Row, size int, request command.Read) (shown []Row, pager []button, position markup) {
	last := max(len(rows)-1, 0) / size
	current := min(max(request.Page, 0), last)
	turn := func(label string, to int) {
		if to >= 0 && to <= last {
			request.Page, request.Redraw = to, true
			pager = append(pager, button{label: label, request: request})
		}
	}
	turn("Previous", current-1)
	turn("Next", current+1)
	if last > 0 {
		position = markup(fmt.Sprintf("page %d of %d", current+1, last+1))
	}
	return rows[current*size : min(len(rows), (current+1)*size)], pager, position
}

func drawUnavailable(s *sheet, namespaces []string) {
	if len(namespaces) > 0 {
		drawWarnings(s, []string{Unavailable(namespaces)})
	}
}

// inCluster ends a row's text with its cluster, where the rows are not all of one.
func (s Scene) inCluster(target actions.Target) string {
	if s.Cluster != "" {
		return ""
	}
	return ", " + target.Cluster
}

// Unavailable says which namespaces or clusters the bot knows nothing of.
func Unavailable(namespaces []string) string {
	places := strings.ReplaceAll(strings.Join(namespaces, ", "), "*", "the cluster")
	return "I cannot list " + places + ": the API server is away, or my Role is missing there."
}

// Workload draws one workload, the timed changes in force on it, and what can be done to it. Trouble is what its counts do not show.
func (s Scene) Workload(workload actions.Workload, trouble string, timers []change.Owed, step Stepping) Message {
	sheet, target := s.sheet(), workload.Target
	replicas := step.count(target, workload.Replicas)
	mark, state, healthy := markWarning, readiness(workload.Ready, replicas, workload.Paused), workload.Ready >= replicas
	rolling := (workload.Updated < workload.Replicas || workload.Old > 0) && !step.Done
	switch {
	case trouble != "":
		state, healthy = notWell(state), false
	case rolling && workload.Updated < workload.Replicas:
		state = fmt.Sprintf("has an unfinished rollout: %d of %d up to date, %s", workload.Updated, workload.Replicas, state)
	case rolling:
		state = "has an unfinished rollout: " + words.Count(workload.Old, "old pod") + " still to be replaced, " + state
	case healthy:
		mark = markGood
	}
	sheet.line(markup(mark) + " " + code(target.Name) + " " + escape(state))
	sheet.say(trouble)
	sheet.aside(workload.Images...)
	drawTimers(sheet, timers)
	drawStanding(sheet, workload)
	if !workload.Unmanaged {
		drawStepperRow(sheet, target, replicas, command.About(command.Show, target), step)
	}

	var row []button
	if !healthy || rolling {
		row = append(row, reads("Why?", command.Why, target))
	}
	sheet.buttons(append(row, workloadButtons(workload)...)...)
	if workload.Paused && !target.Kind.Can(actions.Promotable) {
		sheet.aside("It is paused, so it cannot be restarted.")
	}
	drawLinks(sheet, target)
	sheet.footer(target)
	return sheet.message(target.Name + ": " + state)
}

// Revisions draws a workload's rollout history, newest first.
func (s Scene) Revisions(request command.Read, revisions []actions.Revision) Message {
	sheet, target := s.sheet(), request.Target
	sheet.line(code(target.Name) + " has " + escape(words.Count(len(revisions), "revision")))
	shown, pager, position := page(revisions, 5, request)
	for _, revision := range shown {
		text := words.Join(" · ", bold(fmt.Sprint("Revision ", revision.Number)), escape(span(s.Now.Sub(revision.Created))+" old"))
		if revision.RestartOnly {
			text += " · restart only"
		}
		switch {
		case revision.Current:
			sheet.line(text + " · current")
		case target.Kind.Can(actions.Promotable):
			sheet.line(text)
		case !revision.Restorable:
			sheet.line(text + " · I cannot roll back to it")
		default:
			back := does("Roll back", target, actions.Rollback{Revision: revision.Number})
			back.spoken = fmt.Sprint("Roll back to revision ", revision.Number)
			sheet.line(text, back)
		}
		sheet.aside(words.EditLines(revision.Edits[:min(len(revision.Edits), 5)])...)
	}
	if len(revisions) > 1 && !target.Kind.Can(actions.Promotable) && !s.allowed(actions.Change{Target: target, Action: actions.Rollback{}}) {
		sheet.aside(unavailableRemedy("Roll back"))
	}
	barred := slices.IndexFunc(shown, func(revision actions.Revision) bool { return !revision.Current && !revision.Restorable })
	if undo, _ := command.Lookup("rollout undo"); barred >= 0 && !target.Kind.Can(actions.Promotable) {
		sheet.note(code(undo.Line(s.Prefix, fmt.Sprintf("%s/%s revision=%d", target.Namespace, target.Name, shown[barred].Number))) + " says why")
	}
	sheet.buttons(pager...)
	sheet.footer(target, position)
	return sheet.message("Revisions of " + target.Name)
}

// Preview draws how a rollout would go.
func (s Scene) Preview(target actions.Target, plan actions.Plan) Message {
	sheet := s.sheet()
	sheet.line("How " + code(target.Name) + " would roll. Nothing was changed.")
	drawConsequences(sheet, plan)
	if plan.Rollout != nil && len(plan.Rollout.Waves) > 0 {
		sheet.verbatim(picture(*plan.Rollout))
		sheet.aside("The steps are the estimate if new pods were ready at once (█ new, ░ old).")
	}
	sheet.footer(target)
	return sheet.message("Rollout preview of " + target.Name)
}

// Autoscalers draws a page of autoscalers.
func (s Scene) Autoscalers(request command.Read, autoscalers []actions.Autoscaler, unavailable []string) Message {
	sheet, summary := s.sheet(), words.Count(len(autoscalers), "autoscaler")
	sheet.line(bold(summary))
	shown, pager, position := page(autoscalers, 5, request)
	for _, each := range shown {
		edit := opens("Edit bounds", each.Target, actions.Bounds{})
		counts := fmt.Sprintf(" at %d, between %d and %d", each.Replicas, each.Min, each.Max)
		sheet.line(health(each.Limited == "")+" "+code(each.Target.Name)+escape(counts), edit)
		drawLoad(sheet, each, "Scales "+words.FullName(each.Workload)+s.inCluster(each.Target))
	}
	drawUnavailable(sheet, unavailable)
	sheet.buttons(pager...)
	sheet.note(position, s.where())
	return sheet.message(summary)
}

// drawLoad says how an autoscaler is coping.
func drawLoad(s *sheet, autoscaler actions.Autoscaler, more ...string) {
	var lines []string
	if autoscaler.Limited != "" {
		lines = append(lines, "It is "+autoscaler.Limited)
	}
	if autoscaler.Resting != "" {
		lines = append(lines, "It is "+autoscaler.Resting)
	}
	if len(autoscaler.Load) > 0 {
		lines = append(lines, "Load: "+strings.Join(autoscaler.Load, ", "))
	}
	s.aside(append(lines, more...)...)
}
