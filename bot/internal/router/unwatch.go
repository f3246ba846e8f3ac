package router

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

// watchesIn lists the watches in force that the caller may see, this channel's first. Labels with no namespace could tell of any, so such
// a watch is listed in its own channel alone.
func watchesIn(c *call) []report.Watched {
	byPlace := map[bool][]report.Watched{}
	for _, at := range c.sites.admitted {
		for _, w := range at.Lookout.Watches.All() {
			isHere := w.Channel == c.out.place.Channel
			seen := w.Scope.Namespace != "" && at.who.Sees(w.Scope.Namespace)
			if w.InForce(c.router.Clock.Now()) && (seen || isHere && (w.Scope.Namespace == "" || w.Creator.ID == c.person.User)) {
				byPlace[isHere] = append(byPlace[isHere], report.Watched{Watch: w, Cluster: at.Name})
			}
		}
	}
	return slices.Concat(byPlace[true], byPlace[false])
}

// unwatchNamed ends the channel's watches that the request names. With no name it ends the only one, or asks.
func unwatchNamed(ctx context.Context, c *call, write command.Write) error {
	named, selector := write.Change.Target, write.Watching.Selector
	here := slices.DeleteFunc(watchesIn(c), func(w report.Watched) bool { return w.Channel != c.out.place.Channel })
	meant := slices.DeleteFunc(slices.Clone(here), func(w report.Watched) bool {
		scope := w.Scope
		placed := (named.Namespace == "" || named.Namespace == scope.Namespace) && (named.Kind == "" || named.Kind == scope.Kind)
		isNamespace := scope.Name == "" && scope.Selector == "" && named.Name == scope.Namespace
		isAny := named.Namespace == "" && named.Name == "" && selector == ""
		return !placed || write.Watching.Next && !w.Next || !isAny && !isNamespace && (scope.Name != named.Name || scope.Selector != selector)
	})
	// The same watch in several clusters is one to a person.
	if len(meant) > 0 && !slices.ContainsFunc(meant, func(w report.Watched) bool { return w.ID != meant[0].ID }) {
		return cmp.Or(checkFresh(c), endWatches(ctx, c, meant))
	}
	question := problem.New("This channel has no such watch, so nothing was changed.", "")
	if len(meant) > 0 {
		question, here = problem.New("That could be several of this channel’s watches.", ""), meant
	}
	if len(c.sites.silent) > 0 {
		question.Cause += " " + view.Unavailable(c.sites.silent)
	}
	question.Next = "“active” lists the watches."
	for _, w := range here[:min(len(here), mostChoices)] {
		question.Next = "Tap the one to end."
		question.Buttons = append(question.Buttons, problem.Button{Label: report.WatchLabel(c.scene(), w), Request: report.UnwatchRequest(w)})
	}
	return question
}

// unwatchTapped ends the watch of a button.
func unwatchTapped(ctx context.Context, c *call, click command.Click) error {
	w, err := c.site.Lookout.Watches.Get(ctx, click.Record)
	switch {
	case errors.Is(err, shelf.ErrNotFound), err == nil && w.Channel != c.out.place.Channel:
		return errNoRecord
	case err != nil:
		return err
	}
	return endWatches(ctx, c, []report.Watched{{Watch: w, Cluster: c.site.Name}})
}

// endWatches takes the right to make them, except from their creator.
func endWatches(ctx context.Context, c *call, watches []report.Watched) error {
	for _, w := range watches {
		if err := mayWatch(ctx, c.sites.named(w.Cluster), w.Scope); err != nil && w.Creator.ID != c.person.User {
			return err
		}
	}
	var ended sites
	for _, w := range watches {
		at := c.sites.named(w.Cluster)
		if err := at.Lookout.Watches.DeleteIf(ctx, w.ID, func(watch.Watch) bool { return true }); err != nil {
			return errWatchUnrecorded(err)
		}
		ended.admitted = append(ended.admitted, at)
		auditWatch(ctx, c, at, "ended", w.Watch)
	}
	announce(ctx, c, report.Unwatched(sceneOf(c, ended), watches, c.person.Signature()))
	return nil
}

// mute keeps the workloads of a watch's card from making any message for an hour. It takes the right to watch each of them.
func mute(ctx context.Context, c *call, click command.Click) error {
	var muted []watch.Trouble
	_, err := c.site.Lookout.Boards.Update(ctx, watch.BoardID(c.out.place.Channel), func(board *watch.Board) error {
		card, now := board.Card(click.Record), c.router.Clock.Now()
		if card == nil || len(card.Troubles) == 0 {
			return errNoRecord
		}
		for _, t := range card.Troubles {
			if _, err := c.authorize(ctx, access.Watch{Target: t.Target}); err != nil {
				return err
			}
		}
		if card.Muted(now) {
			return problem.News("It is muted already.", "The card says until when.")
		}
		card.Mute(now, c.person.Signature())
		muted = card.Troubles
		return nil
	})
	switch {
	case errors.Is(err, shelf.ErrNotFound):
		return errNoRecord
	case err != nil:
		return err
	}
	first := muted[0].Target
	scope := watch.Scope{Namespace: first.Namespace}
	if len(muted) == 1 {
		scope.Kind, scope.Name = first.Kind, first.Name
	}
	auditWatch(ctx, c, c.site, "muted", watch.Watch{Channel: c.out.place.Channel, Scope: scope})
	return nil
}
