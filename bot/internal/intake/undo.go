package intake

import (
	"context"
	"errors"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// ErrNothingToUndo refuses an [Undo] of a record of which nothing stands.
var ErrNothingToUndo = problem.New("There is nothing here to undo.", "The card says how it went.")

// Undo asks to put back what a record has changed for good.
type Undo struct{ Record change.Record }

// plan passes over the steps that are back already, and names those that someone has changed.
func (u Undo) plan(ctx context.Context, p planner) (proposal, error) {
	record := u.Record
	switch inverses := record.Inverses(); {
	case len(inverses) == 0:
		return proposal{}, ErrNothingToUndo
	case len(inverses) == 1 && record.Kind() != change.KindGroup:
		return One{inverses[0]}.plan(ctx, p)
	}
	planned := proposal{isUndo: true}
	var causes []string
	for _, made := range record.Changed() {
		forGood := made.Timer.State == change.Untimed || made.Timer.State == change.Kept
		if made.Plan.Inverse == nil || !forGood && !made.LostTimer() {
			continue
		}
		step, err := p.step(ctx, *made.Plan.Inverse, 0)
		refusal, refused := errors.AsType[*actions.Refusal](err)
		cause := "Someone has changed it since."
		switch {
		case refused && (refusal.Reason == actions.Conflict || refusal.Reason == actions.Gone):
			cause = refusal.Cause
		case err != nil:
			return planned, err
		case step.Plan.NoOp:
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
		return planned, ErrNothingToUndo
	}
	planned.outline = &actions.Plan{Verb: "Revert", Right: record.Plan().Right, Change: actions.Change{Target: record.Target()}}
	return planned, nil
}
