package intake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// plannedGroup is a group, once each member has been planned.
type plannedGroup struct {
	Verb    command.Verb
	Using   actions.Source
	Members []member
}

// member is one workload of a group.
type member struct {
	Workload actions.Target
	// Plan is of the workload or of its autoscaler. If it has nothing to write, Timed says that an earlier change's timer is yet to.
	Plan  actions.Plan
	Timed bool
}

// outline returns the plan that heads the group's card. It always asks first, since nobody typed the counts or the names that it found.
func (g plannedGroup) outline() actions.Plan {
	outline := actions.Plan{Verb: "Scale", Confirm: true, Change: actions.Change{Target: g.Members[0].Workload}}
	if g.Using != (actions.Source{}) {
		outline.Effects = []string{"These use the " + words.SourceName(g.Using) +
			". I have not read it, so I cannot tell whether it has changed."}
	}
	var names []string
	var plans []actions.Plan
	for _, member := range g.Members {
		plan, name := member.Plan, member.Workload.Name
		if plan.NoOp {
			outline.Effects = append(outline.Effects, member.leftOut())
			continue
		}
		names, plans, outline.Right = append(names, name), append(plans, plan), plan.Right
		if member.Workload.Namespace != outline.Change.Target.Namespace {
			outline.Change.Target.Namespace = ""
		}
		if plan.Change.Target.Kind != member.Workload.Kind {
			outline.Effects = append(outline.Effects, member.raised())
		}
	}
	outline.Warnings = actions.SharedQuotaWarnings(plans)
	if g.Verb == command.Restart {
		outline.Verb = "Restart"
		if len(names) > 1 {
			outline.Effects = append(outline.Effects, "They restart one at a time, in this order. If one does not become ready, I stop there.")
		}
	}
	target := outline.Change.Target
	outline.Change.Target = actions.Target{Cluster: target.Cluster, Namespace: target.Namespace, Name: groupName(names)}
	return outline
}

// nothingToWrite is the answer where every member is as it was asked to be.
func (g plannedGroup) nothingToWrite() *problem.Problem {
	var lines []string
	for _, member := range g.Members {
		lines = append(lines, member.leftOut())
	}
	return problem.News("There is nothing to change.", strings.Join(lines, "\n"))
}

func (m member) leftOut() string {
	if m.Timed {
		return fmt.Sprintf("“%s” is %s, but only until an earlier change goes back. “active” leads to its card.", m.Workload.Name, m.Plan.Found)
	}
	return fmt.Sprintf("“%s” is %s, and is left out.", m.Workload.Name, m.Plan.Found)
}

func (m member) raised() string {
	bounds := "minimum"
	if len(m.Plan.Outcome.Replicas) > 1 {
		bounds = "minimum and its maximum"
	}
	return fmt.Sprintf("“%s” is under an autoscaler, so I raise its %s to %d.", m.Workload.Name, bounds, slices.Max(m.Plan.Outcome.Replicas))
}

// groupName fits the first line of a card on a phone.
func groupName(names []string) string {
	const longest = 32
	if all := strings.Join(names, ", "); len(names) == 1 || len(all) <= longest {
		return all
	}
	return words.Count(len(names), "workload")
}
