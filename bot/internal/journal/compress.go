package journal

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// A park's record can be larger than a ConfigMap, and is stored again several times for each of its steps. It is mostly repetition.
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
