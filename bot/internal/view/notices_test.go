package view_test

import (
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

func TestOnlyABadOrSlowEndingMentionsTheAsker(t *testing.T) {
	t.Parallel()
	for state, bad := range map[actions.State]bool{
		actions.Done: false, actions.Paused: false, actions.Replaced: false,
		actions.Stalled: true, actions.Deleted: true, actions.Unwatched: true,
	} {
		for _, took := range []time.Duration{time.Second, 5 * time.Minute} {
			notices := card.Notices(scene, change.Record{Header: change.Header{Asker: change.Person{ID: "U0ASKER"}}, Steps: []change.Step{{
				State:   change.Applied,
				Plan:    actions.Plan{Verb: "Follow", Change: actions.Change{Target: web, Action: actions.Observe{}}},
				Receipt: actions.Receipt{At: noon}, VerdictAt: noon.Add(took), Progress: actions.Progress{State: state},
			}}})
			if want := bad || took > time.Minute; (len(notices) == 1) != want {
				t.Errorf("%s after %s has %d notices", state, took, len(notices))
			}
			for _, notice := range notices {
				if text, _ := seen(t, notice.Message); !strings.Contains(text, "U0ASKER") {
					t.Errorf("%s does not mention the asker: %s", state, text)
				}
			}
		}
	}
}
