package bot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

func TestOldRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	mention := func(age time.Duration) *call {
		return &call{event: chat.Event{Kind: chat.Mention, Sent: time.Now().Add(-age)}}
	}
	button := func(age time.Duration) *call {
		return &call{event: chat.Event{Kind: chat.Click}, ticket: view.Ticket{Version: 1, Issued: time.Now().Add(-age).Unix()}}
	}
	const day = 24 * time.Hour
	for name, test := range map[string]struct {
		call *call
		want string
	}{
		"a mention on Slack's second retry": {mention(time.Minute), "<nil>"},
		"a mention on its third":            {mention(6 * time.Minute), "delivered this message late"},
		"a button of six days":              {button(6 * day), "<nil>"},
		"a button of eight":                 {button(8 * day), "has expired"},
	} {
		if got := fmt.Sprint(test.call.checkFresh()); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
