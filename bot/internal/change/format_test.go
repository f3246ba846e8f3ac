package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
		saved := encoded(t, record)
		again, err := Decode([]byte(saved))
		if diff := cmp.Diff(record, again); err != nil || diff != "" {
			t.Errorf("saving %s again changes it: %v\n%s", file, err, diff)
		}
		kept := leavesOf(t, []byte(saved))
		for path, value := range leavesOf(t, data) {
			// Version 1 has its one step's keys beside the header's.
			isOld := !strings.Contains(file, "-v3")
			// An owner's sentence stood among the plan's too, and now stands once.
			moved := sentence.MatchString(path) && slices.Contains(slices.Collect(maps.Values(kept)), value)
			if kept[path] != value && kept[".steps.0"+path] != value && (!isOld || !moved && !translated.MatchString(path)) {
				t.Errorf("saving %s again loses %s: %v", file, path, value)
			}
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

// translated matches what versions 1 and 2 say in another way. [TestOldTimersGetTheirTrueStates] covers that.
var translated = regexp.MustCompile(`^\.version$|\.timer\.(state|overtaken)$|\.(absorbs|supersedes)\.\d+\.rest\.`)

var sentence = regexp.MustCompile(`\.(warnings|effects)\.\d+$`)

// leavesOf returns every value in a JSON document by its path.
func leavesOf(t *testing.T, data []byte) map[string]any {
	t.Helper()
	leaves := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, each := range value {
				walk(path+"."+key, each)
			}
		case []any:
			for i, each := range value {
				walk(fmt.Sprint(path, ".", i), each)
			}
		default:
			leaves[path] = value
		}
	}
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		t.Fatal(err)
	}
	walk("", document)
	return leaves
}

func TestOldTimersGetTheirTrueStates(t *testing.T) {
	t.Parallel()
	const scale, deadline = `{"action":"scale","values":{"to":1}}`, `"state":"armed","deadline":"2026-03-01T12:00:00Z"`
	for keys, want := range map[string]TimerState{
		`"timer":{"for":1}`:                                                            Unarmed,
		`"timer":{"state":"armed"}`:                                                    Standing,
		`"timer":{` + deadline + `}`:                                                   Armed,
		`"timer":{` + deadline + `,"by":{"id":"U1"}}`:                                  Hurried,
		`"timer":{` + deadline + `,"overtaken":true}`:                                  Overtaken,
		`"timer":{` + deadline + `},"progress":{"state":"deleted"}`:                    Overtaken,
		`"timer":{` + deadline + `,"overtaken":false},"progress":{"state":"replaced"}`: Armed,
		`"timer":{"state":"reverted"}`:                                                 Lapsed,
		`"timer":{"state":"reverted","revert":{}}`:                                     Reverted,
	} {
		step := `"state":"applied","plan":{"change":` + scale + `,"inverse":` + scale + `},"supersedes":[{"rest":{}},{}],` + keys
		for _, data := range []string{`{"version":1,` + step + `}`, `{"version":2,"steps":[{` + step + `}]}`} {
			record, err := Decode([]byte(data))
			if err != nil || record.Timer().State != want || record.Kind() != KindChange {
				t.Fatalf("%s reads as %+v: %v", data, record, err)
			}
			if ended := record.Main().Supersedes; !ended[0].Partly || ended[1].Partly {
				t.Errorf("%s ends %+v", data, ended)
			}
		}
	}
}

func TestOldSentencesBecomeFacts(t *testing.T) {
	t.Parallel()
	record, err := Decode([]byte(`{"version":2,"closed":true,"outline":{"verb":"Revert"},"steps":[{"state":"applied","plan":{
		"settled":"already at 5","hold":{},"warnings":["Pods stop.","Flux undoes it."],
		"owners":[{"undoes":true,"note":"Flux undoes it."}]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	plan := record.Main().Plan
	if !record.IsUndo || !plan.NoOp || len(plan.AllWarnings()) != 2 || !slices.Equal(plan.UnderHold().AllWarnings(), []string{"Pods stop."}) {
		t.Errorf("it reads as %+v", record)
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
			for _, offer := range step.Plan.Alternatives {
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
		`{"version":4,"steps":7}`:                                                 ErrNewer,
		`{"version":1,"state":"applied","plan":{"change":{"action":"teleport"}}}`: ErrNewer,
		`{"version":1,"state":"applied",` + plan + `}`:                            nil,
	} {
		if _, err := Decode([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", data, err, want)
		}
	}
}
