package router

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// otherKindTimeout is how long a name that a command cannot use waits to learn what else it is.
const otherKindTimeout = 2 * time.Second

// uncachedKinds returns the kinds of a cluster, pods apart, that are looked up by name.
func uncachedKinds(ctx context.Context, at *site) ([]kube.ServedKind, error) {
	kinds, err := at.Kube.ViewedKinds(ctx)
	for _, kind := range []actions.Kind{actions.KindService, actions.KindClaim} {
		if at.Kube.Uses(kind.Integration()) {
			kinds = append(kinds, kube.ServedKind{Kind: kind, Resource: kind.Resource()})
		}
	}
	return kinds, err
}

// lookUp finds the name among those of the uncached kinds that pass the test.
func (r resolver) lookUp(ctx context.Context, at *site, wanted func(actions.Kind) bool) ([]actions.Target, error) {
	namespaces, ok := r.namespacesToSearch(at)
	if !ok {
		return nil, nil
	}
	kinds, err := uncachedKinds(ctx, at)
	if err != nil {
		return nil, err
	}
	kinds = slices.DeleteFunc(kinds, func(kind kube.ServedKind) bool { return !wanted(kind.Kind) })
	found, err := inspect.FindNamed(ctx, at.Kube, kinds, namespaces, r.named.Name)
	return slices.DeleteFunc(found, func(each actions.Target) bool {
		if !at.who.Sees(each.Namespace) || !at.who.SeesKind(ctx, each) {
			return true
		}
		if !each.Kind.Custom() {
			return false
		}
		_, refusal := at.Gate.Authorize(ctx, at.who, access.Read{Verb: command.Why, Target: each})
		return refusal != nil
	}), err
}

// uncached finds the name among the uncached kinds that the command takes. Only a diagnosis and events make sense of any custom resource.
func (r resolver) uncached(ctx context.Context, at *site) ([]actions.Target, error) {
	takesCustom := r.spec.Verb == command.Why || r.spec.Verb == command.Events
	return r.lookUp(ctx, at, func(kind actions.Kind) bool {
		takes := slices.Contains(r.spec.Kinds, kind) || kind.Custom() && takesCustom
		return takes && (r.named.Kind == "" || r.named.Kind == kind)
	})
}

// withTypedKind reads "certificate/web" as a kind and a name. The parser cannot know the kinds that a cluster lists, and took that word for
// a namespace.
func (r resolver) withTypedKind(ctx context.Context) resolver {
	if r.named.Namespace == "" || r.named.Kind != "" || !r.spec.Custom || r.sites.hasNamespace(r.named.Namespace) {
		return r
	}
	for _, at := range r.sites.admitted {
		kinds, _ := at.Kube.ViewedKinds(ctx) // Without them, the word stays a namespace.
		for _, kind := range kinds {
			if slices.Contains(kind.Names, r.named.Namespace) {
				r.named.Kind, r.named.Namespace = kind.Kind, ""
				return r
			}
		}
	}
	return r
}

// otherKind answers a name that belongs to something which the command does not work on. It returns nil if there is no such thing.
func (r resolver) otherKind(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, otherKindTimeout)
	defer cancel()
	found, _, _ := span(ctx, r.sites, func(ctx context.Context, at *site) ([]actions.Target, error) {
		query := r.query(at)
		query.Kinds, query.Custom = actions.Kinds(0), true
		if cached := targets(at.Catalog.Find(query)); len(cached) > 0 {
			return cached, nil
		}
		// What cannot be read now only leaves the plainer answer.
		if pods, _ := r.pods(ctx, at); len(pods) > 0 {
			return pods, nil
		}
		others, _ := r.lookUp(ctx, at, func(actions.Kind) bool { return true })
		return others, nil
	})
	// One of the kind that was asked for has only just come.
	found = slices.DeleteFunc(visible(ctx, r.sites, found, itself), func(each actions.Target) bool { return each.Kind == r.named.Kind })
	if len(found) == 0 {
		return nil
	}
	target := found[0]
	is := fmt.Sprintf("“%s” is %s", target.Name, words.WithArticle(words.KindName(target.Kind)))
	if r.named.Kind != "" && r.spec.Takes(target.Kind) {
		return r.choose(ctx, is+", not "+words.WithArticle(words.KindName(r.named.Kind))+".", "Did you mean this one?", found[:1])
	}
	if r.spec.Takes(target.Kind) && !target.Kind.Custom() {
		return nil
	}
	answer := problem.New(fmt.Sprintf("%s, and “%s” does not work on one.", is, r.spec.Verb), "")
	verbs := verbsFor(r.sites.named(target.Cluster), target)
	if len(verbs) > 0 {
		answer.Next = "These do: " + strings.Join(verbs, ", ") + "."
	}
	for _, verb := range []command.Verb{command.Show, command.Why} {
		if slices.Contains(verbs, string(verb)) {
			label := map[command.Verb]string{command.Show: "Show", command.Why: "Why?"}[verb]
			answer.Buttons = append(answer.Buttons, problem.Button{Label: label, Request: command.About(verb, target).At(target)})
		}
	}
	return answer
}

// verbsFor lists the commands that work on the target and that the caller may use, the reads first.
func verbsFor(at *site, target actions.Target) []string {
	const most = 8
	query := catalog.Query{Namespace: target.Namespace, Kinds: []actions.Kind{target.Kind}, Text: target.Name}
	entries := at.Catalog.Find(query)
	var reads, writes []string
	for _, spec := range command.Grammar() {
		switch {
		case !spec.Takes(target.Kind):
		case target.Kind.Custom() && len(entries) == 0 && spec.Verb != command.Why && spec.Verb != command.Events: // It has no pods.
		case spec.Action == nil:
			reads = append(reads, string(spec.Verb))
		case !target.Kind.Can(spec.Picks), target.Kind.Custom() && (spec.Verb != command.Scale || entries[0].Unmanaged):
		case at.who.Can(actions.Change{Action: spec.Action}.Right(), target):
			writes = append(writes, string(spec.Verb))
		}
	}
	all := slices.Concat(reads[:min(len(reads), max(most/2, most-len(writes)))], writes)
	return all[:min(len(all), most)]
}
