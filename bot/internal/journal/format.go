package journal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const (
	namePrefix = "deckhand-"
	dataKey    = "record.json"

	// The labels let kubectl select records. The bot itself selects by labelRecord alone.
	labelRecord    = "deckhand.dev/record"
	labelState     = "deckhand.dev/state"
	labelNamespace = "deckhand.dev/namespace"
	labelInForce   = "deckhand.dev/in-force"
)

func encode(record change.Record) (*corev1.ConfigMap, error) {
	data, err := change.Encode(record)
	if err != nil {
		return nil, fmt.Errorf("encode record %s: %w", record.ID, err)
	}
	labels := map[string]string{
		labelRecord:    "v" + strconv.Itoa(change.Version),
		labelState:     string(record.State()),
		labelNamespace: record.Target().Namespace,
	}
	if record.InForce() {
		labels[labelInForce] = "true"
	}
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: namePrefix + record.ID, ResourceVersion: record.Revision, Labels: labels}}
	putData(object, data)
	return object, nil
}

// decode returns the record as one of this journal's cluster. Its error is [change.ErrDamaged], or ErrNotOurs. The result has its
// Revision either way.
func (j *Journal) decode(object *corev1.ConfigMap) (change.Record, error) {
	record, err := j.sent.decode(object)
	record.Revision = object.ResourceVersion
	isOther := func(cluster string) bool { return slices.Contains(j.config.OtherClusters, cluster) }
	switch {
	case errors.Is(err, change.ErrNewer):
		return record, fmt.Errorf("%w: %s: %w", ErrNotOurs, object.Name, err)
	case err != nil:
		return record, fmt.Errorf("%s: %w", object.Name, err)
	case namePrefix+record.ID != object.Name:
		return record, fmt.Errorf("%s: %w: it has the ID %q", object.Name, change.ErrDamaged, record.ID)
	case slices.ContainsFunc(record.Clusters(), isOther):
		return record, fmt.Errorf("%w: %s names another cluster", ErrNotOurs, object.Name)
	}
	return record.In(j.config.Cluster), nil
}
