package router

import (
	"context"
	"slices"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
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
