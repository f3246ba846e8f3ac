package change

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestUnwrittenPodsAreKnownInRecordsOfEitherRelease(t *testing.T) {
	t.Parallel()
	const stored = `{"steps": [{"progress": {"state": "failed", "pods": [
		{"name": "db-0", "state": "failed", "detail": "Infeasible: never written: is only quoted here"},
		{"name": "db-1", "state": "failed", "detail": "never written: stopped at pod “db-0”"},
		{"name": "db-2", "state": "failed", "detail": "in other words", "unwritten": true}
	]}}]}`
	record, err := migrate([]byte(stored), 2)
	if err != nil {
		t.Fatal(err)
	}
	want := []actions.PodProgress{
		{Name: "db-0", State: actions.Failed, Detail: "Infeasible: never written: is only quoted here"},
		{Name: "db-1", State: actions.Failed, Detail: "never written: stopped at pod “db-0”", Unwritten: true},
		{Name: "db-2", State: actions.Failed, Detail: "in other words", Unwritten: true},
	}
	if diff := cmp.Diff(want, record.Steps[0].Progress.Pods); diff != "" {
		t.Error(diff)
	}
}
