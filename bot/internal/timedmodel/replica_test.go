package timedmodel

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/replicas"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/scheduler"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
)

var errDead = errors.New("the replica is dead")

// replica is one process of the bot, less Slack.
type replica struct {
	name    string
	cluster *operate.Cluster
	journal *journal.Journal
	engine  *engine.Engine
	// intake and schedules are set in a model that has schedules.
	intake    *intake.Intake
	schedules *shelf.Shelf[schedule.Schedule]
	stop      context.CancelFunc

	// fuse counts down the moments before and after each of its writes. At zero it dies.
	fuse atomic.Int32
	// sending is read-locked by each write in flight, so that none lands after the death.
	sending sync.RWMutex
	// lapsed is set once the others can tell that it is dead.
	dead, lapsed atomic.Bool
}

func (m *model) startReplica(name string) *replica {
	r := &replica{name: name}
	config := rest.CopyConfig(m.shop.Config)
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return mortal{r, next} })
	config.Wrap(engine.Fence)
	client := kubernetes.NewForConfigOrDie(config)
	reader := kube.New("model", client, kube.Options{
		Dynamic:      dynamic.NewForConfigOrDie(config),
		Integrations: []actions.Integration{actions.IntegrationFlux, actions.IntegrationJobs, actions.IntegrationNodes},
	})
	r.cluster = operate.New(reader)
	keeper := &scheduler.Scheduler{}
	r.journal = journal.New(journal.Config{Client: client, Namespace: m.shop.Name, Cluster: "model", Now: m.clock.Now})
	r.engine = engine.New(engine.Config{
		Replica: name, FollowTimeout: time.Hour, Journal: r.journal, Cluster: r.cluster,
		Lease: lenient{}, Gate: lenient{}, Auditor: lenient{}, Peers: m, Report: m.readCards, Book: keeper.Book,
		Clock: m.clock, Log: slog.New(slog.DiscardHandler),
		OnPanic: func(cause any, _ ...any) { m.t.Error(cause) }, OnLost: func() {},
	})
	m.replicas.Store(name, r)
	var ctx context.Context
	ctx, r.stop = context.WithCancel(m.t.Context())
	m.running.Go(func() { r.journal.Run(ctx, r.engine) })
	if m.hasSchedules {
		m.keepSchedules(ctx, r, keeper, reader)
	}
	m.running.Go(func() { r.engine.Run(ctx) })
	return r
}

// mortal is a replica's transport. A dead one sends nothing and hears nothing.
type mortal struct {
	*replica
	next http.RoundTripper
}

func (m mortal) RoundTrip(request *http.Request) (*http.Response, error) {
	writes := request.Method != http.MethodGet && !request.URL.Query().Has("dryRun")
	if writes {
		m.burn()
	}
	response, err := m.send(request, writes)
	if writes && err == nil {
		m.burn()
	}
	if err == nil && m.dead.Load() {
		return nil, errors.Join(errDead, response.Body.Close())
	}
	return response, err
}

func (m mortal) send(request *http.Request, writes bool) (*http.Response, error) {
	if writes {
		m.sending.RLock()
		defer m.sending.RUnlock()
	}
	if m.dead.Load() {
		return nil, errDead
	}
	return m.next.RoundTrip(request)
}

func (r *replica) burn() {
	if r.fuse.Add(-1) == 0 {
		r.die()
	}
}

func (r *replica) die() {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.dead.Store(true)
	r.stop()
}

// Gone implements [engine.Peers].
func (m *model) Gone(_ context.Context, name string) (bool, error) {
	found, _ := m.replicas.Load(name)
	r, known := found.(*replica)
	return known && r.lapsed.Load(), nil
}

func (*model) Sweep(context.Context) error { return nil }

// lenient is a lease that never lapses, a gate that allows everything, and an auditor that notes nothing.
type lenient struct{}

func (lenient) Term(context.Context) (replicas.Term, error) {
	return replicas.Term{Left: time.Minute}, nil
}
func (lenient) MayBegin(context.Context, change.Record) error    { return nil }
func (lenient) MayWrite(change.Record, actions.Plan, bool) error { return nil }
func (lenient) Wrote(context.Context, change.Record, int)        {}
func (lenient) NotApplied(context.Context, change.Record, int)   {}
func (lenient) NotReverted(context.Context, change.Record, int)  {}
