package hpa

import (
	"strings"
	"testing"
)

func TestAutoscalerManifestIsParsedStrictly(t *testing.T) {
	t.Parallel()
	for manifest, want := range map[string]string{
		"maxreplicas: 3":                      "unknown field",
		"maxReplicas: 3\nmaxReplicas: 4":      "already set",
		"maxReplicas: many":                   "cannot unmarshal",
		"maxReplicas: 2.5":                    "cannot unmarshal",
		"maxReplicas: 99999999999":            "cannot unmarshal",
		"maxReplicas: 3\n---\nmaxReplicas: 4": "more than one document",
		"# nothing":                           "empty",
		"- 1":                                 "spec's fields",
		"maxReplicas: [":                      "line 1",
		"minReplicas: &n 3\nmaxReplicas: *n":  "alias",
		"<<: {maxReplicas: 3}":                "merge",
		"maxReplicas: !!binary Mw==":          "tag",
		"metrics: [{external: {target: {value: 1e-999999999}}}]":        "must be a quantity",
		"metrics: " + strings.Repeat("[", 50) + strings.Repeat("]", 50): "nested",
		strings.Repeat("#", maxManifestBytes+1):                         "the limit is",
	} {
		if _, err := ParseSpec(manifest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", manifest, err, want)
		}
	}
	if _, err := ParseSpec("metrics: [{external: {metric: {selector: {matchLabels: {value: high}}}, target: {value: 1.5Gi}}}]"); err != nil {
		t.Errorf("a label that is named value: %v", err)
	}
}
