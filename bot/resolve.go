package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// resolve finds the one object that a name means. It never guesses: several matches ask which,
// and a near miss only suggests.
func (c *call) resolve(ctx context.Context, spec command.Spec) (actions.Target, error) {
	if c.picked != "" {
		return c.resolvePicked(spec)
	}
	named := c.request.Change.Target
	if named.Namespace != "" && !c.who.sees(named.Namespace) {
		return named, errHidden
	}
	typed := c.ticket.Version == 0
	if named.Namespace != "" && named.Kind != "" && !typed {
		return named, nil
	}
	query := catalog.Query{Visible: c.who.sees, Namespace: named.Namespace, Kinds: spec.Kinds, Text: named.Name}
	if named.Kind != "" {
		query.Kinds = []actions.Kind{named.Kind}
	}
	matches, err := c.matches(ctx, spec, query)
	if err != nil {
		return named, err
	}
	home := c.who.scope.DefaultNamespace()
	away := func(target actions.Target) bool {
		return named.Namespace == "" && home != "" && target.Namespace != home
	}
	if local := slices.DeleteFunc(slices.Clone(matches), away); len(local) > 0 {
		matches = local
	}
	switch {
	case len(matches) == 0:
		return c.unlisted(query)
	case away(matches[0]):
		return named, c.choose(fmt.Sprintf("There is no “%s” in %s, this channel’s namespace.", named.Name, home), "Did you mean one of these?", matches)
	case len(matches) > 1:
		return named, c.choose(fmt.Sprintf("“%s” matches %d things.", named.Name, len(matches)), "Which one do you mean?", matches)
	}
	// A typed name means whatever bears it now, and the cache can lag.
	matches[0].UID = ""
	return matches[0], nil
}

func (c *call) matches(ctx context.Context, spec command.Spec, query catalog.Query) ([]actions.Target, error) {
	if spec.Verb == command.Bounds {
		// An autoscaler goes by its own name or by its workload's.
		is := func(target actions.Target) bool {
			return target.Name == query.Text && slices.Contains(query.Kinds, target.Kind)
		}
		var matches []actions.Target
		for _, each := range c.catalog.ListAutoscalers(query) {
			if is(each.Target) || is(each.Workload) {
				matches = append(matches, each.Target)
			}
		}
		if len(matches) > 0 {
			return matches, nil
		}
	}
	if matches := targets(c.catalog.Find(query)); len(matches) > 0 {
		return matches, nil
	}
	// Pods are too many to cache.
	if !slices.Contains(query.Kinds, actions.KindPod) {
		return nil, nil
	}
	namespaces := []string{query.Namespace}
	if query.Namespace == "" {
		if namespaces = nil; c.config.Namespaces != nil {
			namespaces = c.namespaces(c.who.sees)
			if len(namespaces) == 0 {
				return nil, nil
			}
		}
	}
	pods, err := c.cluster.FindPods(ctx, namespaces, query.Text)
	return slices.DeleteFunc(pods, func(pod actions.Target) bool { return !c.who.sees(pod.Namespace) }), err
}

// unlisted deals with a name that no cache holds. With its kind and namespace beyond doubt, it is
// taken as typed, and the API server says whether it exists.
func (c *call) unlisted(query catalog.Query) (actions.Target, error) {
	if slices.Equal(query.Kinds, []actions.Kind{actions.KindPod}) {
		return actions.Target{}, c.noSuchPod(query)
	}
	cause := fmt.Sprintf("I found nothing named “%s”.", query.Text)
	if near := targets(c.catalog.Near(query)); len(near) > 0 {
		return actions.Target{}, c.choose(cause, fmt.Sprintf("Did you mean “%s”? Nothing was changed.", near[0].Name), near)
	}
	if namespace, ok := c.onlyNamespace(); ok && len(query.Kinds) == 1 {
		return actions.Target{Namespace: namespace, Kind: query.Kinds[0], Name: query.Text}, nil
	}
	if missing := c.catalog.Unavailable(c.who.sees); len(missing) > 0 {
		return actions.Target{}, &view.Problem{Cause: view.Unavailable(missing), Next: fmt.Sprintf("So I cannot tell what “%s” is, and nothing was changed. Try again in a moment.", query.Text)}
	}
	return actions.Target{}, &view.Problem{Cause: cause, Next: "Ask me for “list” to see the workloads, or “pods NAME” for a workload’s pods."}
}

// noSuchPod leads to the pods of the workload that was named, or that a pod since replaced was of.
func (c *call) noSuchPod(query catalog.Query) error {
	problem := &view.Problem{Cause: fmt.Sprintf("I found no pod named “%s”.", query.Text), Next: "Ask me for “pods NAME” to see a workload’s pods."}
	query.Kinds = nil
	near := c.catalog.Find(query)
	if len(near) == 0 {
		near = c.catalog.Near(query)
	}
	for _, entry := range near {
		problem.Next, problem.Choices = "Tap a workload to see its pods.", append(problem.Choices, command.StoredAbout(command.Pods, entry.Target))
	}
	return problem
}

// onlyNamespace is the one that was named, or else the channel's, or else the only one in sight.
func (c *call) onlyNamespace() (string, bool) {
	if namespace := cmp.Or(c.request.Change.Target.Namespace, c.who.scope.DefaultNamespace()); namespace != "" {
		return namespace, true
	}
	if visible := c.namespaces(c.who.sees); len(visible) == 1 {
		return visible[0], true
	}
	return "", false
}

func (c *call) choose(cause, question string, among []actions.Target) error {
	problem := &view.Problem{Cause: cause, Next: question}
	for _, target := range among {
		problem.Choices = append(problem.Choices, c.request.At(target))
	}
	return problem
}

func targets(entries []catalog.Entry) []actions.Target {
	all := make([]actions.Target, len(entries))
	for i, entry := range entries {
		all[i] = entry.Target
	}
	return all
}
