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
	listTimeout   = 30 * time.Second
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

// run keeps the copy current until ctx ends. It fails only if RBAC has never let it list: later
// refusals pass, as when a restarted API server has yet to load its roles.
func (m *mirror) run(ctx context.Context, changed func()) error {
	everListed := false
	for pause := minRelistPause; ; pause = min(2*pause, maxRelistPause) {
		switch version, err := m.load(ctx, changed); {
		case err == nil:
			everListed = true
			began := time.Now()
			m.track(ctx, version, changed)
			if time.Since(began) > maxRelistPause {
				pause = minRelistPause
			}
		case apierrors.IsForbidden(err) && m.optional:
			m.update(changed, func() { m.current = true })
		case apierrors.IsForbidden(err) && !everListed:
			return err
		default:
			m.update(changed, func() { m.current = false })
		}
		if !sleep(ctx, pause) {
			return nil
		}
	}
}

// load replaces the copy with a fresh list, and returns the list's version.
func (m *mirror) load(ctx context.Context, changed func()) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := m.list(ctx)
	if err != nil {
		return "", err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return "", err
	}
	objects := map[string]apiObject{}
	for _, item := range items {
		if object, ok := item.(apiObject); ok {
			objects[object.GetName()] = object
		}
	}
	m.update(changed, func() { m.objects, m.current = objects, true })
	return meta.NewAccessor().ResourceVersion(list)
}

// track returns when the watch ends, for whatever reason. The next list either cures it or meets
// the same fault, and a role that may list and not watch makes do with the lists.
func (m *mirror) track(ctx context.Context, version string, changed func()) {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+listTimeout)
	defer cancel()
	stream, err := m.watch(ctx, version)
	if err != nil {
		return
	}
	defer stream.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-stream.ResultChan():
			object, ok := event.Object.(apiObject)
			switch {
			case !ok: // The stream has closed, or carries an error such as 410 Gone.
				return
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
