package cards

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

// AuditChannel posts lines to one channel. Slack takes about a message a second there, so lines that wait together go together.
// Every cluster shares it, and it is safe for concurrent use.
type AuditChannel struct {
	slack   Slack
	channel string
	log     *slog.Logger
	// posting is held by the sender whose turn it is to post for all.
	posting chan struct{}

	mu    sync.Mutex
	queue []*queued
}

type queued struct {
	line view.Message
	sent chan struct{}
}

// NewAuditChannel does no I/O.
func NewAuditChannel(slack Slack, channel string, log *slog.Logger) *AuditChannel {
	return &AuditChannel{slack: slack, channel: channel, log: log, posting: make(chan struct{}, 1)}
}

// Send returns nil once Slack has the lines, or has refused them for good. After an error the caller still owes them.
func (a *AuditChannel) Send(ctx context.Context, lines ...view.Message) error {
	var own []*queued
	for _, line := range lines {
		own = append(own, &queued{line, make(chan struct{})})
	}
	a.mu.Lock()
	a.queue = append(a.queue, own...)
	a.mu.Unlock()
	defer a.remove(own)
	for i := 0; i < len(own); {
		select {
		case <-own[i].sent:
			i++
		case a.posting <- struct{}{}:
			if err := a.postFront(ctx, own[i]); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// postFront posts as many of the oldest lines as fit one message, unless the wanted one has gone already. It gives up the turn.
func (a *AuditChannel) postFront(ctx context.Context, wanted *queued) error {
	defer func() { <-a.posting }()
	a.mu.Lock()
	batch := slices.Clone(a.queue)
	a.mu.Unlock()
	if !slices.Contains(batch, wanted) {
		return nil
	}
	lines := make([]view.Message, len(batch))
	for i, each := range batch {
		lines[i] = each.line
	}
	message, count := view.Bundle(lines)
	if _, err := a.slack.Post(ctx, chat.Place{Channel: a.channel}, public(message, card.WithheldAudit(count))); chat.IsPermanent(err) {
		a.log.Error("cannot post to the audit channel", "lines", count, "error", err)
	} else if err != nil {
		return err
	}
	a.remove(batch[:count])
	for _, each := range batch[:count] {
		close(each.sent)
	}
	return nil
}

func (a *AuditChannel) remove(lines []*queued) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = slices.DeleteFunc(a.queue, func(each *queued) bool { return slices.Contains(lines, each) })
}
