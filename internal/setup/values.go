package setup

import (
	"io"
)

// Values are what the file is made of. Whatever would reach beyond the chosen namespaces, or start a Job, is written commented out.
type Values struct {
	Survey
	ClusterName         string
	Channels, Operators []SlackID
}

// SlackID is a channel, a user or a user group.
type SlackID struct {
	ID string
	// Name, such as #ops, is empty if the person gave the ID itself.
	Name string
}

// Write writes the values file.
func (v Values) Write(out io.Writer) error {
	var file valuesFile
	file.add(`# From "deckhand init". deploy/chart/values.yaml explains every value.`,
		"# To turn on a value that is commented out, remove the # before it.")
	for _, unseen := range v.Unseen {
		file.add("# " + unseen.String())
	}
	file.section("# Shown on every card.", "clusterName: "+file.scalar(v.ClusterName))
	v.addNamespaces(&file)
	v.addPeople(&file)
	file.section("# The Secret that holds Slack's two tokens.", "slack:", "  existingSecret: slack")
	if len(v.ScalableKinds) > 0 {
		file.section("# Custom resources in those namespaces that /scale can set.", "scalableKinds:")
		file.list("", v.ScalableKinds)
	}
	if v.NoResize {
		file.section("# This cluster cannot resize pods in place. The bot still shows what they use.",
			"actions:", "  resize: false", "podMetrics: true")
	}
	v.addGitOps(&file)
	if len(v.CronJobs) > 0 {
		file.section("# The CronJobs that people may start with /kube run.", "#runnableCronJobs:")
		file.list("#", v.CronJobs)
	}
	return file.writeTo(out)
}

func (v Values) addNamespaces(file *valuesFile) {
	if len(v.Namespaces) > 0 {
		file.section("# The bot may see and change the workloads here.", "namespaces:")
	} else {
		file.section("# Choose where the bot may see and change workloads.", "namespaces:")
	}
	file.list("", v.Namespaces)
	file.list("#", v.Candidates)
}

func (v Values) addPeople(file *valuesFile) {
	if len(v.Channels) > 0 {
		file.section("# In these channels, every full member of the workspace may use the bot.", "channels:")
		file.ids(v.Channels)
	}
	if len(v.Operators) > 0 {
		file.section("# These people may use it in any channel that it is invited to.", "operators:")
		file.ids(v.Operators)
	}
	if len(v.Channels)+len(v.Operators) == 0 {
		file.section("# Say who may use the bot: the IDs of channels here, or else operators or a policy.", "channels: []")
	}
}

func (v Values) addGitOps(file *valuesFile) {
	var integrations []string
	if len(v.ArgoCDNamespaces) > 0 {
		file.section("# Where Argo CD keeps its Applications.", "argocdNamespace: "+file.scalar(v.ArgoCDNamespaces[0]))
		if others := v.ArgoCDNamespaces[1:]; len(others) > 0 {
			file.section("# Where else it has Applications.", "applicationNamespaces:")
			file.list("", others)
		}
		integrations = append(integrations, "#  argocd: true # Read every Application, and stop its sync to hold a change.")
	}
	if len(v.FluxNamespaces) > 0 {
		file.section("# Where Flux keeps its Kustomizations and HelmReleases.", "fluxNamespaces:")
		file.list("", v.FluxNamespaces)
		integrations = append(integrations, "#  flux: true # Read when Flux will undo a change, and what Git has moved on to.")
	}
	if len(integrations) > 0 {
		file.section("# The bot has no rights there until you turn these on.", "#integrations:")
		file.add(integrations...)
	}
}

// Notes say what the person must know before they install with the file.
func (v Values) Notes() (notes []string) {
	for _, unseen := range v.Unseen {
		notes = append(notes, unseen.String())
	}
	if len(v.Namespaces) == 0 {
		notes = append(notes, "No namespace is chosen yet. Choose in the file, or give --namespaces.")
	}
	if len(v.Channels)+len(v.Operators) == 0 {
		notes = append(notes, "Nobody may use the bot yet. Give --channels or --operators, or give the chart a policy.")
	}
	return notes
}
