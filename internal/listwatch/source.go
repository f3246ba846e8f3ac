package listwatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/deckhand-bot/deckhand/internal/bulk"
)

const (
	// PageSize is how many objects are asked for at once, unless a selection sets its own Limit.
	PageSize    = 100
	pageTimeout = 30 * time.Second
)

// Client is one resource of a typed clientset or of the dynamic client, such as CoreV1().Pods(namespace).
type Client[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Source is a selection of the objects of one resource.
type Source struct {
	list      func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch     func(context.Context, metav1.ListOptions) (watch.Interface, error)
	selection metav1.ListOptions
	limiter   *Limiter
}

// From returns the objects of client that match the selectors in selection. Each page of them waits for a slot of limiter.
func From[List runtime.Object](limiter *Limiter, client Client[List], selection metav1.ListOptions) Source {
	return Source{
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		watch:     client.Watch,
		selection: selection,
		limiter:   limiter,
	}
}

func (s *Source) watchFrom(ctx context.Context, version string, timeout time.Duration, bookmarks bool) (watch.Interface, error) {
	return s.watch(ctx, metav1.ListOptions{
		LabelSelector:       s.selection.LabelSelector,
		FieldSelector:       s.selection.FieldSelector,
		ResourceVersion:     version,
		AllowWatchBookmarks: bookmarks,
		TimeoutSeconds:      new(int64(timeout.Seconds())),
	})
}

// List reads a source once, and returns what trim makes of each object. It holds one page of whole objects at a time. Between
// pages, a person's read that has grown large waits for its turn: see package bulk.
func List[Object metav1.Object, T any](ctx context.Context, source Source, trim func(Object) T) ([]T, error) {
	var all []T
	if _, err := each(ctx, source, func(object Object) { all = append(all, trim(object)) }); err != nil {
		return nil, err
	}
	return all, nil
}

// each visits every object, and returns the version from which to watch.
func each[Object metav1.Object](ctx context.Context, source Source, visit func(Object)) (version string, err error) {
	options := source.selection
	// With no version the answer is current. At "0" it may be old, and the server ignores the limit.
	options.ResourceVersion, options.Limit = "", cmp.Or(options.Limit, PageSize)
	for {
		visited := 0
		page, err := eachOfPage(ctx, source, options, func(object Object) { visit(object); visited++ })
		if err == nil {
			err = bulk.Keep(ctx, visited)
		}
		if err != nil || page.Continue == "" {
			return page.ResourceVersion, err
		}
		options.Continue = page.Continue
	}
}

func eachOfPage[Object metav1.Object](
	ctx context.Context, source Source, options metav1.ListOptions, visit func(Object),
) (metav1.ListMeta, error) {
	release, err := source.limiter.acquire(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer release()

	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	list, err := source.list(ctx, options)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	page, err := meta.ListAccessor(list)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	// Each item is copied out, or one that is kept would keep its whole page alive.
	err = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		object, err := as[Object](item)
		if err == nil {
			visit(object)
		}
		return err
	})
	return metav1.ListMeta{Continue: page.GetContinue(), ResourceVersion: page.GetResourceVersion()}, err
}

func as[Object metav1.Object](item runtime.Object) (Object, error) {
	object, ok := item.(Object)
	if !ok {
		return object, fmt.Errorf("got a %T in place of a %T", item, object)
	}
	return object, nil
}
