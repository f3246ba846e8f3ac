package engine

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// This file does the I/O that keeps a field to one write in doubt. Package change has the rule.

var (
	errStaleWayBack = problem.New(
		"This was to take over from an earlier timed change, which has since been kept or has ended. Nothing was changed.",
		"Ask again, and it will go back to the present value.")
	errNoTurn = problem.New(
		"Another change to the same value is still being written, so nothing was changed.", "Ask again once its card has an outcome.")
	errJournalBehind = problem.New(
		"I cannot see whether another change to the same value is under way, so I did not write.",
		"Try again in a moment. If it goes on, whoever runs me should run the doctor.")
)

// findObstacle looks at every record that was stored before this one's present revision.
func findObstacle(ctx context.Context, d *driver, record change.Record, i int) (change.Obstacle, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := d.Journal.CatchUp(ctx, record); err != nil {
		return change.Obstacle{}, false, errJournalBehind
	}
	obstacle, found := record.Obstacle(i, d.Journal.Open())
	return obstacle, found, nil
}

// clearTheWay reports whether step i, which is stored as applying, may be written now. If not, it has stored why.
func clearTheWay(ctx context.Context, d *driver, record change.Record, i int) (bool, error) {
	if len(record.Steps[i].Plan.Change.Fields()) == 0 {
		return true, nil
	}
	switch obstacle, found, err := findObstacle(ctx, d, record, i); {
	case err != nil:
		return false, fail(ctx, d, i, err)
	case found:
		return false, d.job.Save(ctx, func(r *change.Record) error { return r.StandAside(i, d.Clock.Now(), obstacle) })
	}
	open := d.Journal.Open()
	err := saveIfDue(ctx, d, func(r *change.Record) error { return r.Rebase(i, open) })
	if errors.Is(err, change.ErrStaleWayBack) && record.IsPark() {
		return false, leaveOut(ctx, d, record.Steps[i], i, errWayBackMoved)
	}
	if errors.Is(err, change.ErrStaleWayBack) {
		return false, fail(ctx, d, i, errStaleWayBack)
	}
	return err == nil, err
}

// saveIfDue stores a transition that is seldom called for. Where it is not, nobody is woken and there is no error.
func saveIfDue(ctx context.Context, d *driver, transition change.Transition) error {
	tried := d.job.current().Clone()
	err := transition(&tried)
	if err == nil {
		err = d.job.Save(ctx, transition)
	}
	if errors.Is(err, change.ErrMovedOn) {
		return nil
	}
	return err
}

// clearTheWayBack takes the turn of step i's revert, and reports whether that may go on now. If not, it has stored why.
func clearTheWayBack(ctx context.Context, d *driver, i int, inverse actions.Change, write *actions.Plan) (bool, error) {
	if err := d.job.Save(ctx, func(r *change.Record) error { return r.BeginRevert(i, d.Clock.Now(), inverse, write) }); err != nil {
		return false, err
	}
	record := d.job.current()
	obstacle, found, err := findObstacle(ctx, d, record, i)
	switch {
	case err != nil:
		return false, notReverted(ctx, d, i, err, record.Steps[i].Timer.InDoubt)
	case !found:
		// A later change may have finished its hand-over meanwhile.
		step := d.job.current().Steps[i]
		if step.Timer.State != record.Steps[i].Timer.State || !step.Plan.Inverse.Fields().Equal(inverse.Fields()) {
			return false, change.ErrMovedOn
		}
		return true, nil
	case obstacle.UntilBack:
		_, err = d.job.AmendOther(ctx, obstacle.ID, func(r *change.Record) error { return r.Delay(obstacle.Step, record.Asker) })
	}
	if err != nil && !errors.Is(err, change.ErrMovedOn) {
		return false, err
	}
	return false, d.job.Save(ctx, func(r *change.Record) error { return r.StandAside(i, d.Clock.Now(), obstacle) })
}

// resume lets the steps that stand aside go on, if they can. While some cannot, it returns a channel that closes when that may change.
func (d *driver) resume(ctx context.Context) (othersChanged <-chan struct{}, err error) {
	if !d.job.current().StandsAside() {
		return nil, nil
	}
	othersChanged = d.job.engine.nextChange()
	open := d.Journal.Open()
	return othersChanged, saveIfDue(ctx, d, func(r *change.Record) error { return r.Resume(d.Clock.Now(), open) })
}
