// Package alert finds the objects that a message, such as an alert, is about. It is pure.
//
// The text is untrusted, and each sender words it differently. So [Read] only picks out what could be a name or a place, and
// [Message.Subjects] believes nothing that the caller's lookups do not confirm. Both take time in proportion to their input.
package alert

import (
	"maps"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// role is the way in which a message gives a name.
type role int

const (
	// inProse is any word.
	inProse role = iota
	// inTitle is a label's value without its key, as in Alertmanager's default title.
	inTitle
	// asSource names what was scraped. That is the subject of a program's own alert, and an exporter in any other.
	asSource
	// asAlias is an alias of several words.
	asAlias
	// asSubject is the value of a label such as "deployment", or a name with its kind or its namespace.
	asSubject
)

// mention is something in the text that could be a name. Its kind and its namespace are set where the text gives them.
type mention struct {
	role            role
	kind            actions.Kind
	namespace, name string
}

type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// Message is what a text mentions. All of it is in lower case.
type Message struct {
	// mentions are in the order of the text, each once.
	mentions []mention
	// claims are the first few of them that could name a volume claim.
	claims []mention
	// namespaces and clusters are those that the text gives as such.
	namespaces, clusters set
	// placed has, for a name that stood after a namespace, those namespaces.
	placed map[string]set
	// words has every word, and phrase has them all in order, between spaces.
	words  set
	phrase string
	// names has every name that a mention could lead to.
	names set
	// standard is the rule of kube-prometheus that the text names, if any.
	standard rule
	titles   []title
	// titleValues counts how often a value stands in one title.
	titleValues map[string]int
}

// Recognizes reports whether an object with this name or these aliases could be what the message is about.
func (msg Message) Recognizes(name string, aliases []string) bool {
	return msg.names[name] || msg.names[cutName(name)] || slices.ContainsFunc(aliases, func(alias string) bool {
		return msg.says(wordsOf(alias))
	})
}

// says reports whether the text has these words in a row.
func (msg Message) says(words []string) bool {
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !msg.words[word] }) {
		return false
	}
	return len(words) == 1 || strings.Contains(msg.phrase, " "+strings.Join(words, " ")+" ")
}

// Clusters returns those that the message is about, in lower case: the ones that it gives as such, or else the known ones that it
// mentions, or else what a title has in the place of one. Subjects are what was found in it, whose names are not a cluster's.
func (msg Message) Clusters(known []string, subjects []actions.Target) []string {
	if len(msg.clusters) > 0 {
		return msg.clusters.sorted()
	}
	clusters, explained := set{}, set{}
	for _, name := range known {
		if name = strings.ToLower(name); msg.words[name] {
			clusters[name] = true
		}
	}
	if len(clusters) > 0 {
		return clusters.sorted()
	}
	for _, subject := range subjects {
		explained[subject.Name], explained[subject.Namespace] = true, true
	}
	for _, each := range msg.titles {
		if name := each.cluster(msg.standard, explained); name != "" {
			clusters[name] = true
		}
	}
	return clusters.sorted()
}

// NamesClaim reports whether the message could be about a volume claim.
func (msg Message) NamesClaim() bool { return len(msg.claims) > 0 }

// MayNameClaimIn reports whether the message could be about a volume claim of that namespace. The catalog has no claims.
func (msg Message) MayNameClaimIn(namespace string) bool {
	return slices.ContainsFunc(msg.claims, func(m mention) bool {
		return m.namespace == namespace || m.namespace == "" && msg.words[namespace]
	})
}

// Pod is what could be a pod's name, and the namespaces that it could be in. With none, it could be in any.
type Pod struct {
	Name       string
	Namespaces []string
}

// Pods returns the first few names that are worth looking up as pods. The pods of one alert are nearly always of one workload.
func (msg Message) Pods() (pods []Pod) {
	const most = 4
	for _, labelled := range []bool{true, false} {
		for _, m := range msg.mentions {
			if len(pods) == most {
				return pods
			}
			isLabelled := m.kind == actions.KindPod && m.role == asSubject
			couldBe := isLabelled || m.kind == "" && isGenerated(m.name) || m.kind == actions.KindPod && strings.Contains(m.name, "-")
			if !couldBe || isLabelled != labelled || msg.isReporter(m) || slices.ContainsFunc(pods, func(p Pod) bool { return p.Name == m.name }) {
				continue
			}
			pod := Pod{Name: m.name, Namespaces: msg.namespaces.sorted()}
			if m.namespace != "" {
				pod.Namespaces = []string{m.namespace}
			} else if len(pod.Namespaces) == 0 && m.role == inTitle && msg.standard.kind != "" {
				pod.Namespaces = slices.Sorted(maps.Keys(msg.titleValues))
			}
			pods = append(pods, pod)
		}
	}
	return pods
}
