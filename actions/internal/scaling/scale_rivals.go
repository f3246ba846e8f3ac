package scaling

import (
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// warnOfRivals adds to a plan the autoscalers that set the workload's replicas.
func warnOfRivals(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload, s actions.Scale) error {
	to := s.To
	if underKEDA, err := warnOfKEDA(ctx, c, plan, w, to); underKEDA || err != nil {
		return err
	}
	autoscalers, err := c.AutoscalersOver(ctx, w)
	if apierrors.IsForbidden(err) {
		plan.Warnings = append(plan.Warnings,
			"Deckhand may not list autoscalers here, so it cannot tell whether one will change the count again.")
	} else if err != nil {
		return err
	}
	if i := slices.IndexFunc(autoscalers, madeByKEDA); i >= 0 {
		warnOfUnreadKEDA(c, plan, autoscalers[i], to)
		return nil
	}
	// An autoscaler that rests at zero is no rival to a park.
	wakes := func(hpa *autoscalingv2.HorizontalPodAutoscaler) bool { return ptr.Deref(hpa.Spec.MinReplicas, 1) == 0 }
	if s.Park && !slices.ContainsFunc(autoscalers, wakes) {
		return nil
	}
	var warnings []string
	for _, hpa := range autoscalers {
		warnings = append(warnings, autoscalerReaction(hpa, to))
	}
	// An autoscaler leaves a workload at zero alone, so no bounds would start it.
	if len(autoscalers) > 0 && w.Replicas > 0 {
		fitted := boundsToFit(autoscalers[0], w.Replicas, to)
		plan.Alternatives = []actions.Offer{{
			Label: "Edit bounds", Change: actions.Change{Target: w.Sibling(actions.KindAutoscaler, autoscalers[0]), Action: fitted},
		}}
	}
	plan.Warn(actions.ConcernAutoscaler, warnings...)
	plan.Contested = len(warnings) > 0
	return nil
}

func madeByKEDA(hpa *autoscalingv2.HorizontalPodAutoscaler) bool { return owners.MadeByKEDA(hpa) }

// warnOfUnreadKEDA is [warnOfKEDA] for where only the autoscaler that KEDA made can be seen. Unlike any other, it does not rest at 0.
func warnOfUnreadKEDA(c *kube.Client, plan *actions.Plan, made *autoscalingv2.HorizontalPodAutoscaler, to int32) {
	warning := fmt.Sprintf("KEDA manages autoscaler “%s”, between %d and %d replicas, and will move %d to whatever its triggers call for. "+
		"A lasting change belongs in its ScaledObject, which Deckhand cannot read.",
		made.Name, ptr.Deref(made.Spec.MinReplicas, 1), made.Spec.MaxReplicas, to)
	owner := actions.Owner{Name: "KEDA", Undoes: true, Interval: kedaInterval, Note: warning}
	if !c.Uses(actions.IntegrationKEDA) {
		owner.HoldTakes = actions.IntegrationKEDA
	}
	plan.Owners, plan.Contested = append(plan.Owners, owner), true
}

// autoscalerReaction says what the autoscaler would do to a count.
func autoscalerReaction(hpa *autoscalingv2.HorizontalPodAutoscaler, count int32) string {
	least, most := ptr.Deref(hpa.Spec.MinReplicas, 1), hpa.Spec.MaxReplicas
	reaction := fmt.Sprintf("It would move %d to whatever the load calls for.", count)
	switch {
	case count == 0:
		reaction = "At 0 it stops, and starts again once the count is above 0."
	case count < least:
		reaction = fmt.Sprintf("It would raise %d to its minimum, %d, within seconds.", count, least)
	case count > most:
		reaction = fmt.Sprintf("It would lower %d to its maximum, %d, within seconds.", count, most)
	}
	return fmt.Sprintf("Autoscaler “%s” keeps this workload between %d and %d replicas. %s", hpa.Name, least, most, reaction)
}

// boundsToFit returns the bounds under which the autoscaler itself goes to the count, whatever the load: a higher count becomes the
// minimum, and a lower one the maximum. The other bound moves only if it has to.
func boundsToFit(hpa *autoscalingv2.HorizontalPodAutoscaler, from, to int32) actions.Bounds {
	least, most := ptr.Deref(hpa.Spec.MinReplicas, 1), hpa.Spec.MaxReplicas
	switch {
	case to == 0:
		least = min(least, 1)
	case to > from:
		least, most = to, max(most, to)
	default:
		least, most = min(least, to), to
	}
	return actions.Bounds{Min: &least, Max: &most}
}

// autoscalerReportLag is how long after a scale its autoscaler may take to say so in its status.
const autoscalerReportLag = 3 * time.Second

// scaleWitness finds out who changed a count after a write.
type scaleWitness struct {
	client *kube.Client
	watch  actions.Watch
	// noticed is when the other count was first seen.
	noticed time.Time
}

// whoScaled returns the field managers of the count, or false if it is too early to tell. The API server keeps none for a count that no
// manifest sets, which is the advised way to run under an autoscaler. The autoscaler's own status is then the only evidence.
func (s *scaleWitness) whoScaled(ctx context.Context, now follow.Snapshot) ([]metav1.ManagedFieldsEntry, bool) {
	w := now.Workload
	if managers := owners.Managers(w, "spec", "replicas"); len(managers) > 0 {
		return managers, true
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	// KEDA leaves no trace of a move to or from zero, so it is known by the count.
	if scaled, _ := s.client.ScaledObjectOver(ctx, w.Target); scaled != nil && scaled.WouldSet(w.Replicas) {
		return []metav1.ManagedFieldsEntry{{Manager: owners.KEDAManager}}, true
	}
	autoscalers, _ := s.client.AutoscalersOver(ctx, w) // Without them, nobody is named.
	wakesUnseen := func(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
		return madeByKEDA(hpa) && !s.client.Uses(actions.IntegrationKEDA) && w.Replicas == ptr.Deref(hpa.Spec.MinReplicas, 1)
	}
	if slices.ContainsFunc(autoscalers, wakesUnseen) {
		return []metav1.ManagedFieldsEntry{{Manager: owners.KEDAManager}}, true
	}
	if w.Replicas == 0 {
		return nil, true
	}
	if s.noticed.IsZero() {
		s.noticed = now.Now
	}
	for _, cached := range autoscalers {
		live, err := s.client.API.AutoscalingV2().HorizontalPodAutoscalers(cached.Namespace).Get(ctx, cached.Name, metav1.GetOptions{})
		if err != nil || live.Status.LastScaleTime == nil || live.Status.DesiredReplicas != w.Replicas {
			continue
		}
		if !live.Status.LastScaleTime.Time.Before(s.watch.Receipt.At.Truncate(time.Second)) {
			return []metav1.ManagedFieldsEntry{{Manager: owners.AutoscalerManager}}, true
		}
	}
	return nil, len(autoscalers) == 0 || now.Now.Sub(s.noticed) > autoscalerReportLag
}
