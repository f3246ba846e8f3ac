package router

import (
	"context"
	"errors"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

var errNothingToUndo = problem.New("There is nothing here to undo.", "The card says how it went.")

// undo asks for the record's inverses, as the caller's own request.
func undo(ctx context.Context, c *call, click command.Click, record change.Record) error {
	inverses := record.Inverses()
	if len(inverses) == 0 {
		return errNothingToUndo
	}
	c.undoes = true
	write := command.Write{Change: inverses[0], Terms: click.Terms}
	if len(inverses) == 1 && record.Kind() != change.KindGroup {
		return serveWrite(ctx, c, write)
	}
	c.change = write.Change
	_, err := submit(ctx, c, write, func(ctx context.Context, c *call, _ command.Write) (proposal, error) { return planUndo(ctx, c, record) })
	return err
}

// planUndo plans the way back of several steps. It passes over those that are back already, and names those that someone has changed.
func planUndo(ctx context.Context, c *call, record change.Record) (proposal, error) {
	planned := proposal{isUndo: true}
	var causes []string
	for _, made := range record.Changed() {
		forGood := made.Timer.State == change.Untimed || made.Timer.State == change.Kept
		if made.Plan.Inverse == nil || !forGood && !made.LostTimer() {
			continue
		}
		step, err := planStep(ctx, c, *made.Plan.Inverse, 0)
		refusal, refused := errors.AsType[*actions.Refusal](err)
		cause := "Someone has changed it since."
		switch {
		case refused && (refusal.Reason == actions.Conflict || refusal.Reason == actions.Gone):
			cause = refusal.Cause
		case err != nil:
			return planned, err
		case step.Plan.Settled != "":
			continue
		case made.Stands():
			planned.steps = append(planned.steps, step)
			continue
		}
		planned.left, causes = append(planned.left, change.LeftAsFound{Name: made.Target().Name, Cause: cause}), append(causes, cause)
	}
	switch {
	case len(planned.steps) == 0 && len(causes) > 0:
		return planned, problem.New("There is nothing that I can put back, so nothing was changed.", strings.Join(causes, "\n"))
	case len(planned.steps) == 0:
		return planned, errNothingToUndo
	}
	planned.outline = &actions.Plan{Verb: "Revert", Right: record.Plan().Right, Change: actions.Change{Target: record.Target()}}
	return planned, nil
}

// recreated returns, by record, the ways back of timed changes whose object was deleted and created again with their values.
func recreated(ctx context.Context, s sites) map[string][]actions.Plan {
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	ways := map[string][]actions.Plan{}
	for _, at := range s.admitted {
		for _, lost := range change.LostTimers(at.Journal.Matching(nil)) {
			inverse := lost.Inverse()
			was := inverse.Target
			query := catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Namespace: was.Namespace, Text: was.Name}
			query.Kinds = []actions.Kind{was.Kind}
			for _, entry := range at.Catalog.Find(query) {
				if inverse.Target = entry.Target; entry.Target.UID == was.UID {
					continue
				}
				// An inverse is refused unless it finds the values that its change set.
				if plan, err := at.Actions.Plan(ctx, inverse); err == nil && plan.Settled == "" {
					ways[lost.Record.ID] = append(ways[lost.Record.ID], plan)
				}
			}
		}
	}
	return ways
}
