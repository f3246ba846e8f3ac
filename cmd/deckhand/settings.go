package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/bot"
	"github.com/deckhand-bot/deckhand/internal/linktemplate"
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
	SharedChannels  channelIDs      `envconfig:"DECKHAND_SHARED_CHANNELS" desc:"IDs of channels whose readers from another company may see everything. In any other shared channel, a person has to agree each time."`
	AuditChannel    channelID       `envconfig:"DECKHAND_AUDIT_CHANNEL" desc:"The ID of a channel that gets a line for each write."`

	StateNamespace namespace     `envconfig:"DECKHAND_STATE_NAMESPACE" desc:"Where the journal lives. Without it, the pod's own namespace, or the kubeconfig context's."`
	ClusterName    string        `envconfig:"DECKHAND_CLUSTER_NAME" desc:"Shown on every card. Without it, the cluster's name in the kubeconfig context, or else \"kubernetes\"."`
	Clusters       string        `envconfig:"DECKHAND_CLUSTERS" desc:"A file that lists more clusters. The other variables describe the home cluster."`
	CommandPrefix  commandPrefix `envconfig:"DECKHAND_COMMAND_PREFIX" desc:"Put before each slash command: prod- gives /prod-scale. The Slack app's manifest must use the same."`

	Integrations      integrations `envconfig:"DECKHAND_INTEGRATIONS" default:"auto" desc:"What else the bot works with: flux, argocd, keda, rollouts, helm, jobs, nodes, quotas, services, volumes; or none. auto stands for all but argocd and nodes, as far as a cluster serves them and the bot may use them."`
	RunnableCronJobs  cronJobNames `envconfig:"DECKHAND_RUNNABLE_CRONJOBS" desc:"Names of the CronJobs that the bot may run. Without it, none; or all, if DECKHAND_INTEGRATIONS names jobs."`
	ScalableKinds     customKinds  `envconfig:"DECKHAND_SCALABLE_KINDS" desc:"Custom resources with a scale subresource that the bot may list and scale, each as plural.group: clusters.postgresql.cnpg.io."`
	ViewKinds         customKinds  `envconfig:"DECKHAND_VIEW_KINDS" desc:"More custom resources whose conditions why may read, each as plural.group: certificates.cert-manager.io."`
	ArgoCDNamespace   namespace    `envconfig:"DECKHAND_ARGOCD_NAMESPACE" desc:"Where Argo CD keeps its Applications, if not in argocd."`
	ImageRollbackOnly boolean      `envconfig:"DECKHAND_IMAGE_ROLLBACK_ONLY" default:"false" desc:"true says that admission lets the bot change no more of a pod template than image tags and sizes. The chart sets it for allowImageRollback."`

	ArgoCDDestinations destinations `envconfig:"DECKHAND_ARGOCD_DESTINATIONS" desc:"What an Application's destination calls this cluster, if not by the name or the address that the bot knows."`

	PrometheusURL prometheusURL `envconfig:"DECKHAND_PROMETHEUS_URL" desc:"A Prometheus that has cAdvisor's metrics. With it, a resize shows CPU throttling, and why says how full volumes are."`

	PrometheusTokenFile    string       `envconfig:"DECKHAND_PROMETHEUS_TOKEN_FILE" desc:"A file that holds a bearer token for that Prometheus. It is read for each query."`
	PrometheusTenant       tenantID     `envconfig:"DECKHAND_PROMETHEUS_TENANT" desc:"Sent to that Prometheus as X-Scope-OrgID."`
	PrometheusClusterLabel clusterLabel `envconfig:"DECKHAND_PROMETHEUS_CLUSTER_LABEL" desc:"The label that holds a cluster's name in that Prometheus, such as cluster. Write cluster=eu-1 if the home cluster has another name there."`

	AlertmanagerURL          alertmanagerURL `envconfig:"DECKHAND_ALERTMANAGER_URL" desc:"An Alertmanager, up to where /api/v2 would follow. With it, why lists the alerts that fire, and silence works."`
	AlertmanagerTokenFile    string          `envconfig:"DECKHAND_ALERTMANAGER_TOKEN_FILE" desc:"A file that holds a bearer token for that Alertmanager. It is read for each request."`
	AlertmanagerTenant       tenantID        `envconfig:"DECKHAND_ALERTMANAGER_TENANT" desc:"Sent to that Alertmanager as X-Scope-OrgID."`
	AlertmanagerClusterLabel clusterLabel    `envconfig:"DECKHAND_ALERTMANAGER_CLUSTER_LABEL" desc:"The label that holds a cluster's name in alerts, written as for Prometheus. With several clusters, the default is cluster."`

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

// config puts each setting where the bot uses it. It reads the tokens, and adds a fault for one that is missing or bad.
func (s settings) config(f *faults, home cluster) bot.Config {
	name := cmp.Or(s.ClusterName, home.name, "kubernetes")
	label, nameInPrometheus, _ := strings.Cut(string(s.PrometheusClusterLabel), "=")
	alertLabel, nameInAlerts, _ := strings.Cut(string(s.AlertmanagerClusterLabel), "=")
	return bot.Config{
		Slack: bot.Slack{
			AppToken:       f.token("SLACK_APP_TOKEN", s.AppToken, s.AppTokenFile, appToken),
			BotToken:       f.token("SLACK_BOT_TOKEN", s.BotToken, s.BotTokenFile, botToken),
			ReadAppToken:   tokenSource("SLACK_APP_TOKEN", s.AppTokenFile, appToken),
			ReadBotToken:   tokenSource("SLACK_BOT_TOKEN", s.BotTokenFile, botToken),
			SharedChannels: s.SharedChannels,
			APIURL:         string(s.SlackURL),
			RateMultiplier: float64(s.RateMultiplier),
		},
		CommandPrefix: string(s.CommandPrefix),
		AuditChannel:  string(s.AuditChannel),
		Home: bot.Cluster{
			Name:           name,
			Kubernetes:     home.config,
			Namespaces:     s.Namespaces.orNilForAll(),
			StateNamespace: cmp.Or(string(s.StateNamespace), home.namespace),
			ReadOnly:       bool(s.ReadOnly),
			Disabled:       s.DisabledActions,
			Prometheus: bot.Prometheus{
				URL: string(s.PrometheusURL), TokenFile: s.PrometheusTokenFile, Tenant: string(s.PrometheusTenant),
				ClusterLabel: label, Cluster: cmp.Or(nameInPrometheus, name),
			},
			Alertmanager: bot.Alertmanager{
				URL: string(s.AlertmanagerURL), TokenFile: s.AlertmanagerTokenFile, Tenant: string(s.AlertmanagerTenant),
				ClusterLabel: alertLabel, Cluster: cmp.Or(nameInAlerts, name),
			},
			Options: kube.Options{
				OwnPod:             home.ownPod,
				Integrations:       s.Integrations.named,
				AutoIntegrations:   s.Integrations.auto,
				RunnableCronJobs:   s.RunnableCronJobs,
				ScalableKinds:      s.ScalableKinds,
				ViewKinds:          s.ViewKinds,
				ArgoCDNamespace:    string(s.ArgoCDNamespace),
				ArgoCDDestinations: s.ArgoCDDestinations,
				ImageRollbackOnly:  bool(s.ImageRollbackOnly),
			},
		},
		ClustersFile: s.Clusters,
		Access:       bot.Access{PolicyFile: s.Policy, Channels: s.Channels, Operators: s.Operators, NodeOperators: s.NodeOperators},
		Links: bot.Links{
			Dashboard: linktemplate.Template(s.DashboardURL), Logs: linktemplate.Template(s.LogsURL), Runbook: linktemplate.Template(s.RunbookURL),
		},
		Timeouts: bot.Timeouts{
			Confirm: time.Duration(s.ConfirmTimeout), Approval: time.Duration(s.ApprovalTimeout), Follow: time.Duration(s.FollowTimeout),
		},
		Listen: string(s.Listen),
	}
}
