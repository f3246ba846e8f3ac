package inspect

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// WorkloadsUsing returns the namespace's workloads whose pod templates read the source, from their environment or from a volume. It
// never reads the source itself, which need not exist.
func WorkloadsUsing(ctx context.Context, c *kube.Client, namespace string, source actions.Source) ([]actions.Target, error) {
	apps, limiter, all := c.API.AppsV1(), c.Options.Limiter, metav1.ListOptions{}
	var users []actions.Target
	for _, workloads := range []listwatch.Source{
		listwatch.From(limiter, apps.Deployments(namespace), all),
		listwatch.From(limiter, apps.StatefulSets(namespace), all),
		listwatch.From(limiter, apps.DaemonSets(namespace), all),
	} {
		found, err := listwatch.List(ctx, workloads, func(object kube.Object) actions.Target {
			w := c.ViewOf(object)
			secrets, configMaps := podspec.Sources(&w.Template.Spec)
			if source.Secret != "" && slices.Contains(secrets, source.Secret) ||
				source.ConfigMap != "" && slices.Contains(configMaps, source.ConfigMap) {
				return w.Target
			}
			return actions.Target{}
		})
		if err != nil {
			return nil, kube.Explain(err, actions.Target{Namespace: namespace})
		}
		users = append(users, found...)
	}
	return slices.DeleteFunc(users, func(target actions.Target) bool { return target == actions.Target{} }), nil
}
