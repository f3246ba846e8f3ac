package view

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Bundle joins as many of the first messages as fit one, and returns how many that is. It takes at least one.
func Bundle(messages []Message) (bundle Message, count int) {
	size := 0
	for _, message := range messages {
		for _, block := range message.Blocks {
			size += ContentSize(block)
		}
		if count > 0 && (size > MaxMessage || len(bundle.Blocks)+len(message.Blocks) > maxBlocks) {
			break
		}
		for _, block := range message.Blocks {
			bundle.Blocks = append(bundle.Blocks, withoutID(block))
		}
		count++
	}
	bundle.Text = messages[0].Text
	if count > 1 {
		bundle.Text += fmt.Sprintf(", and %d more", count-1)
	}
	return bundle, count
}

// withoutID lets Slack number a line of text, since two blocks of one message must not share an ID.
func withoutID(block slack.Block) slack.Block {
	switch block := block.(type) {
	case *slack.SectionBlock:
		return Section("", block.Text)
	case *slack.ContextBlock:
		return slack.NewContextBlock("", block.ContextElements.Elements...)
	}
	return block
}

var content = regexp.MustCompile(`"(?:text|value)":("(?:[^"\\]|\\.)*")`)

// ContentSize counts a block's texts, and its buttons' values in case Slack does too.
func ContentSize(block slack.Block) (size int) {
	data, _ := json.Marshal(block) // slack-go's blocks always encode
	for _, match := range content.FindAllSubmatch(data, -1) {
		var text string
		_ = json.Unmarshal(match[1], &text) // it was just encoded
		size += words.Length(text)
	}
	return size
}

// Fit drops the largest blocks from a message that Slack would refuse whole. The first line stays,
// and text goes before buttons do.
func Fit(blocks []slack.Block) []slack.Block {
	sizes, total := make([]int, len(blocks)), 0
	for i, block := range blocks {
		sizes[i] = ContentSize(block)
		total += sizes[i]
	}
	if total <= MaxMessage && len(blocks) <= maxBlocks {
		return blocks
	}
	const cutNotice = 200
	for len(blocks) > 1 && (total > MaxMessage-cutNotice || len(blocks) >= maxBlocks) {
		largest := 1
		weight := func(i int) int {
			if blocks[i].BlockType() == slack.MBTAction {
				return sizes[i] / 4
			}
			return sizes[i]
		}
		for i := 2; i < len(blocks); i++ {
			if weight(i) >= weight(largest) {
				largest = i
			}
		}
		total -= sizes[largest]
		blocks, sizes = slices.Delete(blocks, largest, largest+1), slices.Delete(sizes, largest, largest+1)
	}
	return append(blocks, slack.NewContextBlock("cut", Plain("Some of this did not fit in one Slack message.", MaxText)))
}
