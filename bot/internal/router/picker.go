package router

import (
	"context"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

const (
	mostOptions    = 50
	suggestTimeout = time.Second
)

func offerPicker(ctx context.Context, c *call, spec command.Spec) error {
	if !slices.ContainsFunc(spec.Kinds, func(kind actions.Kind) bool { return kind.Can(actions.KeepsPods) || kind.Can(actions.Scheduled) }) {
		return problem.New("The name is missing.", "Usage: "+spec.Synopsis())
	}
	read, _ := c.line.Request.(command.Read)
	c.out.reply(ctx, report.Picker(c.scene(), spec, read))
	return nil
}

// suggest answers a keystroke in a picker from the caches. Whatever goes wrong, it offers nothing.
func suggest(ctx context.Context, c *call) []*slack.OptionBlockObject {
	ctx, cancel := context.WithTimeout(ctx, suggestTimeout)
	defer cancel()
	spec, ok := report.PickerSpec(c.event.BlockID)
	if !ok {
		return nil
	}
	var err error
	c.person, err = c.router.People.Identify(ctx, c.event.User, c.event.Channel)
	if err != nil {
		return nil
	}
	known, err := knownClusters(c)
	if err != nil {
		return nil
	}
	c.sites, err = enter(ctx, c.person, known)
	if err != nil {
		return nil
	}
	// Each cluster's best come first, so that a large one does not crowd out the rest.
	var ranks [mostOptions][]catalog.Entry
	for _, at := range c.sites.admitted {
		query := pickerQuery(at, spec)
		query.Text = c.event.Text
		found := slices.DeleteFunc(at.Catalog.Search(query, mostOptions), func(entry catalog.Entry) bool {
			return spec.Action != nil && !at.Kube.Supports(actions.Change{Action: spec.Action}.Right(), entry.Target)
		})
		for rank, entry := range visible(ctx, c.sites, found, entryTarget) {
			ranks[rank] = append(ranks[rank], entry)
		}
	}
	entries := slices.Concat(ranks[:]...)
	return report.PickerOptions(c.scene(), entries[:min(len(entries), mostOptions)])
}

func resolvePicked(c *call, spec command.Spec) (actions.Target, error) {
	for _, at := range c.sites.admitted {
		for _, entry := range at.Catalog.List(pickerQuery(at, spec)) {
			if string(entry.Target.UID) == c.picked {
				return entry.Target, nil
			}
		}
	}
	if len(c.sites.silent) > 0 {
		return actions.Target{}, problem.New(view.Unavailable(c.sites.silent), "Try again in a moment.")
	}
	return actions.Target{}, problem.New("That workload is gone.", "Pick another.")
}

func pickerQuery(at *site, spec command.Spec) catalog.Query {
	kinds := slices.DeleteFunc(slices.Clone(spec.Kinds), func(kind actions.Kind) bool { return !kind.Can(spec.Picks) })
	return catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Kinds: kinds, Custom: spec.Custom}
}
