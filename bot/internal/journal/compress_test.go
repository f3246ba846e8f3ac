package journal

import (
	"bytes"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

func TestALargeRecordIsCompressedAndStillNamesItsVersion(t *testing.T) {
	t.Parallel()
	var object corev1.ConfigMap
	data := bytes.Repeat([]byte(`{"plan":{}},`), 1<<17)
	putData(&object, data)
	if size := object.Size(); size > largestPlain || !bytes.Equal(dataOf(&object), data) {
		t.Errorf("%d bytes are stored in %d, and %d come back", len(data), size, len(dataOf(&object)))
	}
	if plain := object.Data[dataKey]; plain != `{"version":3}` {
		t.Errorf("an older release finds %s", plain)
	}
	var sent sentRecords
	sent.note(&object, change.Record{Header: change.Header{ID: "own"}})
	sent.note(&object, change.Record{Header: change.Header{ID: "own"}})
	if record, err := sent.decode(&object); record.ID != "own" {
		t.Errorf("what was just sent is read again: %v", err)
	}
	object.BinaryData[compressedKey] = object.BinaryData[compressedKey][:100]
	if _, err := sent.decode(&object); !errors.Is(err, change.ErrDamaged) {
		t.Errorf("one that is cut short gives %v", err)
	}
}
