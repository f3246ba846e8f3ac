package catalog

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	// pageSize and pagesAtOnce set the peak of memory, whatever the size of the cluster.
	pageSize    = 100
	pagesAtOnce = 2
	// slotPatience is how long a slow page may keep others waiting.
	slotPatience = time.Second
	pageTimeout  = time.Minute
	// watchTimeout is the least time after which a watch is renewed.
	watchTimeout = 5 * time.Minute
	// steadyWatch is how long a watch must last for its end not to count as a failure.
	steadyWatch = time.Second

	firstRetry   = 200 * time.Millisecond
	longestRetry = 4 * time.Second
	// longestRefusedRetry is longer, as it takes a person to grant a right.
	longestRefusedRetry = 30 * time.Second
)

type feedState int

const (
	pending feedState = iota
	live
	// stale keeps its records while the server is away.
	stale
	refused
)

// feed is one kind in one namespace, or in all. The catalog's lock guards its state and records.
//
// It is not an informer, because an informer holds the whole of its first list before trimming it,
// unless the server streams lists.
type feed struct {
	namespace string
	kind      actions.Kind
	state     feedState
	records   map[key]*record
}

func (f *feed) covers(namespace string) bool {
	return f.namespace == metav1.NamespaceAll || f.namespace == namespace
}

var errWatchDropped = errors.New("the watch ended as soon as it began")

func (c *Catalog) keepFresh(ctx context.Context, f *feed) {
	source := c.sourceOf(f)
	wasRefused := false
	for failures := 0.0; ; failures++ {
		version, err := c.list(ctx, f, source)
		for err == nil {
			if version, err = c.watch(ctx, f, source, version); err == nil {
				failures = 0
			}
		}
		longest := longestRetry
		isRefused := apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
		if isRefused {
			longest = longestRefusedRetry
			if !wasRefused {
				failures = 0 // An API server that is just back forbids everything, for a moment.
			}
		}
		wasRefused = isRefused
		c.markStale(f)
		delay := time.Duration(min(float64(firstRetry)*math.Exp2(failures), float64(longest)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(delay, 0.25)):
		}
	}
}

func (c *Catalog) markStale(f *feed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.state == live {
		f.state = stale
	}
}

// list replaces the feed's records, and returns the version from which to watch.
func (c *Catalog) list(ctx context.Context, f *feed, source *cache.ListWatch) (string, error) {
	var records []*record
	// No resourceVersion: at "0" the server ignores the limit and sends everything at once.
	options := metav1.ListOptions{Limit: pageSize}
	for {
		trimmed, page, err := c.listPage(ctx, source, options)
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			c.replace(f, nil, refused)
		}
		if err != nil {
			return "", err
		}
		records = append(records, trimmed...)
		if options.Continue = page.Continue; options.Continue == "" {
			c.replace(f, records, live)
			return page.ResourceVersion, nil
		}
	}
}

func (c *Catalog) listPage(ctx context.Context, source *cache.ListWatch, options metav1.ListOptions) ([]*record, metav1.ListMeta, error) {
	select {
	case c.pageSlots <- struct{}{}:
	case <-ctx.Done():
		return nil, metav1.ListMeta{}, ctx.Err()
	}
	release := sync.OnceFunc(func() { <-c.pageSlots })
	defer release()
	defer time.AfterFunc(slotPatience, release).Stop()

	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	list, err := source.ListWithContext(ctx, options)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	page, err := meta.ListAccessor(list)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	var records []*record
	err = meta.EachListItem(list, func(object runtime.Object) error {
		records = append(records, c.trim(object))
		return nil
	})
	return records, metav1.ListMeta{Continue: page.GetContinue(), ResourceVersion: page.GetResourceVersion()}, err
}

// watch applies events until the server ends the watch, and returns the version to resume from.
func (c *Catalog) watch(ctx context.Context, f *feed, source *cache.ListWatch, version string) (string, error) {
	began, timeout := time.Now(), wait.Jitter(watchTimeout, 1)
	// The server's own timeout never arrives over a connection that has died silently.
	ctx, cancel := context.WithTimeout(ctx, timeout+pageTimeout)
	defer cancel()
	watcher, err := source.WatchWithContext(ctx, metav1.ListOptions{
		ResourceVersion:     version,
		AllowWatchBookmarks: true,
		TimeoutSeconds:      ptr.To(int64(timeout.Seconds())),
	})
	if err != nil {
		return "", err
	}
	defer watcher.Stop()
	defer context.AfterFunc(ctx, watcher.Stop)()
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(metav1.Object)
		if event.Type == watch.Error || !ok {
			return "", apierrors.FromObject(event.Object)
		}
		version = object.GetResourceVersion()
		c.mu.Lock()
		switch event.Type {
		case watch.Added, watch.Modified:
			c.put(f, c.trim(event.Object))
		case watch.Deleted:
			c.remove(f, key{object.GetNamespace(), object.GetName()})
		}
		c.mu.Unlock()
	}
	if time.Since(began) < steadyWatch {
		return "", errWatchDropped
	}
	return version, ctx.Err()
}

func (c *Catalog) sourceOf(f *feed) *cache.ListWatch {
	switch f.kind {
	case actions.KindDeployment:
		return listWatch(c.client.AppsV1().Deployments(f.namespace))
	case actions.KindStatefulSet:
		return listWatch(c.client.AppsV1().StatefulSets(f.namespace))
	case actions.KindDaemonSet:
		return listWatch(c.client.AppsV1().DaemonSets(f.namespace))
	default:
		return listWatch(c.client.AutoscalingV2().HorizontalPodAutoscalers(f.namespace))
	}
}

type typedClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func listWatch[List runtime.Object](client typedClient[List]) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: client.Watch,
	}
}
