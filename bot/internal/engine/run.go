package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// turn is the right to make one write. Only the job that stored the step as applying has it, and only within the same term.
type turn struct{ step, term int }

// driver takes one record through its states. Only the goroutine of [run] uses it.
type driver struct {
	*Config
	job *Job
	// replica ends when the replica stops, and outlasts a takeover.
	replica   context.Context //nolint:containedctx // a write must find out how it ended, even for a record that is lost
	turn      *turn
	followers *followers
}

// A task does the I/O that is due for step i, and stores one transition.
type task func(ctx context.Context, d *driver, record change.Record, i int) error

var tasks = map[change.TaskKind]task{
	change.Expire:    expire,
	change.Book:      book,
	change.Begin:     begin,
	change.Write:     write,
	change.Stop:      stop,
	change.GiveUp:    giveUp,
	change.HandOver:  handOver,
	change.Announce:  announce,
	change.Remind:    remind,
	change.Interrupt: interrupt,
	change.Revert:    revert,
}

// run drives a job and reports on it, until its record is closed or taken over, or the replica stops. A panic ends only this job.
func run(ctx context.Context, job *Job, first *turn) (panicked bool) {
	config, cancel := &job.engine.config, job.stop
	var recovered atomic.Bool
	var group sync.WaitGroup
	spawn := func(work func()) {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					config.OnPanic(cause, "record", job.id)
					recovered.Store(true)
					cancel()
				}
			}()
			work()
		})
	}
	d := &driver{Config: config, job: job, replica: job.engine.life, turn: first, followers: newFollowers(config, job, spawn)}
	spawn(func() {
		if d.drive(ctx) != nil {
			cancel()
		}
	})
	// The record closes only once its last card is out. Until then a successor would deliver that.
	spawn(func() {
		defer cancel()
		if config.Report(ctx, job) == nil {
			_ = job.Save(ctx, (*change.Record).Close) // if it fails, the record is an orphan and gets another job
		}
	})
	<-ctx.Done()
	group.Wait()
	close(job.done)
	return recovered.Load()
}

// drive does what is due until ctx ends.
func (d *driver) drive(ctx context.Context) error {
	for ctx.Err() == nil {
		_, changed := d.job.Snapshot()
		if d.job.takeLost() {
			if err := d.job.Save(ctx, func(*change.Record) error { return nil }); err != nil {
				return err
			}
		}
		othersChanged, err := d.resume(ctx)
		if err != nil {
			return err
		}
		record := d.job.current()
		d.followers.reconcile(ctx, record)
		next := record.Next(d.Clock.Now())
		do, isTask := tasks[next.Kind]
		if !isTask {
			d.wait(ctx, changed, othersChanged, next.At)
			continue
		}
		switch err := do(ctx, d, record, next.Step); {
		case err != nil && !errors.Is(err, change.ErrMovedOn):
			return err
		case err != nil && d.job.current().Revision == record.Revision:
			// Nothing has changed, as when the clock was set back, so the same task is still next.
			d.wait(ctx, nil, nil, d.Clock.Now().Add(time.Second))
		}
	}
	return ctx.Err()
}

// wait returns when either channel closes, the time comes (unless it is zero), or ctx ends.
func (d *driver) wait(ctx context.Context, changed, othersChanged <-chan struct{}, until time.Time) {
	var due <-chan time.Time
	if !until.IsZero() {
		timer := d.Clock.NewTimer(until.Sub(d.Clock.Now()))
		defer timer.Stop()
		due = timer.C()
	}
	select {
	case <-changed:
	case <-othersChanged:
	case <-due:
	case <-ctx.Done():
	}
}
