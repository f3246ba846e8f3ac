package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const recordKey = "record.json"

// startUp measures a new process on a full journal.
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
	progress(fmt.Sprintf("Copying records of %d and %d bytes", len(scale.Data[recordKey]), len(resize.Data[recordKey])))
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
	return []row{under("Memory, start-up on 10,000 records, 150 of them resizes of 250 pods", peak, 100)}, err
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
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(original.Data[recordKey]), &fields); err != nil {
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
		_, err = l.admin.CoreV1().ConfigMaps(original.Namespace).Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "deckhand-" + id, Labels: original.Labels}, Data: map[string]string{recordKey: string(data)},
		}, metav1.CreateOptions{})
		return err
	})
}

// awaitHistory returns once the bot's own count shows that it has read every record.
func (in *installation) awaitHistory(ctx context.Context, person, records int) error {
	total := fmt.Sprint(records, " changes on record")
	return in.askUntil(ctx, person, "/kube history", func(answer string) bool { return strings.Contains(answer, total) })
}
