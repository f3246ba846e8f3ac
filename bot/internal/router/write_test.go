package router

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
)

func TestOldRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	router := &Router{Clock: clock.RealClock{}}
	mention := func(age time.Duration) *call {
		return &call{router: router, event: chat.Event{Kind: chat.Mention, Sent: time.Now().Add(-age)}}
	}
	button := func(age time.Duration) *call {
		return &call{router: router, event: chat.Event{Kind: chat.Click}, ticket: &ticket.Ticket{Issued: time.Now().Add(-age)}}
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
		if got := fmt.Sprint(checkFresh(test.call)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
