package audit

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

func TestALineHasTheDocumentedShape(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/security.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1]

	var logged bytes.Buffer
	quiet := slog.New(slog.NewJSONHandler(&logged, &slog.HandlerOptions{Level: slog.LevelError}))
	(&Writer{Log: quiet}).Write(t.Context(), Line{
		Stage: Result, Outcome: "applied", By: change.Person{ID: "U01ALICE", Name: "alice"}, Channel: "C012AB3CD",
		Record: "5f1c09e2a47b3d86c0aa", Action: "scale", Edits: []actions.Edit{{From: "3", To: "5"}}, Reason: "sale starts",
		Target: actions.Target{Cluster: "prod", Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "0b7e…"},
	})

	fields := func(line []byte) map[string]string {
		var compact bytes.Buffer
		var raw map[string]json.RawMessage
		if json.Compact(&compact, line) != nil || json.Unmarshal(compact.Bytes(), &raw) != nil {
			t.Fatalf("not a JSON object: %s", line)
		}
		texts := map[string]string{}
		for key, value := range raw {
			texts[key] = string(value)
		}
		texts["time"] = "any"
		return texts
	}
	if diff := cmp.Diff(fields(documented), fields(logged.Bytes())); diff != "" {
		t.Errorf("documented (-) and logged (+):\n%s", diff)
	}
}
