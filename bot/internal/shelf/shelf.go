// Package shelf stores small things that are no changes, such as schedules, beside a cluster's journal: one ConfigMap apiece, with a
// copy in memory. Deleting its ConfigMap ends the thing.
package shelf

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// The shelf's own errors. Something that this release cannot read counts as not found, and is left alone.
var (
	ErrExists   = errors.New("it is on the shelf already")
	ErrNotFound = errors.New("it is not on the shelf")
)

// Format says how one type is stored.
type Format[T any] struct {
	// Name, such as "schedule", gives the label deckhand.dev/NAME, the ConfigMap deckhand-NAME-ID and its key NAME.json.
	Name    string
	Version int
	ID      func(T) string
	Encode  func(T) ([]byte, error)
	Decode  func([]byte) (T, error)
}

// Shelf holds the things of one type. It is safe for concurrent use. What it returns shares its slices and maps with the copy in memory.
type Shelf[T any] struct {
	format     Format[T]
	configMaps corev1client.ConfigMapInterface
	log        *slog.Logger
	listed     atomic.Bool

	mu    sync.RWMutex
	known map[string]stored[T]
}

// stored is one revision of a thing. Err says why it cannot be read.
type stored[T any] struct {
	id, revision string
	value        T
	err          error
}

// New returns a shelf. It does no I/O, and its listing is empty until [Shelf.Run] has filled it.
func New[T any](configMaps corev1client.ConfigMapInterface, format Format[T], log *slog.Logger) *Shelf[T] {
	return &Shelf[T]{format: format, configMaps: configMaps, log: log, known: map[string]stored[T]{}}
}

func (s *Shelf[T]) label() string  { return "deckhand.dev/" + s.format.Name }
func (s *Shelf[T]) prefix() string { return "deckhand-" + s.format.Name + "-" }
func (s *Shelf[T]) key() string    { return s.format.Name + ".json" }

// Run keeps the listing current until ctx ends.
func (s *Shelf[T]) Run(ctx context.Context, limiter *listwatch.Limiter) {
	source := listwatch.From(limiter, s.configMaps, metav1.ListOptions{LabelSelector: s.label()})
	listwatch.New(source, s.decode, listwatch.Options[stored[T]]{
		OnPut: func(seen stored[T]) {
			if seen.err != nil {
				s.log.Error("cannot read a stored "+s.format.Name+"; leaving it alone", "id", seen.id, "error", seen.err)
			}
			s.remember(seen)
		},
		OnDelete: func(seen stored[T]) { s.forget(seen.id) },
		OnStatus: func(status listwatch.Status) { s.listed.Store(status.Listed) },
	}).Run(ctx)
}

// Ready reports whether the listing has been filled.
func (s *Shelf[T]) Ready() bool { return s.listed.Load() }

// All lists what this replica has watched, read or written, in the order of the IDs. It does no I/O.
func (s *Shelf[T]) All() []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []T
	for _, id := range slices.Sorted(maps.Keys(s.known)) {
		if each := s.known[id]; each.err == nil {
			all = append(all, each.value)
		}
	}
	return all
}

// Known returns one thing as this replica last saw it. It does no I/O.
func (s *Shelf[T]) Known(id string) (T, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, known := s.known[id]
	return found.value, known && found.err == nil
}

// Get reads from the API server.
func (s *Shelf[T]) Get(ctx context.Context, id string) (T, error) {
	found, err := s.read(ctx, id)
	return found.value, err
}

// Create stores something new. Of all who try the same ID, one succeeds and the rest get ErrExists.
func (s *Shelf[T]) Create(ctx context.Context, value T) error {
	err := s.write(ctx, value, "")
	if apierrors.IsAlreadyExists(err) {
		return ErrExists
	}
	return err
}

// Update edits the stored copy by compare-and-swap, so edit may run more than once. Its error stops the update, and is returned.
func (s *Shelf[T]) Update(ctx context.Context, id string, edit func(*T) error) (T, error) {
	for {
		found, err := s.read(ctx, id)
		if err == nil {
			err = edit(&found.value)
		}
		if err != nil {
			return found.value, err
		}
		if err := s.write(ctx, found.value, found.revision); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return found.value, err
		}
	}
}

// DeleteIf deletes something if its stored copy passes the test. It is no error if it is gone already, or changes meanwhile.
func (s *Shelf[T]) DeleteIf(ctx context.Context, id string, test func(T) bool) error {
	found, err := s.read(ctx, id)
	if err == nil && test(found.value) {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &found.revision}}
		if err = s.configMaps.Delete(ctx, s.prefix()+id, unchanged); err == nil {
			s.forget(id)
		}
	}
	if errors.Is(err, ErrNotFound) || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func (s *Shelf[T]) read(ctx context.Context, id string) (stored[T], error) {
	object, err := s.configMaps.Get(ctx, s.prefix()+id, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.forget(id)
		return stored[T]{}, ErrNotFound
	}
	if err != nil {
		return stored[T]{}, fmt.Errorf("read %s %s: %w", s.format.Name, id, err)
	}
	s.remember(s.decode(object))
	found := s.decode(object) // a copy that the caller may edit
	if found.err != nil {
		return stored[T]{}, fmt.Errorf("%w: %w", ErrNotFound, found.err)
	}
	return found, nil
}

// write replaces the given revision or, with none, creates.
func (s *Shelf[T]) write(ctx context.Context, value T, revision string) error {
	id := s.format.ID(value)
	data, err := s.format.Encode(value)
	if err != nil {
		return fmt.Errorf("encode %s %s: %w", s.format.Name, id, err)
	}
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: s.prefix() + id, ResourceVersion: revision, Labels: map[string]string{s.label(): "v" + strconv.Itoa(s.format.Version)},
		},
		Data: map[string]string{s.key(): string(data)},
	}
	if revision == "" {
		object, err = s.configMaps.Create(ctx, object, metav1.CreateOptions{})
	} else {
		object, err = s.configMaps.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("store %s %s: %w", s.format.Name, id, err)
	}
	s.remember(s.decode(object))
	return nil
}

func (s *Shelf[T]) decode(object *corev1.ConfigMap) stored[T] {
	found := stored[T]{id: strings.TrimPrefix(object.Name, s.prefix()), revision: object.ResourceVersion}
	found.value, found.err = s.format.Decode([]byte(object.Data[s.key()]))
	if found.err == nil && s.prefix()+s.format.ID(found.value) != object.Name {
		found.err = fmt.Errorf("%s holds the ID %q", object.Name, s.format.ID(found.value))
	}
	return found
}

// remember takes in a revision, unless memory has a newer one.
func (s *Shelf[T]) remember(seen stored[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if order, err := resourceversion.CompareResourceVersion(s.known[seen.id].revision, seen.revision); err != nil || order < 0 {
		s.known[seen.id] = seen
	}
}

func (s *Shelf[T]) forget(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.known, id)
}
