package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/page"
)

const (
	shopNamespace  = "shop"
	prodNamespace  = "prod"
	stateNamespace = "deckhand"
)

var (
	//go:embed policy.yaml
	policy []byte
	//go:embed billing.yaml
	billing []byte
)

// slowPods let a person watch a card follow them.
var slowPods = node.Options{ReadyDelay: 2 * time.Second, StopDelay: time.Second, ResizeDelay: time.Second}

type demo struct {
	second bool
	listen string
	noBot  bool
	out    io.Writer
}

func (d demo) say(format string, args ...any) { _, _ = fmt.Fprintf(d.out, format+"\n", args...) }

// run serves the demo until ctx ends, and returns once every process has.
func (d demo) run(ctx context.Context) error {
	// The stand-in comes first, so that a bad address fails before anything slow.
	standIn, err := slack.Start(slack.Options{Listen: d.listen})
	if err != nil {
		return fmt.Errorf("-listen %s: %w", d.listen, err)
	}
	defer standIn.Close()
	dir, err := os.MkdirTemp("", "deckhand-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var binary string
	if !d.noBot {
		d.say("Building the bot…")
		if binary, err = sandbox.Build(ctx, dir); err != nil {
			return err
		}
	}

	d.say("Starting Kubernetes…")
	kube, err := cluster.Start(ctx, cluster.Options{Progress: d.out})
	if err != nil {
		return err
	}
	defer kube.Stop()
	nodes, err := node.Start(ctx, kube.Config, slowPods)
	if err != nil {
		return err
	}
	defer nodes.Stop()

	d.say("Opening the shop…")
	if err := installWorkloads(ctx, kube); err != nil {
		return err
	}
	git, err := startGitOps(ctx, kube)
	if err != nil {
		return err
	}
	defer git.Stop()
	settings, err := installBot(ctx, kube.Config, standIn, dir)
	if err != nil {
		return err
	}
	if d.second {
		stop, err := d.joinSecond(ctx, dir, settings)
		defer stop()
		if err != nil {
			return err
		}
	}
	alerts, err := startAlerting(ctx, kube, standIn, settings)
	if err != nil {
		return err
	}
	defer alerts.stop()
	options := pageOptions(kube.Config, alerts)
	options.Scenarios = append(options.Scenarios, git.scenarios()...)
	page.Mount(standIn, options)

	welcome := func() {
		d.say("\nOpen %s and type /scale web 5", standIn.URL())
		d.say("\nTo watch or interfere with kubectl:\n\n  export KUBECONFIG=%s\n  kubectl -n %s get pods --watch",
			quote(kube.Kubeconfig), shopNamespace)
		d.say("\nCtrl-C ends the demo.")
	}
	if !d.noBot {
		d.say("Starting the bot…")
		return d.supervise(ctx, binary, settings, welcome)
	}
	d.sayEnvironment(settings)
	welcome()
	<-ctx.Done()
	return nil
}

func installWorkloads(ctx context.Context, kube *cluster.Cluster) error {
	installs, ctx := errgroup.WithContext(ctx)
	installs.Go(func() error { return shop.Install(ctx, kube.Config, shopNamespace) })
	installs.Go(func() error {
		if err := cluster.CreateNamespace(ctx, kube.Client, prodNamespace); err != nil {
			return err
		}
		if err := cluster.Apply(ctx, kube.Config, prodNamespace, billing); err != nil {
			return err
		}
		return cluster.WaitReady(ctx, kube.Client, prodNamespace, "deployment", "billing")
	})
	return installs.Wait()
}

func installBot(ctx context.Context, admin *rest.Config, standIn *slack.Server, dir string) (sandbox.Settings, error) {
	site, err := sandbox.InstallWith(ctx, install.Integrations, admin, standIn, dir, stateNamespace, shopNamespace, prodNamespace)
	if err != nil {
		return nil, err
	}
	settings, policyPath := site.Settings(), filepath.Join(dir, "policy.yaml")
	settings.UsePolicy(policyPath)
	settings["DECKHAND_AUDIT_CHANNEL"] = slack.Audit
	settings["DECKHAND_INTEGRATIONS"], settings["DECKHAND_ARGOCD_NAMESPACE"] = "argocd,jobs,nodes,quotas,services,volumes", shopNamespace
	return settings, os.WriteFile(policyPath, policy, 0o600)
}

// startIncident causes the incident, and posts its alert, if it has one.
func startIncident(ctx context.Context, incident shop.Incident, admin *rest.Config, alerts alerting) error {
	if err := incident.Start(ctx, admin, shopNamespace); err != nil {
		return err
	}
	alert, err := incident.Alert(ctx, admin, shopNamespace)
	if alert == nil || err != nil {
		return err
	}
	return alerts.fire(ctx, *alert)
}

func pageOptions(admin *rest.Config, alerts alerting) page.Options {
	options := page.Options{Suggestions: []string{
		"/scale web 5",
		"/kube",
		"/kube list",
		"/restart web",
		"/scale web 8 for 2m",
		"/resize report-worker cpu=2",
		`/scale billing 4 reason="month end"`,
		"/kube watch shop",
		"/kube history",
		"/kube help",
	}}
	for _, incident := range shop.Incidents() {
		options.Scenarios = append(options.Scenarios, page.Scenario{
			Title: incident.Title, Next: incident.Command,
			Run: func(ctx context.Context) error { return startIncident(ctx, incident, admin, alerts) },
		})
	}
	options.Scenarios = append(options.Scenarios, page.Scenario{
		Title: "A bad deploy of web, and no alert: only a watch tells", Next: "/kube watch shop",
		Run: func(ctx context.Context) error { return shop.ShipBrokenWeb(ctx, admin, shopNamespace) },
	})
	return options
}

func (d demo) sayEnvironment(settings sandbox.Settings) {
	settings["DECKHAND_LISTEN"] = "127.0.0.1:8080"
	d.say("\nRun your own bot with:\n")
	for _, line := range settings.Environ() {
		name, value, _ := strings.Cut(line, "=")
		d.say("  %s=%s \\", name, quote(value))
	}
	d.say("  go run ./cmd/deckhand")
}

// quote makes a value one word for a POSIX shell.
func quote(value string) string { return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'" }
