package journal

import (
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	formatVersion = 1
	namePrefix    = "deckhand-"
	dataKey       = "record.json"

	// The labels let kubectl select records. The bot itself selects by labelRecord alone.
	labelRecord    = "deckhand.dev/record"
	labelState     = "deckhand.dev/state"
	labelNamespace = "deckhand.dev/namespace"
)

func encode(record Record) (*corev1.ConfigMap, error) {
	record.Version = formatVersion
	data, err := json.Marshal(record)
	if err != nil {
		return nil, fmt.Errorf("encode record %s: %w", record.ID, err)
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            namePrefix + record.ID,
			ResourceVersion: record.resourceVersion,
			Labels: map[string]string{
				labelRecord:    "v" + strconv.Itoa(formatVersion),
				labelState:     string(record.State),
				labelNamespace: record.Target().Namespace,
			},
		},
		Data: map[string]string{dataKey: string(data)},
	}, nil
}

// decode refuses a newer version, or an action that this release does not know. Such a record is
// never owned, changed or pruned here.
func decode(object *corev1.ConfigMap) (Record, error) {
	var record Record
	if err := json.Unmarshal([]byte(object.Data[dataKey]), &record); err != nil {
		return Record{}, fmt.Errorf("%w: %s: %w", ErrUnreadable, object.Name, err)
	}
	if record.Version != formatVersion || namePrefix+record.ID != object.Name {
		return Record{}, fmt.Errorf("%w: %s has version %d and ID %q", ErrUnreadable, object.Name, record.Version, record.ID)
	}
	record.resourceVersion = object.ResourceVersion
	return record, nil
}
