package view

import (
	"encoding/json"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/internal/redact"
)

// noteMasked explains the mask, if the blocks show one.
func noteMasked(blocks []slack.Block) []slack.Block {
	data, _ := json.Marshal(blocks) // slack-go's blocks always encode
	if !redact.Masked(string(data)) {
		return blocks
	}
	return append(slices.Clip(blocks), slack.NewContextBlock("masked", Plain("I masked what looks like a secret.", MaxText)))
}
