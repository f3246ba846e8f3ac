package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// adviceTimeout bounds the reads that only add warnings. Their APIs may be absent or down.
const adviceTimeout = 3 * time.Second

// adviseResize adds the plan's effects and warnings.
func adviseResize(ctx context.Context, c *Cluster, r Resize, set podSet, plan *Plan) {
	plan.Effects = r.effects(set)
	if len(r.Left) > 0 {
		plan.Skipped = describeLeft(r.Left)
		plan.Warnings = append(plan.Warnings, plan.Skipped)
	}
	for _, field := range r.added() {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("This adds a %s, which cannot be removed from a running pod.", field.Label()))
	}

	ctx, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	var memory, room, vertical, horizontal []string
	var reads sync.WaitGroup
	reads.Go(func() { memory = memoryUseWarnings(ctx, c.client, r, set) })
	reads.Go(func() { room = resizeQuotaWarnings(ctx, c, r, set) })
	if set.owner != nil {
		reads.Go(func() { vertical = verticalAutoscalerWarnings(ctx, c.client, set.owner.target, r.Container) })
		reads.Go(func() { horizontal = utilisationWarnings(ctx, c, r, set.owner) })
	}
	reads.Wait()
	plan.Warnings = slices.Concat(plan.Warnings, room, memory, vertical, horizontal)
	plan.Contested = len(vertical) > 0
}

func describeLeft(pods []string) string {
	return "Left alone, because someone else has changed the size since: " + phrase.Pods(pods) + "."
}

func (r Resize) effects(set podSet) []string {
	reach := phrase.Pods(namesOfParts(r.Each))
	if set.target.Kind != KindPod && len(r.Each) < len(set.pods) {
		reach += fmt.Sprintf(", %d of the %d", len(r.Each), len(set.pods))
	}
	effects := []string{fmt.Sprintf("Resizes container “%s” in %s.", r.Container, reach)}
	for _, name := range sizes.Resources() {
		if r.highest(name) == nil {
			continue
		}
		outcome := "keeps running"
		if slices.ContainsFunc(r.Each, func(part PodResize) bool {
			return part.Restarts && sizes.Highest(name, part.To) != nil && podspec.RestartsOnResize(set.find(part.UID), r.Container, name)
		}) {
			outcome = "restarts in place, by its resizePolicy: same pod, node, IP and volumes"
		}
		effects = append(effects, fmt.Sprintf("For the %s change, the container %s.", sizes.Label(name), outcome))
	}
	if len(r.Each) > 1 && r.restarts() {
		effects = append(effects, "The pods go one at a time, each ready before the next, stopping at the first failure.")
	}
	effects = append(effects, r.followerEffects(set)...)
	if set.owner != nil && !r.Back {
		effects = append(effects, fmt.Sprintf("The template of %s “%s” is unchanged, so a replacement pod gets the old size.",
			set.owner.target.Kind, set.owner.target.Name))
	}
	return effects
}

func (r Resize) restarts() bool {
	return slices.ContainsFunc(r.Each, func(part PodResize) bool { return part.Restarts })
}

// followerEffects explains each value that changes although nobody named it.
func (r Resize) followerEffects(set podSet) []string {
	wanted := r.wanted()
	var effects []string
	for _, field := range sizes.Fields() {
		i := slices.IndexFunc(r.Each, func(part PodResize) bool { return field.In(part.To) != nil })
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

// readOptional reads from an API that a cluster need not have, and reports whether it could.
func readOptional[T any](ctx context.Context, request *rest.Request) (list T, ok bool) {
	body, err := request.SetHeader("Accept", "application/json").MaxRetries(0).DoRaw(ctx)
	ok = err == nil && json.Unmarshal(body, &list) == nil
	return list, ok
}

func memoryUseWarnings(ctx context.Context, client kubernetes.Interface, r Resize, set podSet) []string {
	limit := sizes.Limit(corev1.ResourceMemory)
	lowered := slices.DeleteFunc(slices.Clone(r.Each), func(part PodResize) bool {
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
	if set.owner != nil {
		selection = metav1.ListOptions{LabelSelector: set.owner.selector}
	}
	readings := useOf(ctx, client, set.target.Namespace, selection)

	var over []string
	var most int64
	unknown := false
	for _, part := range lowered {
		if reading, ok := readings[containerKey{part.Name, r.Container}]; !ok {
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

func verticalAutoscalerWarnings(ctx context.Context, client kubernetes.Interface, owner Target, container string) []string {
	list, _ := readOptional[struct {
		Items []verticalAutoscaler `json:"items"`
	}](ctx, client.CoreV1().RESTClient().Get().AbsPath("/apis/autoscaling.k8s.io/v1/namespaces", owner.Namespace, "verticalpodautoscalers"))
	var warnings []string
	for _, vpa := range list.Items {
		ref, mode := vpa.Spec.TargetRef, cmp.Or(vpa.Spec.UpdatePolicy.UpdateMode, "Recreate")
		aimed := ref.Kind == string(owner.Kind) && ref.Name == owner.Name && (ref.APIVersion == "" || inAppsGroup(ref.APIVersion))
		if aimed && mode != "Off" && mode != "Initial" && vpa.manages(container) {
			warnings = append(warnings, fmt.Sprintf("VerticalPodAutoscaler “%s”, in mode %s, may undo this.", vpa.Metadata.Name, mode))
		}
	}
	return warnings
}

func utilisationWarnings(ctx context.Context, c *Cluster, r Resize, owner *workload) []string {
	autoscalers, err := autoscalersOver(ctx, c, owner)
	if err != nil {
		return nil
	}
	var warnings []string
	for _, known := range autoscalers {
		// A cache has no metrics.
		live, _, err := getAutoscaler(ctx, c, owner.sibling(KindAutoscaler, known))
		if err != nil {
			continue
		}
		for _, name := range sizes.Resources() {
			request := sizes.Request(name)
			i := slices.IndexFunc(r.Each, func(part PodResize) bool { return request.In(part.To) != nil })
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
