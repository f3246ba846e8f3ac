package bot

import (
	"log/slog"
	"time"

	"k8s.io/client-go/rest"
)

// Config is everything the bot needs to run. docs/configuration.md explains each setting.
type Config struct {
	AppToken, BotToken string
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

	// PolicyFile, if set, takes the place of Channels and Operators.
	PolicyFile          string
	Channels, Operators []string
	ReadOnly            bool
	DisabledActions     []string
	AuditChannel        string

	ConfirmTimeout, ApprovalTimeout, FollowTimeout time.Duration

	// Listen is the address of /healthz, /readyz and /metrics.
	Listen string
	Log    *slog.Logger
}
