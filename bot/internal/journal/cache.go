package journal

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const indexOpen = "open"

// entry is what the cache keeps of a ConfigMap: its record, decoded once.
type entry struct {
	metav1.ObjectMeta
	record   Record
	readable bool
}

func newInformer(client kubernetes.Interface, namespace string) cache.SharedIndexInformer {
	return labelled(client.CoreV1().RESTClient(), "configmaps", namespace, labelRecord, &corev1.ConfigMap{}, cache.Indexers{
		indexOpen: func(object any) ([]string, error) {
			if each, ok := object.(*entry); ok && each.readable && !each.record.Closed {
				return []string{indexOpen}, nil
			}
			return nil, nil
		},
	})
}

// labelled watches the objects that carry a label.
func labelled(client cache.Getter, resource, namespace, label string, example runtime.Object, indexers cache.Indexers) cache.SharedIndexInformer {
	source := cache.NewFilteredListWatchFromClient(client, resource, namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = label
	})
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc:  insisting(source.ListWithContext),
		WatchFuncWithContext: insisting(source.WatchWithContext),
	}, example, 0, indexers)
}

// insisting repeats a call for as long as the API server is away. An informer's own pauses grow to
// a minute, and so long after an outage no confirmation would be seen and no record taken over.
func insisting[T any](call func(context.Context, metav1.ListOptions) (T, error)) func(context.Context, metav1.ListOptions) (T, error) {
	return func(ctx context.Context, options metav1.ListOptions) (T, error) {
		for {
			result, err := call(ctx, options)
			if !utilnet.IsConnectionRefused(err) && !apierrors.IsServiceUnavailable(err) && !apierrors.IsTooManyRequests(err) && !apierrors.IsUnexpectedServerError(err) {
				return result, err
			}
			select {
			case <-time.After(wait.Jitter(time.Second, 1)):
			case <-ctx.Done():
				return result, err
			}
		}
	}
}

func toEntry(object any) (any, error) {
	configMap, ok := object.(*corev1.ConfigMap)
	if !ok {
		return object, nil
	}
	record, err := decode(configMap)
	return &entry{
		ObjectMeta: metav1.ObjectMeta{Namespace: configMap.Namespace, Name: configMap.Name, ResourceVersion: configMap.ResourceVersion},
		record:     record,
		readable:   err == nil,
	}, nil
}

// Run keeps the listings current until ctx ends, and calls changed with each record it sees change.
func (j *Journal) Run(ctx context.Context, changed func(Record)) error {
	notify := func(object any) {
		if each, ok := object.(*entry); ok && each.readable {
			j.listed.raise(each.record)
			changed(each.record)
		}
	}
	if err := j.informer.SetTransform(toEntry); err != nil {
		return err
	}
	_, err := j.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		UpdateFunc: func(_, object any) { notify(object) },
	})
	if err != nil {
		return err
	}
	j.informer.RunWithContext(ctx)
	return nil
}

// Ready reports whether the listings have been filled.
func (j *Journal) Ready() bool { return j.informer.HasSynced() }

// Open lists the records that are not closed, newest first.
func (j *Journal) Open() []Record {
	objects, _ := j.informer.GetIndexer().ByIndex(indexOpen, indexOpen) // fails only for an unknown index
	return records(objects)
}

// All lists every record, newest first.
func (j *Journal) All() []Record { return records(j.informer.GetStore().List()) }

func records(objects []any) []Record {
	all := make([]Record, 0, len(objects))
	for _, object := range objects {
		if each, ok := object.(*entry); ok && each.readable {
			all = append(all, each.record)
		}
	}
	slices.SortFunc(all, func(a, b Record) int { return b.Created.Compare(a.Created) })
	return all
}
