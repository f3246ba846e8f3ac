package watch

import (
	"os"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/jsonkeys"
)

// The fixtures stand for what clusters have stored. Add lines to them; never change one.
func checkFixtures[T Watch | Board](t *testing.T, file string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var samples []any
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n") {
		value, err := Decode[T]([]byte(line))
		if again, _ := Encode(value); err != nil || string(again) != line {
			t.Errorf("%s\nreads as\n%s\n%v", line, again, err)
		}
		if _, err := Decode[T]([]byte(strings.Replace(line, `"version":1`, `"version":2`, 1))); err == nil {
			t.Error("a later version is read as this one")
		}
		samples = append(samples, value)
	}
	for _, key := range jsonkeys.Unused(samples...) {
		// Package actions has the fixtures of its own types.
		if strings.HasPrefix(key, "watch.") {
			t.Errorf("no line in %s has %s: add one", file, key)
		}
	}
}

func TestStoredWatchesAndBoardsAreReadWhole(t *testing.T) {
	t.Parallel()
	checkFixtures[Watch](t, "testdata/watches-v1.jsonl")
	checkFixtures[Board](t, "testdata/boards-v1.jsonl")
}

// A stored watch is found by its ID, so another ID for the same scope would make a second watch.
func TestIDsStay(t *testing.T) {
	t.Parallel()
	w := Watch{Channel: "C01OPS", Scope: Scope{Namespace: "shop"}}.WithID()
	if got := w.ID + " " + BoardID(w.Channel); got != "8503237eff70bddf8048 776de50d0af0ad5e0717" {
		t.Errorf("got %s", got)
	}
}
