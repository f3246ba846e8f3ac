package hold

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// watched is one object, kept current.
type watched struct {
	cache *listwatch.Cache[*unstructured.Unstructured]
	at    actions.Target
	done  chan struct{}
}

// watchObject watches until ctx ends. Changes, which needs room for one value, has one whenever the object may have changed.
func watchObject(
	ctx context.Context, site *kube.Client, resource schema.GroupVersionResource, at actions.Target, changes chan<- struct{},
) watched {
	notify := func(*unstructured.Unstructured) {
		select {
		case changes <- struct{}{}:
		default:
		}
	}
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", at.Name).String()}
	whole := func(object *unstructured.Unstructured) *unstructured.Unstructured { return object }
	w := watched{at: at, done: make(chan struct{})}
	w.cache = listwatch.New(listwatch.From(site.Options.Limiter, site.Options.Dynamic.Resource(resource).Namespace(at.Namespace), named),
		whole, listwatch.Options[*unstructured.Unstructured]{OnPut: notify, OnDelete: notify, OnStatus: func(listwatch.Status) { notify(nil) }})
	go func() {
		defer close(w.done)
		w.cache.Run(ctx)
	}()
	return w
}

// get returns the object, or nil if it is gone. It reports false while the watch is down.
func (w watched) get() (*unstructured.Unstructured, bool) {
	if w.cache.Status().State != listwatch.Live {
		return nil, false
	}
	object, _ := w.cache.Get(w.at.Namespace, w.at.Name)
	return object, true
}

// wait returns once the watch has ended.
func (w watched) wait() { <-w.done }
