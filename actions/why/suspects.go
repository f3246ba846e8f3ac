package why

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/conditions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/services"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Suspects names what may have a trouble that its pods do not show: with a Service, with a volume or in its conditions. It takes a few
// lists of the namespace, and only a diagnosis can tell. It passes over what Deckhand is not set up or not allowed to read.
func (dr *Diagnoser) Suspects(ctx context.Context, namespace string) (health.Suspects, error) {
	suspects := health.Suspects{}
	var faults []error
	for _, find := range []func(context.Context, *kube.Client, string, health.Suspects) error{
		suspectServices, suspectVolumes, suspectConditions,
	} {
		err := find(ctx, dr.client, namespace, suspects)
		if !kube.IsUnavailable(err) && !apierrors.IsForbidden(err) && !errors.Is(err, kube.ErrNoPrometheus) {
			faults = append(faults, err)
		}
	}
	return suspects, errors.Join(faults...)
}

// suspectServices goes by the workloads' templates, where [weighServices] goes by their pods.
func suspectServices(ctx context.Context, c *kube.Client, namespace string, suspects health.Suspects) error {
	all, err := c.ListServices(ctx, namespace)
	if len(all) == 0 {
		return err
	}
	workloads, err := c.ListWorkloads(ctx, namespace, metav1.ListOptions{})
	for _, w := range workloads {
		selects := func(service corev1.Service) bool { return services.Selects(&service, w.Template.Labels) }
		reached := slices.ContainsFunc(all, selects)
		if w.Ready > 0 && slices.ContainsFunc(all, func(service corev1.Service) bool {
			if selects(service) {
				return services.ExaminePorts(&service, &w.Template.Spec) != nil
			}
			return services.MeantFor(&service, w.Target.Name) && (service.Name == w.Target.Name || !reached)
		}) {
			suspects[w.Target] = health.NoEndpoints
		}
	}
	return err
}

func suspectVolumes(ctx context.Context, c *kube.Client, namespace string, suspects health.Suspects) error {
	fills, err := c.FillsIn(ctx, namespace)
	if maps.DeleteFunc(fills, func(_ string, fill actions.Fill) bool { return !fill.Filling() }); len(fills) == 0 {
		return err
	}
	pods, err := c.ListPods(ctx, namespace, metav1.ListOptions{FieldSelector: kube.NotEnded().String()})
	for _, pod := range pods {
		filling := slices.ContainsFunc(podspec.WritableClaims(pod), func(name string) bool { return fills[name].Capacity > 0 })
		if workload, controlled := c.ControllerByName(pod); filling && controlled {
			suspects[workload] = health.VolumeFilling
		}
	}
	return err
}

func suspectConditions(ctx context.Context, c *kube.Client, namespace string, suspects health.Suspects) error {
	kinds, err := c.ViewedKinds(ctx)
	for _, kind := range kinds {
		list, err := c.Options.Dynamic.Resource(kind.Resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return err
		}
		for _, object := range list.Items {
			if all := conditions.Of(&object); len(all) > 0 && all[0].Outcome == conditions.Failing {
				suspects[c.TargetOf(kind.Kind, &object)] = health.FailingCondition
			}
		}
	}
	return err
}
