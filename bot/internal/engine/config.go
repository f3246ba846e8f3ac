package engine

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/replicas"
)

// Journal stores records. See package journal.
type Journal interface {
	Create(ctx context.Context, record change.Record) (change.Record, error)
	Get(ctx context.Context, id string) (change.Record, error)
	Update(ctx context.Context, record change.Record, transition change.Transition) (change.Record, error)
	Ready() bool
	Open() []change.Record
	All() iter.Seq[change.Record]
	CatchUp(ctx context.Context, record change.Record) error
	Prune(ctx context.Context) error
}

// Cluster is Kubernetes. See [operate.Cluster]. Its client must send every request through [Fence].
type Cluster interface {
	Plan(ctx context.Context, change actions.Change) (actions.Plan, error)
	PlanRevert(ctx context.Context, inverse actions.Change, written time.Time) (actions.Plan, error)
	Apply(ctx context.Context, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error)
	Landed(ctx context.Context, plan actions.Plan) (actions.Receipt, bool, error)
	Follow(ctx context.Context, watch actions.Watch, report func(actions.Progress)) error
}

// Lease says for how long this replica is sure to own its records.
type Lease interface {
	Term(ctx context.Context) (replicas.Term, error)
}

// Peers says which other replicas are gone.
type Peers interface {
	Gone(ctx context.Context, replica string) (bool, error)
	Sweep(ctx context.Context) error
}

// Gate says whether a write is allowed. See package access.
type Gate interface {
	// MayBegin authorizes the steps that a record has left, and the people who asked for and approved them.
	MayBegin(ctx context.Context, record change.Record) error
	// MayWrite checks what can change in the middle of a write. It does no I/O.
	MayWrite(record change.Record, plan actions.Plan, isRevert bool) error
}

// Auditor hears what became of step i of a record.
type Auditor interface {
	Wrote(ctx context.Context, record change.Record, i int)
	NotApplied(ctx context.Context, record change.Record, i int)
	NotReverted(ctx context.Context, record change.Record, i int)
}

// Config is what an engine works with.
type Config struct {
	Replica       string
	FollowTimeout time.Duration

	Journal Journal
	Cluster Cluster
	Lease   Lease
	Peers   Peers
	Gate    Gate
	Auditor Auditor
	// Book stores the schedule that a record asks for. See package scheduler.
	Book func(ctx context.Context, record change.Record) error
	// Report keeps people told of a job's record. It returns nil once the record is over and everything owed has been delivered.
	Report func(ctx context.Context, job *Job) error

	Clock clock.Clock
	Log   *slog.Logger
	// OnPanic is called by the goroutine that recovered. OnLost is called for each record that is found deleted or damaged.
	OnPanic func(cause any, attributes ...any)
	OnLost  func()
}
