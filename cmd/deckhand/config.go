package main

import (
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot"
)

// loadConfig turns the environment into the bot's configuration, with a logger that writes to logs.
// Its error names every fault.
func loadConfig(logs io.Writer) (bot.Config, error) {
	s, err := readSettings()
	if err != nil {
		return bot.Config{}, err
	}
	var f faults
	cfg := bot.Config{
		AppToken:            f.token("SLACK_APP_TOKEN", s.AppToken, s.AppTokenFile, appToken),
		BotToken:            f.token("SLACK_BOT_TOKEN", s.BotToken, s.BotTokenFile, botToken),
		SlackURL:            f.url("SLACK_API_URL", s.SlackURL, "https://slack.com/api/"),
		Namespaces:          f.namespaces(s.Namespaces),
		Channels:            f.ids("DECKHAND_CHANNELS", list(s.Channels), channelID),
		Operators:           f.ids("DECKHAND_OPERATORS", list(s.Operators), personID),
		PolicyFile:          s.Policy,
		ReadOnly:            f.boolean("DECKHAND_READ_ONLY", s.ReadOnly),
		DisabledActions:     f.disabledActions(s.DisabledActions),
		AuditChannel:        f.id("DECKHAND_AUDIT_CHANNEL", s.AuditChannel, channelID),
		CommandPrefix:       f.prefix(s.CommandPrefix),
		PrometheusURL:       f.url("DECKHAND_PROMETHEUS_URL", s.PrometheusURL, "http://prometheus.monitoring:9090"),
		ConfirmTimeout:      f.timeout("DECKHAND_CONFIRM_TIMEOUT", s.ConfirmTimeout),
		ApprovalTimeout:     f.timeout("DECKHAND_APPROVAL_TIMEOUT", s.ApprovalTimeout),
		FollowTimeout:       f.timeout("DECKHAND_FOLLOW_TIMEOUT", s.FollowTimeout),
		SlackRateMultiplier: f.multiplier(s.RateMultiplier),
		Listen:              f.address(s.Listen),
		Log:                 slog.New(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: f.level(s.LogLevel)})),
	}
	f.access(cfg)
	f.connect(s, &cfg)
	f.strangers(os.Environ())
	return cfg, f.err()
}

// access checks that one thing, and one only, says who may use the bot.
func (f *faults) access(cfg bot.Config) {
	simple := len(cfg.Channels)+len(cfg.Operators) > 0
	switch {
	case cfg.PolicyFile == "" && !simple:
		f.add("DECKHAND_CHANNELS", "nobody may use the bot", "Set it, DECKHAND_OPERATORS or DECKHAND_POLICY.")
	case cfg.PolicyFile == "":
	case simple:
		f.add("DECKHAND_POLICY", "it is set together with DECKHAND_CHANNELS or DECKHAND_OPERATORS",
			"Write those as grants in the policy, and unset them.")
	default:
		if err := bot.CheckPolicy(cfg.PolicyFile); err != nil {
			f.add("DECKHAND_POLICY", "the file cannot be used", "Correct this: "+strings.ReplaceAll(err.Error(), "\n", "\n    "))
		}
	}
}

// strangers reports the variables that look like settings but are none. A misspelt
// DECKHAND_READ_ONLY must not leave the bot writing.
func (f *faults) strangers(environ []string) {
	var known []string
	for _, v := range variables() {
		known = append(known, v.name)
	}
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, _, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		if !strings.HasPrefix(upper, "DECKHAND_") || slices.Contains(known, name) || notOurs.MatchString(name) {
			continue
		}
		fix := "Unset it."
		if near, ok := nearest(upper, known); ok {
			fix = "Did you mean " + near + "?"
		}
		f.add(name, "there is no such setting", fix)
	}
}
