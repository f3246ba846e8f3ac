package router

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/alert"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// Investigate is the callback ID of the message shortcut.
const Investigate = "investigate"

// investigate diagnoses what a message is about. Its text is untrusted: it only ever chooses among what the caller may see, and is
// never quoted.
func investigate(ctx context.Context, c *call) error {
	spec, _ := command.Lookup(command.Why)
	r := resolver{sites: c.sites, request: c.line.Request, spec: spec}
	unknown := r.awaitCatalogs(ctx)
	message := alert.Read(c.event.Text)
	subjects := message.Subjects(subjectFinder(ctx, c.sites, spec))

	clusters := message.Clusters(slices.Concat(c.sites.names(), c.sites.silent))
	meant := func(target actions.Target) bool {
		if len(clusters) == 0 {
			return target.Cluster == c.person.DefaultCluster()
		}
		return slices.Contains(clusters, strings.ToLower(target.Cluster))
	}
	placed := slices.ContainsFunc(subjects, meant)
	if placed {
		subjects = slices.DeleteFunc(subjects, func(target actions.Target) bool { return !meant(target) })
		unknown = unknown[len(c.sites.silent):] // another cluster's silence no longer matters
	}
	switch {
	case len(subjects) == 0:
		scene, unknown := c.scene(), slices.Compact(slices.Sorted(slices.Values(append(unknown, unlistable(c.sites)...))))
		c.out.reply(ctx, report.Noting(scene, report.NothingNamed(scene, spec, unknown), blindSpots(ctx, c.sites, spec.Kinds...)))
		return nil
	case len(clusters) > 0 && !placed:
		// A namesake that is well would be a false all-clear.
		return r.choose(ctx, "This message seems to be about another cluster than "+subjects[0].Cluster+".",
			"Tap to diagnose what I found by that name.", subjects)
	case len(subjects) > 1:
		return r.choose(ctx, fmt.Sprintf("This message could be about %d things.", len(subjects)), "Which one do you mean?", subjects)
	case len(unknown) > 0:
		return r.choose(ctx, view.Unavailable(unknown), "This message may be about something there. Do you mean this one?", subjects)
	}
	c.site, c.line.Request = c.sites.named(subjects[0].Cluster), c.line.Request.At(subjects[0])
	read, _ := c.line.Request.(command.Read)
	return serveRead(ctx, c, read)
}

// subjectFinder looks names up in the caches. An autoscaler stands for its workload, whose diagnosis covers it.
func subjectFinder(ctx context.Context, s sites, spec command.Spec) func(name string) []actions.Target {
	scaledBy := map[string][]actions.Target{}
	for _, at := range s.admitted {
		all := at.Catalog.ListAutoscalers(catalog.Query{Visible: at.who.Sees})
		for _, each := range visible(ctx, s, all, autoscalerTarget) {
			scaledBy[each.Target.Name] = append(scaledBy[each.Target.Name], each.Workload)
		}
	}
	return func(name string) []actions.Target {
		found := slices.Clone(scaledBy[name])
		for _, at := range s.admitted {
			found = append(found, resolver{spec: spec, named: actions.Target{Name: name}}.listed(at)...)
		}
		for i := range found {
			found[i].UID = "" // it means whatever bears the name now
		}
		return visible(ctx, s, slices.DeleteFunc(found, func(t actions.Target) bool { return !slices.Contains(spec.Kinds, t.Kind) }), itself)
	}
}
