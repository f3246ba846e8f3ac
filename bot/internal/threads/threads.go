// Package threads remembers what the bot's diagnoses in Slack threads were about.
//
// The bot may not read a channel's history, and a mention in a thread brings only the thread's timestamp. So each cluster has one
// ConfigMap with its latest diagnoses, which every replica reads.
package threads

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	configMapName = "deckhand-threads"
	dataKey       = "threads.json"
	// mostNotes keeps the ConfigMap to about 50 KiB.
	mostNotes = 300
)

// Note says what a thread is about. Its JSON is a stored format.
type Note struct {
	Channel string         `json:"channel"`
	Thread  string         `json:"thread"`
	Subject actions.Target `json:"subject"`
	At      time.Time      `json:"at"`
	// Under is what somebody else began the thread with, as in [command.Under]. It is empty if the bot began it.
	Under string `json:"under,omitempty"`
}

// Store is the notes of one cluster.
type Store struct{ ConfigMaps coreclient.ConfigMapInterface }

// Find returns the notes on a thread: one, or none.
func (s Store) Find(ctx context.Context, channel, thread string) ([]Note, error) {
	_, notes, err := s.read(ctx)
	return slices.DeleteFunc(notes, func(note Note) bool { return note.Channel != channel || note.Thread != thread }), err
}

// Put stores a note in place of any earlier one on its thread, and forgets the oldest when there are too many.
func (s Store) Put(ctx context.Context, note Note) error {
	// A note belongs to the cluster that holds it, and means whatever bears the name when it is read.
	note.Subject.Cluster, note.Subject.UID = "", ""
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, raced, func() error {
		stored, notes, err := s.read(ctx)
		if err != nil {
			return err
		}
		notes = append(slices.DeleteFunc(notes, func(old Note) bool { return old.Channel == note.Channel && old.Thread == note.Thread }), note)
		data, err := json.Marshal(notes[max(0, len(notes)-mostNotes):])
		if err != nil {
			return err
		}
		next := cmp.Or(stored, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName}})
		if next.Data = map[string]string{dataKey: string(data)}; stored == nil {
			_, err = s.ConfigMaps.Create(ctx, next, metav1.CreateOptions{})
		} else {
			_, err = s.ConfigMaps.Update(ctx, next, metav1.UpdateOptions{})
		}
		return err
	})
}

// read returns nil if there is no ConfigMap yet. One that is damaged has no notes, and the next note mends it.
func (s Store) read(ctx context.Context) (*corev1.ConfigMap, []Note, error) {
	stored, err := s.ConfigMaps.Get(ctx, configMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	var notes []Note
	if json.Unmarshal([]byte(stored.Data[dataKey]), &notes) != nil {
		notes = nil
	}
	return stored, notes, nil
}
