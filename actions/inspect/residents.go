package inspect

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Residents lists the workloads and CronJobs of a namespace whose own labels match the selector, with one live list for each kind.
// Custom names the operators' kinds to look at too. Unlisted are the kinds that the cluster may have, and that Deckhand may not list.
func Residents(
	ctx context.Context, c *kube.Client, namespace, selector string, custom []actions.Kind,
) (found []actions.Target, unlisted []actions.Kind, err error) {
	for _, kind := range slices.Concat(actions.Kinds(actions.KeepsPods), actions.Kinds(actions.Scheduled), custom) {
		targets, err := listKind(ctx, c, kind, namespace, selector)
		switch {
		case err == nil:
			found = append(found, targets...)
		case !kube.IsUnavailable(err) && !apierrors.IsForbidden(err):
			return nil, nil, err
		case kind.Can(actions.CustomResource) && !kind.Custom():
			// The user of an add-on that is not installed need not hear of it.
			if served, err := c.Serves(ctx, kind.Integration()); served || err != nil {
				unlisted = append(unlisted, kind)
			}
		default:
			unlisted = append(unlisted, kind)
		}
	}
	return found, unlisted, nil
}

func listKind(ctx context.Context, c *kube.Client, kind actions.Kind, namespace, selector string) ([]actions.Target, error) {
	if integration := kind.Integration(); integration != "" {
		if err := c.Require(integration); err != nil {
			return nil, err
		}
	}
	objects, err := c.Locator(kind, namespace)(ctx)
	if err != nil {
		return nil, err
	}
	source := listwatch.From(c.Options.Limiter, objects, metav1.ListOptions{LabelSelector: selector})
	return listwatch.List(ctx, source, func(object *unstructured.Unstructured) actions.Target { return c.TargetOf(kind, object) })
}
