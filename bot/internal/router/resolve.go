package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// fillTimeout is how long a name waits for a replica that is still filling its catalog.
const fillTimeout = 3 * time.Second

// resolver finds the one object that a name means. It never guesses: several matches ask which, a near miss only suggests, and so does
// a lone match while some place that the person may see is unknown.
type resolver struct {
	sites   sites
	request command.Request
	spec    command.Spec
	named   actions.Target
	scene   view.Scene
}

// resolve returns the object that the call's request is about, and its cluster.
func resolve(ctx context.Context, c *call, spec command.Spec) (*site, actions.Target, error) {
	_, named := c.line.Request.Subject()
	r := resolver{sites: c.sites, request: c.line.Request, spec: spec, named: named, scene: c.router.Fleet.Scene(nil)}
	if c.ticket == nil {
		r = r.withTypedKind(ctx)
		named = r.named
	}
	var target actions.Target
	var err error
	switch {
	case c.picked != "":
		target, err = resolvePicked(c, spec)
	case named.Namespace != "" && len(r.sites.silent) == 0 && !slices.ContainsFunc(r.sites.admitted, r.seesNamed):
		err = cmp.Or[error](command.OtherKind(named.Namespace), access.ErrHidden)
	case c.ticket != nil && named.Kind != "" && (named.Namespace != "" || named.Kind.Can(actions.HostsPods)):
		target = named
	default:
		target, err = r.typed(ctx)
	}
	return c.sites.named(target.Cluster), target, err
}

func (r resolver) seesNamed(at *site) bool { return at.who.Sees(r.named.Namespace) }

func (r resolver) query(at *site) catalog.Query {
	query := catalog.Query{
		Visible: at.who.Sees, VisibleNode: at.who.SeesNode,
		Namespace: r.named.Namespace, Kinds: r.spec.Kinds, Custom: r.spec.Custom, Text: r.named.Name,
	}
	if r.named.Kind != "" {
		query.Kinds, query.Custom = []actions.Kind{r.named.Kind}, false
	}
	return query
}

// isAway reports whether a match lies outside the channel's namespace, where the person named none.
func (r resolver) isAway(target actions.Target) bool {
	usual := r.sites.named(target.Cluster).who.DefaultNamespace()
	return r.named.Namespace == "" && usual != "" && target.Namespace != "" && target.Namespace != usual
}

// awaitCatalogs gives a new replica a moment to list everything, and names the places that are still unknown.
func (r resolver) awaitCatalogs(ctx context.Context) []string {
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, fillTimeout, true, func(context.Context) (bool, error) {
		return len(r.unfilled()) == 0, nil
	})
	return slices.Concat(r.sites.silent, r.unfilled())
}

func (r resolver) typed(ctx context.Context) (actions.Target, error) {
	unknown := r.awaitCatalogs(ctx)
	matches, silent, err := r.matches(ctx)
	if err != nil {
		return r.named, err
	}
	unknown = append(unknown, silent...)
	if local := slices.DeleteFunc(slices.Clone(matches), r.isAway); len(local) > 0 {
		matches = local
	}
	switch name := r.named.Name; {
	case len(matches) == 0:
		return r.unlisted(ctx, unknown)
	case r.isAway(matches[0]):
		usual := r.sites.named(matches[0].Cluster).who.DefaultNamespace()
		cause := fmt.Sprintf("There is no “%s” in %s, this channel’s namespace.", name, usual)
		return r.named, r.choose(ctx, cause, "Did you mean one of these?", matches)
	case len(matches) > 1:
		return r.named, r.choose(ctx, fmt.Sprintf("“%s” matches %d things.", name, len(matches)), "Which one do you mean?", matches)
	case len(unknown) > 0:
		question := fmt.Sprintf("There may be a “%s” there too. Do you mean this one?", name)
		return r.named, r.choose(ctx, view.Unavailable(unknown), question, matches)
	}
	// A typed name means whatever bears it now, and the cache can lag.
	matches[0].UID = ""
	return matches[0], nil
}

// unfilled names the places that the name could be in, and that this replica has yet to list.
func (r resolver) unfilled() []string {
	var places []string
	for _, at := range r.sites.admitted {
		if at.Catalog.Ready() {
			continue
		}
		only := cmp.Or(r.named.Namespace, at.who.DefaultNamespace())
		places = append(places, unavailable(r.sites, at, func(namespace string) bool { return only == "" || namespace == only })...)
	}
	return places
}

// matches returns what has exactly the name, and the clusters that could not say.
func (r resolver) matches(ctx context.Context) (matches []actions.Target, silent []string, err error) {
	for _, at := range r.sites.admitted {
		matches = append(matches, r.listed(at)...)
	}
	if len(matches) > 0 || len(r.sites.admitted) == 0 {
		return matches, nil, nil
	}
	// Pods are too many to cache.
	if slices.Contains(r.query(r.sites.admitted[0]).Kinds, actions.KindPod) {
		if matches, silent, err = span(ctx, r.sites, r.pods); len(matches)+len(silent) > 0 || err != nil {
			return matches, silent, err
		}
	}
	return span(ctx, r.sites, r.uncached)
}

func (r resolver) listed(at *site) []actions.Target {
	query := r.query(at)
	if r.spec.Verb == command.Bounds {
		// An autoscaler goes by its own name or by its workload's.
		is := func(target actions.Target) bool {
			return target.Name == query.Text && (slices.Contains(query.Kinds, target.Kind) || query.Custom && target.Kind.Custom())
		}
		var matches []actions.Target
		for _, each := range at.Catalog.ListAutoscalers(query) {
			if is(each.Target) || is(each.Workload) {
				matches = append(matches, each.Target)
			}
		}
		if len(matches) > 0 {
			return matches
		}
	}
	if verb := r.spec.Verb; verb == command.Hold || verb == command.Release {
		return meantByHold(at, verb, targets(at.Catalog.Find(query)))
	}
	return targets(at.Catalog.Find(query))
}

// namespacesToSearch returns where in a cluster the name could be, which is nil for everywhere. It reports false for nowhere.
func (r resolver) namespacesToSearch(at *site) (namespaces []string, ok bool) {
	switch {
	case r.named.Namespace != "" && r.seesNamed(at):
		namespaces = []string{r.named.Namespace}
	case r.named.Namespace == "" && at.Namespaces != nil:
		namespaces = at.who.Namespaces()
	}
	return namespaces, len(namespaces) > 0 || r.named.Namespace == "" && at.Namespaces == nil
}

func (r resolver) pods(ctx context.Context, at *site) ([]actions.Target, error) {
	namespaces, ok := r.namespacesToSearch(at)
	if !ok {
		return nil, nil
	}
	pods, err := inspect.FindPods(ctx, at.Kube, namespaces, r.named.Name)
	return slices.DeleteFunc(pods, func(pod actions.Target) bool { return !at.who.Sees(pod.Namespace) }), err
}

// unlisted deals with a name that no cache has. With its kind and place beyond doubt, it is taken as typed, and the API server says
// whether it exists.
func (r resolver) unlisted(ctx context.Context, unknown []string) (actions.Target, error) {
	var near []actions.Target
	var kinds []actions.Kind
	for _, at := range r.sites.admitted {
		kinds = r.query(at).Kinds
		near = append(near, targets(at.Catalog.Near(r.query(at)))...)
		unknown = append(unknown, unavailable(r.sites, at, nil)...)
	}
	if slices.Equal(kinds, []actions.Kind{actions.KindPod}) && len(r.sites.silent) == 0 {
		return actions.Target{}, r.noSuchPod(ctx)
	}
	if len(unknown) == 0 {
		if err := r.otherKind(ctx); err != nil {
			return actions.Target{}, err
		}
	}
	cause := fmt.Sprintf("I found nothing named “%s”.", r.named.Name)
	if near = visible(ctx, r.sites, near, itself); len(near) > 0 {
		return actions.Target{}, r.choose(ctx, cause, fmt.Sprintf("Did you mean “%s”? Nothing was changed.", near[0].Name), near)
	}
	if at := r.sites.only(); at != nil && len(kinds) == 1 {
		if kinds[0].Can(actions.HostsPods) {
			return actions.Target{Cluster: at.Name, Kind: kinds[0], Name: r.named.Name}, nil
		}
		if namespace, ok := onlyNamespace(at, r.named.Namespace); ok {
			return actions.Target{Cluster: at.Name, Namespace: namespace, Kind: kinds[0], Name: r.named.Name}, nil
		}
	}
	if unknown = slices.Compact(slices.Sorted(slices.Values(unknown))); len(unknown) > 0 {
		return actions.Target{}, problem.New(view.Unavailable(unknown),
			fmt.Sprintf("So I cannot tell what “%s” is, and nothing was changed. Try again in a moment.", r.named.Name))
	}
	cause = strings.Join(append([]string{cause}, report.NotChecked(r.scene, blindSpots(ctx, r.sites, kinds...))...), " ")
	return actions.Target{}, problem.New(cause, "Ask me for “list” to see the workloads, or “pods NAME” for a workload’s pods.")
}

// noSuchPod leads to the pods of the workload that was named, or that a pod since replaced was of.
func (r resolver) noSuchPod(ctx context.Context) error {
	answer := problem.New(fmt.Sprintf("I found no pod named “%s”.", r.named.Name), "Ask me for “pods NAME” to see a workload’s pods.")
	for _, at := range r.sites.admitted {
		query := r.query(at)
		query.Kinds = nil
		near := at.Catalog.Find(query)
		if len(near) == 0 {
			near = at.Catalog.Near(query)
		}
		for _, workload := range visible(ctx, r.sites, targets(near), itself) {
			answer.Next, answer.Choices = "Tap a workload to see its pods.", append(answer.Choices, command.About(command.Pods, workload))
		}
	}
	return answer
}

func (r resolver) choose(ctx context.Context, cause, question string, among []actions.Target) error {
	answer := problem.New(cause, question)
	answer.Namesakes = !slices.ContainsFunc(among, func(target actions.Target) bool { return target.Name != r.named.Name })
	for _, target := range visible(ctx, r.sites, among, itself) {
		answer.Choices = append(answer.Choices, r.request.At(target))
	}
	return answer
}

// onlyNamespace is the one that was named, or else the channel's, or else the only one in sight.
func onlyNamespace(at *site, named string) (string, bool) {
	if namespace := cmp.Or(named, at.who.DefaultNamespace()); namespace != "" {
		return namespace, true
	}
	if seen := at.who.Namespaces(); len(seen) == 1 {
		return seen[0], true
	}
	return "", false
}

func targets(entries []catalog.Entry) []actions.Target {
	all := make([]actions.Target, len(entries))
	for i, entry := range entries {
		all[i] = entry.Target
	}
	return all
}
