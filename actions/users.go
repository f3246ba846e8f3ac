package actions

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Source names a Secret or a ConfigMap. One of the two is set.
type Source struct {
	Secret    string `json:"secret,omitempty"`
	ConfigMap string `json:"configMap,omitempty"`
}

// WorkloadsUsing returns the namespace's workloads whose pod templates read the source, from their environment or from a volume. It
// never reads the source itself, which need not exist.
func (c *Cluster) WorkloadsUsing(ctx context.Context, namespace string, source Source) ([]Target, error) {
	apps, limiter, all := c.client.AppsV1(), c.limiter, metav1.ListOptions{}
	var users []Target
	for _, workloads := range []listwatch.Source{
		listwatch.From(limiter, apps.Deployments(namespace), all),
		listwatch.From(limiter, apps.StatefulSets(namespace), all),
		listwatch.From(limiter, apps.DaemonSets(namespace), all),
	} {
		found, err := listwatch.List(ctx, workloads, func(object apiObject) Target {
			w := viewOf(c, object)
			secrets, configMaps := podspec.Sources(&w.template.Spec)
			if source.Secret != "" && slices.Contains(secrets, source.Secret) ||
				source.ConfigMap != "" && slices.Contains(configMaps, source.ConfigMap) {
				return w.target
			}
			return Target{}
		})
		if err != nil {
			return nil, explain(err, Target{Namespace: namespace})
		}
		users = append(users, found...)
	}
	return slices.DeleteFunc(users, func(target Target) bool { return target == Target{} }), nil
}
