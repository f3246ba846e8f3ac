package cards

import (
	"context"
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
	lines []string
}

func (s *slowChannel) Post(_ context.Context, _, _ string, message chat.Message) (string, error) {
	time.Sleep(time.Second)
	for _, block := range message.Blocks {
		if section, ok := block.(*slack.SectionBlock); ok {
			s.lines = append(s.lines, section.Text.Text)
		}
	}
	return "", nil
}

func TestTwoHundredLinesAtOnceAllArriveWithinSeconds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		channel, began := &slowChannel{}, time.Now()
		audit := NewAuditChannel(channel, "C0AUDIT", slog.New(slog.DiscardHandler))
		var want []string
		var senders sync.WaitGroup
		for i := range 200 {
			text := fmt.Sprintf("revert %03d", i)
			want = append(want, text)
			senders.Go(func() {
				if err := audit.Send(t.Context(), view.Scene{}.Say(text)); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		if got := slices.Sorted(slices.Values(channel.lines)); !slices.Equal(got, want) || time.Since(began) > 10*time.Second {
			t.Errorf("after %s it has %d lines", time.Since(began), len(got))
		}
	})
}
