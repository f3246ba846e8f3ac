// Package bot is Deckhand's Slack front end. Whatever a person does becomes one typed request, and
// every write takes one road:
//
//	request → admit → resolve → plan → authorize → record → [confirm, approve] → apply → follow
//
// A call carries a request as far as its record. From there a job, on the replica that owns the
// record, applies it, follows it, keeps its card true and puts it back when its time is up.
package bot

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
)

// bot is one replica.
type bot struct {
	config  Config
	replica string
	log     *slog.Logger
	metrics *metrics

	chat     *chat.Client
	cluster  *actions.Cluster
	catalog  *catalog.Catalog
	journal  *journal.Journal
	crew     *journal.Crew
	trail    *audit.Trail
	policies *policies
	reviewer *reviewer
	jobs     *jobs
}

// Run serves Slack until ctx ends, and then finishes or hands over what is in flight. It starts
// whether or not the cluster answers, and fails only on a fault that waiting will not cure.
func Run(ctx context.Context, config Config) error {
	b, err := newBot(config)
	if err != nil {
		return err
	}
	// Each layer outlives the one above it: Slack's requests end first, then the jobs, and the
	// lease goes last, so that no other replica takes over a job that is still running.
	base, stopBase := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBase()
	group, base := errgroup.WithContext(base)
	group.Go(func() error { return b.serveHealth(base) })
	group.Go(func() error { return b.policies.watch(base, b.alarm) })
	group.Go(func() error { return b.journal.Run(base, b.jobs.observe) })
	group.Go(func() error { return b.crew.Run(base, b.jobs.muster) })
	group.Go(func() error { b.catalog.Run(base); return nil })
	group.Go(func() error {
		defer stopBase()
		working, stopJobs := context.WithCancel(base)
		var jobs sync.WaitGroup
		jobs.Go(func() { b.jobs.run(working) })
		defer jobs.Wait()
		defer stopJobs()

		serving, stopServing := context.WithCancel(ctx)
		defer stopServing()
		defer context.AfterFunc(base, stopServing)()
		return b.chat.Run(serving, b.answer)
	})
	b.log.Info("started", "replica", b.replica, "cluster", config.ClusterName)
	return group.Wait()
}

func newBot(config Config) (*bot, error) {
	b := &bot{config: config, log: config.Log, replica: "deckhand-" + strings.ToLower(rand.Text()[:10])}
	if b.log == nil {
		b.log = slog.Default()
	}
	b.metrics = newMetrics(b.overdueReverts)

	kube := rest.CopyConfig(config.Kubernetes)
	// client-go's default of five calls a second would queue a busy incident behind itself. The
	// API server's own fairness is the limit.
	kube.QPS, kube.UserAgent, kube.WarningHandler = -1, "deckhand", rest.NoWarnings{}
	kube.Wrap(b.metrics.countKubernetesCalls)
	client, err := kubernetes.NewForConfig(kube)
	if err != nil {
		return nil, fmt.Errorf("set up the Kubernetes client: %w", err)
	}
	if b.policies, err = newPolicies(config, b.log, b.metrics.policyValid); err != nil {
		return nil, err
	}
	b.catalog = catalog.New(config.ClusterName, client, config.Namespaces)
	options := actions.Options{Autoscalers: b.catalog.Autoscalers}
	if config.PrometheusURL != "" {
		options.Throttling = throttling.New(config.PrometheusURL)
	}
	b.cluster = actions.New(config.ClusterName, client, options)
	b.journal = journal.New(client, config.StateNamespace)
	b.crew = journal.NewCrew(client, config.StateNamespace, b.replica, b.log)
	b.trail = audit.New(b.log, client, b.replica)
	b.reviewer = newReviewer(client)
	b.jobs = newJobs(b)
	b.chat = chat.New(chat.Config{
		AppToken: config.AppToken, BotToken: config.BotToken, APIURL: config.SlackURL,
		RateMultiplier: config.SlackRateMultiplier, Replicas: b.crew.Size, Log: b.log, Metrics: b.metrics.registry,
	})
	return b, nil
}
