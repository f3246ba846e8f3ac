package actionstest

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

// Trail is the reports of one call to Follow, which runs in the background.
type Trail struct {
	t       *testing.T
	mu      sync.Mutex
	reports []actions.Progress
	ended   bool
	err     error
}

// Follow follows the watch in the background, until it ends or the test does.
func (r *Rig) Follow(watch actions.Watch) *Trail {
	tr := &Trail{t: r.T}
	var running sync.WaitGroup
	running.Go(func() {
		err := r.Cluster.Follow(r.T.Context(), watch, func(progress actions.Progress) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.reports = append(tr.reports, progress)
		})
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.ended, tr.err = true, err
	})
	r.T.Cleanup(func() {
		running.Wait()
		if r.T.Failed() || tr.err != nil && !errors.Is(tr.err, context.Canceled) {
			r.T.Errorf("Follow returned %v after the reports %+v", tr.err, tr.reports)
		}
	})
	return tr
}

// Snapshot returns the reports so far, and whether Follow has returned.
func (tr *Trail) Snapshot() (reports []actions.Progress, ended bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.reports), tr.ended
}

// Reaches waits for a report in that state whose summary or cause has the phrase.
func (tr *Trail) Reaches(state actions.State, phrase string) actions.Progress {
	tr.t.Helper()
	var found actions.Progress
	kubetest.Eventually(tr.t, fmt.Sprintf("the report %s %q", state, phrase), func() bool {
		reports, ended := tr.Snapshot()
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

// EndsIn waits for Follow to return, and checks its last report.
func (tr *Trail) EndsIn(state actions.State, summary string) actions.Progress {
	tr.t.Helper()
	var reports []actions.Progress
	kubetest.Eventually(tr.t, "Follow to return", func() (ended bool) {
		reports, ended = tr.Snapshot()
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

// Never fails the test if any report so far was in that state.
func (tr *Trail) Never(state actions.State) {
	tr.t.Helper()
	reports, _ := tr.Snapshot()
	if slices.ContainsFunc(reports, func(progress actions.Progress) bool { return progress.State == state }) {
		tr.t.Errorf("a report was %s", state)
	}
}

// Until waits for a latest report that passes the test.
func (tr *Trail) Until(what string, passes func(actions.Progress) bool) (last actions.Progress) {
	tr.t.Helper()
	kubetest.Eventually(tr.t, what, func() bool {
		reports, ended := tr.Snapshot()
		if len(reports) > 0 {
			last = reports[len(reports)-1]
		}
		if ended && !passes(last) {
			tr.t.Fatalf("Follow ended before %s", what)
		}
		return passes(last)
	})
	return last
}
