package report

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// tally counts the verdicts of a whole listing. Nodes are counted apart from workloads.
type tally struct {
	workloads, unhealthy, unknown, progressing int
	nodes, unhealthyNodes                      int
	worst                                      health.Level
}

func tallyOf(entries []catalog.Entry) tally {
	t := tally{worst: health.OK}
	for _, entry := range entries {
		level := entry.Verdict.Level
		t.worst = max(t.worst, level)
		if entry.Target.Kind.Can(actions.HostsPods) {
			if t.nodes++; level.Unhealthy() {
				t.unhealthyNodes++
			}
			continue
		}
		switch t.workloads++; {
		case level.Unhealthy():
			t.unhealthy++
		case level == health.Unknown:
			t.unknown++
		case level == health.Progressing:
			t.progressing++
		}
	}
	return t
}

// headline opens the home view. It gives an all-clear only if every workload has earned one.
func (t tally) headline() string {
	all := words.Count(t.workloads, "workload")
	switch {
	case t.workloads == 0:
		return "I see no workloads" + t.ofNodes()
	case t.unhealthy > 0:
		return t.inFull()
	case t.unknown > 0:
		return fmt.Sprintf("I cannot tell how %d of %s are doing", t.unknown, all) + t.ofNodes()
	case t.progressing > 0:
		return fmt.Sprintf("Nothing is broken in %s, %d in progress", all, t.progressing) + t.ofNodes()
	}
	return "All pods are ready in " + all + t.ofNodes()
}

// inFull is as in "1 of 12 workloads unhealthy, 2 in progress".
func (t tally) inFull() string {
	return fmt.Sprintf("%d of %s unhealthy", t.unhealthy, words.Count(t.workloads, "workload")) + t.ofTheRest()
}

// listed opens a listing.
func (t tally) listed(request command.Read) string {
	matching := ""
	if request.Filter != "" {
		matching = " matching " + request.Filter
	}
	if request.Target.Kind.Can(actions.HostsPods) {
		return words.Count(t.nodes, "node") + matching + some(t.unhealthyNodes, "unhealthy")
	}
	return words.Count(t.workloads, "workload") + matching + some(t.unhealthy, "unhealthy") + t.ofTheRest()
}

func (t tally) ofTheRest() string {
	return some(t.unknown, "not checked") + some(t.progressing, "in progress") + t.ofNodes()
}

func (t tally) ofNodes() string {
	if t.unhealthyNodes == 0 {
		return ""
	}
	return "; " + words.Count(t.unhealthyNodes, "node") + " unhealthy"
}

// some goes on a sentence with a count, unless that is zero.
func some(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(", %d %s", count, what)
}

// drawUnchecked says what the verdicts of a listing do not rest on.
func drawUnchecked(s *view.Sheet, entries []catalog.Entry, gaps catalog.Gaps) {
	if slices.ContainsFunc(entries, func(entry catalog.Entry) bool { return entry.Verdict.Code == health.Away }) {
		view.DrawWarnings(s, []string{"The API server does not answer me, so I cannot tell how things are now. Counts are the last that I saw."})
	}
	var lines []string
	if gaps.Use {
		lines = append(lines, "Not checked here: CPU use and resizes. A workload’s own card checks them.")
	}
	if gaps.PastPods {
		lines = append(lines, "Not checked here: Services, volumes and what operators report.")
	}
	if gaps.Syncs {
		lines = append(lines, "Not checked here: whether Argo CD or Flux has failed to sync.")
	}
	s.Aside(lines...)
}
