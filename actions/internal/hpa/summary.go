package hpa

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// maxSpecSummary bounds, in characters, each text in a [Summary].
const maxSpecSummary = 160

// Summary is a spec in bounded size: the digest tells that the spec has changed, and the other fields how. It is stored with changes, as
// actions.SeenAutoscaler.
type Summary struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
	// CPU is the target utilisation in percent, or zero if there is none.
	CPU int32 `json:"cpu,omitempty"`
	// Scales, Metrics and Behavior sum up the rest of the spec.
	Scales   string `json:"ref,omitempty"`
	Metrics  string `json:"met,omitempty"`
	Behavior string `json:"beh,omitempty"`
	Digest   string `json:"sum"`
}

// Summarize sums up a spec.
func Summarize(spec autoscalingv2.HorizontalPodAutoscalerSpec) Summary {
	summary := Summary{
		Min:      ptr.Deref(spec.MinReplicas, 1),
		Max:      spec.MaxReplicas,
		Scales:   phrase.Shorten(spec.ScaleTargetRef.Kind+" "+spec.ScaleTargetRef.Name, maxSpecSummary),
		Behavior: phrase.Shorten(describeBehavior(spec.Behavior), maxSpecSummary),
	}
	var others []string
	cpu := CPUIndex(spec.Metrics)
	for i, metric := range spec.Metrics {
		name, goal := metricGoal(metric)
		if i == cpu {
			summary.CPU = *goal.AverageUtilization
			continue
		}
		others = append(others, name+" "+describeGoal(goal))
	}
	summary.Metrics = phrase.Shorten(strings.Join(others, ", "), maxSpecSummary)
	encoded, _ := spec.Marshal() // Protobuf with sorted maps: it is stable, and cannot fail.
	sum := sha256.Sum256(encoded)
	summary.Digest = hex.EncodeToString(sum[:8])
	return summary
}

// Bounds words the bounds and the CPU target.
func (s Summary) Bounds() string {
	text := fmt.Sprintf("%d–%d replicas", s.Min, s.Max)
	if s.CPU != 0 {
		text += fmt.Sprintf(", CPU target %d%%", s.CPU)
	}
	return text
}

// EditsTo lists what differs in next.
func (s Summary) EditsTo(next Summary) []phrase.Edit {
	var edits []phrase.Edit
	for _, field := range Fields {
		if from, to := field.Of(s), field.Of(next); from != to {
			edits = append(edits, field.Edit(from, to))
		}
	}
	for _, edit := range []phrase.Edit{
		{Field: "Target", From: s.Scales, To: next.Scales},
		{Field: "Other metrics", From: s.Metrics, To: next.Metrics},
		{Field: "Behavior", From: s.Behavior, To: next.Behavior},
	} {
		if edit.From != edit.To {
			edits = append(edits, phrase.Edit{Field: edit.Field, From: cmp.Or(edit.From, "none"), To: cmp.Or(edit.To, "none")})
		}
	}
	return edits
}

// ChangedKeys names the fields of the spec that differ or, where the summaries do not tell, may differ.
func (s Summary) ChangedKeys(next Summary) []string {
	var keys []string
	for _, field := range Fields {
		if field.Of(s) != field.Of(next) {
			keys = append(keys, field.Key())
		}
	}
	switch {
	case s.Scales != next.Scales:
		keys = append(keys, "scaleTargetRef")
	case s.Behavior != next.Behavior:
		keys = append(keys, "behavior")
	case len(keys) == 0 && s.Digest != next.Digest:
		keys = append(keys, "metrics")
	}
	return keys
}

// KeepsAnEdit reports whether now still has any of the edits that led from before to s. Where the summaries show no edit, it may.
func (s Summary) KeepsAnEdit(before, now Summary) bool {
	made, standing := before.EditsTo(s), before.EditsTo(now)
	return len(made) == 0 || slices.ContainsFunc(made, func(edit phrase.Edit) bool { return slices.Contains(standing, edit) })
}

func describeBehavior(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) string {
	if behavior == nil {
		return ""
	}
	return "up " + describeScalingRules(behavior.ScaleUp) + ", down " + describeScalingRules(behavior.ScaleDown)
}

func describeScalingRules(rules *autoscalingv2.HPAScalingRules) string {
	if rules == nil {
		return "as usual"
	}
	if ptr.Deref(rules.SelectPolicy, "") == autoscalingv2.DisabledPolicySelect {
		return "never"
	}
	var policies []string
	for _, policy := range rules.Policies {
		unit := " pods"
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			unit = "%"
		}
		policies = append(policies, fmt.Sprintf("%d%s/%ds", policy.Value, unit, policy.PeriodSeconds))
	}
	text := strings.Join(policies, " or ")
	if window := ptr.Deref(rules.StabilizationWindowSeconds, 0); window > 0 {
		text += fmt.Sprintf(" after %ds", window)
	}
	return text
}

// RulesDigest is the digest of all of a spec but its bounds and its CPU target.
func RulesDigest(spec autoscalingv2.HorizontalPodAutoscalerSpec) string {
	spec = *spec.DeepCopy()
	spec.MinReplicas, spec.MaxReplicas = nil, 0
	if cpu := CPUIndex(spec.Metrics); cpu >= 0 {
		spec.Metrics = slices.Delete(spec.Metrics, cpu, cpu+1)
	}
	return Summarize(spec).Digest
}
