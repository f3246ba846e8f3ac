package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

func TestHelpNamesEveryCommandOnOneScreen(t *testing.T) {
	t.Parallel()
	read := func(topic string) string {
		raw, err := json.Marshal(Help(view.Scene{Can: func(actions.Right, actions.Target) bool { return true }}, topic).Blocks)
		if err != nil {
			t.Fatal(err)
		}
		blocks, _ := blockkit.ParseBlocks(raw, nil)
		return blockkit.Render(blocks, blockkit.Form{})
	}
	const columns, mostLines = 40, 26
	overview := read("")
	lines := 0
	for line := range strings.Lines(overview) {
		lines += words.Length(line)/columns + 1
	}
	if lines > mostLines {
		t.Errorf("the help takes %d lines of a phone:\n%s", lines, overview)
	}
	for _, spec := range command.Grammar() {
		detail := read(taskOf(spec).key)
		if !strings.Contains(overview, string(firstWord(spec.Verb))) || !strings.Contains(detail, spec.Summary) {
			t.Errorf("%s is missing from\n%s\nor\n%s", spec.Verb, overview, detail)
		}
	}
}
