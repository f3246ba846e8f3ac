package router

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// span gathers something from each cluster at once. A lone cluster's error is returned; of several, one that fails is named as silent.
func span[T any](ctx context.Context, s sites, gather func(context.Context, *site) ([]T, error)) (all []T, silent []string, err error) {
	if at := s.only(); at != nil {
		all, err = gather(ctx, at)
		return all, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	found, errs := make([][]T, len(s.admitted)), make([]error, len(s.admitted))
	var group sync.WaitGroup
	for i, at := range s.admitted {
		group.Go(func() { found[i], errs[i] = gather(ctx, at) })
	}
	group.Wait()
	for i, at := range s.admitted {
		if errs[i] != nil {
			found[i], silent = nil, append(silent, at.Name)
		}
	}
	return slices.Concat(found...), silent, nil
}

// visible keeps the rows of the kinds that the caller may list. It changes the slice.
func visible[Row any](ctx context.Context, s sites, rows []Row, targetOf func(Row) actions.Target) []Row {
	return slices.DeleteFunc(rows, func(row Row) bool {
		target := targetOf(row)
		return !s.named(target.Cluster).who.SeesKind(ctx, target)
	})
}

func itself(target actions.Target) actions.Target { return target }

func entryTarget(entry catalog.Entry) actions.Target { return entry.Target }

func autoscalerTarget(each actions.Autoscaler) actions.Target { return each.Target }

// unavailable names the namespaces of a cluster that the caller sees, that pass the filter, and that the catalog knows nothing of.
func unavailable(s sites, at *site, keep func(namespace string) bool) []string {
	places := at.Catalog.Unavailable(func(namespace string) bool { return at.who.Sees(namespace) && (keep == nil || keep(namespace)) })
	for i := range places {
		if s.only() == nil {
			places[i] += " in " + at.Name
		}
	}
	return places
}

// unlistable names every place whose rows a listing lacks.
func unlistable(s sites) []string {
	places := slices.Clone(s.silent)
	for _, at := range s.admitted {
		places = append(places, unavailable(s, at, nil)...)
	}
	return places
}

// servedTimeout is how long an answer waits to learn whether a cluster has an add-on that is switched off.
const servedTimeout = time.Second

// The kinds of a listing that take an integration. Nodes are left out: they are off unless asked for, and their trouble shows in pods.
var (
	workloadKinds   = []actions.Kind{actions.KindJob, actions.KindRollout}
	autoscalerKinds = []actions.Kind{actions.KindScaledObject}
)

// blindSpots returns, of these kinds, what the clusters have and the catalogs lack. An add-on that is not installed hides nothing.
func blindSpots(ctx context.Context, s sites, kinds ...actions.Kind) []report.BlindSpot {
	ctx, cancel := context.WithTimeout(ctx, servedTimeout)
	defer cancel()
	spots, _, _ := span(ctx, s, func(ctx context.Context, at *site) (found []report.BlindSpot, _ error) {
		for _, kind := range kinds {
			spot := report.BlindSpot{Cluster: at.Name, Integration: kind.Integration(), Off: !at.Kube.Uses(kind.Integration())}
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
	served, err := at.Kube.Serves(ctx, integration)
	return served || err != nil
}
