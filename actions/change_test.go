package actions

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// The fixture stands for what is stored in journals and buttons. Add lines to it; never change one.
func TestChangesOfFormatOneAreReadWhole(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/changes-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]bool{}
	for stored := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n") {
		var change Change
		if err := json.Unmarshal([]byte(stored), &change); err != nil {
			t.Fatalf("%s: %v", stored, err)
		}
		if again, err := json.Marshal(change); string(again) != stored {
			t.Errorf("%s\nreads as\n%s\n%v", stored, again, err)
		}
		covered[change.Action.name()] = true
	}
	for _, action := range All() {
		if name := action.name(); !covered[name] {
			t.Errorf("the fixture has no line for %q", name)
		}
	}
}
