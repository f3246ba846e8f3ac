package journal

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// The journal's own errors.
var (
	ErrExists     = errors.New("the record exists")
	ErrNotFound   = errors.New("no such record")
	ErrUnreadable = errors.New("the record is damaged or from a newer release")
)

// Journal stores records in one namespace.
type Journal struct {
	configMaps corev1client.ConfigMapInterface
	informer   cache.SharedIndexInformer

	written, listed highWater
}

// New returns a journal. It does no I/O, and its listings are empty until [Journal.Run] has filled them.
func New(client kubernetes.Interface, namespace string) *Journal {
	return &Journal{configMaps: client.CoreV1().ConfigMaps(namespace), informer: newInformer(client, namespace)}
}

// Create stores a new record. Of all who try the same ID, one succeeds and the rest get ErrExists.
func (j *Journal) Create(ctx context.Context, record Record) (Record, error) {
	object, err := encode(record)
	if err != nil {
		return Record{}, err
	}
	created, err := j.configMaps.Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return Record{}, ErrExists
	}
	if err != nil {
		// Only the reply may be lost. Left alone, the record would later claim the asker's next try.
		if stored, missing := j.Get(ctx, record.ID); missing == nil {
			if stored.Owner != record.Owner || !stored.Created.Equal(record.Created) {
				return Record{}, ErrExists
			}
			return stored, nil
		}
		return Record{}, fmt.Errorf("create record %s: %w", record.ID, err)
	}
	record.Version, record.resourceVersion = formatVersion, created.ResourceVersion
	j.written.raise(record)
	return record, nil
}

// Get reads a record from the API server.
func (j *Journal) Get(ctx context.Context, id string) (Record, error) {
	object, err := j.configMaps.Get(ctx, namePrefix+id, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Record{}, ErrNotFound
	}
	if err != nil {
		return Record{}, fmt.Errorf("read record %s: %w", id, err)
	}
	return decode(object)
}

// Update changes a record by compare-and-swap. It starts from the given copy; if that is stale,
// change runs again on the stored one. An error from change stops the update, and is returned
// with the record that change saw.
func (j *Journal) Update(ctx context.Context, record Record, change func(*Record) error) (Record, error) {
	for {
		next := record
		if err := change(&next); err != nil {
			return record, err
		}
		object, err := encode(next)
		if err != nil {
			return record, err
		}
		updated, err := j.configMaps.Update(ctx, object, metav1.UpdateOptions{})
		switch {
		case err == nil:
			next.resourceVersion = updated.ResourceVersion
			j.written.raise(next)
			return next, nil
		case !apierrors.IsConflict(err) && !apierrors.IsNotFound(err):
			return record, fmt.Errorf("update record %s: %w", record.ID, err)
		}
		stored, err := j.Get(ctx, record.ID)
		if err != nil {
			return record, err
		}
		record = stored
	}
}

// NewerThan reports whether r was stored after other.
func (r Record) NewerThan(other Record) bool {
	if other.resourceVersion == "" {
		return r.resourceVersion != ""
	}
	order, err := resourceversion.CompareResourceVersion(r.resourceVersion, other.resourceVersion)
	return err == nil && order > 0
}
