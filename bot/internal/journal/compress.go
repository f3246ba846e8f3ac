package journal

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// A park's record can be as large as a ConfigMap may be, and is stored again several times for each of its steps. It is mostly repetition.
const (
	compressedKey = dataKey + ".gz"
	largestPlain  = 64 << 10
	// largestRecord bounds what a compressed one may unfold to.
	largestRecord = 16 << 20
)

// putData stores a record's JSON. Beside a compressed one it leaves the version, by which older releases know to leave it alone.
func putData(object *corev1.ConfigMap, data []byte) {
	if len(data) > largestPlain {
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
		_, _ = writer.Write(data)                                 // a buffer takes it all
		_ = writer.Close()
		object.BinaryData, data = map[string][]byte{compressedKey: packed.Bytes()}, fmt.Appendf(nil, `{"version":%d}`, change.Version)
	}
	object.Data = map[string]string{dataKey: string(data)}
}

// sentRecords has the last few compressed records that this replica has sent. The watch brings each back, and to read a large one again
// would take longer than all else that a step does.
type sentRecords struct {
	mu      sync.Mutex
	pending []sentRecord
}

type sentRecord struct {
	packed []byte
	record change.Record
}

func (s *sentRecords) note(object *corev1.ConfigMap, record change.Record) {
	const most = 8
	if packed, compressed := object.BinaryData[compressedKey]; compressed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pending = append(slices.Delete(s.pending, 0, max(0, len(s.pending)-most)), sentRecord{packed, record.Clone()})
	}
}

// decode reads a stored record, unless it is one that was just sent.
func (s *sentRecords) decode(object *corev1.ConfigMap) (change.Record, error) {
	if record, found := s.take(object.BinaryData[compressedKey]); found {
		return record, nil
	}
	return change.Decode(dataOf(object))
}

func (s *sentRecords) take(packed []byte) (change.Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.pending, func(sent sentRecord) bool { return bytes.Equal(sent.packed, packed) })
	if i < 0 {
		return change.Record{}, false
	}
	record := s.pending[i].record
	s.pending = slices.Delete(s.pending, 0, i+1)
	return record, true
}

// dataOf returns a record's JSON, or nothing if that is damaged.
func dataOf(object *corev1.ConfigMap) []byte {
	packed, compressed := object.BinaryData[compressedKey]
	if !compressed {
		return []byte(object.Data[dataKey])
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(reader, largestRecord))
	if err != nil {
		return nil
	}
	return data
}
