package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

// These bound the watches of a cluster.
const (
	mostWatches          = 500
	mostWatchesInChannel = 25
)

// startWatch makes the channel hear of a workload, or of a namespace or some labels in every cluster where the caller may watch that.
func startWatch(ctx context.Context, c *call, write command.Write) error {
	scope, places, err := watchScope(ctx, c, write)
	if err := cmp.Or(err, checkFresh(c)); err != nil {
		return err
	}
	now := c.router.Clock.Now()
	w := watch.Watch{
		Delivery: requestKey(c), Created: now, Creator: c.person.Signature(), Channel: c.out.place.Channel, Scope: scope,
		Deploys: write.Watching.Deploys, Next: write.Watching.Next,
	}.WithID()
	if w.Until, err = watchEnd(now, c.person.Zone(), write); err != nil {
		return err
	}
	var made sites
	var refusal error
	workloads, repeated := 0, false
	for _, at := range places {
		err := mayWatch(ctx, at, scope)
		if err == nil {
			err = storeWatch(ctx, at, w)
		}
		switch {
		case errors.Is(err, errRepeated):
			repeated = true
		case err == nil:
			made.admitted, workloads = append(made.admitted, at), workloads+countWatched(at, scope)
			auditWatch(ctx, c, at, "applied", w)
		case !problem.IsExpected(err) && len(places) > 1:
			c.sites.silent = append(c.sites.silent, at.Name)
			fallthrough
		default:
			refusal = cmp.Or(refusal, err)
		}
	}
	if len(made.admitted) == 0 {
		if repeated {
			return nil
		}
		return refusal
	}
	if len(c.sites.silent) > 0 && scope.Name == "" {
		c.say(ctx, view.Unavailable(c.sites.silent)+" Nothing is watched there: ask again once it answers.")
	}
	announce(ctx, c, report.Watching(sceneOf(c, made), w, workloads))
	return nil
}

// watchEnd returns when a watch is to end, or zero for never.
func watchEnd(now time.Time, zone string, write command.Write) (time.Time, error) {
	switch {
	case write.When.Ends():
		table, err := write.When.Resolve(now, zone, write.For)
		return table.First.End, err
	case write.For > 0:
		return now.Add(write.For), nil
	case write.Watching.Next:
		return now.Add(watch.NextLife), nil
	}
	return time.Time{}, nil
}

// watchScope works out what is to be watched, and in which clusters that could be. A bare name is a namespace's if there is one.
func watchScope(ctx context.Context, c *call, write command.Write) (watch.Scope, []*site, error) {
	named, selector := write.Change.Target, write.Watching.Selector
	if bare := named.Namespace == "" && named.Kind == "" && !write.Watching.Next; bare && c.sites.hasNamespace(named.Name) {
		named = actions.Target{Namespace: named.Name}
	}
	if only := c.sites.only(); only != nil && named == (actions.Target{}) && selector == "" {
		named.Namespace, _ = onlyNamespace(only, "")
	}
	switch {
	case named.Name != "":
	case named.Namespace == "" && selector == "":
		return watch.Scope{}, nil, problem.New("What should I watch?", "Name a namespace, a workload or some labels, as in “watch shop”.")
	case named.Namespace == "" && len(c.sites.admitted) > 0:
		return watch.Scope{Selector: selector}, c.sites.admitted, nil
	default:
		seeing := slices.DeleteFunc(slices.Clone(c.sites.admitted), func(at *site) bool { return !at.who.Sees(named.Namespace) })
		switch {
		case len(seeing) > 0:
			return watch.Scope{Namespace: named.Namespace, Selector: selector}, seeing, nil
		case len(c.sites.silent) > 0:
			return watch.Scope{}, nil, errSilent(c.sites.silent[0])
		}
		return watch.Scope{}, nil, access.ErrHidden
	}
	spec, _ := command.Lookup(command.Watch)
	spec.Kinds, spec.Custom = command.WatchedKinds(), true
	at, target, err := resolve(ctx, c, spec)
	if err != nil {
		return watch.Scope{}, nil, err
	}
	c.site, c.change.Target = at, target
	scope := watch.Scope{Namespace: target.Namespace, Kind: target.Kind, Name: target.Name}
	if err := mayWatch(ctx, at, scope); err != nil {
		return scope, nil, err
	}
	switch entry, known := at.Catalog.Entry(target); {
	case !known:
		return scope, nil, problem.New(fmt.Sprintf("I found nothing named “%s”.", target.Name), "Ask me for “list” to see the workloads.")
	case target.Kind == actions.KindJob && entry.Scheduled:
		return scope, nil, problem.New(fmt.Sprintf("“%s” is one run of a CronJob.", target.Name), "Watch the CronJob, which covers all its runs.")
	case (write.Watching.Next || write.Watching.Deploys) && (!target.Kind.Can(actions.HasRevisions) || entry.Unmanaged):
		return scope, nil, problem.New("I know no deploys of "+target.String()+".", "Leave out “deploys” and “next” to hear of its troubles.")
	}
	return scope, []*site{at}, nil
}

// mayWatch asks the gate. Labels with no namespace take one in which the caller may watch, and each post is checked by its own.
func mayWatch(ctx context.Context, at *site, scope watch.Scope) error {
	namespaces := []string{scope.Namespace}
	if scope.Namespace == "" {
		namespaces = at.who.Namespaces()
	}
	var refusal error
	for _, scope.Namespace = range namespaces {
		_, err := at.Gate.Authorize(ctx, at.who, access.Watch{Target: scope.Target(at.Name)})
		if err == nil {
			return nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return cmp.Or[error](refusal, access.ErrHidden)
}

var errRepeated = errors.New("the request for this watch has been delivered before")

// storeWatch makes a watch, or gives the channel's watch of the same scope its terms and its creator.
func storeWatch(ctx context.Context, at *site, w watch.Watch) error {
	shelved := at.Lookout.Watches
	others := slices.DeleteFunc(shelved.All(), func(other watch.Watch) bool { return other.ID == w.ID || !other.InForce(w.Created) })
	here := slices.DeleteFunc(slices.Clone(others), func(other watch.Watch) bool { return other.Channel != w.Channel })
	waitsToo := func(other watch.Watch) bool {
		return other.Next && other.Scope == w.Scope && other.Creator.ID == w.Creator.ID
	}
	switch {
	case w.Next && slices.ContainsFunc(here, waitsToo):
		return problem.News("You are waiting for the next deploy of "+w.Scope.Name+" already.", "“active” lists this channel’s watches.")
	case len(here) >= mostWatchesInChannel:
		return problem.New(fmt.Sprintf("This channel has %d watches, which is the most.", len(here)),
			"End some with “unwatch”. A namespace or a label covers many workloads in one.")
	case len(others) >= mostWatches:
		return problem.New(fmt.Sprintf("This cluster has %d watches, which is the most.", len(others)), "“active” lists them.")
	}
	err := shelved.Create(ctx, w)
	if errors.Is(err, shelf.ErrExists) {
		_, err = shelved.Update(ctx, w.ID, func(stored *watch.Watch) error {
			if stored.Delivery == w.Delivery {
				return errRepeated
			}
			*stored = w
			return nil
		})
	}
	if err == nil || errors.Is(err, errRepeated) {
		return err
	}
	return errWatchUnrecorded(err)
}

func errWatchUnrecorded(fault error) error {
	return errUnrecorded(fault, "“active” lists the watches.")
}

// countWatched counts the workloads, the CronJobs and the Jobs of their own that a scope covers now, and that the caller may watch.
func countWatched(at *site, scope watch.Scope) (count int) {
	covers := scope.Matcher()
	query := catalog.Query{Visible: at.who.Sees, Namespace: scope.Namespace, Kinds: command.WatchedKinds(), Custom: true}
	for _, entry := range at.Catalog.List(query) {
		if covers(entry.Target, entry.Labels) && at.who.Can(rights.Watch, entry.Target) {
			count++
		}
	}
	return max(count, min(len(scope.Name), 1))
}

func auditWatch(ctx context.Context, c *call, at *site, outcome string, w watch.Watch) {
	at.Audit.Write(ctx, audit.Line{
		Stage: audit.Result, Outcome: outcome, By: c.person.Signature(), Channel: w.Channel, Action: string(rights.Watch),
		Target: w.Scope.Target(at.Name), Detail: w.Scope.Selector,
	})
}

// sceneOf draws for everyone, about some clusters.
func sceneOf(c *call, s sites) view.Scene {
	if at := s.only(); at != nil {
		return c.router.Fleet.Scene(at.Cluster)
	}
	scene := c.router.Fleet.Scene(nil)
	scene.Spans = s.names()
	return scene
}

// announce tells the channel how its watches have changed. If the channel cannot be told all of it, the caller is.
func announce(ctx context.Context, c *call, message view.Message) {
	to := chat.Place{Channel: c.out.place.Channel, Thread: c.out.place.Thread}
	vague := report.WatchesChanged(c.scene(), c.person.Signature())
	_, err := c.router.Slack.Post(ctx, to, chat.Public{Full: chat.Message(message), Withheld: chat.Message(vague)})
	if withheld, _ := c.router.Slack.Withholds(ctx, to); withheld || err != nil {
		c.out.reply(ctx, message)
	}
	if chat.IsRestricted(err) {
		c.say(ctx, "This channel does not let me post, so it will hear nothing until its manager allows that.")
	}
}
