package journal

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Observer hears what the watch sees. Its methods must not block.
type Observer interface {
	// Changed gets each stored record.
	Changed(change.Record)
	// Lost gets the ID of an open record that was deleted or damaged, and of a damaged one of which nothing is known.
	Lost(id string, cause error)
}

var errDeleted = errors.New("the record was deleted")

// sighting is what the watch keeps of a ConfigMap. The record itself is handed on to memory.
type sighting struct {
	id, revision string
	record       *change.Packed
	err          error
}

// Run keeps the listings current until ctx ends.
func (j *Journal) Run(ctx context.Context, observer Observer) {
	source := listwatch.From(j.config.Limiter, j.configMaps, metav1.ListOptions{LabelSelector: labelRecord})
	listwatch.New(source, j.sight, listwatch.Options[*sighting]{
		OnPut: func(seen *sighting) {
			switch {
			case seen.err == nil:
				record := seen.record.Record()
				j.put(record)
				observer.Changed(record)
			case errors.Is(seen.err, ErrNotOurs):
				j.forget(seen.id, seen.revision)
			default:
				j.lose(seen, seen.err, observer)
			}
			seen.record = nil
			j.watched.see(seen.revision)
		},
		OnDelete: func(seen *sighting) { j.lose(seen, errDeleted, observer) },
		OnStatus: func(status listwatch.Status) {
			j.listed.Store(status.Listed)
			j.watched.setLive(status.State == listwatch.Live)
		},
	}).Run(ctx)
}

func (j *Journal) sight(object *corev1.ConfigMap) *sighting {
	record, err := j.decode(object)
	seen := &sighting{id: strings.TrimPrefix(object.Name, namePrefix), revision: object.ResourceVersion, err: err}
	if err != nil {
		return seen
	}
	if record.Closed {
		record = record.Summary()
	}
	// A list holds all of its sightings before it hands on any.
	seen.record = change.Pack(record)
	return seen
}

// lose keeps the copy of an open record, from which its replica, or else a successor, restores it.
func (j *Journal) lose(seen *sighting, cause error, observer Observer) {
	deleted := errors.Is(cause, errDeleted)
	if wasOpen := j.forget(seen.id, seen.revision); wasOpen != nil {
		kept := wasOpen.Clone()
		kept.Restore(j.config.Now(), deleted)
		j.put(kept)
	} else if deleted {
		return
	}
	observer.Lost(seen.id, cause)
}
