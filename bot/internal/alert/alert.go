// Package alert finds the objects that a message, such as an alert, is about. It is pure.
//
// The text is untrusted, and each sender words it differently. So the package only picks out what
// could be a name, and believes nothing that the caller's lookup does not confirm.
package alert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// maxMentions bounds the lookups for one message.
const maxMentions = 2000

// confidence says how surely a mention means the alert's subject.
type confidence int

const (
	// anyWord is a name that may be a word of a sentence.
	anyWord confidence = iota + 1
	// placed is such a name whose namespace is mentioned too.
	placed
	// explicit is the value of a subject's label, a name after its namespace, or a pod's name.
	explicit
)

// mention is something in the text that could be a name.
type mention struct {
	// label is the key that it is the value of, and namespace what stood before its slash.
	label, namespace, name string
}

var (
	// link matches Slack's markup for one. Its address names the monitoring system, and its label is what people read.
	link = regexp.MustCompile(`<[a-z]+://[^<>|]*\|?([^<>]*)>|[a-z]+://\S+`)
	// term matches a name, with the key before it in key=value, key = value, key="value" and *key:* `value`.
	term = regexp.MustCompile("(?:(\\w+)[*_`\"]* ?[=:][*_`\" ]*)?([a-z0-9][a-z0-9./-]*)")
	// generated matches what a controller appends to its own name: an ordinal, a time or a hash, which has no vowels.
	generated = regexp.MustCompile(`-(?:\d+|[bcdfghjklmnpqrstvwxz2-9]{5,10})$`)

	// subjectLabels are those in which kube-state-metrics names what a series is about.
	subjectLabels = strings.Fields(`pod deployment statefulset daemonset replicaset cronjob job_name rollout workload node
		horizontalpodautoscaler exported_pod`)
	// sourceLabels name what reported the series. That is the subject of a program's own alert, and an exporter in any other.
	sourceLabels = strings.Fields(`job service`)
	// idleLabels never name the subject.
	idleLabels = strings.Fields(`endpoint prometheus container severity receiver`)
)

// Message is what a text mentions.
type Message struct{ mentions []mention }

// Subjects returns what the message is most likely about, in the order of first mention. Find returns the
// objects that bear a name and that the reader may see. A pod stands for its workload, which outlives it.
func (msg Message) Subjects(find func(name string) []actions.Target) []actions.Target {
	mentions := msg.mentions
	var subjects []actions.Target
	var best confidence
	for _, m := range mentions {
		targets, trimmed := findOwner(m.name, find)
		for _, target := range targets {
			sure := m.confidence(target, trimmed, mentions)
			if sure > best {
				subjects, best = nil, sure
			}
			if sure > 0 && sure == best && !slices.Contains(subjects, target) {
				subjects = append(subjects, target)
			}
		}
	}
	isElsewhere := func(t actions.Target) bool { return t.Namespace != "" && !named(mentions, t.Namespace) }
	if placed := slices.DeleteFunc(slices.Clone(subjects), isElsewhere); len(placed) > 0 {
		return placed
	}
	return subjects
}

// Clusters returns those that the message is about: the values of its labels for one or, if it has none, the known ones that it mentions.
// They are in lower case.
func (msg Message) Clusters(known []string) (clusters []string) {
	for _, m := range msg.mentions {
		if m.namesCluster() {
			clusters = append(clusters, m.name)
		}
	}
	if len(clusters) > 0 {
		return clusters
	}
	for _, name := range known {
		if name = strings.ToLower(name); named(msg.mentions, name) {
			clusters = append(clusters, name)
		}
	}
	return clusters
}

// Read picks out of a text what could be names.
func Read(text string) Message {
	var mentions []mention
	seen := map[mention]bool{}
	for _, match := range term.FindAllStringSubmatch(link.ReplaceAllString(strings.ToLower(text), " $1 "), -1) {
		m := mention{label: strings.Trim(match[1], "_"), name: strings.TrimRight(match[2], "./-")}
		if path := strings.Split(m.name, "/"); len(path) > 1 {
			m.name = path[len(path)-1]
			if _, isKind := actions.ParseKind(path[0]); isKind {
				m.label = "workload"
			} else {
				m.namespace = path[0]
			}
		}
		if !seen[m] && !slices.Contains(idleLabels, m.label) && len(mentions) < maxMentions {
			seen[m], mentions = true, append(mentions, m)
		}
	}
	return Message{mentions}
}

// findOwner finds the name or, failing that, the owner whose name it was generated from: web for web-7d9f8b6c5-x2x4z.
func findOwner(name string, find func(string) []actions.Target) (targets []actions.Target, trimmed bool) {
	const deepest = 2 // a Deployment's ReplicaSet's pod, or a CronJob's Job's
	for depth := 0; depth <= deepest; depth++ {
		if targets = find(name); len(targets) > 0 || !generated.MatchString(name) {
			return targets, depth > 0
		}
		name = generated.ReplaceAllString(name, "")
	}
	return nil, false
}

// confidence is zero if the text rules the target out, as it does a namesake in another namespace.
func (m mention) confidence(target actions.Target, trimmed bool, all []mention) confidence {
	var stated []string
	for _, other := range all {
		if other.namesNamespace() {
			stated = append(stated, other.name)
		}
	}
	switch {
	case m.namesNamespace() || m.namesCluster():
		return 0
	case m.namespace != "" && m.namespace != target.Namespace:
		return 0
	case m.namespace == "" && target.Namespace != "" && len(stated) > 0 && !slices.Contains(stated, target.Namespace):
		return 0
	case m.label == "instance" && target.Namespace == "": // the node exporter's name for a node
		return explicit
	case slices.Contains(sourceLabels, m.label) && slices.Contains(stated, target.Namespace):
		return anyWord
	case m.label == "instance" || slices.Contains(sourceLabels, m.label):
		return 0
	case m.namespace != "" || trimmed || slices.Contains(subjectLabels, m.label):
		return explicit
	case target.Namespace == "" || named(all, target.Namespace):
		return placed
	}
	return anyWord
}

func (m mention) namesNamespace() bool {
	return strings.HasSuffix(strings.TrimSuffix(m.label, "_name"), "namespace")
}

func (m mention) namesCluster() bool {
	return strings.HasSuffix(strings.TrimSuffix(m.label, "_name"), "cluster")
}

func named(mentions []mention, place string) bool {
	return slices.ContainsFunc(mentions, func(m mention) bool { return m.name == place || m.namespace == place && place != "" })
}
