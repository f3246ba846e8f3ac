package report

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Standing is what a person may do in one cluster. Limits are the bot's own, which no grant lifts.
type Standing struct {
	Cluster string
	Grants  []policy.Grant
	Limits  []string
	// RunnableCronJobs are the only ones that anybody may run. It is empty if that is all or none.
	RunnableCronJobs []string
}

// Whoami draws what a person may do in this channel. Unavailable are the clusters that could not say.
func Whoami(s view.Scene, user string, standings []Standing, unavailable []string) view.Message {
	sheet := s.NewSheet()
	sheet.Line(view.Mention(user) + ", in this channel you may:")
	for _, standing := range standings {
		if s.Cluster == "" {
			sheet.Line(view.Bold(standing.Cluster))
		}
		drawGrants(sheet, standing.Grants)
		sheet.Aside(standing.Limits...)
		if names := standing.RunnableCronJobs; len(names) > 0 {
			sheet.Aside("CronJobs that I may run: " + strings.Join(names, ", "))
		}
	}
	drawUnavailable(sheet, unavailable)
	sheet.Note(s.Where())
	return sheet.Finish("What you may do here")
}

func drawGrants(s *view.Sheet, grants []policy.Grant) {
	every := func(values []string, all string) string {
		if len(values) == 1 && values[0] == policy.All {
			return all
		}
		return strings.Join(values, ", ")
	}
	for _, grant := range grants {
		inNamespaces, onNodes := grant.ActionsByPlace()
		if len(grant.Namespaces) > 0 {
			places := every(grant.Namespaces, "every namespace that I manage")
			if len(grant.ExceptNamespaces) > 0 {
				places += " except " + strings.Join(grant.ExceptNamespaces, ", ")
			}
			if grant.Narrowed() {
				places += ", for workloads " + grant.Narrowing() + ". You may view the others"
			}
			s.Say("• " + strings.Join(inNamespaces, ", ") + " in " + places)
		}
		if len(grant.Nodes) > 0 {
			s.Say("• " + strings.Join(onNodes, ", ") + " on " + every(grant.Nodes, "every node"))
		}
		terms := []view.Markup{
			bound("at least", grant.MinReplicas), bound("at most", grant.MaxReplicas),
			ceiling("CPU", grant.MaxCPU), ceiling("memory", grant.MaxMemory),
		}
		if grant.MaxDuration > 0 {
			terms = append(terms, view.Escape("what can be timed, for at most "+words.ExactSpan(grant.MaxDuration)))
		}
		if grant.RequireReason {
			terms = append(terms, "with a reason")
		}
		if len(grant.Approvers) > 0 {
			terms = append(terms, "with the approval of "+view.Mentions(grant.Approvers))
		}
		if grant.ApprovalChannel != "" {
			terms = append(terms, "asked for in <#"+view.Escape(grant.ApprovalChannel)+">")
		}
		if len(grant.Emergency) > 0 {
			terms = append(terms, view.Escape(emergencyTerms(grant)))
		}
		if names := slices.DeleteFunc(slices.Clone(grant.Channels), func(channel string) bool { return channel[0] != '#' }); len(names) > 0 {
			terms = append(terms, view.Escape("as this channel’s name matches "+names[0]))
		}
		s.Note(terms...)
	}
}

func emergencyTerms(grant policy.Grant) string {
	if slices.Contains(grant.Actions, string(actions.RightRollback)) || slices.Contains(grant.Actions, string(actions.RightAbort)) {
		return "in an emergency, alone, and back through a freeze"
	}
	return "in an emergency, alone"
}

func bound(side string, replicas *int32) view.Markup {
	if replicas == nil {
		return ""
	}
	return view.Escape(side + " " + words.Count(*replicas, "replica"))
}

func ceiling(name string, amount *resource.Quantity) view.Markup {
	if amount == nil {
		return ""
	}
	return view.Escape(name + " up to " + amount.String())
}
