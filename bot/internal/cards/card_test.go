package cards

import (
	"context"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// busySlack turns the first attempt at each edit away, and takes the second.
type busySlack struct {
	Slack
	meanwhile func()
	taken     []string
}

func (s *busySlack) Edit(_ context.Context, _ chat.Place, _ string, _ chat.Priority, render func() chat.Public) (chat.Message, error) {
	render()
	s.meanwhile()
	sent := render().Version(false)
	s.taken = append(s.taken, sent.Text)
	return sent, nil
}

func TestARepairThatHadToWaitDrawsNothingOld(t *testing.T) {
	t.Parallel()
	record := change.Record{Revision: "1", Steps: []change.Step{{State: change.Applying, Plan: actions.Plan{Verb: "Scale"}}}}
	slack := &busySlack{meanwhile: func() { record.Revision, record.Steps[0].State = "2", change.Failed }}
	scene := view.Scene{Can: func(actions.Right, actions.Target) bool { return true }}
	painter := Painter{Slack: slack, Scene: func() view.Scene { return scene }}
	painter.redraw(t.Context(), func() (change.Record, error) { return record.Clone(), nil })
	if len(slack.taken) != 1 || !strings.HasPrefix(slack.taken[0], "Not done") {
		t.Errorf("Slack took %q", slack.taken)
	}
}
