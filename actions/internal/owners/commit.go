package owners

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// commitAtEnd matches a commit as Argo CD writes it, or as Flux does after the branch: main@sha1:…, or main/… in old releases. An OCI
// artifact's digest is longer, and a chart's version is no hash.
var commitAtEnd = regexp.MustCompile(`(?:^|[/:])([0-9a-f]{40})$`)

// AppliedCommit returns the commit that a Kustomization or an Application last applied, or nothing. That is not always its [Revision],
// which it may have failed to apply, or only have compared.
func AppliedCommit(config *unstructured.Unstructured) string {
	status, _ := config.Object["status"].(map[string]any)
	revision := cmp.Or(text(status, "lastAppliedOriginRevision"), text(status, "lastAppliedRevision"))
	for _, condition := range entries(status, "conditions") {
		// Health is checked after all has been applied, and until it passes the revision counts as only attempted.
		if text(condition, "reason") == "HealthCheckFailed" || text(condition, "type") == "Healthy" && text(condition, "status") != "True" {
			revision = text(status, "lastAttemptedRevision")
		}
	}
	if history := entries(status, "history"); config.GetKind() == string(Application) && len(history) > 0 {
		revision = text(history[len(history)-1], "revision")
	}
	if text(status, "sync", "status") == "Synced" {
		revision = text(status, "sync", "revision")
	}
	if match := commitAtEnd.FindStringSubmatch(revision); match != nil {
		return match[1]
	}
	return ""
}
