package resize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// adviseResize adds the plan's effects and warnings.
func adviseResize(ctx context.Context, c *kube.Client, r actions.Resize, set podSet, plan *actions.Plan) {
	plan.Effects = effectsOf(r, set)
	if len(r.Left) > 0 {
		plan.Skipped = describeLeft(r.Left)
		plan.Warnings = append(plan.Warnings, plan.Skipped)
	}
	for _, field := range addedFields(r) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("This adds a %s, which cannot be removed from a running pod.", field.Label()))
	}

	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	var memory, room, vertical, horizontal []string
	var reads sync.WaitGroup
	reads.Go(func() { memory = memoryUseWarnings(ctx, c, r, set) })
	reads.Go(func() { room = quotaWarnings(ctx, c, r, set) })
	if set.workload != nil {
		reads.Go(func() { vertical = verticalAutoscalerWarnings(ctx, c, set.workload.Target, r.Container) })
		reads.Go(func() { horizontal = utilisationWarnings(ctx, c, r, set.workload) })
	}
	reads.Wait()
	plan.Warn(actions.ConcernQuota, room...)
	plan.Warn(actions.ConcernMemory, memory...)
	plan.Warn(actions.ConcernAutoscaler, slices.Concat(vertical, horizontal)...)
	plan.Contested = len(vertical) > 0
}

func describeLeft(pods []string) string {
	return "Left alone, because someone else has changed the size since: " + phrase.Pods(pods) + "."
}

func effectsOf(r actions.Resize, set podSet) []string {
	reach := phrase.Pods(namesOfParts(r.Each))
	if set.target.Kind != actions.KindPod && len(r.Each) < len(set.pods) {
		reach += fmt.Sprintf(", %d of the %d", len(r.Each), len(set.pods))
	}
	effects := []string{fmt.Sprintf("Resizes container “%s” in %s.", r.Container, reach)}
	for _, name := range sizes.Resources() {
		if highest(r, name) == nil {
			continue
		}
		outcome := "keeps running"
		if slices.ContainsFunc(r.Each, func(part actions.PodResize) bool {
			return part.Restarts && sizes.Highest(name, part.To) != nil && podspec.RestartsOnResize(set.find(part.UID), r.Container, name)
		}) {
			outcome = "restarts in place, by its resizePolicy: same pod, node, IP and volumes"
		}
		effects = append(effects, fmt.Sprintf("For the %s change, the container %s.", sizes.Label(name), outcome))
	}
	if len(r.Each) > 1 && restartsAny(r) {
		effects = append(effects, "The pods go one at a time, each ready before the next, stopping at the first failure.")
	}
	effects = append(effects, knockOnEffects(r, set)...)
	if set.workload != nil && !r.Back {
		effects = append(effects, fmt.Sprintf("The template of %s “%s” is unchanged, so a replacement pod gets the old size.",
			set.workload.Target.Kind, set.workload.Target.Name))
	}
	return effects
}

func restartsAny(r actions.Resize) bool {
	return slices.ContainsFunc(r.Each, func(part actions.PodResize) bool { return part.Restarts })
}

// knockOnEffects explains each value that changes although nobody named it.
func knockOnEffects(r actions.Resize, set podSet) []string {
	wanted := r.Wanted()
	var effects []string
	for _, field := range sizes.Fields() {
		i := slices.IndexFunc(r.Each, func(part actions.PodResize) bool { return field.In(part.To) != nil })
		if i < 0 || len(wanted) == 0 || field.In(wanted) != nil {
			continue
		}
		part, why := r.Each[i], "a request cannot be above its limit"
		if set.find(part.UID).Status.QOSClass == corev1.PodQOSGuaranteed {
			why = "the pod is Guaranteed, so request and limit stay equal"
		} else if field.In(part.From) == nil {
			why = "a limit without a request sets both"
		}
		effects = append(effects, fmt.Sprintf("The %s moves to %s too: %s.", field.Label(), field.Show(part.To), why))
	}
	return effects
}

func memoryUseWarnings(ctx context.Context, c *kube.Client, r actions.Resize, set podSet) []string {
	limit := sizes.Limit(corev1.ResourceMemory)
	lowered := slices.DeleteFunc(slices.Clone(r.Each), func(part actions.PodResize) bool {
		return limit.In(part.To) == nil || limit.Rises(part.From, part.To)
	})
	if len(lowered) == 0 {
		return nil
	}
	fate := "the node will hold the resize back until use falls"
	if lowered[0].Restarts {
		fate = "the restarted container may run out of memory"
	}
	selection := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", set.target.Name).String()}
	if set.workload != nil {
		selection = metav1.ListOptions{LabelSelector: set.workload.Selector}
	}
	readings := c.UseOf(ctx, set.target.Namespace, selection)

	var over []string
	var most int64
	unknown := false
	for _, part := range lowered {
		if reading, ok := readings[kube.ContainerKey{Pod: part.Name, Container: r.Container}]; !ok {
			unknown = true
		} else if use := reading.Memory().Value(); use >= limit.In(part.To).Value() {
			over, most = append(over, part.Name), max(most, use)
		}
	}
	switch {
	case len(over) > 0:
		use := new(sizes.WholeMebibytes(most))
		return []string{fmt.Sprintf("The new memory limit is below the %s now in use in %s: %s.", use, phrase.Pods(over), fate)}
	case unknown:
		return []string{"Present memory use is not known. If it is above the new limit, " + fate + "."}
	}
	return nil
}

// verticalAutoscaler is the part of a VerticalPodAutoscaler that says what it may change.
type verticalAutoscaler struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		TargetRef    autoscalingv2.CrossVersionObjectReference `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode string `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			ContainerPolicies []struct {
				ContainerName string `json:"containerName"`
				Mode          string `json:"mode"`
			} `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	} `json:"spec"`
}

// manages reports whether the container is left to it. A container's own policy beats that for "*".
func (v verticalAutoscaler) manages(container string) bool {
	managed := true
	for _, policy := range v.Spec.ResourcePolicy.ContainerPolicies {
		switch policy.ContainerName {
		case container:
			return policy.Mode != "Off"
		case "*":
			managed = policy.Mode != "Off"
		}
	}
	return managed
}

func verticalAutoscalerWarnings(ctx context.Context, c *kube.Client, workload actions.Target, container string) []string {
	list, _ := kube.ReadOptional[struct {
		Items []verticalAutoscaler `json:"items"`
	}](ctx, c.API.CoreV1().RESTClient().Get().AbsPath("/apis/autoscaling.k8s.io/v1/namespaces", workload.Namespace, "verticalpodautoscalers"))
	var warnings []string
	for _, vpa := range list.Items {
		ref, mode := vpa.Spec.TargetRef, cmp.Or(vpa.Spec.UpdatePolicy.UpdateMode, "Recreate")
		aimed := ref.Kind == string(workload.Kind) && ref.Name == workload.Name && (ref.APIVersion == "" || kube.InAppsGroup(ref.APIVersion))
		if aimed && mode != "Off" && mode != "Initial" && vpa.manages(container) {
			warnings = append(warnings, fmt.Sprintf("VerticalPodAutoscaler “%s”, in mode %s, may undo this.", vpa.Metadata.Name, mode))
		}
	}
	return warnings
}

func utilisationWarnings(ctx context.Context, c *kube.Client, r actions.Resize, workload *kube.Workload) []string {
	autoscalers, err := c.AutoscalersOver(ctx, workload)
	if err != nil {
		return nil
	}
	var warnings []string
	for _, known := range autoscalers {
		// A cache has no metrics.
		live, _, err := c.GetAutoscaler(ctx, workload.Sibling(actions.KindAutoscaler, known))
		if err != nil {
			continue
		}
		for _, name := range sizes.Resources() {
			request := sizes.Request(name)
			i := slices.IndexFunc(r.Each, func(part actions.PodResize) bool { return request.In(part.To) != nil })
			affected := func(metric autoscalingv2.MetricSpec) bool { return hpa.DividesByRequest(metric, name, r.Container) }
			if i < 0 || !slices.ContainsFunc(live.Spec.Metrics, affected) {
				continue
			}
			shift := "A higher request lowers it, so the autoscaler may remove pods."
			if request.Rises(r.Each[i].To, r.Each[i].From) {
				shift = "A lower request raises it, so the autoscaler may add pods."
			}
			warnings = append(warnings,
				fmt.Sprintf("Autoscaler “%s” measures %s utilisation against the request. %s", live.Name, sizes.Label(name), shift))
		}
	}
	return warnings
}

// quotaWarnings adds up what the pods take together. Each pod's dry run was answered as if it were the only one.
func quotaWarnings(ctx context.Context, c *kube.Client, r actions.Resize, set podSet) []string {
	if len(r.Each) < 2 {
		return nil
	}
	var demands []quota.Demand
	for _, part := range r.Each {
		pod := set.find(part.UID)
		demands = append(demands, quota.Growth(pod, sizes.With(pod, r.Container, part.To)))
	}
	quotas := c.QuotasIn(ctx, set.target.Namespace)
	if quotas.Unread {
		return []string{kube.QuotasUnread}
	}
	shortage, short := quota.Tightest(quotas.Items, demands)
	if !short {
		return nil
	}
	const warning = "ResourceQuota “%s” has room to resize only %d of the %d pods: %s."
	return []string{fmt.Sprintf(warning, shortage.Quota, shortage.Fit, len(demands), shortage.Figures)}
}
