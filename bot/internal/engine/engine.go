package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const (
	// requestTimeout bounds one call to the cluster.
	requestTimeout = 30 * time.Second
	// resyncInterval spaces the searches for records that nobody looks after.
	resyncInterval = 2 * time.Second
	pruneInterval  = time.Minute
	// takeoversAtOnce keeps a slow API server from leaving the last of a dead replica's records to wait for all the others.
	takeoversAtOnce = 16
	// panicDelay keeps a record that panics every time from flooding the log.
	panicDelay = 10 * time.Second
)

// Engine is safe for concurrent use.
type Engine struct {
	config Config
	// life ends when the replica stops. It is set once started is closed.
	life    context.Context //nolint:containedctx // a job outlives the request that starts it
	started chan struct{}
	resync  chan struct{}
	running sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*Job
	// creating counts the requests that are creating a record, so that it is not taken for an orphan.
	creating map[string]int
	// journalChanged is closed, and replaced, whenever any record changes.
	journalChanged chan struct{}
}

// New returns an engine. It does no I/O.
func New(config Config) *Engine {
	return &Engine{
		config: config, started: make(chan struct{}), resync: make(chan struct{}, 1), jobs: map[string]*Job{}, creating: map[string]int{},
		journalChanged: make(chan struct{}),
	}
}

// Run takes over orphaned records and prunes old ones until ctx ends, and then waits for every job.
func (e *Engine) Run(ctx context.Context) {
	e.life = ctx
	close(e.started)
	defer e.running.Wait()
	var pruned time.Time
	for {
		round, cancel := context.WithTimeout(ctx, requestTimeout)
		err := errors.Join(e.takeOverOrphans(round), e.config.Peers.Sweep(round))
		if e.config.Journal.Ready() && e.config.Clock.Since(pruned) > pruneInterval {
			if pruneErr := e.config.Journal.Prune(round); round.Err() == nil {
				pruned, err = e.config.Clock.Now(), errors.Join(err, pruneErr)
			}
		}
		cancel()
		if err != nil && ctx.Err() == nil {
			e.config.Log.Warn("cannot tidy the journal", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-e.resync:
		case <-e.config.Clock.After(resyncInterval):
		}
	}
}

// Resync makes the engine look for orphaned records now.
func (e *Engine) Resync() {
	select {
	case e.resync <- struct{}{}:
	default:
	}
}

// Start stores a new record as this replica's, and returns its job. Of all who start the same ID, one succeeds and the rest get the
// journal's error. Asker reaches the person privately, for as long as the job stays on this replica.
func (e *Engine) Start(ctx context.Context, record change.Record, asker func(context.Context, error)) (*Job, error) {
	<-e.started
	term, err := e.config.Lease.Term(ctx)
	if err != nil {
		return nil, err
	}
	id := record.ID
	e.mu.Lock()
	e.creating[id]++
	e.mu.Unlock()

	record.Replica = e.config.Replica
	record, err = e.config.Journal.Create(ctx, record)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.creating[id]--
	if e.creating[id] == 0 {
		delete(e.creating, id)
	}
	if err != nil {
		return nil, err
	}
	job := newJob(e, record, asker)
	var first *turn
	if record.State() == change.Applying {
		first = &turn{term: term.Number}
	}
	e.launch(job, first)
	return job, nil
}

// Amend moves a record that may be any replica's. Its own replica does the rest.
func (e *Engine) Amend(ctx context.Context, record change.Record, transition change.Transition) (change.Record, error) {
	record, err := e.config.Journal.Update(ctx, record, transition)
	e.Changed(record)
	return record, err
}

// Changed passes a stored record to its job, if that runs here, and wakes the jobs that wait for other records.
func (e *Engine) Changed(record change.Record) {
	if job := e.job(record.ID); job != nil {
		job.observe(record)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	close(e.journalChanged)
	e.journalChanged = make(chan struct{})
}

// nextChange returns a channel that closes when any record changes.
func (e *Engine) nextChange() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.journalChanged
}

// Lost raises the alarm for a record that was deleted or damaged, and has its job restore it.
func (e *Engine) Lost(id string, cause error) {
	e.config.Log.Error("a record was deleted or damaged; its replica restores it if it has a copy", "record", id, "error", cause)
	e.config.OnLost()
	if job := e.job(id); job != nil {
		job.markLost()
	}
}

func (e *Engine) job(id string) *Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[id]
}

// launch needs e.mu held.
func (e *Engine) launch(job *Job, first *turn) {
	ctx, stop := context.WithCancel(e.life)
	job.stop, e.jobs[job.id] = stop, job
	e.running.Go(func() {
		if panicked := run(ctx, job, first); panicked {
			select {
			case <-e.config.Clock.After(panicDelay):
			case <-e.life.Done():
			}
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.jobs, job.id)
	})
}

// takeOverOrphans takes the records of replicas that are gone, and this replica's own that have no job: those whose creation was never
// confirmed, whose job panicked, or whose write landed late.
func (e *Engine) takeOverOrphans(ctx context.Context) error {
	gone := map[string]bool{e.config.Replica: true}
	var taking errgroup.Group
	taking.SetLimit(takeoversAtOnce)
	open := e.config.Journal.Open()
	e.mu.Lock()
	open = slices.DeleteFunc(open, func(record change.Record) bool { return e.tends(record.ID) })
	e.mu.Unlock()
	for _, record := range open {
		if _, known := gone[record.Replica]; !known {
			isGone, err := e.config.Peers.Gone(ctx, record.Replica)
			if err != nil {
				return errors.Join(err, taking.Wait())
			}
			gone[record.Replica] = isGone
		}
		if gone[record.Replica] && ctx.Err() == nil {
			taking.Go(func() error { return e.takeOver(ctx, record) })
		}
	}
	return taking.Wait()
}

func (e *Engine) takeOver(ctx context.Context, seen change.Record) error {
	record, err := e.config.Journal.Update(ctx, seen, func(r *change.Record) error { return r.TakeOver(seen.Replica, e.config.Replica) })
	if hasMovedOn(err) {
		return nil
	}
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.tends(record.ID) {
		e.config.Log.Info("took over a record", "record", record.ID, "from", seen.Replica, "state", record.State())
		e.launch(newJob(e, record, nil), nil)
	}
	return nil
}

// tends needs e.mu held.
func (e *Engine) tends(id string) bool { return e.jobs[id] != nil || e.creating[id] > 0 }
