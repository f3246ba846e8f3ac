package actions_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// trail is the reports of one call to Follow, which runs in the background.
type trail struct {
	t       *testing.T
	mu      sync.Mutex
	reports []actions.Progress
	ended   bool
	err     error
}

func (r *rig) follow(watch actions.Watch) *trail {
	tr := &trail{t: r.t}
	var running sync.WaitGroup
	running.Go(func() {
		err := r.cluster.Follow(r.t.Context(), watch, func(progress actions.Progress) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.reports = append(tr.reports, progress)
		})
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.ended, tr.err = true, err
	})
	r.t.Cleanup(func() {
		running.Wait()
		if r.t.Failed() || tr.err != nil && !errors.Is(tr.err, context.Canceled) {
			r.t.Errorf("Follow returned %v after the reports %+v", tr.err, tr.reports)
		}
	})
	return tr
}

func (tr *trail) snapshot() (reports []actions.Progress, ended bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.reports), tr.ended
}

// reaches waits for a report in that state whose summary or cause has the phrase.
func (tr *trail) reaches(state actions.State, phrase string) actions.Progress {
	tr.t.Helper()
	var found actions.Progress
	kubetest.Eventually(tr.t, fmt.Sprintf("the report %s %q", state, phrase), func() bool {
		reports, ended := tr.snapshot()
		for _, found = range reports {
			if found.State == state && strings.Contains(found.Summary+" "+found.Cause, phrase) {
				return true
			}
		}
		if ended {
			tr.t.Fatalf("Follow ended without the report %s %q", state, phrase)
		}
		return false
	})
	return found
}

// endsIn waits for Follow to return, and checks its last report.
func (tr *trail) endsIn(state actions.State, summary string) actions.Progress {
	tr.t.Helper()
	var reports []actions.Progress
	kubetest.Eventually(tr.t, "Follow to return", func() (ended bool) {
		reports, ended = tr.snapshot()
		return ended
	})
	if len(reports) == 0 {
		tr.t.Fatal("Follow reported nothing")
	}
	last := reports[len(reports)-1]
	if last.State != state || summary != "" && last.Summary != summary {
		tr.t.Fatalf("the last report is %s %q, want %s %q", last.State, last.Summary, state, summary)
	}
	return last
}

func (tr *trail) never(state actions.State) {
	tr.t.Helper()
	reports, _ := tr.snapshot()
	if slices.ContainsFunc(reports, func(progress actions.Progress) bool { return progress.State == state }) {
		tr.t.Errorf("a report was %s", state)
	}
}
