package actions_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestUnwrittenPodsAreKnownInRecordsOfEitherRelease(t *testing.T) {
	t.Parallel()
	const stored = `{"state": "failed", "pods": [
		{"name": "db-0", "state": "failed", "detail": "Infeasible: never written: is only quoted here"},
		{"name": "db-1", "state": "failed", "detail": "never written: stopped at pod “db-0”"},
		{"name": "db-2", "state": "failed", "detail": "in other words", "unwritten": true}
	]}`
	var progress actions.Progress
	if err := json.Unmarshal([]byte(stored), &progress); err != nil {
		t.Fatal(err)
	}
	want := []actions.PodProgress{
		{Name: "db-0", State: actions.Failed, Detail: "Infeasible: never written: is only quoted here"},
		{Name: "db-1", State: actions.Failed, Detail: "never written: stopped at pod “db-0”", Unwritten: true},
		{Name: "db-2", State: actions.Failed, Detail: "in other words", Unwritten: true},
	}
	if diff := cmp.Diff(want, progress.Pods); diff != "" {
		t.Error(diff)
	}
}
