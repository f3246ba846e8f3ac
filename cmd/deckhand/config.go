package main

import (
	"cmp"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot"
)

// loadConfig turns the environment into the bot's configuration, with a logger that writes to logs.
// Its error names every fault. It dials nothing.
func loadConfig(logs io.Writer) (bot.Config, error) {
	var f faults
	s := readSettings(&f)
	home, err := findCluster(s.Kubeconfig)
	if err != nil {
		f.add("KUBECONFIG", err.Error(), "Set it to a kubeconfig with a current context, or run the bot in a pod that has a service account.")
	}
	cfg := bot.Config{
		AppToken:            f.token("SLACK_APP_TOKEN", s.AppToken, s.AppTokenFile, appToken),
		BotToken:            f.token("SLACK_BOT_TOKEN", s.BotToken, s.BotTokenFile, botToken),
		ReadAppToken:        tokenSource("SLACK_APP_TOKEN", s.AppTokenFile, appToken),
		ReadBotToken:        tokenSource("SLACK_BOT_TOKEN", s.BotTokenFile, botToken),
		SlackURL:            string(s.SlackURL),
		SlackRateMultiplier: float64(s.RateMultiplier),
		CommandPrefix:       string(s.CommandPrefix),

		Kubernetes:     home.config,
		ClusterName:    cmp.Or(s.ClusterName, home.name, "kubernetes"),
		ClustersFile:   s.Clusters,
		Namespaces:     s.Namespaces.orNilForAll(),
		StateNamespace: cmp.Or(string(s.StateNamespace), home.namespace),
		OwnPod:         home.ownPod,

		Integrations:      s.Integrations,
		ScalableKinds:     s.ScalableKinds,
		ArgoCDNamespace:   string(s.ArgoCDNamespace),
		ImageRollbackOnly: bool(s.ImageRollbackOnly),

		PrometheusURL:          string(s.PrometheusURL),
		PrometheusTokenFile:    s.PrometheusTokenFile,
		PrometheusTenant:       string(s.PrometheusTenant),
		PrometheusClusterLabel: string(s.PrometheusClusterLabel),

		PolicyFile:      s.Policy,
		Channels:        s.Channels,
		Operators:       s.Operators,
		NodeOperators:   s.NodeOperators,
		ReadOnly:        bool(s.ReadOnly),
		DisabledActions: s.DisabledActions,
		AuditChannel:    string(s.AuditChannel),

		DashboardURL: string(s.DashboardURL),
		LogsURL:      string(s.LogsURL),
		RunbookURL:   string(s.RunbookURL),

		ConfirmTimeout:  time.Duration(s.ConfirmTimeout),
		ApprovalTimeout: time.Duration(s.ApprovalTimeout),
		FollowTimeout:   time.Duration(s.FollowTimeout),

		Listen: string(s.Listen),
		Log:    slog.New(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: slog.Level(s.LogLevel)})),
	}
	if len(s.Namespaces) == 0 {
		f.add("DECKHAND_NAMESPACES", "it is not set", "List the namespaces that the bot may see and touch, as in shop,blog, or use * for all.")
	}
	checkAccess(&f, s)
	checkPrometheus(&f, s)
	checkNodeOperators(&f, s)
	return cfg, f.err()
}

// checkAccess checks that one thing, and one only, says who may use the bot.
func checkAccess(f *faults, s settings) {
	simple := len(s.Channels)+len(s.Operators) > 0
	switch {
	case s.Policy == "" && !simple:
		f.add("DECKHAND_CHANNELS", "nobody may use the bot", "Set it, DECKHAND_OPERATORS or DECKHAND_POLICY.")
	case s.Policy == "":
	case simple:
		f.add("DECKHAND_POLICY", "it is set together with DECKHAND_CHANNELS or DECKHAND_OPERATORS",
			"Write those as grants in the policy, and unset them.")
	default:
		if err := bot.CheckPolicy(s.Policy); err != nil {
			f.add("DECKHAND_POLICY", "the file cannot be used", "Correct this: "+strings.ReplaceAll(err.Error(), "\n", "\n    "))
		}
	}
}

// checkNodeOperators refuses a list of people that would have no effect.
func checkNodeOperators(f *faults, s settings) {
	switch {
	case len(s.NodeOperators) == 0:
	case s.Policy != "":
		f.add("DECKHAND_NODE_OPERATORS", "it is set together with DECKHAND_POLICY", "Give a grant in the policy the key nodes, and unset it.")
	case !slices.Contains(s.Integrations, actions.IntegrationNodes):
		f.add("DECKHAND_NODE_OPERATORS", "nodes are off", "Add nodes to DECKHAND_INTEGRATIONS, or unset it.")
	}
}
