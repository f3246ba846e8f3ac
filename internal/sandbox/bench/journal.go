package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	recordKey     = "record.json"
	compressedKey = recordKey + ".gz"
)

// startUp measures a new process on a full journal, and then with a crowd that reads it.
func (l *lab) startUp(ctx context.Context) ([]row, error) {
	const records, resizes = 10_000, 150
	if err := l.adopt(ctx, "resizable", 0, resized); err != nil {
		return nil, err
	}
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, quickCards: true})
	if err != nil {
		return nil, err
	}
	if err := in.scale(ctx, 0, workloadName(hundred, 0), 4); err != nil {
		return nil, err
	}
	scale, err := l.awaitRecord(ctx, in, "")
	if err != nil {
		return nil, err
	}
	plan, err := in.ask(ctx, 0, "/resize resizable container=app cpu=300m/300m", "[Confirm]")
	if err != nil {
		return nil, err
	}
	if _, err := in.seat(0).Click(ctx, plan, "Confirm"); err != nil {
		return nil, err
	}
	resize, err := l.awaitRecord(ctx, in, scale.Name)
	if err != nil {
		return nil, err
	}
	if err := in.Stop(ctx); err != nil {
		return nil, err
	}
	for original, total := range map[*corev1.ConfigMap]int{scale: records - resizes, resize: resizes} {
		if err := l.copyRecord(ctx, original, total-1); err != nil {
			return nil, err
		}
	}
	if err := l.start(ctx, in); err != nil {
		return nil, err
	}
	if err := in.awaitHistory(ctx, 0, records); err != nil {
		return nil, err
	}
	peak, err := in.peak()
	if err != nil {
		return nil, err
	}
	history := read{"/kube history", fmt.Sprint(records, " changes on record")}
	histories, err := in.peakAfter(ctx, 30, history)
	if err != nil {
		return nil, err
	}
	mixed, err := in.peakAfter(ctx, 30, read{"/kube timeline " + hundred, "Timeline of"}, read{"/kube handover", "Handover"})
	return []row{
		under("Memory, start-up on 10,000 records, 150 of them resizes of 250 pods", peak, 100),
		under("Memory, `history` on those, 30 people at once", histories, 120),
		under("The same, with `timeline` and `handover`", mixed, 120),
	}, err
}

// seedScales has the bot make one record, and stores finished copies of it until there are so many.
func (l *lab) seedScales(ctx context.Context, in *installation, target, total int) error {
	if _, _, err := l.writes.time(ctx, in.scale, target); err != nil {
		return err
	}
	original, err := l.awaitRecord(ctx, in, "")
	if err != nil {
		return err
	}
	if err := l.copyRecord(ctx, original, total-1); err != nil {
		return err
	}
	return in.awaitHistory(ctx, target, total)
}

// awaitRecord returns a record that has been applied, other than the one named.
func (l *lab) awaitRecord(ctx context.Context, in *installation, other string) (found *corev1.ConfigMap, err error) {
	selection := metav1.ListOptions{LabelSelector: "deckhand.dev/state=applied", FieldSelector: "metadata.name!=" + other}
	err = until(ctx, "a record", func(ctx context.Context) (bool, error) {
		stored, err := l.admin.CoreV1().ConfigMaps(in.state).List(ctx, selection)
		if err == nil && len(stored.Items) > 0 {
			found = &stored.Items[0]
		}
		return found != nil, err
	})
	return found, err
}

// copyRecord stores closed copies of a record, as if everyone had made some.
func (l *lab) copyRecord(ctx context.Context, original *corev1.ConfigMap, copies int) error {
	fields, err := readRecord(original)
	if err != nil {
		return err
	}
	return inParallel(ctx, copies, 8, func(ctx context.Context, i int) error {
		id := fmt.Sprintf("%.10x", sha256.Sum256(fmt.Append(nil, original.Name, i)))
		record := maps.Clone(fields)
		record["id"], record["closed"] = fmt.Appendf(nil, "%q", id), []byte("true")
		record["asker"] = fmt.Appendf(nil, `{"id":%q,"name":"person%d"}`, personID(i%people), i%people)
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "deckhand-" + id, Labels: original.Labels}}
		if err := storeLike(original, object, data); err != nil {
			return err
		}
		_, err = l.admin.CoreV1().ConfigMaps(original.Namespace).Create(ctx, object, metav1.CreateOptions{})
		return err
	})
}

func readRecord(object *corev1.ConfigMap) (fields map[string]json.RawMessage, err error) {
	var stored io.Reader = strings.NewReader(object.Data[recordKey])
	if compressed, ok := object.BinaryData[compressedKey]; ok {
		if stored, err = gzip.NewReader(bytes.NewReader(compressed)); err != nil {
			return nil, err
		}
	}
	err = json.NewDecoder(stored).Decode(&fields)
	return fields, err
}

// storeLike puts a record into the object, compressed if the original is.
func storeLike(original, object *corev1.ConfigMap, record []byte) error {
	if original.BinaryData[compressedKey] == nil {
		object.Data = map[string]string{recordKey: string(record)}
		return nil
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(record)
	err = errors.Join(err, writer.Close())
	object.Data, object.BinaryData = original.Data, map[string][]byte{compressedKey: compressed.Bytes()}
	return err
}

// awaitHistory returns once the bot's own count shows that it has read every record.
func (in *installation) awaitHistory(ctx context.Context, person, records int) error {
	total := fmt.Sprint(records, " changes on record")
	return in.askUntil(ctx, person, "/kube history", func(answer string) bool { return strings.Contains(answer, total) })
}
