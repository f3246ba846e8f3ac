package card

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// ClusterPlan is what a write would do in one of several clusters: its record, or else why it has none.
type ClusterPlan struct {
	Cluster string
	Record  change.Record
	Problem *problem.Problem
}

// ConfirmInEach asks once for a write in several clusters. Its button carries what was shown of each plan.
func ConfirmInEach(s view.Scene, write command.Write, plans []ClusterPlan) view.Message {
	var names []string
	confirm := view.Button{Label: "Confirm", Request: write, Style: slack.StylePrimary}
	for _, plan := range plans {
		if plan.Problem == nil {
			names = append(names, plan.Cluster)
			confirm.Agreed = append(confirm.Agreed, ticket.Agreement{Cluster: plan.Cluster, Plan: plan.Record.Pins()})
		}
	}
	s.Cluster, s.Can = "", func(actions.Right, actions.Target) bool { return true } // each cluster's gate has allowed it
	sheet, summary := s.NewSheet(), "Please confirm, in "+strings.Join(names, ", ")
	if len(names) == 0 {
		summary = "There is nothing to confirm"
	}
	sheet.Line(view.MarkAsk + " " + view.Escape(summary))
	for _, plan := range plans {
		drawClusterPlan(sheet, plan)
	}
	if len(names) == 0 {
		return sheet.Finish(summary)
	}
	if write.Reason != "" {
		sheet.Say("Reason: " + write.Reason)
	}
	if len(sheet.Elements([]view.Button{confirm})) == 0 {
		return s.Problem(problem.New("That is more clusters than one confirmation can hold.", "Name fewer at a time."))
	}
	sheet.Buttons(confirm, view.Button{Label: "Cancel", Request: command.Read{Verb: command.Cancel, Redraw: true}})
	sheet.Note("Nothing has changed yet. Each cluster gets its own card.")
	return sheet.Finish(summary)
}

func drawClusterPlan(s *view.Sheet, plan ClusterPlan) {
	if plan.Problem != nil {
		s.Line(view.Bold(plan.Cluster) + " is left out")
		s.Say(plan.Problem.Cause, plan.Problem.Next)
		return
	}
	whole := overview(plan.Record)
	s.Line(view.Bold(plan.Cluster) + " · " + view.Headline(whole.Plan) + " · " + view.Escape(plan.Record.Target().Namespace))
	drawContest(s, plan.Record, whole)
	view.DrawEdits(s, whole.Plan)
	drawProposal(s, plan.Record, whole)
	switch {
	case whole.Plan.Contested:
		s.Aside("Its card will ask how to deal with that.")
	case whole.State == change.Approving:
		s.Aside("It needs a second person there.")
	}
}
