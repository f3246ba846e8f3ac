package bot

import (
	"context"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// step is change for a stepper in a private view, which is inert while the write is in flight and
// then shows the new count.
func (c *call) step(ctx context.Context) error {
	scale, _ := c.request.Change.Action.(actions.Scale)
	step := view.Step{Target: c.request.Change.Target, To: scale.To}
	draw := func(step view.Step) {
		if message, err := c.read(ctx, *c.request.From, step); err == nil && (c.event.Ephemeral || c.modal != "") {
			c.redraw(ctx, message)
		}
	}
	var inert sync.WaitGroup
	inert.Go(func() {
		defer c.contain()
		draw(step)
	})
	record, err := c.change(ctx)
	inert.Wait()
	if record.State == journal.Applied {
		draw(view.Step{Target: step.Target, To: step.To, Done: true})
	} else {
		draw(view.Step{})
	}
	return err
}

// continueSteps lets a step take over the card of the same person's last one, or the card that it
// was tapped on. Undo then leads to where they began.
func (c *call) continueSteps(record *journal.Record) {
	scale, isScale := record.Plan.Change.Action.(actions.Scale)
	if record.Card.Step = c.request.Step && isScale; !record.Card.Step {
		return
	}
	for _, last := range c.jobs.open() {
		if last.Target().UID != record.Target().UID {
			continue
		}
		before, wasScale := last.Plan.Change.Action.(actions.Scale)
		sameCard := last.Card.Channel == record.Card.Channel && last.Card.Thread == record.Card.Thread && (last.Card.Step || last.Card.Message == c.event.Message)
		if !wasScale || !sameCard || last.Asker.ID != record.Asker.ID || before.To != *scale.From || last.Timer.For != 0 ||
			last.State.Waiting() || last.State.Abandoned() || last.Approval.By.ID != "" || last.Plan.Inverse == nil {
			return
		}
		record.Card.Predecessor = last.ID
		if began, _ := last.Plan.Inverse.Action.(actions.Scale); began.To != scale.To {
			inherit(record, last)
		}
		return
	}
}

// inherit makes the record's inverse lead to where the earlier one's does, on the fields that they
// share. It returns what is left for the earlier one, and whether they share any.
func inherit(record *journal.Record, earlier journal.Record) (rest *actions.Change, ok bool) {
	if record.Plan.Inverse == nil || earlier.Plan.Inverse == nil {
		return nil, false
	}
	stacked, rest, ok := actions.Stack(*earlier.Plan.Inverse, *record.Plan.Inverse)
	if ok {
		record.Plan.Inverse = &stacked
		record.Origin = append(record.Origin, earlier.EditsSinceOrigin()...)
	}
	return rest, ok
}

// absorbTimers keeps the original value as the one to return to, when a timed change follows another.
func absorbTimers(record *journal.Record, timed []journal.Record) {
	for _, earlier := range timed {
		if rest, ok := inherit(record, earlier); ok {
			record.Timer.Absorbs = append(record.Timer.Absorbs, journal.Absorbed{ID: earlier.ID, Rest: rest})
		}
	}
}
