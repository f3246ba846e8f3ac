package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// listPods lists the pods of the namespace that was named, or else of all that are in sight. Pods are in no cache, so each takes a list.
func listPods(ctx context.Context, c *call, r reading) (view.Message, error) {
	namespacesOf := func(at *site) []string {
		if r.Target.Namespace != "" {
			return []string{r.Target.Namespace}
		}
		return at.who.Namespaces()
	}
	if slices.ContainsFunc(c.sites.admitted, func(at *site) bool { return len(namespacesOf(at)) > mostSearched }) {
		return view.Message{}, problem.New("There are too many namespaces to list the pods of all.", "Name one, as in -n shop.")
	}
	pods, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]actions.Pod, error) {
		inSight := slices.DeleteFunc(namespacesOf(at), func(namespace string) bool { return !at.who.SeesPods(ctx, namespace) })
		return inspect.ListPods(ctx, at.Kube, inSight, r.Selector, r.Filter)
	})
	pods = troubledFirst(pods, func(pod actions.Pod) bool { return pod.Healthy })
	return report.PodList(c.scene(), r.Read, pods, slices.Concat(c.sites.silent, silent)), err
}
