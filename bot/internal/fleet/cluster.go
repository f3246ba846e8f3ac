package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/actions/why"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/cards"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/lookout"
	"github.com/deckhand-bot/deckhand/bot/internal/replicas"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/scheduler"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/threads"
	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
	"github.com/deckhand-bot/deckhand/internal/tripwire"
)

// startTimeout is how long after a replica's start its requests wait for a cluster of which it knows nothing yet.
const startTimeout = 5 * time.Second

// Spec describes one cluster.
type Spec struct {
	Name       string
	Kubernetes *rest.Config
	// Namespaces are those that the bot may see and touch. Nil means all.
	Namespaces     []string
	StateNamespace string
	ReadOnly       bool
	Disabled       []string
	Prometheus     throttling.Config
	Alertmanager   Alertmanager
	// Options are those that do not depend on the cluster's clients.
	Options kube.Options
	// ArgoCDOnly is set for a cluster in which the bot only reads and holds the Applications that deploy to the others.
	ArgoCDOnly bool
}

// Shared is what the clusters of one replica have in common.
type Shared struct {
	Replica       string
	CommandPrefix string
	Links         view.Links

	FollowTimeout, ConfirmTimeout, ApprovalTimeout time.Duration

	People       access.People
	Slack        cards.Slack
	AuditChannel *cards.AuditChannel
	// InChannel reports whether the bot is a member of a channel.
	InChannel func(ctx context.Context, channel string) (bool, error)

	Clock   clock.Clock
	Log     *slog.Logger
	OnPanic func(cause any, attributes ...any)
	// Transport wraps each cluster's own. Endings counts changes by action and outcome, and LostRecords those deleted or damaged.
	Transport   func(http.RoundTripper) http.RoundTripper
	Endings     *prometheus.CounterVec
	LostRecords prometheus.Counter
}

// Cluster is everything that the bot has for one cluster. A request picks one, and all that follows happens there.
type Cluster struct {
	Spec
	// Kube is for reads, and Actions for changes.
	Kube      *kube.Client
	Actions   *operate.Cluster
	Why       *why.Diagnoser
	Catalog   *catalog.Catalog
	Journal   *journal.Journal
	Schedules *shelf.Shelf[schedule.Schedule]
	Intake    *intake.Intake
	Engine    *engine.Engine
	Gate      *access.Gate
	Audit     *audit.Writer
	Lease     *replicas.Lease
	Peers     *replicas.Peers
	Threads   threads.Store
	Lookout   *lookout.Lookout

	scheduler   *scheduler.Scheduler
	client      kubernetes.Interface
	limiter     *listwatch.Limiter
	started     time.Time
	credentials atomic.Pointer[Credentials]
}

// newCluster wires one cluster of the fleet, and does no I/O.
func newCluster(fleet *Fleet, spec Spec, shared Shared) (*Cluster, error) {
	client, custom, err := connect(spec.Kubernetes, shared)
	if err != nil {
		return nil, fmt.Errorf("set up the client of cluster %s: %w", spec.Name, err)
	}
	c, log := &Cluster{Spec: spec, client: client, limiter: listwatch.NewLimiter(), started: time.Now()}, shared.Log
	if fleet.Several() {
		log = log.With("cluster", spec.Name)
	}
	options := fleet.optionsOf(spec)
	options.Away = func() bool { return c.Outage() != nil }
	options.Dynamic, options.Limiter = custom, c.limiter
	c.Catalog = catalog.New(spec.Name, client, spec.Namespaces, options)
	options.Autoscalers, options.Unreferenced, options.QuotaFree = c.Catalog.Autoscalers, c.Catalog.Unreferenced, c.Catalog.QuotaFree
	options.Refused, options.JobsOf = c.Catalog.Refused, c.Catalog.JobsOf
	options.Throttling, options.VolumeFill = throttling.New(spec.Prometheus, log), throttling.NewFill(spec.Prometheus, log)
	options.Alertmanager = spec.Alertmanager.Client()
	c.Kube = kube.New(spec.Name, client, options)
	c.Actions, c.Why = operate.New(c.Kube), why.New(c.Kube)
	c.Why.Memory, c.Catalog.Examiner = c.Catalog, c.Why
	c.Journal = journal.New(journal.Config{
		Client: client, Limiter: c.limiter, Namespace: spec.StateNamespace, Now: shared.Clock.Now, Cluster: spec.Name, MayBeIdle: c.mayBeIdle,
		OtherClusters: slices.DeleteFunc(slices.Clone(fleet.names), func(name string) bool { return name == spec.Name }),
	})
	c.Audit = &audit.Writer{Log: shared.Log, Client: client, Replica: shared.Replica, Endings: shared.Endings}
	c.Lease = replicas.NewLease(client.CoordinationV1().Leases(spec.StateNamespace), shared.Replica, shared.Clock, log)
	c.Peers = replicas.NewPeers(c.Lease)
	c.Threads = threads.Store{ConfigMaps: client.CoreV1().ConfigMaps(spec.StateNamespace)}
	c.Gate = access.New(access.Config{
		Cluster: spec.Name, IsHome: spec.Name == fleet.names[0], Namespaces: spec.Namespaces, AllNamespaces: c.allNamespaces,
		Several: fleet.Several(), ReadOnly: spec.ReadOnly, Disabled: spec.Disabled, Offers: c.Offers, ToView: c.Kube.PermissionToView,
		People: shared.People, Client: client, ClientOf: fleet.apiOf, Journal: c.Journal, Audit: c.Audit.Write, Clock: shared.Clock,
		SubjectOf: c.Kube.SubjectOf, CachedLabels: c.cachedLabels,
	})
	painter := &cards.Painter{Slack: shared.Slack, Audit: shared.AuditChannel, Log: log, Scene: func() view.Scene { return fleet.Scene(c) }}
	c.Engine = engine.New(engine.Config{
		Replica: shared.Replica, FollowTimeout: shared.FollowTimeout,
		Book:    func(ctx context.Context, record change.Record) error { return c.scheduler.Book(ctx, record) },
		Journal: c.Journal, Cluster: c.Actions, Lease: c.Lease, Peers: c.Peers, Gate: c.Gate, Auditor: c.Audit, Report: painter.Report,
		Clock: shared.Clock, Log: log, OnPanic: shared.OnPanic, OnLost: shared.LostRecords.Inc,
	})
	c.Intake = &intake.Intake{
		Cluster: intakeCluster{c.Actions, c.Kube, c.Catalog}, Namespaces: spec.Namespaces, Gate: c.Gate, Journal: c.Journal,
		Engine: intakeEngine{c.Engine}, Audit: c.Audit,
		AccessWarning: c.AccessWarning, ConfirmTimeout: shared.ConfirmTimeout, ApprovalTimeout: shared.ApprovalTimeout,
		Clock: shared.Clock, Log: log,
	}
	c.addScheduler(shared, painter, log)
	c.addLookout(fleet, shared, log)
	return c, nil
}

// intakeEngine gives the engine's jobs the type that intake knows them by.
type intakeEngine struct{ *engine.Engine }

func (e intakeEngine) Start(ctx context.Context, record change.Record, tell func(context.Context, error)) (intake.Job, error) {
	return e.Engine.Start(ctx, record, tell)
}

func connect(config *rest.Config, shared Shared) (kubernetes.Interface, dynamic.Interface, error) {
	config = rest.CopyConfig(config)
	// client-go's default of five calls a second would queue a busy incident behind itself. The API server's own fairness is the limit.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "deckhand", rest.NoWarnings{}
	config.Wrap(tripwire.Wrap)
	config.Wrap(shared.Transport)
	config.Wrap(engine.Fence)
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, nil, err
	}
	client, err := kubernetes.NewForConfigAndClient(config, transport)
	if err != nil {
		return nil, nil, err
	}
	custom, err := dynamic.NewForConfigAndClient(config, transport)
	return client, custom, err
}

// run keeps the cluster's caches and lease, and carries out its records, until ctx ends. The lease goes last, so that no other replica
// takes over a job that is still running.
func (c *Cluster) run(ctx context.Context) {
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	group.Go(func() { c.Lease.Run(lasting) })
	group.Go(func() { c.Peers.Run(lasting, c.limiter, c.Engine.Resync) })
	group.Go(func() { c.Journal.Run(lasting, c.Engine) })
	group.Go(func() { c.Catalog.Run(lasting) })
	group.Go(func() { c.Schedules.Run(lasting, c.limiter) })
	group.Go(func() { c.scheduler.Run(ctx) })
	var looking sync.WaitGroup
	looking.Go(func() { c.runLookout(ctx) })
	c.Engine.Run(ctx)
	looking.Wait()
	stop()
	group.Wait()
}

// AwaitStart gives a new replica a moment to reach the cluster and read its journal, or to find that it cannot. Slack sends it
// requests from its first instant, and a cluster that it has yet to hear from is not away.
func (c *Cluster) AwaitStart(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return c.Reachable() && c.Journal.Ready() || c.Outage() != nil || time.Since(c.started) > startTimeout, nil
	})
}

// Reachable reports whether the cluster accepted this replica's latest renewal of its lease.
func (c *Cluster) Reachable() bool {
	held, _ := c.Lease.Held()
	return held
}

// Outage returns why the latest renewal of the lease failed, if it did. It is nil at start-up, when nothing is known.
func (c *Cluster) Outage() error {
	_, err := c.Lease.Held()
	return err
}

// Version asks the API server for its version.
func (c *Cluster) Version(ctx context.Context) (string, error) {
	data, err := c.client.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var info version.Info
	err = json.Unmarshal(data, &info)
	return info.GitVersion, err
}

// Filled reports whether the cluster's caches have been filled.
func (c *Cluster) Filled() bool { return c.Catalog.Ready() && c.Journal.Ready() }

func (c *Cluster) allNamespaces() []string {
	var all []string
	c.Catalog.List(catalog.Query{Visible: func(namespace string) bool {
		all = append(all, namespace)
		return false
	}})
	return all
}

// intakeCluster adds the reads that a group's plan takes to the cluster's planning.
type intakeCluster struct {
	*operate.Cluster
	client  *kube.Client
	catalog *catalog.Catalog
}

func (c intakeCluster) Workload(ctx context.Context, target actions.Target) (actions.Workload, error) {
	return inspect.Workload(ctx, c.client, target)
}

func (c intakeCluster) Autoscaler(ctx context.Context, target actions.Target) (actions.Autoscaler, error) {
	return inspect.Autoscaler(ctx, c.client, target)
}
