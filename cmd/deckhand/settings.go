package main

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// settings are the environment's variables, decoded. --help and docs/configuration.md come from the tags.
// A field's type checks its own value, in values.go; [loadConfig] checks what depends on several.
type settings struct {
	AppToken     string   `envconfig:"SLACK_APP_TOKEN" desc:"The app-level token (xapp-…). Required, unless it is given as a file."`
	AppTokenFile string   `envconfig:"SLACK_APP_TOKEN_FILE" desc:"A file that holds the app-level token."`
	BotToken     string   `envconfig:"SLACK_BOT_TOKEN" desc:"The bot token (xoxb-…). Required, unless it is given as a file."`
	BotTokenFile string   `envconfig:"SLACK_BOT_TOKEN_FILE" desc:"A file that holds the bot token."`
	SlackURL     slackURL `envconfig:"SLACK_API_URL" desc:"The address of Slack's Web API, if not Slack's own. Response URLs are accepted only on Slack's hosts or this one."`
	Kubeconfig   string   `envconfig:"KUBECONFIG" desc:"Kubeconfig files. Without it, the pod's service account is used, or else ~/.kube/config."`

	Namespaces      namespaces      `envconfig:"DECKHAND_NAMESPACES" desc:"The namespaces that the bot may see and touch, or * for all. Required."`
	Channels        channelIDs      `envconfig:"DECKHAND_CHANNELS" desc:"IDs of the channels in which full members of the workspace may use the bot."`
	Operators       personIDs       `envconfig:"DECKHAND_OPERATORS" desc:"IDs of the users and user groups who may use it in any channel that it was invited to."`
	NodeOperators   personIDs       `envconfig:"DECKHAND_NODE_OPERATORS" desc:"IDs of the users and user groups who may see, cordon and drain every node. With a policy, use its key nodes instead."`
	Policy          string          `envconfig:"DECKHAND_POLICY" desc:"A policy file, in place of DECKHAND_CHANNELS and DECKHAND_OPERATORS. One of the three is required."`
	ReadOnly        boolean         `envconfig:"DECKHAND_READ_ONLY" default:"false" desc:"true stops all writes."`
	DisabledActions disabledActions `envconfig:"DECKHAND_DISABLED_ACTIONS" desc:"Actions that nobody may use, such as delete-workload,rollback."`
	AuditChannel    channelID       `envconfig:"DECKHAND_AUDIT_CHANNEL" desc:"The ID of a channel that gets a line for each write."`

	StateNamespace namespace     `envconfig:"DECKHAND_STATE_NAMESPACE" desc:"Where the journal lives. Without it, the pod's own namespace, or the kubeconfig context's."`
	ClusterName    string        `envconfig:"DECKHAND_CLUSTER_NAME" desc:"Shown on every card. Without it, the cluster's name in the kubeconfig context, or else \"kubernetes\"."`
	Clusters       string        `envconfig:"DECKHAND_CLUSTERS" desc:"A file that lists more clusters. The other variables describe the home cluster."`
	CommandPrefix  commandPrefix `envconfig:"DECKHAND_COMMAND_PREFIX" desc:"Put before each slash command: prod- gives /prod-scale. The Slack app's manifest must use the same."`

	Integrations      integrations  `envconfig:"DECKHAND_INTEGRATIONS" desc:"What else the bot works with: flux, argocd, keda, rollouts, helm, jobs, nodes, quotas. Each takes more rights in Kubernetes."`
	ScalableKinds     scalableKinds `envconfig:"DECKHAND_SCALABLE_KINDS" desc:"Custom resources with a scale subresource that the bot may list and scale, each as plural.group: clusters.postgresql.cnpg.io."`
	ArgoCDNamespace   namespace     `envconfig:"DECKHAND_ARGOCD_NAMESPACE" desc:"Where Argo CD keeps its Applications, if not in argocd."`
	ImageRollbackOnly boolean       `envconfig:"DECKHAND_IMAGE_ROLLBACK_ONLY" default:"false" desc:"true says that admission lets the bot change no more of a pod template than image tags and sizes. The chart sets it for allowImageRollback."`

	PrometheusURL prometheusURL `envconfig:"DECKHAND_PROMETHEUS_URL" desc:"A Prometheus that has cAdvisor's metrics. With it, a resize shows CPU throttling."`

	PrometheusTokenFile    string           `envconfig:"DECKHAND_PROMETHEUS_TOKEN_FILE" desc:"A file that holds a bearer token for that Prometheus. It is read for each query."`
	PrometheusTenant       prometheusTenant `envconfig:"DECKHAND_PROMETHEUS_TENANT" desc:"Sent to that Prometheus as X-Scope-OrgID."`
	PrometheusClusterLabel clusterLabel     `envconfig:"DECKHAND_PROMETHEUS_CLUSTER_LABEL" desc:"The label that holds a cluster's name in that Prometheus, such as cluster. Write cluster=eu-1 if the home cluster has another name there."`

	DashboardURL linkTemplate `envconfig:"DECKHAND_DASHBOARD_URL" desc:"A link on each workload's cards. {cluster}, {namespace}, {kind} and {name} are filled in."`
	LogsURL      linkTemplate `envconfig:"DECKHAND_LOGS_URL" desc:"The same, to a log search."`
	RunbookURL   linkTemplate `envconfig:"DECKHAND_RUNBOOK_URL" desc:"The same, to a runbook."`

	ConfirmTimeout  timeout `envconfig:"DECKHAND_CONFIRM_TIMEOUT" default:"5m" desc:"How long a change waits for Confirm."`
	ApprovalTimeout timeout `envconfig:"DECKHAND_APPROVAL_TIMEOUT" default:"30m" desc:"How long a change waits for approval."`
	FollowTimeout   timeout `envconfig:"DECKHAND_FOLLOW_TIMEOUT" default:"15m" desc:"How long a card follows a change that does not settle."`

	RateMultiplier multiplier    `envconfig:"DECKHAND_SLACK_RATE_MULTIPLIER" default:"1" desc:"Scales the bot's budgets for Slack calls. Slack's real limits allow no more than 1."`
	Listen         listenAddress `envconfig:"DECKHAND_LISTEN" default:"127.0.0.1:8080" desc:"The address of /healthz, /readyz and /metrics."`
	LogLevel       logLevel      `envconfig:"DECKHAND_LOG_LEVEL" default:"info" desc:"debug, info, warn or error."`
}

// variable describes one field of settings.
type variable struct {
	name, fallback, meaning string
	field                   reflect.StructField
}

// variables describes the fields of settings, in order.
func variables() []variable {
	var all []variable
	for field := range reflect.TypeFor[settings]().Fields() {
		all = append(all, variable{field.Tag.Get("envconfig"), field.Tag.Get("default"), field.Tag.Get("desc"), field})
	}
	return all
}

// readSettings decodes every variable, and adds a fault for each that is bad or unknown.
func readSettings(f *faults) settings {
	var s settings
	for _, v := range variables() {
		f.check(v.name, v.decodeInto(&s))
	}
	checkUnknownVariables(f)
	return s
}

// decodeInto hands envconfig a struct of this one field. Given all of them it would stop at the first
// bad value, and a person should learn of every fault at once.
func (v variable) decodeInto(s *settings) error {
	if err := tidyVariable(v.name); err != nil {
		return err
	}
	alone := reflect.New(reflect.StructOf([]reflect.StructField{v.field}))
	err := envconfig.Process("", alone.Interface())
	reflect.ValueOf(s).Elem().FieldByIndex(v.field.Index).Set(alone.Elem().Field(0))
	if parsing, ok := errors.AsType[*envconfig.ParseError](err); ok {
		return parsing.Err // The wrapper quotes the value, which may be a secret.
	}
	return err
}

// tidyVariable trims a variable's spaces, and unsets it if nothing is left. Templates often set a
// variable to nothing, which envconfig does not take for unset.
func tidyVariable(name string) error {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return os.Setenv(name, value)
	}
	return os.Unsetenv(name)
}

// notOurs matches the sandbox's variables, and those that Kubernetes sets for a Service whose name
// starts with "deckhand".
var notOurs = regexp.MustCompile(`^DECKHAND_(KUBE_|TEST_|(\w+_)?(SERVICE_(HOST|PORT)|PORT$|PORT_\d))`)

// checkUnknownVariables reports the variables that look like settings but are none. A misspelt
// DECKHAND_READ_ONLY must not leave the bot writing.
func checkUnknownVariables(f *faults) {
	var known []string
	for _, v := range variables() {
		known = append(known, v.name)
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(strings.ToUpper(name), "DECKHAND_") || slices.Contains(known, name) || notOurs.MatchString(name) {
			continue
		}
		fix := "Unset it."
		if closest, ok := suggest.Closest(name, known); ok {
			fix = "Did you mean " + closest + "?"
		}
		f.add(name, "there is no such setting", fix)
	}
}
