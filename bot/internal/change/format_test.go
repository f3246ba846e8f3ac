package change

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/jsonkeys"
)

// The fixtures stand for what users have stored. Add another beside them; never change one.
func fixture(t *testing.T, file string) ([]byte, Record) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	record, err := Decode(data)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return data, record
}

func TestStoredRecordsAreReadWholeAndHoldEveryKey(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.json")
	if err != nil {
		t.Fatal(err)
	}
	var samples []any
	for _, file := range files {
		data, record := fixture(t, file)
		samples = append(samples, record.Header, record.Steps)
		var before, again any
		saved := strings.ReplaceAll(encoded(t, record), `,"overtaken":false`, "") // it is added to every armed timer
		if err := errors.Join(json.Unmarshal(data, &before), json.Unmarshal([]byte(saved), &again)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, again); diff != "" {
			t.Errorf("saving %s again changes it:\n%s", file, diff)
		}
	}
	// Package actions has the fixtures of each action's values.
	values := jsonkeys.Unused(actionsIn(t, files)...)
	for _, key := range jsonkeys.Unused(samples...) {
		if !slices.Contains(values, key) {
			t.Errorf("no file in testdata has %s: add one", key)
		}
	}
}

func actionsIn(t *testing.T, files []string) (all []any) {
	t.Helper()
	for _, file := range files {
		_, record := fixture(t, file)
		for _, step := range record.Steps {
			all = append(all, step.Plan.Change.Action)
			if hold := step.Plan.Hold; hold != nil {
				all = append(all, hold.Action)
			}
			for _, offer := range step.Plan.Instead {
				all = append(all, offer.Change.Action)
			}
		}
	}
	return all
}

func TestRecordsOfVersionOneKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	_, record := fixture(t, "testdata/record-v1.json")
	step := record.Steps[0]
	if back, ok := step.Plan.Inverse.Action.(actions.Scale); !ok || back.To != 3 ||
		!record.InForce() || step.EditsSinceOrigin()[0].From != "3" {
		t.Errorf("the scale reads as %+v", record)
	}
	if _, freeze := fixture(t, "testdata/freeze-v1.json"); !freeze.Freezes(noon.AddDate(1, 0, 0)) {
		t.Errorf("the freeze reads as %+v", freeze)
	}
	if _, freeze := fixture(t, "testdata/timed-freeze-v1.json"); !freeze.Freezes(noon) || freeze.Freezes(due) {
		t.Errorf("the timed freeze reads as %+v", freeze)
	}
}

func TestUnreadableRecordsAreToldApart(t *testing.T) {
	t.Parallel()
	const plan = `"plan":{"change":{"action":"scale","values":{"to":1}}}`
	for data, want := range map[string]error{
		``:                                ErrDamaged,
		`{}`:                              ErrDamaged,
		`{"version":2}`:                   ErrDamaged,
		`{"version":1,"state":7}`:         ErrDamaged,
		`{"version":1,"state":"applied"}`: ErrDamaged,
		`{"version":1,"state":"what",` + plan + `}`:                               ErrDamaged,
		`{"version":1,"state":"applied","timer":{"state":"armed"},` + plan + `}`:  ErrDamaged,
		`{"version":1,"state":"applied","trail":[{"step":3}],` + plan + `}`:       ErrDamaged,
		`{"version":3,"steps":7}`:                                                 ErrNewer,
		`{"version":1,"state":"applied","plan":{"change":{"action":"teleport"}}}`: ErrNewer,
		`{"version":1,"state":"applied",` + plan + `}`:                            nil,
	} {
		if _, err := Decode([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", data, err, want)
		}
	}
}
