package sandbox

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// Settings are the bot's environment variables. An empty value means unset.
type Settings map[string]string

// Environ returns the settings as sorted KEY=VALUE lines.
func (s Settings) Environ() []string {
	lines := make([]string, 0, len(s))
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if s[key] != "" {
			lines = append(lines, key+"="+s[key])
		}
	}
	return lines
}

// UsePolicy puts a policy file in the place of the channels and operators.
func (s Settings) UsePolicy(path string) {
	s["DECKHAND_POLICY"], s["DECKHAND_CHANNELS"], s["DECKHAND_OPERATORS"] = path, "", ""
}

// Site is one installation of the bot, which any number of replicas can share.
type Site struct {
	// Config holds the bot's own credentials.
	Config *rest.Config
	// User is the bot's name in RBAC and in the audit log.
	User string

	standIn        *slack.Server
	kubeconfig     string
	stateNamespace string
	namespaces     []string
}

// Install is [InstallWith] for the rights of every action, and of no integration.
func Install(
	ctx context.Context, admin *rest.Config, standIn *slack.Server, dir, stateNamespace string, namespaces ...string,
) (*Site, error) {
	return InstallWith(ctx, install.Actions, admin, standIn, dir, stateNamespace, namespaces...)
}

// InstallWith gives the bot these rights in the namespaces, and saves its kubeconfig in dir.
func InstallWith(
	ctx context.Context, rights install.Rights, admin *rest.Config, standIn *slack.Server, dir, stateNamespace string, namespaces ...string,
) (*Site, error) {
	config, err := rights.Apply(ctx, admin, stateNamespace, namespaces...)
	if err != nil {
		return nil, err
	}
	site := &Site{
		Config: config, User: "system:serviceaccount:" + stateNamespace + ":" + install.ServiceAccount,
		standIn: standIn, kubeconfig: filepath.Join(dir, "bot.kubeconfig"), stateNamespace: stateNamespace, namespaces: namespaces,
	}
	return site, cluster.WriteKubeconfig(config, site.kubeconfig)
}

// Settings returns a new copy of what a bot needs to serve every full member in
// the ops and incident channels.
func (s *Site) Settings() Settings {
	return Settings{
		"SLACK_APP_TOKEN":          slack.AppToken,
		"SLACK_BOT_TOKEN":          slack.BotToken,
		"SLACK_API_URL":            s.standIn.APIURL(),
		"KUBECONFIG":               s.kubeconfig,
		"DECKHAND_CLUSTER_NAME":    "sandbox",
		"DECKHAND_NAMESPACES":      strings.Join(s.namespaces, ","),
		"DECKHAND_STATE_NAMESPACE": s.stateNamespace,
		"DECKHAND_CHANNELS":        slack.Ops + "," + slack.Incident,
	}
}

// Leaks returns what the log must never hold and does: a token, a panic or a data race.
func (s *Site) Leaks(log string) []string {
	var found []string
	for _, sign := range []struct{ what, text string }{
		{"the app token", slack.AppToken},
		{"the bot token", slack.BotToken},
		{"the Kubernetes token", s.Config.BearerToken},
		{"a panic", "panic"},
		{"a fatal error", "fatal error: "},
		{"a data race", "WARNING: DATA RACE"},
	} {
		if strings.Contains(log, sign.text) {
			found = append(found, sign.what)
		}
	}
	return found
}
