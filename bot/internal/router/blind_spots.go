package router

import (
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// servedTimeout is how long an answer waits to learn whether a cluster has an add-on that is switched off.
const servedTimeout = time.Second

// The kinds of a listing that take an integration. Nodes are left out: they are off unless asked for, and their trouble shows in pods.
var (
	workloadKinds   = []actions.Kind{actions.KindJob, actions.KindRollout}
	autoscalerKinds = []actions.Kind{actions.KindScaledObject}
)

// blindSpots returns, of these kinds, what the clusters have and the catalogs lack. An add-on that is not installed hides nothing.
func blindSpots(ctx context.Context, s sites, kinds ...actions.Kind) []view.BlindSpot {
	ctx, cancel := context.WithTimeout(ctx, servedTimeout)
	defer cancel()
	spots, _, _ := span(ctx, s, func(ctx context.Context, at *site) (found []view.BlindSpot, _ error) {
		for _, kind := range kinds {
			spot := view.BlindSpot{Cluster: at.Name, Integration: kind.Integration(), Off: !at.Actions.Uses(kind.Integration())}
			if spot.Integration == "" || slices.Contains(found, spot) {
				continue
			}
			if spot.Off && mayServe(ctx, at, spot.Integration) || !spot.Off && at.Catalog.Unlisted(kind, at.who.Sees) {
				found = append(found, spot)
			}
		}
		return found, nil
	})
	return spots
}

func mayServe(ctx context.Context, at *site, integration actions.Integration) bool {
	served, err := at.Actions.Serves(ctx, integration)
	return served || err != nil
}
