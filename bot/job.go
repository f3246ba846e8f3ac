package bot

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

var (
	// errMovedOn means that a record is no longer in the state that a step was meant for.
	errMovedOn = errors.New("the record has moved on")
	errLost    = errors.New("the record is no longer this replica's")
)

// job looks after one record on the replica that owns it. Its driver takes the record through its
// states, while its painter keeps the card true.
type job struct {
	*bot
	id string
	// mayApply is set for the one job that stored the state Applying. Any other only reads back.
	mayApply bool
	// tell reaches the asker privately, for as long as the call that they made is remembered.
	tell func(context.Context, error)

	// moved wakes the driver, and dirty the painter.
	moved, dirty chan struct{}
	// attempted is closed once the write has been tried, and presentable once a card would say something.
	attempted, presentable latch
	panicked               atomic.Bool

	saving sync.Mutex
	mu     sync.Mutex
	record journal.Record
	// live is progress that is newer than the record's. Only verdicts and offers are stored.
	live *actions.Progress
	// refusal is the whole of the error that the record's Failure sums up.
	refusal error
	stop    context.CancelFunc
}

func newJob(b *bot, record journal.Record) *job {
	return &job{
		bot: b, id: record.ID, record: record,
		moved: make(chan struct{}, 1), dirty: make(chan struct{}, 1), attempted: newLatch(), presentable: newLatch(),
	}
}

func (j *job) run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer j.attempted.open()
	j.mu.Lock()
	j.stop = stop
	j.mu.Unlock()

	driven := make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		defer j.contain()
		// The record closes only once its last card is out, so a successor would send it otherwise.
		if j.paint(ctx, driven) == nil {
			_ = j.save(ctx, func(r *journal.Record) error { r.Closed = true; return nil }) // it fails only if the job is over
		}
	})
	defer painter.Wait()
	defer j.contain()
	if err := j.drive(ctx); err != nil {
		stop()
		return
	}
	j.presentable.open()
	close(driven)
}

// contain keeps a panic to this job. The record is then an orphan, and is taken up again after a rest.
func (j *job) contain() {
	if cause := recover(); cause != nil {
		j.chat.ReportPanic(cause, "record", j.id)
		j.panicked.Store(true)
		j.stop()
	}
}

// drive returns nil when the record has nothing left to do.
func (j *job) drive(ctx context.Context) error {
	for {
		var err error
		switch record := j.snapshot(); record.State {
		case journal.Confirming, journal.Approving:
			j.attempted.open()
			j.presentable.open()
			err = j.awaitAnswer(ctx, record)
		case journal.Cleared:
			err = j.begin(ctx, record)
		case journal.Applying:
			err = j.apply(ctx, record)
		case journal.Applied:
			j.attempted.open()
			return j.oversee(ctx)
		default:
			j.attempted.open()
			return nil
		}
		if err != nil && !errors.Is(err, errMovedOn) {
			return err
		}
	}
}

// awaitAttempt returns the record once its write has been tried, or it waits for a person.
func (j *job) awaitAttempt(ctx context.Context) journal.Record {
	select {
	case <-j.attempted.done:
	case <-ctx.Done():
	}
	return j.snapshot()
}

func (j *job) snapshot() journal.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	record := j.record
	if j.live != nil {
		record.Progress = *j.live
	}
	return record
}

// observe takes in a stored copy of the record, unless it is old news.
func (j *job) observe(record journal.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !record.NewerThan(j.record) {
		return
	}
	j.record = record
	if record.Owner != j.replica && j.stop != nil {
		j.stop()
	}
	nudge(j.moved)
	nudge(j.dirty)
}

// show puts progress on the card. With nil, the card goes back to what the record holds.
func (j *job) show(progress *actions.Progress) {
	j.mu.Lock()
	j.live = progress
	j.mu.Unlock()
	nudge(j.dirty)
}

// save changes the record, and keeps trying while the API server is away. A reply can be lost, so
// change must be safe to run on its own result.
func (j *job) save(ctx context.Context, change func(*journal.Record) error) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	for pause := newBackoff(5 * time.Second); ; {
		j.mu.Lock()
		record := j.record
		j.mu.Unlock()
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		record, err := j.journal.Update(attempt, record, func(r *journal.Record) error {
			if r.Owner != j.replica {
				return errLost
			}
			return change(r)
		})
		cancel()
		j.observe(record)
		switch {
		case errors.Is(err, errLost), errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrUnreadable):
			j.stop()
			return errLost
		case err == nil, errors.Is(err, errMovedOn):
			return err
		case ctx.Err() == nil:
			j.log.Warn("cannot save a record; trying again", "record", j.id, "error", err)
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

// awaitMove returns when the record changes, the time comes (if not zero), or ctx ends.
func (j *job) awaitMove(ctx context.Context, until time.Time) error {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(time.Until(until))
	}
	select {
	case <-j.moved:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err()
}
