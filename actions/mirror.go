package actions

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

const (
	// A mirror that lost its watch lists again after a pause that grows between these two.
	minRelistPause = 100 * time.Millisecond
	maxRelistPause = 3 * time.Second
	// watchLifetime bounds how long a connection that died silently goes unnoticed.
	watchLifetime = 5 * time.Minute
)

// mirror keeps a copy of some objects. Unlike an informer, it never starts from a cached list,
// which could predate the write being followed, and it knows when its copy is out of date.
type mirror struct {
	list  func(context.Context) (runtime.Object, error)
	watch func(ctx context.Context, version string) (apiwatch.Interface, error)
	// optional objects are done without, where RBAC forbids them.
	optional bool

	mu      sync.Mutex
	objects map[string]apiObject
	current bool
}

type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
}

func newMirror[L runtime.Object](client listWatcher[L], selection metav1.ListOptions) *mirror {
	return &mirror{
		list: func(ctx context.Context) (runtime.Object, error) { return client.List(ctx, selection) },
		watch: func(ctx context.Context, version string) (apiwatch.Interface, error) {
			options := selection
			options.ResourceVersion, options.TimeoutSeconds = version, ptr.To(int64(watchLifetime.Seconds()))
			return client.Watch(ctx, options)
		},
	}
}

// run keeps the copy current until ctx ends. It fails only if RBAC has never let it watch: later
// refusals pass, as when a restarted API server has yet to load its roles.
func (m *mirror) run(ctx context.Context, changed func()) error {
	everWatched := false
	for pause := minRelistPause; ; pause = min(2*pause, maxRelistPause) {
		began := time.Now()
		watched, err := m.listAndWatch(ctx, changed)
		everWatched = everWatched || watched
		forbidden := apierrors.IsForbidden(err) && !everWatched
		if forbidden && !m.optional {
			return err
		}
		m.update(changed, func() { m.current = forbidden })
		if time.Since(began) > maxRelistPause {
			pause = minRelistPause
		}
		if !sleep(ctx, pause) {
			return nil
		}
	}
}

// listAndWatch returns when the watch ends, for whatever reason: a fresh list cures them all.
func (m *mirror) listAndWatch(ctx context.Context, changed func()) (watched bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+time.Minute)
	defer cancel()
	list, err := m.list(ctx)
	if err != nil {
		return false, err
	}
	objects := map[string]apiObject{}
	if err := meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(apiObject); ok {
			objects[object.GetName()] = object
		}
		return nil
	}); err != nil {
		return false, err
	}
	version, err := meta.NewAccessor().ResourceVersion(list)
	if err != nil {
		return false, err
	}
	m.update(changed, func() { m.objects, m.current = objects, true })

	stream, err := m.watch(ctx, version)
	if err != nil {
		return false, err
	}
	defer stream.Stop()
	for {
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case event := <-stream.ResultChan():
			object, ok := event.Object.(apiObject)
			switch {
			case !ok: // The stream has closed, or carries an error such as 410 Gone.
				return true, nil
			case event.Type == apiwatch.Deleted:
				m.update(changed, func() { delete(m.objects, object.GetName()) })
			default:
				m.update(changed, func() { m.objects[object.GetName()] = object })
			}
		}
	}
}

func (m *mirror) update(changed, edit func()) {
	m.mu.Lock()
	edit()
	m.mu.Unlock()
	changed()
}

// mirrored returns a mirror's objects by name, and whether they are current. A nil mirror is empty.
func mirrored[T apiObject](m *mirror) (objects []T, current bool) {
	if m == nil {
		return nil, true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, object := range m.objects {
		if typed, ok := object.(T); ok {
			objects = append(objects, typed)
		}
	}
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects, m.current
}
