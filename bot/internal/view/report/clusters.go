package report

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// ClusterState is a cluster that answers, as far as one person may see it.
type ClusterState struct {
	Name, Version string
	Entries       []catalog.Entry
	// Unlisted are the namespaces that the counts leave out.
	Unlisted []string
}

// Clusters draws a line for each cluster. Silent names those that did not answer.
func Clusters(s view.Scene, states []ClusterState, gaps catalog.Gaps, silent []string) view.Message {
	sheet, summary := s.NewSheet(), words.Count(len(states)+len(silent), "cluster")
	sheet.Several = false // each line says where it is
	sheet.Line(view.Bold(summary))
	var rows []string
	for _, name := range silent {
		rows = append(rows, view.MarkBad+" "+name+": does not answer")
	}
	for _, state := range states {
		count := tallyOf(state.Entries)
		mark, row := string(view.LevelMark(count.worst)), fmt.Sprintf("%s: %s, %s", state.Name, state.Version, count.inFull())
		if len(state.Unlisted) > 0 {
			mark, row = view.MarkWarning, row+". "+view.Unavailable(state.Unlisted)
		}
		rows = append(rows, mark+" "+row)
	}
	sheet.Say(rows...)
	drawUnchecked(sheet, nil, gaps)
	sheet.Buttons(view.ReadButton("List workloads", command.List, actions.Target{}))
	return sheet.Finish(summary)
}

// Finding is the diagnosis of one of several namesakes.
type Finding struct {
	Target    actions.Target
	Diagnosis health.Diagnosis
	// Request asks for the whole of it, for the audience that was meant.
	Request command.Request
}

// Findings draws the gist of each diagnosis, with a button for the whole of it.
func Findings(s view.Scene, findings []Finding, silent []string) view.Message {
	sheet := s.NewSheet()
	for _, each := range findings {
		mark := view.LevelMark(each.Diagnosis.Verdict.Level)
		sheet.Line(mark+" "+view.Bold(each.Target.Cluster)+" "+view.Code(words.Join("/", each.Target.Namespace, each.Target.Name)),
			view.Button{Label: "Why?", Request: each.Request})
		sheet.Aside(each.Diagnosis.Cause)
	}
	drawUnavailable(sheet, silent)
	return sheet.Finish("How it is doing in each cluster")
}
