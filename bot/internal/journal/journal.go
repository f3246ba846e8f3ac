// Package journal stores the records of one cluster in that cluster, one ConfigMap apiece, and keeps a copy of them in memory.
//
// An open record has promises to keep, so one that is deleted or damaged is not forgotten: the next update writes it again from memory.
package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// The journal's own errors.
var (
	ErrExists   = errors.New("the record exists")
	ErrNotFound = errors.New("no such record")
	// ErrNotOurs marks a record from a newer release or about another cluster. It is never owned, changed or pruned here.
	ErrNotOurs = fmt.Errorf("%w that this replica may touch", ErrNotFound)
)

// Config says where a journal is.
type Config struct {
	Client    kubernetes.Interface
	Limiter   *listwatch.Limiter
	Namespace string
	// Cluster is the present name of the cluster that holds it. OtherClusters are the rest of the bot's.
	Cluster       string
	OtherClusters []string
	Now           func() time.Time
	// MayBeIdle reports whether a step's target may still be paused or at zero, as the step left it.
	MayBeIdle func(change.Step) bool
}

// Journal is safe for concurrent use.
type Journal struct {
	config     Config
	configMaps corev1client.ConfigMapInterface
	*memory
	watched frontier
	sent    sentRecords
}

// New returns a journal. It does no I/O, and its listings are empty until [Journal.Run] has filled them.
func New(config Config) *Journal {
	return &Journal{config: config, configMaps: config.Client.CoreV1().ConfigMaps(config.Namespace), memory: newMemory()}
}

// Create stores a new record. Of all who try the same ID, one succeeds and the rest get ErrExists. See also [Journal.Reserve].
func (j *Journal) Create(ctx context.Context, record change.Record) (change.Record, error) {
	created, err := j.store(ctx, record)
	if apierrors.IsAlreadyExists(err) {
		return change.Record{}, ErrExists
	}
	if err == nil {
		return created, nil
	}
	// Only the reply may be lost. Left alone, the record would later claim the asker's next try.
	stored, readErr := j.read(ctx, record.ID)
	switch {
	case readErr != nil:
		return change.Record{}, fmt.Errorf("create record %s: %w", record.ID, err)
	case stored.Replica != record.Replica || !stored.Created.Equal(record.Created):
		return change.Record{}, ErrExists
	}
	return stored, nil
}

// Get reads a record from the API server. For an open one that was deleted or damaged, it returns the copy in memory.
func (j *Journal) Get(ctx context.Context, id string) (change.Record, error) {
	record, err := j.read(ctx, id)
	if !isLost(err) {
		return record, err
	}
	if remembered, ok := j.openCopy(id); ok {
		return remembered, nil
	}
	return change.Record{}, fmt.Errorf("%w: %w", ErrNotFound, err)
}

// Update moves a record by compare-and-swap. It starts from the given copy; if that is stale, the transition runs again on the stored
// one. An error from the transition stops the update, and is returned with the record that it saw.
func (j *Journal) Update(ctx context.Context, record change.Record, transition change.Transition) (change.Record, error) {
	if record.Closed {
		// The copy may be a summary.
		stored, err := j.Get(ctx, record.ID)
		if err != nil {
			return record, err
		}
		record = stored
	}
	for {
		next := record.Clone()
		if err := transition(&next); err != nil {
			return record, err
		}
		updated, err := j.store(ctx, next)
		if err == nil {
			return updated, nil
		}
		overtaken := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && next.Revision != ""
		if !overtaken {
			return record, fmt.Errorf("update record %s: %w", record.ID, err)
		}
		stored, err := j.read(ctx, record.ID)
		switch {
		case err == nil:
			record = stored
		case !isLost(err):
			return record, err
		case record.Closed:
			return record, ErrNotFound
		default:
			record = j.replacement(record, stored.Revision)
		}
	}
}

// replacement returns the newest copy of a lost record, ready to be stored over the damaged revision or, with none, anew.
func (j *Journal) replacement(record change.Record, damaged string) change.Record {
	if remembered, ok := j.openCopy(record.ID); ok && Newer(remembered, record) {
		record = remembered
	}
	record = record.Clone()
	record.Restore(j.config.Now(), damaged == "")
	record.Revision = damaged
	return record
}

func isLost(err error) bool { return apierrors.IsNotFound(err) || errors.Is(err, change.ErrDamaged) }

func (j *Journal) read(ctx context.Context, id string) (change.Record, error) {
	object, err := j.configMaps.Get(ctx, namePrefix+id, metav1.GetOptions{})
	if err != nil {
		return change.Record{}, fmt.Errorf("read record %s: %w", id, err)
	}
	record, err := j.decode(object)
	if err == nil {
		j.put(record)
	}
	return record, err
}

// store creates a record that has no revision, and otherwise replaces that revision.
func (j *Journal) store(ctx context.Context, record change.Record) (change.Record, error) {
	object, err := encode(record)
	if err != nil {
		return record, err
	}
	j.sent.note(object, record)
	if record.Revision == "" {
		object, err = j.configMaps.Create(ctx, object, metav1.CreateOptions{})
	} else {
		object, err = j.configMaps.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err != nil {
		return record, err
	}
	record.Revision = object.ResourceVersion
	j.put(record)
	return record, nil
}
