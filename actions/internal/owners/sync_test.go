package owners

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestASyncGivesItsOwnError(t *testing.T) {
	t.Parallel()
	const (
		upgradeFailed = `{type: Released, status: "False", reason: UpgradeFailed, message: hook timed out}`
		rolledBack    = `{type: Ready, status: "False", reason: RollbackSucceeded, message: rollback succeeded},
			{type: Remediated, status: "True", reason: RollbackSucceeded, message: rollback succeeded}`
		hook = `syncResult: {resources: [{kind: Job, namespace: shop, name: migrate, hookPhase: Failed, message: backoff limit},
			{kind: Job, namespace: vault, name: seal, hookPhase: Failed, message: hidden}, {kind: Service, namespace: shop, status: Synced}]}`
	)
	for _, each := range []struct{ kind, status, want string }{
		{"Kustomization", `conditions: [{type: Ready, status: "False", reason: BuildFailed, message: no such file}]`, "no such file"},
		{"Kustomization", `conditions: [{type: Ready, status: Unknown, reason: Progressing}]`, ""},
		{"HelmRelease", `conditions: [` + rolledBack + `, ` + upgradeFailed + `]`, "hook timed out | undone"},
		{
			"HelmRelease",
			`conditions: [` + rolledBack + `, {type: Released, status: "True"}, {type: TestSuccess, status: "False", message: no 200}]`,
			"no 200 | undone",
		},
		{"HelmRelease", `conditions: [{type: Ready, status: "False", reason: NoSource, message: no chart}, ` + upgradeFailed + `]`, "no chart"},
		{"HelmRelease", `conditions: [{type: Ready, status: Unknown}, {type: Stalled, status: "True"}, ` + upgradeFailed + `]`, "hook timed out"},
		{"HelmRelease", `conditions: [{type: Ready, status: Unknown, reason: Progressing}, ` + upgradeFailed + `]`, ""},
		{"Application", `operationState: {phase: Failed, message: tasks failed, ` + hook + `}`, "tasks failed | Job “migrate”: backoff limit."},
		{"Application", `operationState: {phase: Running, retryCount: 2, message: webhook denied}`, "webhook denied | retrying"},
		{"Application", `operationState: {phase: Running, message: waiting for a hook}`, ""},
		{"Application", `conditions: [{type: ComparisonError, message: bad template}]`, "bad template"},
	} {
		data, err := yaml.YAMLToJSON([]byte("{kind: " + each.kind + ", operation: {}, status: {" + each.status + "}}"))
		config := new(unstructured.Unstructured)
		if err != nil || config.UnmarshalJSON(data) != nil {
			t.Fatal(each.status, err)
		}
		sync := SyncOf(config)
		got := append([]string{sync.Message}, sync.FailuresIn("shop")...)
		if sync.Undone {
			got = append(got, "undone")
		}
		if sync.Retrying {
			got = append(got, "retrying")
		}
		if strings.Join(got, " | ") != each.want || sync.Failed != (each.want != "") {
			t.Errorf("%s with %s: got %+v, want %q", each.kind, each.status, sync, each.want)
		}
	}
}
