package alert

import (
	"maps"
	"slices"
	"strings"
)

// NeedsLabels reports whether Alertmanager's labels could say more than the text. They cannot where that has keys of its own.
func (msg Message) NeedsLabels() bool {
	return len(msg.namespaces) == 0 || !slices.ContainsFunc(msg.mentions, func(m mention) bool { return m.role == asSubject })
}

// Describes reports whether the message is about the alert that has these labels: it quotes the alert's description whole, or it has a
// default title that gives the alert's namespace, and no value that the alert lacks.
func (msg Message) Describes(labels map[string]string, description string) bool {
	const leastWords = 5
	if words := wordsOf(description); len(words) >= leastWords && msg.says(words) && msg.identifies(labels) {
		return true
	}
	if len(msg.titles) == 0 || msg.titleValues[strings.ToLower(labels["namespace"])] == 0 && labels["namespace"] != "" {
		return false
	}
	values := set{}
	for _, value := range labels {
		for word := range strings.FieldsSeq(strings.ToLower(value)) {
			values[word] = true
		}
	}
	return slices.ContainsFunc(msg.titles, func(t title) bool {
		all := slices.Concat(t.group, t.others)
		return len(all) > 1 && !slices.ContainsFunc(all, func(value string) bool { return !values[value] })
	})
}

// identifies reports whether the text has the alert's namespace. A rule's description may be the same for all of its alerts.
func (msg Message) identifies(labels map[string]string) bool {
	namespace := strings.ToLower(labels["namespace"])
	return namespace != "" && (msg.words[namespace] || strings.Contains(msg.phrase, " "+namespace+"/"))
}

// FromLabels returns the message that would give these alerts' labels with their keys.
func FromLabels(alerts ...map[string]string) Message {
	var text strings.Builder
	for _, labels := range alerts {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			text.WriteString(key + " = " + labels[key] + "\n")
		}
	}
	return Read(text.String())
}
