package bot

import (
	"context"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

func (c *call) offerPicker(ctx context.Context, spec command.Spec) error {
	if !slices.Contains(spec.Kinds, actions.KindDeployment) {
		return &view.Problem{Cause: "The name is missing.", Next: "Usage: " + spec.Synopsis()}
	}
	c.reply(ctx, c.scene().Picker(spec))
	return nil
}

// suggest answers a keystroke in a picker from the caches. Whatever goes wrong, it offers nothing.
func (c *call) suggest(ctx context.Context) []*slack.OptionBlockObject {
	const mostOptions = 50
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	spec, ok := view.PickerSpec(c.event.BlockID)
	if !ok {
		return nil
	}
	who, err := c.identify(ctx, c.event.User, c.place.Channel)
	if err != nil || c.admit(ctx, &who) != nil {
		return nil
	}
	query := pickerQuery(who, spec)
	query.Text = c.event.Text
	return view.PickerOptions(c.catalog.Search(query, mostOptions))
}

func (c *call) resolvePicked(spec command.Spec) (actions.Target, error) {
	for _, entry := range c.catalog.List(pickerQuery(c.who, spec)) {
		if string(entry.Target.UID) == c.picked {
			return entry.Target, nil
		}
	}
	return actions.Target{}, &view.Problem{Cause: "That workload is gone.", Next: "Pick another."}
}

func pickerQuery(who actor, spec command.Spec) catalog.Query {
	kinds := spec.Kinds
	if _, isScale := spec.Action.(actions.Scale); isScale {
		// The command takes a DaemonSet's name only to say why it does not scale.
		kinds = []actions.Kind{actions.KindDeployment, actions.KindStatefulSet}
	}
	return catalog.Query{Visible: who.sees, Kinds: kinds}
}
