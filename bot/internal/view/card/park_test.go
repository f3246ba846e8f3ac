package card

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// phoneLines is about how many lines a message takes at 45 characters, with two for a row of buttons.
func phoneLines(message view.Message) (lines int) {
	count := func(text *slack.TextBlockObject) {
		for line := range strings.Lines(text.Text) {
			lines += 1 + len([]rune(line))/45
		}
	}
	for _, block := range message.Blocks {
		switch block := block.(type) {
		case *slack.SectionBlock:
			count(block.Text)
		case *slack.ContextBlock:
			count(block.ContextElements.Elements[0].(*slack.TextBlockObject))
		default:
			lines += 2
		}
	}
	return lines
}

func TestALargeParkFitsAPhoneAndPingsOnce(t *testing.T) {
	t.Parallel()
	const screen = 30
	now := time.Date(2027, time.March, 1, 20, 0, 0, 0, time.UTC)
	header := change.Header{
		ID: "0123456789abcdef0123", Created: now, Asker: change.Person{ID: "U1", Name: "alice"}, Park: &change.Park{},
		Outline: &actions.Plan{Verb: "Park", Change: actions.Change{Target: actions.Target{Namespace: "shop"}}},
	}
	var steps []change.Step
	for i := range 200 {
		target := actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: fmt.Sprint("checkout-service-", i)}
		for _, action := range []actions.Action{actions.Hold{}, actions.Scale{}} {
			wanted := actions.Change{Target: target, Action: action}
			steps = append(steps, change.NewStep(actions.Plan{Change: wanted, Inverse: &wanted, Owners: []actions.Owner{{Name: "Flux"}}}, time.Hour))
		}
		header.Left = append(header.Left, change.LeftAsFound{Name: fmt.Sprint("agent-", i), Cause: "A DaemonSet does not scale."})
	}
	scene := view.Scene{Cluster: "prod", Can: func(actions.Right, actions.Target) bool { return true }}
	record := change.NewConfirming(header, now.Add(time.Minute), steps...)
	check := func(status string, notices int) {
		t.Helper()
		if got, lines := StatusOf(record).Word, phoneLines(Draw(scene, record)); got != status || lines > screen {
			t.Errorf("it is %q in %d lines, want %q in at most %d", got, lines, status, screen)
		}
		if got := len(Notices(scene, record)); got != notices {
			t.Errorf("as %q it has %d notices, want %d", status, got, notices)
		}
	}
	check("Please confirm", 0)

	err := record.Confirm(now)
	for i := 0; i < len(steps) && err == nil; i++ {
		if err = record.Begin(i, now); i%10 == 1 {
			err = record.LeaveOut(i, now, change.Failure{Cause: strings.Repeat("A webhook says no. ", 20)})
		} else if err == nil {
			err = record.Land(i, actions.Receipt{At: now}, actions.Progress{State: actions.Done})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	check("Parked 160 of 200", 1)
}
