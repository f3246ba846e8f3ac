package view

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/bot/internal/policy"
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
func (s Scene) Whoami(user string, standings []Standing, unavailable []string) Message {
	sheet := s.sheet()
	sheet.line(mention(user) + ", in this channel you may:")
	for _, standing := range standings {
		if s.Cluster == "" {
			sheet.line(bold(standing.Cluster))
		}
		drawGrants(sheet, standing.Grants)
		sheet.aside(standing.Limits...)
		if names := standing.RunnableCronJobs; len(names) > 0 {
			sheet.aside("CronJobs that I may run: " + strings.Join(names, ", "))
		}
	}
	drawUnavailable(sheet, unavailable)
	sheet.note(s.where())
	return sheet.message("What you may do here")
}

func drawGrants(s *sheet, grants []policy.Grant) {
	every := func(values []string, all string) string {
		if len(values) == 1 && values[0] == policy.All {
			return all
		}
		return strings.Join(values, ", ")
	}
	for _, grant := range grants {
		inNamespaces, onNodes := grant.ActionsByPlace()
		if len(grant.Namespaces) > 0 {
			s.say("• " + strings.Join(inNamespaces, ", ") + " in " + every(grant.Namespaces, "every namespace that I manage"))
		}
		if len(grant.Nodes) > 0 {
			s.say("• " + strings.Join(onNodes, ", ") + " on " + every(grant.Nodes, "every node"))
		}
		terms := []markup{
			bound("at least", grant.MinReplicas), bound("at most", grant.MaxReplicas),
			ceiling("CPU", grant.MaxCPU), ceiling("memory", grant.MaxMemory),
		}
		if grant.RequireReason {
			terms = append(terms, "with a reason")
		}
		if len(grant.Approvers) > 0 {
			terms = append(terms, "with the approval of "+mentions(grant.Approvers))
		}
		s.note(terms...)
	}
}

func bound(side string, replicas *int32) markup {
	if replicas == nil {
		return ""
	}
	return escape(side + " " + words.Count(*replicas, "replica"))
}

func ceiling(name string, amount *resource.Quantity) markup {
	if amount == nil {
		return ""
	}
	return escape(name + " up to " + amount.String())
}
