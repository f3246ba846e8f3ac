package alert

import (
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
)

// kindReplicaSet can be named, and only leads to a subject.
const kindReplicaSet actions.Kind = "ReplicaSet"

// meaning is what a label's key says of its value.
type meaning int

const (
	unknown meaning = iota
	namesNamespace
	namesCluster
	namesSubject
	namesSource
	// namesHost is a node's name or address in node-exporter's alerts, and a pod's address in most others.
	namesHost
	// namesNothing is a label whose value is never the subject, though it may be a namesake.
	namesNothing
)

// label is a key that is understood.
type label struct {
	meaning meaning
	kind    actions.Kind
	// exported marks Prometheus' name for a label that clashed with one of the scraped pod's own. It is the true one.
	exported bool
}

var keyMeanings = map[string]meaning{
	"ns": namesNamespace, "workload": namesSubject, "job": namesSource, "service": namesSource, "instance": namesHost, "host": namesHost,
	"endpoint": namesNothing, "prometheus": namesNothing, "container": namesNothing, "severity": namesNothing, "receiver": namesNothing,
	"team": namesNothing, "grafanafolder": namesNothing, "image": namesNothing,
}

var separators = strings.NewReplacer("_", "", ".", "", "-", "")

// labelOf reads a key as Prometheus, Datadog or OpenTelemetry spell it: stateful_set, kube_stateful_set, k8s.statefulset.name.
func labelOf(key string) label {
	key, exported := strings.CutPrefix(separators.Replace(key), "exported")
	whole := key
	for _, prefix := range []string{"kubernetes", "kube", "k8s"} {
		key = strings.TrimPrefix(key, prefix)
	}
	key = strings.TrimSuffix(key, "name")
	found := label{meaning: keyMeanings[key], exported: exported}
	switch kind := kindOf(key); {
	case strings.HasSuffix(key, "namespace"):
		found.meaning = namesNamespace
	case strings.HasSuffix(key, "cluster"):
		found.meaning = namesCluster
	case kind != "" && whole != "job" && !strings.HasSuffix(key, "s"): // "job" is Prometheus' own, and "pods: 3" is a count
		found.meaning, found.kind = namesSubject, kind
	}
	return found
}

// kindOf reads a kind's name. Short names that are also words, such as "no", are not taken for one. Nor is a Service, which stands for
// the workload of its name.
func kindOf(word string) actions.Kind {
	switch word {
	case "replicaset", "rs":
		return kindReplicaSet
	case "no", "so", "service", "svc":
		return ""
	}
	kind, _ := actions.ParseKind(word)
	return kind
}

// rule is a family of kube-prometheus' alerts.
type rule struct {
	// prefix starts their names, and kind is what they are about.
	prefix string
	kind   actions.Kind
	// hasContainer is set if they name the container that is in trouble.
	hasContainer bool
	// ofReporter is set if they can be about an exporter itself, and then name it as it names itself in other alerts.
	ofReporter bool
}

var standardRules = []rule{
	{prefix: "kubepodcrashlooping", kind: actions.KindPod, hasContainer: true, ofReporter: true},
	{prefix: "kubecontainer", kind: actions.KindPod, hasContainer: true, ofReporter: true},
	{prefix: "cputhrottlinghigh", kind: actions.KindPod, hasContainer: true, ofReporter: true},
	{prefix: "kubepod", kind: actions.KindPod, ofReporter: true},
	{prefix: "kubedeployment", kind: actions.KindDeployment},
	{prefix: "kubestatefulset", kind: actions.KindStatefulSet},
	{prefix: "kubedaemonset", kind: actions.KindDaemonSet},
	{prefix: "kubejob", kind: actions.KindJob},
	{prefix: "kubehpa", kind: actions.KindAutoscaler},
	{prefix: "kubepersistentvolume", kind: actions.KindClaim},
	{prefix: "kubenode", kind: actions.KindNode},
	{prefix: "kubelet", kind: actions.KindNode},
	{prefix: "kubestatemetrics", ofReporter: true},
	{prefix: "targetdown", ofReporter: true},
}

// ruleOf returns the family of an alert's name. "kubelet" alone is a job, and no alert.
func ruleOf(word string) (rule, bool) {
	for _, each := range standardRules {
		if strings.HasPrefix(word, each.prefix) && word != "kubelet" && !strings.ContainsAny(word, "-_./") {
			return each, true
		}
	}
	return rule{}, false
}

const stateMetrics = "kube-state-metrics"

// isReporter reports whether the mention only says who reported the trouble. Prometheus puts the exporter's pod and Service on every
// series that has none of its own.
func (msg Message) isReporter(m mention) bool {
	isOwnLabel := m.role == inTitle || m.role == asSource || m.role == asSubject && m.kind == actions.KindPod && m.namespace == ""
	mayBeSubject := msg.standard.ofReporter && (msg.standard.kind == "" || isGenerated(m.name))
	return alertmanager.IsExporter(m.name) && isOwnLabel && !mayBeSubject
}
