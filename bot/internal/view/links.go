package view

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/linktemplate"
)

// Links lead from a workload to the pages that a team keeps of it. Any may be empty.
type Links struct{ Dashboard, Logs, Runbook linktemplate.Template }

// DrawLinks adds the target's links, if it is a workload or a Job: a template's {name} means the same on every card.
func DrawLinks(s *Sheet, target actions.Target) {
	if !target.Kind.Can(actions.KeepsPods) && !target.Kind.Can(actions.RunsToEnd) {
		return
	}
	var row []Markup
	for _, each := range []Markup{
		Link(s.Links.Dashboard.For(target), "Dashboard"), Link(s.Links.Logs.For(target), "Log search"),
		Link(s.Links.Runbook.For(target), "Runbook"),
	} {
		// A link that was cut to fit would lead elsewhere.
		if words.Length(string(words.Join(" · ", append(row, each)...))) <= MaxText {
			row = append(row, each)
		}
	}
	s.Note(row...)
}
