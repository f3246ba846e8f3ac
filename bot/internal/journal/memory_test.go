package journal

import (
	"slices"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

func TestOnlyCardsInMotionShareTheEditBudget(t *testing.T) {
	t.Parallel()
	m := newMemory()
	working, done := actions.Progress{State: actions.Working}, actions.Progress{State: actions.Done}
	for owner, step := range map[string]change.Step{
		"writing":   {State: change.Applying},
		"following": {State: change.Applied, Progress: working},
		"reverting": {State: change.Applied, Progress: done, Timer: change.Timer{State: change.Reverting}},
		"timed":     {State: change.Applied, Progress: done, Timer: change.Timer{State: change.Armed}},
		"asking":    {State: change.Confirming},
		"gave up":   {State: change.Applied, Progress: working, Followed: true, Timer: change.Timer{State: change.Armed}},
		"ending":    {State: change.Cancelled},
	} {
		for _, id := range []string{owner + "1", owner + "2"} {
			m.put(change.Record{Header: change.Header{ID: id, Replica: owner}, Steps: []change.Step{step}})
		}
	}
	if got := slices.Sorted(slices.Values(m.Editors())); !slices.Equal(got, []string{"ending", "following", "reverting", "writing"}) {
		t.Errorf("the editors are %q", got)
	}
}
