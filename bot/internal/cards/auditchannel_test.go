package cards

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// slowChannel takes one message a second, as Slack does, and keeps the text of each section.
type slowChannel struct {
	Slack
	downUntil time.Time
	lines     []string
}

func (s *slowChannel) Post(_ context.Context, _ chat.Place, message chat.Public) (string, error) {
	time.Sleep(time.Second)
	if time.Now().Before(s.downUntil) {
		return "", errors.New("service unavailable")
	}
	for _, block := range message.Full.Blocks {
		if section, ok := block.(*slack.SectionBlock); ok {
			s.lines = append(s.lines, section.Text.Text)
		}
	}
	return "", nil
}

func TestEveryLineArrivesOnceWithinSeconds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lines        int
		over, outage time.Duration
	}{
		"200 at once":            {lines: 200},
		"60 in three seconds":    {lines: 60, over: 3 * time.Second},
		"60 while Slack is down": {lines: 60, over: 3 * time.Second, outage: time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			channel := &slowChannel{downUntil: time.Now().Add(c.outage)}
			audit := NewAuditChannel(channel, "C0AUDIT", slog.New(slog.DiscardHandler))
			var want []string
			var senders sync.WaitGroup
			for i := range c.lines {
				text := fmt.Sprintf("change %03d", i)
				want = append(want, text)
				senders.Go(func() {
					for audit.Send(t.Context(), view.Scene{}.ShortMessage(text)) != nil {
						time.Sleep(time.Second) // The line is still owed, as in its record.
					}
				})
				time.Sleep(c.over / time.Duration(c.lines))
			}
			senders.Wait()
			took := time.Since(channel.downUntil)
			if got := slices.Sorted(slices.Values(channel.lines)); !slices.Equal(got, want) || took > 10*time.Second {
				t.Errorf("%s: after %s it has %d lines", name, took, len(got))
			}
		})
	}
}
