package owners

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAppliedCommit(t *testing.T) {
	t.Parallel()
	hashes := strings.NewReplacer("OLD", strings.Repeat("a", 40), "NEW", strings.Repeat("b", 40), "DIGEST", strings.Repeat("c", 64))
	const attempted = `lastAppliedRevision: "main@sha1:OLD", lastAttemptedRevision: "main@sha1:NEW"`
	for manifest, want := range map[string]string{
		`{kind: Kustomization, status: {` + attempted + `}}`:                                                   "OLD",
		`{kind: Kustomization, status: {` + attempted + `, conditions: [{reason: HealthCheckFailed}]}}`:        "NEW",
		`{kind: Kustomization, status: {lastAppliedRevision: "v1@sha256:DIGEST"}}`:                             "",
		`{kind: HelmRelease, status: {lastAttemptedRevision: 1.2.3}}`:                                          "",
		`{kind: Application, status: {sync: {status: Synced, revision: NEW}, history: [{revision: OLD}]}}`:     "NEW",
		`{kind: Application, status: {sync: {status: OutOfSync, revision: NEW}, history: [{revision: OLD}]}}`:  "OLD",
		`{kind: Application, status: {sync: {status: OutOfSync, revision: NEW}}}`:                              "",
		`{kind: Application, status: {sync: {status: Synced, revision: 1.2.3}, history: [{revision: 1.2.3}]}}`: "",
	} {
		var config unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(hashes.Replace(manifest)), &config.Object); err != nil {
			t.Fatal(err)
		}
		if got := AppliedCommit(&config); got != hashes.Replace(want) {
			t.Errorf("%s: got %q, want %s", manifest, got, want)
		}
	}
}
