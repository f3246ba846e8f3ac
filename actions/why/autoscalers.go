package why

import (
	"context"
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// weighScaledObject is [weighAutoscalers] for a workload under KEDA. It reports false for any other.
func weighScaledObject(ctx context.Context, c *kube.Client, w *kube.Workload, d *health.Diagnosis) bool {
	scaled, _ := c.ScaledObjectOver(ctx, w.Target) // It only explains.
	if scaled == nil {
		return false
	}
	described, made := c.DescribeScaledObject(ctx, scaled)
	finding := func(state string) string {
		return fmt.Sprintf("ScaledObject “%s” is %s.", scaled.Name, strings.TrimSuffix(state, "."))
	}
	atMaximum := made != nil && hpa.AtMaximum(made)
	switch {
	case described.Resting != "":
		d.Evidence = append(d.Evidence, finding(described.Resting))
	case made != nil && described.Limited != "":
		d.Weigh(health.OfAutoscaler(made), finding(described.Limited))
	case described.Limited != "":
		d.Weigh(health.OfScaledObject(scaled), finding(described.Limited))
	}
	if atMaximum {
		d.Evidence = append(d.Evidence, phrase.WithDetail("Load", strings.Join(described.Load, ", ")))
		d.Offers = append(d.Offers, actions.EditBoundsOffer(described.Target))
	}
	return true
}

// weighAutoscalers adds the workload's autoscalers to a diagnosis. One that limits it is the cause if nothing else is wrong, and evidence
// otherwise.
func weighAutoscalers(ctx context.Context, c *kube.Client, w *kube.Workload, d *health.Diagnosis) {
	found, _ := c.AutoscalersOver(ctx, w) // They only explain, as events do.
	for _, known := range found {
		if owners.MadeByKEDA(known) {
			d.Evidence = append(d.Evidence, "Not checked: the ScaledObject through which KEDA scales it, as Deckhand cannot read it.")
		}
		// A cache has no metrics.
		live, target, err := c.GetAutoscaler(ctx, w.Sibling(actions.KindAutoscaler, known))
		if err != nil || hpa.Limited(live) == "" {
			continue
		}
		finding := fmt.Sprintf("Autoscaler “%s” is %s.", live.Name, strings.TrimSuffix(hpa.Limited(live), "."))
		verdict := health.OfAutoscaler(live)
		if verdict.Code == health.AtMaximum {
			finding += " The load calls for more replicas."
		}
		d.Weigh(verdict, finding)
		if hpa.AtMaximum(live) {
			d.Evidence = append(d.Evidence, phrase.WithDetail("Load", strings.Join(hpa.Load(live), ", ")))
		}
		if hpa.AtMaximum(live) && !owners.MadeByKEDA(live) {
			d.Offers = append(append(d.Offers, raiseMaximum(target, live)...), actions.EditBoundsOffer(target))
		}
	}
}
