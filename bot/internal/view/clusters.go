package view

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// ClusterState is a cluster that answers, as far as one person may see it.
type ClusterState struct {
	Name, Version        string
	Workloads, Unhealthy int
	// Unlisted are the namespaces that the counts leave out.
	Unlisted []string
}

// Clusters draws a line for each cluster. Silent names those that did not answer.
func (s Scene) Clusters(states []ClusterState, silent []string) Message {
	sheet, summary := s.sheet(), words.Count(len(states)+len(silent), "cluster")
	sheet.Several = false // each line says where it is
	sheet.line(bold(summary))
	var rows []string
	for _, name := range silent {
		rows = append(rows, markBad+" "+name+": does not answer")
	}
	for _, state := range states {
		mark, row := markGood, fmt.Sprintf("%s: %s, %d of %s unhealthy", state.Name,
			state.Version, state.Unhealthy, words.Count(state.Workloads, "workload"))
		if state.Unhealthy+len(state.Unlisted) > 0 {
			mark = markWarning
		}
		if len(state.Unlisted) > 0 {
			row += ". " + Unavailable(state.Unlisted)
		}
		rows = append(rows, mark+" "+row)
	}
	sheet.say(rows...)
	sheet.buttons(reads("List workloads", command.List, actions.Target{}))
	return sheet.message(summary)
}

// Finding is the diagnosis of one of several namesakes.
type Finding struct {
	Target    actions.Target
	Diagnosis actions.Diagnosis
	// Request asks for the whole of it, for the audience that was meant.
	Request command.Request
}

// Findings draws the gist of each diagnosis, with a button for the whole of it.
func (s Scene) Findings(findings []Finding, silent []string) Message {
	sheet := s.sheet()
	for _, each := range findings {
		mark := markWarning
		if each.Diagnosis.Healthy {
			mark = markGood
		}
		sheet.line(markup(mark)+" "+bold(each.Target.Cluster)+" "+code(words.Join("/", each.Target.Namespace, each.Target.Name)),
			button{label: "Why?", request: each.Request})
		sheet.aside(each.Diagnosis.Cause)
	}
	drawUnavailable(sheet, silent)
	return sheet.message("How it is doing in each cluster")
}

// ClusterPlan is what a write would do in one of several clusters: its record, or else why it has none.
type ClusterPlan struct {
	Cluster string
	Record  change.Record
	Problem *problem.Problem
}

// ConfirmInEach asks once for a write in several clusters. Its button carries what was shown of each plan.
func (s Scene) ConfirmInEach(write command.Write, plans []ClusterPlan) Message {
	var names []string
	confirm := button{label: "Confirm", request: write, style: slack.StylePrimary}
	for _, plan := range plans {
		if plan.Problem == nil {
			names = append(names, plan.Cluster)
			confirm.agreed = append(confirm.agreed, ticket.Agreement{Cluster: plan.Cluster, Plan: plan.Record.Pins()})
		}
	}
	s.Cluster, s.Can = "", func(actions.Right, actions.Target) bool { return true } // each cluster's gate has allowed it
	sheet, summary := s.sheet(), "Please confirm, in "+strings.Join(names, ", ")
	if len(names) == 0 {
		summary = "There is nothing to confirm"
	}
	sheet.line(markAsk + " " + escape(summary))
	for _, plan := range plans {
		drawClusterPlan(sheet, plan)
	}
	if len(names) == 0 {
		return sheet.message(summary)
	}
	if write.Reason != "" {
		sheet.say("Reason: " + write.Reason)
	}
	if len(sheet.elements([]button{confirm})) == 0 {
		return s.Problem(problem.New("That is more clusters than one confirmation can hold.", "Name fewer at a time."))
	}
	sheet.buttons(confirm, button{label: "Cancel", request: command.Read{Verb: command.Cancel, Redraw: true}})
	sheet.note("Nothing has changed yet. Each cluster gets its own card.")
	return sheet.message(summary)
}

func drawClusterPlan(s *sheet, plan ClusterPlan) {
	if plan.Problem != nil {
		s.line(bold(plan.Cluster) + " is left out")
		s.say(plan.Problem.Cause, plan.Problem.Next)
		return
	}
	whole := overview(plan.Record)
	s.line(bold(plan.Cluster) + " · " + headline(whole.Plan) + " · " + escape(plan.Record.Target().Namespace))
	drawEdits(s, whole.Plan)
	drawProposal(s, plan.Record, whole)
	switch {
	case whole.Plan.Contested:
		s.aside("Its card will ask how to deal with that.")
	case whole.State == change.Approving:
		s.aside("It needs a second person there.")
	}
}
