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
	guard := func(work func()) {
		defer func() {
			if cause := recover(); cause != nil {
				config.OnPanic(cause, "record", job.id)
				recovered.Store(true)
				cancel()
			}
		}()
		work()
	}
	spawn := func(work func()) { group.Go(func() { guard(work) }) }
	d := &driver{Config: config, job: job, replica: job.engine.life, turn: first, followers: newFollowers(config, job, spawn)}
	// The record closes only once its last card is out. Until then a successor would deliver that.
	spawn(func() {
		defer cancel()
		if config.Report(ctx, job) == nil {
			_ = job.Save(ctx, (*change.Record).Close) // if it fails, the record is an orphan and gets another job
		}
	})
	guard(func() { d.drive(ctx) })
	cancel()
	group.Wait()
	close(job.done)
	return recovered.Load()
}

// drive does what is due until ctx ends, or the record is no longer the job's. A timer waits here for days, so this holds no copy of the
// record, which would keep the goroutine's stack large.
func (d *driver) drive(ctx context.Context) {
	for ctx.Err() == nil {
		next, err := d.advance(ctx)
		if err != nil {
			return
		}
		if next != nil {
			d.wait(ctx, next)
		}
	}
}

// wakeUp is when a driver looks again: when either channel closes, or at the time unless that is zero.
type wakeUp struct {
	changed, othersChanged <-chan struct{}
	at                     time.Time
}

// advance does one task, or returns what to wait for.
func (d *driver) advance(ctx context.Context) (*wakeUp, error) {
	_, changed := d.job.Snapshot()
	if d.job.takeLost() {
		if err := d.job.Save(ctx, func(*change.Record) error { return nil }); err != nil {
			return nil, err
		}
	}
	othersChanged, err := d.resume(ctx)
	if err != nil {
		return nil, err
	}
	record := d.job.current()
	d.followers.reconcile(ctx, record)
	next := record.Next(d.Clock.Now())
	do, isTask := tasks[next.Kind]
	if !isTask {
		return &wakeUp{changed, othersChanged, next.At}, nil
	}
	switch err := do(ctx, d, record, next.Step); {
	case err != nil && !errors.Is(err, change.ErrMovedOn):
		return nil, err
	case err != nil && d.job.current().Revision == record.Revision:
		// Nothing has changed, as when the clock was set back, so the same task is still next.
		return &wakeUp{at: d.Clock.Now().Add(time.Second)}, nil
	}
	return nil, nil
}

// wait also returns when ctx ends.
func (d *driver) wait(ctx context.Context, until *wakeUp) {
	var due <-chan time.Time
	if !until.at.IsZero() {
		timer := d.Clock.NewTimer(until.at.Sub(d.Clock.Now()))
		defer timer.Stop()
		due = timer.C()
	}
	select {
	case <-until.changed:
	case <-until.othersChanged:
	case <-due:
	case <-ctx.Done():
	}
}
