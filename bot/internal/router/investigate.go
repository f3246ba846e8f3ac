package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/alert"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// Investigate is the callback ID of the message shortcut.
const Investigate = "investigate"

// mostPodLookups is the most namespaces that are searched, one by one, for a pod that a message names.
const mostPodLookups = 32

// investigate diagnoses what a message is about. Its text is untrusted: it only ever chooses among what the caller may see, and is
// never quoted.
func investigate(ctx context.Context, c *call) error {
	spec, _ := command.Lookup(command.Why)
	r := resolver{sites: c.sites, request: c.line.Request, spec: spec}
	unknown := r.awaitCatalogs(ctx)
	message := withTrueLabels(ctx, c.sites, alert.Read(c.event.Text))
	subjects, sure, err := subjectsOf(ctx, c.sites, message)
	if err != nil {
		return err
	}

	clusters := message.Clusters(slices.Concat(c.sites.names(), c.sites.silent), subjects)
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
	case !sure:
		return r.choose(ctx, "I cannot tell for sure what this message is about.", "Tap to diagnose what I found by a name in it.", subjects)
	case len(subjects) > 1:
		return r.choose(ctx, fmt.Sprintf("This message could be about %d things.", len(subjects)), "Which one do you mean?", subjects)
	case len(unknown) > 0:
		return r.choose(ctx, view.Unavailable(unknown), "This message may be about something there. Do you mean this one?", subjects)
	}
	c.site, c.line.Request = c.sites.named(subjects[0].Cluster), c.line.Request.At(subjects[0])
	read, _ := c.line.Request.(command.Read)
	return serveRead(ctx, c, read)
}

// subjectsOf returns what a message is about, of what the caller may see. An autoscaler stands for its workload, whose diagnosis covers it.
func subjectsOf(ctx context.Context, s sites, message alert.Message) (subjects []actions.Target, sure bool, err error) {
	spec, _ := command.Lookup(command.Why)
	known := alert.Known{Owners: ownersOf(ctx, s, message.Pods())}
	for _, at := range s.admitted {
		query := catalog.Query{
			Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Kinds: slices.Concat(spec.Kinds, actions.Kinds(actions.HasBounds)), Custom: true,
		}
		for _, each := range at.Catalog.Recognized(query, message.Recognizes) {
			known.Objects = append(known.Objects, alert.Object(each))
		}
		known.Objects = append(known.Objects, claimsIn(ctx, at, message)...)
	}
	known.Objects = visible(ctx, s, known.Objects, func(object alert.Object) actions.Target { return object.Target })
	slices.SortFunc(known.Objects, func(a, b alert.Object) int {
		return cmp.Or(cmp.Compare(a.Target.Namespace, b.Target.Namespace), cmp.Compare(a.Target.Name, b.Target.Name),
			cmp.Compare(a.Target.Kind, b.Target.Kind), cmp.Compare(a.Target.Cluster, b.Target.Cluster))
	})
	subjects, sure, err = message.Subjects(ctx, known)
	return visible(ctx, s, subjects, itself), sure, err
}

// claimsIn looks for the volume claims that a message names. If they cannot be read, the caller is left to pick a workload.
func claimsIn(ctx context.Context, at *site, message alert.Message) (found []alert.Object) {
	const mostNamespaces = 4
	if !message.NamesClaim() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	namespaces := slices.DeleteFunc(at.who.Namespaces(), func(namespace string) bool { return !message.MayNameClaimIn(namespace) })
	for _, namespace := range namespaces[:min(len(namespaces), mostNamespaces)] {
		claims, _ := at.Kube.ListClaims(ctx, namespace)
		for _, claim := range claims {
			if message.Recognizes(claim.Name, nil) {
				found = append(found, alert.Object{Target: at.Kube.TargetOf(actions.KindClaim, &claim)})
			}
		}
	}
	return found
}

// ownersOf looks pods up, and returns what runs them, by their names. One that is gone, or slow to find, is left to the shape of its name.
func ownersOf(ctx context.Context, s sites, pods []alert.Pod) map[string][]actions.Target {
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	found := make([][]actions.Target, len(pods))
	var lookups sync.WaitGroup
	for i, pod := range pods {
		lookups.Go(func() {
			found[i], _, _ = span(ctx, s, func(ctx context.Context, at *site) ([]actions.Target, error) { return ownersAt(ctx, at, pod) })
		})
	}
	lookups.Wait()
	owners := map[string][]actions.Target{}
	for i, pod := range pods {
		owners[pod.Name] = found[i]
	}
	return owners
}

func ownersAt(ctx context.Context, at *site, pod alert.Pod) (owners []actions.Target, err error) {
	namespaces := slices.DeleteFunc(slices.Clone(pod.Namespaces), func(namespace string) bool { return !at.who.Sees(namespace) })
	if len(pod.Namespaces) == 0 && at.Namespaces != nil {
		namespaces = at.who.Namespaces()
	}
	if at.Namespaces == nil && len(pod.Namespaces) != 1 {
		namespaces = nil // One call searches the whole cluster.
	} else if len(namespaces) == 0 || len(namespaces) > mostPodLookups {
		return nil, nil
	}
	pods, err := inspect.FindPods(ctx, at.Kube, namespaces, pod.Name)
	if err != nil || len(pods) > mostPodLookups {
		return nil, err
	}
	for _, each := range pods {
		if !at.who.SeesPods(ctx, each.Namespace) {
			continue
		}
		owner, err := inspect.OwnerOf(ctx, at.Kube, each)
		if err != nil {
			return nil, err
		}
		if !at.Kube.Uses(owner.Kind.Integration()) && owner.Kind.Can(actions.RunsToEnd) {
			owner = each
		}
		owners = append(owners, owner)
	}
	return owners, nil
}

// orItsWorkload returns what runs or ran a pod, which an eviction has removed. Anything else stands for itself.
func orItsWorkload(ctx context.Context, at *site, target actions.Target) actions.Target {
	if target.Kind != actions.KindPod {
		return target
	}
	owners, sure, _ := subjectsOf(ctx, sites{admitted: []*site{at}}, alert.Read("pod/"+target.Namespace+"/"+target.Name))
	if sure && len(owners) == 1 {
		return owners[0]
	}
	return target
}
