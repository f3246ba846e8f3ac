package inspect

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/bulk"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// ListPods lists the pods of the namespaces, ended ones included, that match the label selector and have the text in their name, state or
// node. Either may be empty. There can be thousands, so it leaves out their containers and workloads.
func ListPods(ctx context.Context, c *kube.Client, namespaces []string, selector, text string) ([]actions.Pod, error) {
	type key struct {
		client               *kube.Client
		namespaces, selector string
	}
	pods, err := bulk.Share(ctx, key{c, strings.Join(slices.Sorted(slices.Values(namespaces)), ","), selector}, func() ([]actions.Pod, error) {
		return listPods(ctx, c, namespaces, selector)
	})
	return slices.DeleteFunc(pods, func(pod actions.Pod) bool {
		return !strings.Contains(strings.ToLower(pod.Target.Name+" "+pod.State+" "+pod.Node), strings.ToLower(text))
	}), err
}

func listPods(ctx context.Context, c *kube.Client, namespaces []string, selector string) ([]actions.Pod, error) {
	describe := func(pod *corev1.Pod) actions.Pod {
		described := describePod(c, pod, nil)
		described.Containers = nil
		return described
	}
	lists := make([][]actions.Pod, len(namespaces))
	lookups, ctx := errgroup.WithContext(ctx)
	for i, namespace := range namespaces {
		lookups.Go(func() (err error) {
			source := listwatch.From(c.Options.Limiter, c.API.CoreV1().Pods(namespace), metav1.ListOptions{LabelSelector: selector})
			lists[i], err = listwatch.List(ctx, source, describe)
			return kube.Explain(err, actions.Target{Namespace: namespace, Kind: actions.KindPod})
		})
	}
	err := lookups.Wait()
	return slices.Concat(lists...), err
}
