package bot

import (
	"cmp"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/internal/linktemplate"
)

// Config is everything the bot needs to run. docs/configuration.md explains each setting.
type Config struct {
	AppToken, BotToken string
	// ReadAppToken and ReadBotToken, if set, return the token as it is now, so that the bot follows a rotation.
	ReadAppToken, ReadBotToken func() (string, error)
	// SlackURL is the Web API's address. Empty means Slack's own.
	SlackURL string
	// SlackRateMultiplier scales the per-minute budgets. Zero means one.
	SlackRateMultiplier float64
	CommandPrefix       string

	Kubernetes  *rest.Config
	ClusterName string
	// Namespaces are those the bot may see and touch. Nil means all.
	Namespaces     []string
	StateNamespace string
	PrometheusURL  string
	// These three are for the server at PrometheusURL alone. The label is a name, or name=value.
	PrometheusTokenFile, PrometheusTenant, PrometheusClusterLabel string
	// OwnPod is the pod that the bot runs in, if it runs in that cluster. The bot refuses to leave its own workload without pods.
	OwnPod types.NamespacedName
	// Integrations are the add-ons and kinds that are switched on.
	Integrations []actions.Integration
	// ScalableKinds are the custom resources that may be listed and scaled.
	ScalableKinds []schema.GroupResource
	// ArgoCDNamespace and ImageRollbackOnly are as in [actions.Options].
	ArgoCDNamespace   string
	ImageRollbackOnly bool

	// ClustersFile, if set, lists more clusters. The fields above describe the home cluster.
	ClustersFile string

	// PolicyFile, if set, takes the place of Channels and Operators.
	PolicyFile          string
	Channels, Operators []string
	// NodeOperators may work on every node, where there is no PolicyFile.
	NodeOperators   []string
	ReadOnly        bool
	DisabledActions []string
	AuditChannel    string

	// DashboardURL, LogsURL and RunbookURL are links for cards, in which {cluster}, {namespace}, {kind} and {name} are filled in.
	DashboardURL, LogsURL, RunbookURL string

	// Left at zero, these are 5, 30 and 15 minutes.
	ConfirmTimeout, ApprovalTimeout, FollowTimeout time.Duration

	// Listen is the address of /healthz, /readyz and /metrics. Empty means 127.0.0.1:8080.
	Listen string
	Log    *slog.Logger
}

func (c Config) withDefaults() Config {
	c.ConfirmTimeout = cmp.Or(c.ConfirmTimeout, 5*time.Minute)
	c.ApprovalTimeout = cmp.Or(c.ApprovalTimeout, 30*time.Minute)
	c.FollowTimeout = cmp.Or(c.FollowTimeout, 15*time.Minute)
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8080")
	c.ClusterName = cmp.Or(c.ClusterName, "kubernetes")
	c.StateNamespace = cmp.Or(c.StateNamespace, "default")
	c.Log = cmp.Or(c.Log, slog.Default())
	return c
}

func (c Config) slack() chat.Config {
	return chat.Config{
		AppToken: c.AppToken, BotToken: c.BotToken, ReadAppToken: c.ReadAppToken, ReadBotToken: c.ReadBotToken,
		APIURL: c.SlackURL, RateMultiplier: c.SlackRateMultiplier, Log: c.Log,
	}
}

func (c Config) links() view.Links {
	return view.Links{
		Dashboard: linktemplate.Template(c.DashboardURL), Logs: linktemplate.Template(c.LogsURL), Runbook: linktemplate.Template(c.RunbookURL),
	}
}
