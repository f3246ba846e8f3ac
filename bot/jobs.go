package bot

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

const (
	pruneEvery = time.Hour
	// panicRest keeps a record that panics every time from flooding the log.
	panicRest = 10 * time.Second
)

// jobs are the records that this replica looks after.
type jobs struct {
	*bot
	// life ends when the replica stops. It is set once started is closed.
	life    context.Context //nolint:containedctx // a job outlives the call that starts it
	started chan struct{}
	roll    chan struct{}
	working sync.WaitGroup

	mu      sync.Mutex
	running map[string]*job
	// creating counts the calls that are creating a record, so that it is not taken for an orphan.
	creating map[string]int
}

func newJobs(b *bot) *jobs {
	return &jobs{bot: b, started: make(chan struct{}), roll: make(chan struct{}, 1), running: map[string]*job{}, creating: map[string]int{}}
}

// run takes over orphaned records and prunes old ones until ctx ends, and then waits for every job.
func (s *jobs) run(ctx context.Context) {
	s.life = ctx
	close(s.started)
	defer s.working.Wait()
	var pruned time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.roll:
		}
		round, cancel := context.WithTimeout(ctx, callTimeout)
		err := errors.Join(s.adoptOrphans(round), s.crew.Sweep(round))
		cancel()
		if s.journal.Ready() && time.Since(pruned) > pruneEvery {
			pruned, err = time.Now(), errors.Join(err, s.journal.Prune(ctx, time.Now()))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("cannot tidy the journal", "error", err)
		}
	}
}

// muster asks run to look for orphans.
func (s *jobs) muster() { nudge(s.roll) }

// create stores a new record and starts its job, which alone may apply it. tell reaches the asker.
func (s *jobs) create(ctx context.Context, record journal.Record, tell func(context.Context, error)) (*job, error) {
	<-s.started
	id := record.ID
	s.mu.Lock()
	s.creating[id]++
	s.mu.Unlock()

	record, err := s.journal.Create(ctx, record)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.creating[id]--; s.creating[id] == 0 {
		delete(s.creating, id)
	}
	if err != nil {
		return nil, err
	}
	created := newJob(s.bot, record)
	created.mayApply, created.tell = record.State == journal.Applying, tell
	s.launch(created)
	return created, nil
}

// launch needs s.mu held.
func (s *jobs) launch(j *job) {
	s.running[j.id] = j
	s.working.Go(func() {
		if j.run(s.life); j.panicked.Load() {
			select {
			case <-time.After(panicRest):
			case <-s.life.Done():
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, j.id)
	})
}

// observe passes a stored record to its job, if that is here.
func (s *jobs) observe(record journal.Record) {
	s.mu.Lock()
	running := s.running[record.ID]
	s.mu.Unlock()
	if running != nil {
		running.observe(record)
	}
}

// open lists the unfinished records, newest first. This replica's own are ahead of the cache.
func (s *jobs) open() []journal.Record {
	records := s.journal.Open()
	s.mu.Lock()
	defer s.mu.Unlock()
	records = slices.DeleteFunc(records, func(record journal.Record) bool { return s.running[record.ID] != nil })
	for _, running := range s.running {
		records = append(records, running.snapshot())
	}
	slices.SortFunc(records, func(a, b journal.Record) int { return b.Created.Compare(a.Created) })
	return records
}

func (s *jobs) tended(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id] != nil || s.creating[id] > 0
}

// adoptOrphans takes over the records of replicas that are gone, and this replica's own that have
// no job: those whose creation was never confirmed, or whose job panicked.
func (s *jobs) adoptOrphans(ctx context.Context) error {
	gone := map[string]bool{s.replica: true}
	for _, record := range s.journal.Open() {
		if s.tended(record.ID) {
			continue
		}
		if _, known := gone[record.Owner]; !known {
			isGone, err := s.crew.Gone(ctx, record.Owner)
			if err != nil {
				return err
			}
			gone[record.Owner] = isGone
		}
		if gone[record.Owner] {
			if err := s.adopt(ctx, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *jobs) adopt(ctx context.Context, seen journal.Record) error {
	record, err := s.journal.Update(ctx, seen, func(r *journal.Record) error {
		if r.Closed || r.Owner != seen.Owner {
			return errMovedOn
		}
		r.Owner = s.replica
		return nil
	})
	if errors.Is(err, errMovedOn) || errors.Is(err, journal.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[record.ID] == nil && s.creating[record.ID] == 0 {
		s.log.Info("took over a record", "record", record.ID, "from", seen.Owner, "state", record.State)
		s.launch(newJob(s.bot, record))
	}
	return nil
}

// nudge wakes whoever waits on the signal, and never blocks.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
