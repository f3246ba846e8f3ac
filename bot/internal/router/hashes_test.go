package router

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
)

// Both hashes are taken over a change's JSON. If an offer's key moved, the buttons on older cards would find no offer. If a record's
// name moved, a button that was tapped before an upgrade could write again after it.
//
// Line n of hashes.txt has the key and the name for line n of the actions' fixture. Add lines; never change one.
func TestStoredChangesKeepTheirHashes(t *testing.T) {
	t.Parallel()
	lines := func(path string) []string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return slices.Collect(strings.Lines(string(data)))
	}
	pinned := lines("testdata/hashes.txt")
	for i, line := range lines("../../../actions/testdata/changes-v1.jsonl") {
		var stored actions.Change
		if err := json.Unmarshal([]byte(line), &stored); err != nil {
			t.Fatalf("line %d: %v", i+1, err)
		}
		tap := &call{ticket: &ticket.Ticket{Nonce: "nonce"}, change: stored}
		got := change.OfferKey(actions.Offer{Change: stored}) + " " + intake.RecordID(requestKey(tap), 0)
		if i >= len(pinned) {
			t.Errorf("line %d is not pinned: add %q to testdata/hashes.txt", i+1, got)
		} else if want := strings.TrimSpace(pinned[i]); got != want {
			t.Errorf("line %d hashes to %s, want %s: %s", i+1, got, want, line)
		}
	}
}
