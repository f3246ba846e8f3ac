package change

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The fixtures hold every key, so this covers each field that a record gains.
func TestPackingLosesNothing(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.json")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	var records []Record
	var packed []*Packed
	for _, file := range files {
		_, record := fixture(t, file)
		record.Revision = file
		records, packed = append(records, record, record.Summary()), append(packed, Pack(record), Pack(record.Summary()))
	}
	if diff := cmp.Diff(records, Unpack(packed)); diff != "" {
		t.Error(diff)
	}
	// Select unpacks each over the one before.
	i := 0
	kept := Select(slices.Clone(packed), func(record Record) bool {
		if diff := cmp.Diff(records[i], record); diff != "" {
			t.Error(diff)
		}
		i++
		return i == 2
	})
	if !slices.Equal(kept, packed[1:2]) {
		t.Errorf("Select kept %d, and not only the second", len(kept))
	}
}

func TestThePackedSummaryOfAPlainScaleHasNoRest(t *testing.T) {
	t.Parallel()
	_, record := fixture(t, "testdata/record-v1.json")
	step := record.Steps[0]
	plain := Record{
		Header: Header{ID: record.ID, Created: noon, Asker: record.Asker, Card: Card{Channel: "C1", Message: "1.2"}, Replica: "a", Closed: true},
		Steps:  []Step{{Plan: step.Plan, State: Applied, Receipt: step.Receipt, Progress: step.Progress, Followed: true, Announced: noon}},
	}
	if p := Pack(plain.Summary()); p.rest != nil || p.steps[0].rest != nil || p.steps[0].timer != nil {
		t.Errorf("it keeps %+v and %+v besides", p.rest, p.steps[0].rest)
	}
}
