package deploy

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// integrationStops use the integrations that are on by default. No add-on's controller runs, so a card may stay in progress.
func integrationStops() []stop {
	return []stop{
		{"view", "show job/once", nil, "once"},
		{"view", "why svc/outside", nil, "has no endpoints"},
		{"view", "why pvc/data", nil, "is bound"},
		{"expand", "expand data 2Gi", []string{"Confirm"}, "Done · Expand data"},
		{"suspend", "suspend nightly", nil, "Done · Suspend"},
		{"stop", "stop hung", []string{"Confirm"}, "Done · Stop hung"},
		{"clear", "clear hung", []string{"Confirm"}, "Done · Clear hung"},
		{"autoscale", "hpa so/queue max=7", nil, "→ 7"},
		{"scale", "scale ro/api 2", nil, "In progress · Scale api"},
		{"promote", "rollout abort api", []string{"Confirm"}, "In progress · Abort api"},
		{"pause", "pause api", nil, "Pause api"},
		{"hold", "hold hpa/of-retrying", []string{"Confirm"}, "In force · Hold of-retrying"},
		{"hold", "hold hpa/of-kustomization", nil, "In force · Hold"},
		{"hold", "hold hpa/of-helmrelease", nil, "In force · Hold"},
	}
}

// stockClaim makes the claim "data", and waits until it is bound.
func (r *release) stockClaim(t *testing.T) {
	t.Helper()
	r.apply(t, r.shop, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	kubetest.Eventually(t, "the claim to be bound", func() bool {
		claim, err := r.Client.CoreV1().PersistentVolumeClaims(r.shop).Get(t.Context(), "data", metav1.GetOptions{})
		return err == nil && claim.Status.Phase == corev1.ClaimBound
	})
}

func (r *release) stockIntegrations(t *testing.T) {
	t.Helper()
	r.stockClaim(t)
	r.apply(t, r.shop, "apiVersion: v1\nkind: Service\nmetadata: {name: outside}\nspec: {clusterIP: None}")
	for _, addon := range []addons.Addon{addons.Flux, addons.KEDA, addons.Rollouts} {
		must(t, addons.InstallCRDs(t.Context(), r.Config, addon))
	}
	ofFlux := func(name, group string) string {
		const marks = "of-%s, labels: {%s.toolkit.fluxcd.io/name: %[1]s, %[2]s.toolkit.fluxcd.io/namespace: %s}"
		return autoscaler(fmt.Sprintf(marks, name, group, r.shop))
	}
	r.apply(t, r.shop, cronJob("nightly"), ofFlux("kustomization", "kustomize"), ofFlux("helmrelease", "helm"), ofFlux("retrying", "helm"), `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: retrying}
spec: {interval: 1m, chartRef: {kind: HelmChart, name: retrying}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: queue}
spec: {scaleTargetRef: {name: absent}, triggers: [{type: cpu, metadata: {value: "50"}}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  strategy: {canary: {steps: [{pause: {}}]}}
  template: {metadata: {labels: {app: api}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: roomy}, spec: {hard: {count/daemonsets.apps: "99"}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hung}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}`)
	const failed = `{"status": {"conditions": [
		{"type": "Released", "status": "False", "reason": "UpgradeFailed", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`
	must(t, r.Client.CoreV1().RESTClient().Patch(types.MergePatchType).
		AbsPath("/apis/helm.toolkit.fluxcd.io/v2/namespaces", r.shop, "helmreleases/retrying/status").
		Body([]byte(failed)).Do(t.Context()).Error())
	const updating = `{"status": {"observedGeneration": "2", "currentPodHash": "new", "stableRS": "old", "currentStepIndex": 0}}`
	must(t, r.Client.CoreV1().RESTClient().Patch(types.MergePatchType).
		AbsPath("/apis/argoproj.io/v1alpha1/namespaces", r.shop, "rollouts/api/status").Body([]byte(updating)).Do(t.Context()).Error())
}
