package report

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// page returns the rows of the request's page, and buttons to its neighbours.
func page[Row any](rows []Row, size int, request command.Read) (shown []Row, pager []view.Button, position view.Markup) {
	last := max(len(rows)-1, 0) / size
	current := min(max(request.Page, 0), last)
	turn := func(label string, to int) {
		if to >= 0 && to <= last {
			request.Page, request.Redraw = to, true
			pager = append(pager, view.Button{Label: label, Request: request})
		}
	}
	turn("Previous", current-1)
	turn("Next", current+1)
	if last > 0 {
		position = view.Markup(fmt.Sprintf("page %d of %d", current+1, last+1))
	}
	return rows[current*size : min(len(rows), (current+1)*size)], pager, position
}

func drawUnavailable(s *view.Sheet, namespaces []string) {
	if len(namespaces) > 0 {
		view.DrawWarnings(s, []string{view.Unavailable(namespaces)})
	}
}

// inCluster ends a row's text with its cluster, where the rows are not all of one.
func inCluster(s view.Scene, target actions.Target) string {
	if s.Cluster != "" {
		return ""
	}
	return ", " + target.Cluster
}

// Workload draws one workload, how it is doing, the timed changes in force on it, and what can be done to it.
func Workload(
	s view.Scene, workload actions.Workload, standing health.Diagnosis, timers []change.Owed, stepping view.Stepping,
) view.Message {
	sheet, target := s.NewSheet(), workload.Target
	replicas := stepping.Count(target, workload.Replicas)
	verdict := afterStep(standing.Verdict, workload.Ready, replicas)
	state := words.Join(", ", view.Readiness(workload.Ready, replicas, workload.Paused), verdict.Code.Phrase())
	sheet.Line(view.LevelMark(verdict.Level) + " " + view.Code(target.Name) + " " + view.Escape(state))
	if verdict.Code != health.RolloutAborted { // Its stage says that.
		drawTrouble(sheet, standing)
	}
	switch {
	case stepping.Done || workload.Old == 0:
	case workload.Updated < workload.Replicas:
		sheet.Say(fmt.Sprintf("It has an unfinished rollout: %d of %d up to date.", workload.Updated, workload.Replicas))
	default:
		sheet.Say("It has an unfinished rollout: " + words.Count(workload.Old, "old pod") + " still to be replaced.")
	}
	sheet.Aside(workload.Images...)
	view.DrawTimers(sheet, timers)
	drawStanding(sheet, workload)
	if !workload.Unmanaged {
		view.DrawStepperRow(sheet, target, replicas, command.About(command.Show, target), stepping)
	}

	var row []view.Button
	if verdict.Level != health.OK {
		row = append(row, view.ReadButton("Why?", command.Why, target))
	}
	sheet.Buttons(append(row, workloadButtons(workload)...)...)
	if workload.Paused && !target.Kind.Can(actions.Promotable) {
		sheet.Aside("It is paused, so it cannot be restarted.")
	}
	view.DrawLinks(sheet, target)
	sheet.Footer(target)
	return sheet.Finish(target.Name + ": " + state)
}

// drawTrouble gives the cause of what is unhealthy.
func drawTrouble(s *view.Sheet, standing health.Diagnosis) {
	if standing.Verdict.Level.Unhealthy() {
		s.Say(standing.Cause)
	}
}

// Revisions draws a workload's rollout history, newest first.
func Revisions(s view.Scene, request command.Read, revisions []actions.Revision) view.Message {
	sheet, target := s.NewSheet(), request.Target
	sheet.Line(view.Code(target.Name) + " has " + view.Escape(words.Count(len(revisions), "revision")))
	shown, pager, position := page(revisions, 5, request)
	for _, revision := range shown {
		text := words.Join(" · ", view.Bold(fmt.Sprint("Revision ", revision.Number)), view.Escape(view.Span(s.Now.Sub(revision.Created))+" old"))
		if revision.RestartOnly {
			text += " · restart only"
		}
		switch {
		case revision.Current:
			sheet.Line(text + " · current")
		case target.Kind.Can(actions.Promotable):
			sheet.Line(text)
		case !revision.Restorable:
			sheet.Line(text + " · I cannot roll back to it")
		default:
			back := view.WriteButton("Roll back", target, actions.Rollback{Revision: revision.Number})
			back.Spoken = fmt.Sprint("Roll back to revision ", revision.Number)
			sheet.Line(text, back)
		}
		sheet.Aside(words.EditLines(revision.Edits[:min(len(revision.Edits), 5)])...)
	}
	if len(revisions) > 1 && !target.Kind.Can(actions.Promotable) && !s.Allowed(actions.Change{Target: target, Action: actions.Rollback{}}) {
		sheet.Aside(unavailableRemedy("Roll back"))
	}
	barred := slices.IndexFunc(shown, func(revision actions.Revision) bool { return !revision.Current && !revision.Restorable })
	if undo, _ := command.Lookup("rollout undo"); barred >= 0 && !target.Kind.Can(actions.Promotable) {
		sheet.Note(view.Code(undo.Line(s.Prefix, fmt.Sprintf("%s/%s revision=%d", target.Namespace, target.Name, shown[barred].Number))) +
			" says why")
	}
	sheet.Buttons(pager...)
	sheet.Footer(target, position)
	return sheet.Finish("Revisions of " + target.Name)
}

// Preview draws how a rollout would go.
func Preview(s view.Scene, target actions.Target, plan actions.Plan) view.Message {
	sheet := s.NewSheet()
	sheet.Line("How " + view.Code(target.Name) + " would roll. Nothing was changed.")
	view.DrawConsequences(sheet, plan)
	if plan.Rollout != nil && len(plan.Rollout.Waves) > 0 {
		sheet.Verbatim(view.RolloutPicture(*plan.Rollout))
		sheet.Aside("The steps are the estimate if new pods were ready at once (█ new, ░ old).")
	}
	sheet.Footer(target)
	return sheet.Finish("Rollout preview of " + target.Name)
}

// Autoscalers draws a page of autoscalers.
func Autoscalers(s view.Scene, request command.Read, autoscalers []actions.Autoscaler, unavailable []string) view.Message {
	sheet, summary := s.NewSheet(), words.Count(len(autoscalers), "autoscaler")
	sheet.Line(view.Bold(summary))
	shown, pager, position := page(autoscalers, 5, request)
	for _, each := range shown {
		edit := view.FormButton("Edit bounds", each.Target, actions.Bounds{})
		counts := fmt.Sprintf(" at %d, between %d and %d", each.Replicas, each.Min, each.Max)
		sheet.Line(view.HealthMark(each.Limited == "")+" "+view.Code(each.Target.Name)+view.Escape(counts), edit)
		view.DrawLoad(sheet, each, "Scales "+words.FullName(each.Workload)+inCluster(s, each.Target))
	}
	drawUnavailable(sheet, unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}
