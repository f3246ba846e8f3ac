// Package released knows what the binaries that read only version 1 of records and buttons understand. They share the journal and
// the buttons during an upgrade and after a rollback, and ignore keys that they do not know. So whatever they would get wrong is
// stored as version 2, which they leave alone.
package released

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// RequestKeys are the keys of a button's request that such a binary reads, and "key" and "rows", which it can do without.
const RequestKeys = "verb change form askReason for reason step from record offer key deadline " +
	"filter page container previous surge unavailable redraw share rows"

// These lists describe binaries that exist, so they never change.
var (
	// Verbs are those of a button's request.
	Verbs = []string{
		"", "help", "list", "show", "autoscalers", "hpa", "pods", "pod", "why", "events", "logs", "history", "active", "whoami",
		"freeze", "unfreeze", "scale", "restart", "resize", "evict", "delete", "rollout", "rollout preview", "rollout history",
		"rollout pause", "rollout resume", "rollout undo",
		"confirm", "cancel", "approve", "deny", "go-alone", "extend", "keep", "revert-now", "undo", "offer",
	}

	kinds = []actions.Kind{"", "Namespace", "Deployment", "StatefulSet", "DaemonSet", "Pod", "HorizontalPodAutoscaler"}

	actionKeys = map[string]string{
		"":                "",
		"bounds":          "min max cpu seen from",
		"delete":          "sel ctl",
		"delete-pod":      "now next",
		"edit-autoscaler": "yaml seen",
		"evict":           "next",
		"make-permanent":  "container resources seen",
		"observe":         "",
		"pause":           "paused",
		"resize":          "container cpu memory pods seen each back left owner", // the last is only a hint
		"restart":         "seen stamp strategy",
		"rollback":        "revision from to",
		"scale":           "from to",
	}
)

// Knows reports whether version 1 has the change's kind, its action and each of its values.
func Knows(change actions.Change) bool {
	var stored struct {
		Action string          `json:"action"`
		Values json.RawMessage `json:"values"`
	}
	data, err := json.Marshal(change)
	if err != nil || json.Unmarshal(data, &stored) != nil {
		return false
	}
	keys, known := actionKeys[stored.Action]
	return known && slices.Contains(kinds, change.Target.Kind) && (stored.Values == nil || OnlyKeys(stored.Values, keys))
}

// OnlyKeys reports whether a JSON object has no other keys than those given, which have spaces between them.
func OnlyKeys(object []byte, keys string) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return false
	}
	for _, key := range strings.Fields(keys) {
		delete(fields, key)
	}
	return len(fields) == 0
}
