// Package bot is Deckhand's Slack front end. Whatever a person does becomes one typed request, and every write takes one road:
//
//	request → admit → resolve → plan → authorize → record → [confirm, approve] → apply → follow → put back
//
// This package only wires the parts together. docs/architecture.md says what each does.
package bot

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/cards"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/doctor"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/router"
	"github.com/deckhand-bot/deckhand/internal/bulk"
)

const alarmTimeout = 20 * time.Second

// replica is one process of the bot.
type replica struct {
	name     string
	log      *slog.Logger
	metrics  *metrics
	slack    *chat.Client
	policies *access.Policies
	fleet    *fleet.Fleet
	router   *router.Router
	// auditChannel is nil if there is none.
	auditChannel *cards.AuditChannel
}

// Run serves Slack until ctx ends, and then finishes or hands over what is in flight. It starts whether or not a cluster answers, and
// fails only on a fault that waiting will not cure.
func Run(ctx context.Context, config Config) error {
	config = config.withDefaults()
	r, err := newReplica(ctx, config)
	if err != nil {
		return err
	}
	// Slack's requests end first, then the clusters' jobs, and the health endpoints last.
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	group, lasting := errgroup.WithContext(lasting)
	group.Go(func() error { return serveHealth(lasting, config.Listen, r) })
	group.Go(func() error {
		r.policies.Watch(lasting, func(what, detail string) { r.alarm(lasting, what, detail) })
		return nil
	})
	group.Go(func() error {
		defer stop()
		working, stopWorking := context.WithCancel(lasting)
		var clusters sync.WaitGroup
		clusters.Go(func() { r.fleet.Run(working) })
		defer clusters.Wait()
		defer stopWorking()

		serving, stopServing := context.WithCancel(ctx)
		defer stopServing()
		defer context.AfterFunc(lasting, stopServing)()
		return r.slack.Run(serving, r.router.Answer)
	})
	config.Log.Info("started", "replica", r.name, "cluster", config.Home.Name)
	return group.Wait()
}

func newReplica(ctx context.Context, config Config) (*replica, error) {
	others, err := config.otherClusters()
	if err != nil {
		return nil, err
	}
	log := config.Log
	r := &replica{name: "deckhand-" + strings.ToLower(rand.Text()[:10]), log: log, metrics: newMetrics()}
	slack := config.slack()
	slack.Replicas, slack.Metrics = func() int { return r.fleet.Replicas() }, r.metrics.registry
	slack.OtherEditors = func() int { return r.fleet.OtherEditors() }
	r.slack = chat.New(slack)
	if config.AuditChannel != "" {
		r.auditChannel = cards.NewAuditChannel(r.slack, config.AuditChannel, log)
	}
	if config.Access.PolicyFile == "" {
		r.policies = access.FixedPolicy(config.simplePolicy(others))
	} else if r.policies, err = access.OpenPolicy(ctx, config.Access.PolicyFile, log, r.metrics.policyValid); err != nil {
		return nil, err
	}
	r.metrics.policyValid.Set(1)
	people := access.People{Directory: r.slack, ChannelName: r.slack.InternalName, Policies: r.policies, Log: log}
	r.fleet, err = fleet.New(config.clusters(others), fleet.Shared{
		Replica: r.name, CommandPrefix: config.CommandPrefix, Links: config.Links,
		FollowTimeout: config.Timeouts.Follow, ConfirmTimeout: config.Timeouts.Confirm, ApprovalTimeout: config.Timeouts.Approval,
		People: people, Slack: r.slack, AuditChannel: r.auditChannel, InChannel: r.slack.InChannel,
		Clock: clock.RealClock{}, Log: log, OnPanic: r.slack.ReportPanic,
		Transport: r.metrics.countKubernetesCalls, Endings: r.metrics.actions, LostRecords: r.metrics.lostRecords,
	})
	if err != nil {
		return nil, err
	}
	r.metrics.watch(r.fleet)
	r.router = &router.Router{
		Slack: r.slack, People: people, Fleet: r.fleet, LargeReads: bulk.NewTurns(), CommandPrefix: config.CommandPrefix,
		ConfirmTimeout: config.Timeouts.Confirm, ApprovalTimeout: config.Timeouts.Approval, Clock: clock.RealClock{}, Log: log,
	}
	return r, nil
}

// alarm tells the audit channel of a fault in the bot's own set-up.
func (r *replica) alarm(ctx context.Context, what, detail string) {
	if r.auditChannel == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, alarmTimeout)
	defer cancel()
	if err := r.auditChannel.Send(ctx, r.fleet.Scene(nil).Alarm(what, detail)); err != nil {
		r.log.Warn("cannot post to the audit channel", "error", err)
	}
}

// Actions lists, in alphabetical order, the names that a policy or [Cluster.Disabled] may use.
func Actions() []string { return rights.Names() }

// Doctor checks an installation and writes a tick or a fix for each part of it. It fails if any part needs a fix. It changes nothing,
// and never opens Slack's socket, which would take a share of the running bot's commands.
func Doctor(ctx context.Context, cfg Config, out io.Writer) error {
	others, err := cfg.otherClusters()
	if err != nil {
		return err
	}
	return doctor.Run(ctx, doctor.Config{
		Slack: cfg.slack(), Scopes: botScopes(), AuditChannel: cfg.AuditChannel,
		Policy: func() (*policy.Policy, error) { return cfg.policy(others) }, PolicyFile: cfg.Access.PolicyFile,
		Clusters: cfg.clusters(others),
	}, out)
}
