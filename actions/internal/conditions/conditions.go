// Package conditions reads the status of a custom resource that Deckhand knows nothing else about. It does no I/O.
//
// Nothing says whether a condition is good when it is true, so this goes by the conventions of their names. One that follows none is
// neither passing nor failing.
package conditions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Outcome is what one condition says of its object.
type Outcome int

// The outcomes of a condition.
const (
	// Neutral is a condition that is not known to be good or bad.
	Neutral Outcome = iota
	Passing
	// Undecided is one whose status is Unknown, or that passed for an earlier spec.
	Undecided
	Failing
)

// Condition is one entry of status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
	Since                         time.Time
	Outcome                       Outcome
}

// The endings of the types that are bad when they are true, and of those that are good. "NotReady" ends like both, so bad comes first.
var (
	badWhenTrue = []string{
		"notready", "unavailable", "unhealthy", "degraded", "failed", "failure", "failing", "error", "errors", "stalled", "pressure", "invalid",
		"denied", "expired",
	}
	goodWhenTrue = []string{
		"ready", "available", "healthy", "synced", "succeeded", "success", "successful", "reconciled", "established", "accepted", "programmed",
		"resolvedrefs", "released", "continuousarchiving",
	}
)

// Of returns the object's conditions, the failing ones first.
func Of(object *unstructured.Unstructured) []Condition {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	entries, _ := value.([]any)
	observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	var all []Condition
	for _, each := range entries {
		entry, _ := each.(map[string]any)
		text := func(key string) string {
			value, _ := entry[key].(string)
			return value
		}
		c := Condition{Type: text("type"), Status: text("status"), Reason: text("reason"), Message: text("message")}
		if c.Type == "" {
			continue
		}
		c.Since, _ = time.Parse(time.RFC3339, text("lastTransitionTime")) // Zero stands for not known.
		c.Outcome = c.judge()
		// Some controllers leave the generation of a condition alone while its status stays the same, so the newer of the two counts.
		own, _ := entry["observedGeneration"].(int64)
		if seen := max(own, observed); c.Outcome == Passing && observed > 0 && seen < object.GetGeneration() {
			c.Outcome = Undecided
		}
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b Condition) int { return int(b.Outcome - a.Outcome) })
	return all
}

func (c Condition) judge() Outcome {
	var bad string
	switch {
	case endsInAny(c.Type, badWhenTrue):
		bad = "True"
	case endsInAny(c.Type, goodWhenTrue):
		bad = "False"
	case c.Status == "False" && endsInAny(c.Reason, []string{"failed"}):
		return Failing // A Certificate whose renewal fails is still Ready, and only Issuing tells.
	default:
		return Neutral
	}
	switch c.Status {
	case bad:
		return Failing
	case "True", "False":
		return Passing
	}
	return Undecided
}

func endsInAny(text string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(text), ending) })
}

// Brief is as in "Ready is False".
func (c Condition) Brief() string {
	const mostText = 80
	return phrase.Shorten(c.Type+" is "+c.Status, mostText)
}

// String is a sentence, as in "Ready is False (Expired): the certificate has expired."
func (c Condition) String() string {
	lead := c.Brief()
	if c.Reason != "" {
		lead += fmt.Sprintf(" (%s)", phrase.Shorten(c.Reason, phrase.MaxQuote/4))
	}
	return phrase.WithDetail(lead, c.Message)
}
