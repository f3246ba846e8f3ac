package operate

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestEveryActionHasAHandler(t *testing.T) {
	t.Parallel()
	table := newHandlers(kube.New("test", nil, kube.Options{}))
	for _, action := range actions.All() {
		if table.of(actions.Change{Action: action}) == nil {
			t.Errorf("%T has no handler: add one in newHandlers", action)
		}
	}
	if len(table) != len(actions.All()) {
		t.Errorf("there are %d handlers for %d actions: one that actions.All lacks cannot be read from JSON", len(table), len(actions.All()))
	}
}
