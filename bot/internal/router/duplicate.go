package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// retireDuplicate ends a tap on a card that nothing keeps true. When Slack's reply to a post is lost, the card is posted again, and a
// tap is the only way to learn where the first one is. It returns nil for any other event.
func retireDuplicate(ctx context.Context, c *call) error {
	event := c.event
	if event.Kind != chat.Click || event.Ephemeral || event.Message == "" || c.ticket == nil {
		return nil
	}
	cluster := ticketCluster(c)
	if cluster == nil {
		return nil
	}
	// A card's buttons have its record's ID as their nonce.
	record, known := cluster.Journal.Known(c.ticket.Nonce)
	card := record.Card
	if !known || card.Message == "" || card.Message == event.Message || card.Channel != event.Channel {
		return nil
	}
	// Whoever alters a button's value must not be able to wipe another change's card with it.
	click, isClick := c.ticket.Request.(command.Click)
	isTapped := func(other change.Record) bool {
		return other.Card.Channel == event.Channel && other.Card.Message == event.Message
	}
	if isClick && click.Record != record.ID || slices.ContainsFunc(cluster.Journal.Open(), isTapped) {
		return nil
	}
	retired := c.router.Fleet.Scene(cluster).Duplicate(record, c.router.Slack.Permalink(card.Channel, card.Message, card.Thread))
	if err := c.router.Slack.Edit(ctx, event.Channel, event.Message, true, func() chat.Message { return chat.Message(retired) }); err != nil {
		c.router.Log.Warn("cannot retire a card that was posted twice", "record", record.ID, "error", err)
	}
	return problem.News("That card was a stale copy, so your tap changed nothing.", "Use the one that was posted after it.")
}
