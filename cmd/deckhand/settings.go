package main

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/tabwriter"

	"github.com/kelseyhightower/envconfig"
)

// settings is the environment as it was written. --help and docs/configuration.md come from its tags.
// Every field is text, because envconfig stops at the first value that it cannot convert, and a
// person should learn of all faults at once.
type settings struct {
	AppToken     string `envconfig:"SLACK_APP_TOKEN" desc:"The app-level token (xapp-…). Required, unless it is given as a file."`
	AppTokenFile string `envconfig:"SLACK_APP_TOKEN_FILE" desc:"A file that holds the app-level token."`
	BotToken     string `envconfig:"SLACK_BOT_TOKEN" desc:"The bot token (xoxb-…). Required, unless it is given as a file."`
	BotTokenFile string `envconfig:"SLACK_BOT_TOKEN_FILE" desc:"A file that holds the bot token."`
	SlackURL     string `envconfig:"SLACK_API_URL" desc:"The address of Slack's Web API, if not Slack's own. Response URLs are accepted only on Slack's hosts or this one."`
	Kubeconfig   string `envconfig:"KUBECONFIG" desc:"Kubeconfig files. Without it, the pod's service account is used, or else ~/.kube/config."`

	Namespaces      string `envconfig:"DECKHAND_NAMESPACES" desc:"The namespaces that the bot may see and touch, or * for all. Required."`
	Channels        string `envconfig:"DECKHAND_CHANNELS" desc:"IDs of the channels in which full members of the workspace may use the bot."`
	Operators       string `envconfig:"DECKHAND_OPERATORS" desc:"IDs of the users and user groups who may use it in any channel that it was invited to."`
	Policy          string `envconfig:"DECKHAND_POLICY" desc:"A policy file, in place of DECKHAND_CHANNELS and DECKHAND_OPERATORS. One of the three is required."`
	ReadOnly        string `envconfig:"DECKHAND_READ_ONLY" default:"false" desc:"true stops all writes."`
	DisabledActions string `envconfig:"DECKHAND_DISABLED_ACTIONS" desc:"Actions that nobody may use, such as delete-workload,rollback."`
	AuditChannel    string `envconfig:"DECKHAND_AUDIT_CHANNEL" desc:"The ID of a channel that gets a line for each write."`

	StateNamespace string `envconfig:"DECKHAND_STATE_NAMESPACE" desc:"Where the journal lives. Without it, the pod's own namespace, or the kubeconfig context's."`
	ClusterName    string `envconfig:"DECKHAND_CLUSTER_NAME" desc:"Shown on every card. Without it, the cluster's name in the kubeconfig context, or else \"kubernetes\"."`
	CommandPrefix  string `envconfig:"DECKHAND_COMMAND_PREFIX" desc:"Put before each slash command: prod- gives /prod-scale. The Slack app's manifest must use the same."`
	PrometheusURL  string `envconfig:"DECKHAND_PROMETHEUS_URL" desc:"A Prometheus that has cAdvisor's metrics. With it, a resize shows CPU throttling."`

	ConfirmTimeout  string `envconfig:"DECKHAND_CONFIRM_TIMEOUT" default:"5m" desc:"How long a change waits for Confirm."`
	ApprovalTimeout string `envconfig:"DECKHAND_APPROVAL_TIMEOUT" default:"30m" desc:"How long a change waits for approval."`
	FollowTimeout   string `envconfig:"DECKHAND_FOLLOW_TIMEOUT" default:"15m" desc:"How long a card follows a change that does not settle."`

	RateMultiplier string `envconfig:"DECKHAND_SLACK_RATE_MULTIPLIER" default:"1" desc:"Scales the bot's budgets for Slack calls. Slack's real limits allow no more than 1."`
	Listen         string `envconfig:"DECKHAND_LISTEN" default:"127.0.0.1:8080" desc:"The address of /healthz, /readyz and /metrics."`
	LogLevel       string `envconfig:"DECKHAND_LOG_LEVEL" default:"info" desc:"debug, info, warn or error."`
}

// variable describes one field of settings.
type variable struct{ name, fallback, meaning string }

// variables describes the fields of settings, in order.
func variables() []variable {
	var all []variable
	for field := range reflect.TypeFor[settings]().Fields() {
		all = append(all, variable{field.Tag.Get("envconfig"), field.Tag.Get("default"), field.Tag.Get("desc")})
	}
	return all
}

func readSettings() (settings, error) {
	var s settings
	if err := envconfig.Process("", &s); err != nil {
		return s, fmt.Errorf("read the environment: %w", err)
	}
	// Templates often set a variable to nothing, which envconfig does not take for unset.
	for i, v := range variables() {
		field := reflect.ValueOf(&s).Elem().Field(i)
		field.SetString(cmp.Or(strings.TrimSpace(field.String()), v.fallback))
	}
	return s, nil
}

const usage = `Deckhand is a Slack bot that lets the person on call operate Kubernetes.

Usage:
  deckhand                    Run the bot.
  deckhand doctor             Check an installation, and say how to fix it.
  deckhand slack-manifest     Print the manifest of the Slack app.
  deckhand policy check FILE  Check a policy file, or ask it a question.
  deckhand version            Print the version.

Add --help to a command to list its flags.

Settings come from the environment. Separate the items of a list with commas.
`

func printHelp(out io.Writer) error {
	var text strings.Builder
	text.WriteString(usage)
	for _, v := range variables() {
		fmt.Fprintf(&text, "  %s\t%s", v.name, v.meaning)
		if v.fallback != "" {
			fmt.Fprintf(&text, " Default: %s.", v.fallback)
		}
		text.WriteString("\n")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
