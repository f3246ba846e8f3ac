package main

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot"
	secrets "github.com/deckhand-bot/deckhand/internal/redact"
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
	cfg := s.config(&f, home)
	cfg.Log = slog.New(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: slog.Level(s.LogLevel), ReplaceAttr: secrets.Attr}))
	if len(s.Namespaces) == 0 {
		f.add("DECKHAND_NAMESPACES", "it is not set", "List the namespaces that the bot may see and touch, as in shop,blog, or use * for all.")
	}
	checkAccess(&f, s)
	checkMonitoring(&f, s)
	checkNodeOperators(&f, s)
	if len(s.RunnableCronJobs) > 0 && !slices.Contains(cfg.Home.Options.AllIntegrations(), actions.IntegrationJobs) {
		f.add("DECKHAND_RUNNABLE_CRONJOBS", "jobs are off", "Add jobs to DECKHAND_INTEGRATIONS, or unset it.")
	}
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
	case !slices.Contains(s.Integrations.named, actions.IntegrationNodes):
		f.add("DECKHAND_NODE_OPERATORS", "nodes are off", "Add nodes to DECKHAND_INTEGRATIONS, as in auto,nodes, or unset it.")
	}
}
