package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

var (
	errTakenOver = errors.New("the record is no longer this replica's")
	errSaved     = errors.New("an earlier attempt saved it")
)

// Job is a replica's copy of a record that it carries out, shared by whatever drives it and whoever reports on it. It is safe for
// concurrent use.
type Job struct {
	engine *Engine
	id     string
	asker  func(context.Context, error)
	// done is closed once the job has ended, and disowned once another replica has its record.
	done, disowned chan struct{}
	disown         func()
	// stop ends the context in which the job runs.
	stop context.CancelFunc

	saving sync.Mutex

	mu      sync.Mutex
	stored  change.Record
	changed chan struct{}
	// live has, by step, progress that is newer than the record's. Only verdicts and offers are stored.
	live map[int]actions.Progress
	// unsaved is a transition that is shown before it is stored, because the cluster may be away.
	unsaved change.Transition
	failure error
	lost    bool
}

func newJob(engine *Engine, record change.Record, asker func(context.Context, error)) *Job {
	job := &Job{
		engine: engine, id: record.ID, asker: asker, stored: record, live: map[int]actions.Progress{},
		done: make(chan struct{}), disowned: make(chan struct{}), changed: make(chan struct{}),
	}
	// The job's work is stopped before anyone can see the successor's record, or a card could be drawn from it and land late.
	job.disown = sync.OnceFunc(func() {
		close(job.disowned)
		job.stop()
	})
	return job
}

// Snapshot returns the record as people should see it now, and a channel that closes when that is no longer so.
func (j *Job) Snapshot() (change.Record, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	record := j.stored.Clone()
	for i, progress := range j.live {
		record.Steps[i].Progress = progress
	}
	if j.unsaved != nil {
		_ = j.unsaved(&record) // an illegal transition changes nothing
	}
	return record, j.changed
}

// Await returns the record once it meets the condition, or else as it stands when the job or ctx ends.
func (j *Job) Await(ctx context.Context, condition func(change.Record) bool) change.Record {
	for {
		record, changed := j.Snapshot()
		if condition(record) {
			return record
		}
		select {
		case <-changed:
			continue
		case <-j.done:
		case <-ctx.Done():
		}
		record, _ = j.Snapshot()
		return record
	}
}

// Disowned reports whether another replica has taken the record over.
func (j *Job) Disowned() bool {
	select {
	case <-j.disowned:
		return true
	default:
		return false
	}
}

// Asker returns the private way to the person who asked, or nil if they asked another replica.
func (j *Job) Asker() func(context.Context, error) { return j.asker }

// Failure returns the whole of the error that a step's failure sums up, if this replica met it.
func (j *Job) Failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Save stores a transition, and retries for as long as the API server is away. It fails if the transition is not legal, the record has
// gone to another replica, or ctx ends.
func (j *Job) Save(ctx context.Context, transition change.Transition) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	var attempts [][]byte
	record, err := j.engine.retry(ctx, j.id, func(ctx context.Context) (change.Record, error) {
		return j.engine.config.Journal.Update(ctx, j.current(), func(r *change.Record) error {
			if r.Replica != j.engine.config.Replica {
				return errTakenOver
			}
			if wasAttempted(*r, attempts) {
				return errSaved
			}
			if err := transition(r); err != nil {
				return err
			}
			data, err := change.Encode(*r)
			attempts = append(attempts, data)
			return err
		})
	})
	j.observe(record)
	switch {
	case errors.Is(err, errSaved):
		return nil
	case errors.Is(err, errTakenOver), errors.Is(err, journal.ErrNotFound):
		j.disown()
		return errTakenOver
	}
	return err
}

// AmendOther moves another record, which may be any replica's, and retries as Save does. One that is gone has moved on.
func (j *Job) AmendOther(ctx context.Context, id string, transition change.Transition) (change.Record, error) {
	record, err := j.engine.retry(ctx, id, func(ctx context.Context) (change.Record, error) {
		record, err := j.engine.config.Journal.Get(ctx, id)
		if err != nil || transition == nil {
			return record, err
		}
		return j.engine.Amend(ctx, record, transition)
	})
	if hasMovedOn(err) {
		return record, change.ErrMovedOn
	}
	return record, err
}

// ReadOther returns another record as it is stored, and retries as Save does.
func (j *Job) ReadOther(ctx context.Context, id string) (change.Record, error) {
	return j.AmendOther(ctx, id, nil)
}

// current returns the record as it is stored.
func (j *Job) current() change.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stored
}

// update changes the job's fields, and wakes whoever waits for that.
func (j *Job) update(edit func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit()
	close(j.changed)
	j.changed = make(chan struct{})
}

// observe takes in a stored copy of the record, unless it is old news.
func (j *Job) observe(record change.Record) {
	j.update(func() {
		if !journal.Newer(record, j.stored) || len(record.Steps) == 0 {
			return
		}
		for i := range j.live {
			if len(record.Steps) != len(j.stored.Steps) || !record.Steps[i].SamePhase(j.stored.Steps[i]) {
				delete(j.live, i)
			}
		}
		j.stored = record
		if record.Replica != j.engine.config.Replica {
			j.disown()
		}
	})
}

// show puts a step's progress before people without storing it. It lasts until the step's next phase.
func (j *Job) show(i int, progress actions.Progress) { j.update(func() { j.live[i] = progress }) }

func (j *Job) markLost() { j.update(func() { j.lost = true }) }

// takeLost reports, once, that the stored record has to be restored.
func (j *Job) takeLost() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	lost := j.lost
	j.lost = false
	return lost
}
