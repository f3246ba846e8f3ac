package actions

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/jsonkeys"
)

// A key that no fixture has could be renamed, and no test would notice that stored changes had lost it.
func TestEveryStoredKeyIsInAFixture(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/changes-v*.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var samples []any
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var change Change
			if err := json.Unmarshal([]byte(line), &change); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			samples = append(samples, change.Target, change.Action)
		}
	}
	for _, key := range jsonkeys.Unused(samples...) {
		t.Errorf("no line in testdata has %s: add one", key)
	}
}
