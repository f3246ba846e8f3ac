package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// Group is a scale or a restart of several workloads, once each has been planned.
type Group struct {
	Verb    command.Verb
	Using   actions.Source
	Members []Member
}

// Member is one workload of a group.
type Member struct {
	Workload actions.Target
	// Plan is of the workload or of its autoscaler. If it has nothing to write, Timed says that an earlier change's timer is yet to.
	Plan  actions.Plan
	Timed bool
}

// SourceName is as in "Secret “db-creds”".
func SourceName(source actions.Source) string {
	if source.Secret != "" {
		return "Secret “" + source.Secret + "”"
	}
	return "ConfigMap “" + source.ConfigMap + "”"
}

// GroupChoice labels a button that chooses one workload of a group, or the namespace of them all.
func (s Scene) GroupChoice(target actions.Target) string {
	switch {
	case target.Name != "":
		return s.choiceLabel(target)
	case s.Several:
		return target.Cluster + ": " + target.Namespace
	}
	return target.Namespace
}

// rowName is a step's title, with its namespace where the record has several.
func rowName(record change.Record, step change.Step, title string) string {
	if isGroup(record) && record.Target().Namespace == "" {
		return title + " in " + step.Target().Namespace
	}
	return title
}

// Outline returns the plan that heads the group's card. It always asks first, since nobody typed the counts or the names that it found.
func (g Group) Outline() actions.Plan {
	outline := actions.Plan{Verb: "Scale", Confirm: true, Change: actions.Change{Target: g.Members[0].Workload}}
	if g.Using != (actions.Source{}) {
		outline.Effects = []string{"These use the " + SourceName(g.Using) + ". I have not read it, so I cannot tell whether it has changed."}
	}
	var names []string
	for _, member := range g.Members {
		plan, name := member.Plan, member.Workload.Name
		if plan.Settled != "" {
			outline.Effects = append(outline.Effects, member.leftOut())
			continue
		}
		names, outline.Right = append(names, name), plan.Right
		if member.Workload.Namespace != outline.Change.Target.Namespace {
			outline.Change.Target.Namespace = ""
		}
		if plan.Change.Target.Kind != member.Workload.Kind {
			outline.Effects = append(outline.Effects, member.raised())
		}
	}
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

// NothingToWrite is the answer where every member is as it was asked to be.
func (g Group) NothingToWrite() *problem.Problem {
	var lines []string
	for _, member := range g.Members {
		lines = append(lines, member.leftOut())
	}
	return problem.News("There is nothing to change.", strings.Join(lines, "\n"))
}

func (m Member) leftOut() string {
	if m.Timed {
		return fmt.Sprintf("“%s” is %s, but only until an earlier change goes back. “active” leads to its card.", m.Workload.Name, m.Plan.Settled)
	}
	return fmt.Sprintf("“%s” is %s, and is left out.", m.Workload.Name, m.Plan.Settled)
}

func (m Member) raised() string {
	bounds := "minimum"
	if len(m.Plan.Outcome.Replicas) > 1 {
		bounds = "minimum and its maximum"
	}
	return fmt.Sprintf("“%s” is under an autoscaler, so I raise its %s to %d.", m.Workload.Name, bounds, slices.Max(m.Plan.Outcome.Replicas))
}

// isGroup reports whether a record is of several workloads, and so of no one object.
func isGroup(record change.Record) bool {
	return record.Outline != nil && record.Outline.Change.Target.Kind == ""
}

// groupStatus speaks where some rows were replaced or never written, so that one row's fate does not head them all.
func groupStatus(record change.Record, whole change.Step) (status, bool) {
	switch {
	case !isGroup(record) || whole.Progress.State != actions.Replaced:
	case record.Steps[len(record.Steps)-1].State == change.Cancelled:
		return status{markOver, "Stopped"}, true
	case whole.Progress.Ready == 0:
	default:
		return status{markWarning, "Partly replaced"}, true
	}
	return status{}, false
}

// outlineOf adds what a group's steps say of themselves. That is not stored in the outline, since a hold changes it.
func outlineOf(record change.Record) actions.Plan {
	outline := *record.Outline
	if !isGroup(record) {
		return outline
	}
	for _, step := range record.Steps {
		name := step.Target().Name
		outline.Effects = slices.Concat(outline.Effects, about(name, step.Plan.Effects))
		outline.Warnings = slices.Concat(outline.Warnings, about(name, step.Plan.Warnings))
		outline.Contested = outline.Contested || step.Plan.Contested
	}
	return outline
}

func about(name string, sentences []string) []string {
	named := make([]string, len(sentences))
	for i, sentence := range sentences {
		named[i] = name + ": " + sentence
	}
	return named
}

// groupName fits the first line of a card on a phone.
func groupName(names []string) string {
	const longest = 32
	if all := strings.Join(names, ", "); len(names) == 1 || len(all) <= longest {
		return all
	}
	return count(len(names), "workload")
}
