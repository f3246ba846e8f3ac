package rollouts_test

import (
	"fmt"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
)

// bareSpec leaves out many fields that the API server fills in on a ReplicaSet.
const bareSpec = `serviceAccountName: api,
 initContainers: [{name: init, image: "registry:5000/shop/init"}],
 containers: [{name: app, image: "shop/app:1", ports: [{containerPort: 80}], resources: {requests: {cpu: "0.5"}},
  env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
  readinessProbe: {httpGet: {port: 80}}, livenessProbe: {grpc: {port: 81}}, lifecycle: {preStop: {httpGet: {port: 80}}}}],
 volumes: [{name: a, secret: {secretName: a}}, {name: b, hostPath: {path: /b}}, {name: c},
  {name: d, projected: {sources: [{serviceAccountToken: {path: token}}]}}]`

func TestAResumeIsDoneOnlyAtTheWholeTemplate(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	r.InstallCRDs(addons.Rollouts)
	r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationRollouts}})
	r.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: api},
 spec: {replicas: 0, paused: true, selector: {matchLabels: {app: api}}, strategy: {canary: {}},
  template: {metadata: {labels: {app: api}}, spec: {nodeSelector: {disk: fast}, ` + bareSpec + `}}}}`)
	api := actions.Target{Namespace: r.Name, Kind: actions.KindRollout, Name: "api"}
	watch := r.Write(api, actions.Pause{})
	r.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: api-old, labels: {app: api, rollouts-pod-template-hash: old},
  annotations: {rollout.argoproj.io/ephemeral-metadata: '{"labels":{"role":"stable"}}'},
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: api, uid: %q, controller: true}]},
 spec: {replicas: 0, selector: {matchLabels: {app: api}},
  template: {metadata: {labels: {app: api, role: stable, rollouts-pod-template-hash: old}}, spec: {%s}}}}`,
		watch.Plan.Change.Target.UID, bareSpec))
	r.Merge(api, `{"status":{"observedGeneration":"2","phase":"Healthy","stableRS":"old","currentPodHash":"old"}}`, "status")

	trail := r.Follow(watch)
	trail.Reaches(actions.Working, "waiting for Argo Rollouts")
	r.Merge(api, `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`)
	r.Merge(api, `{"status":{"observedGeneration":"3"}}`, "status")
	trail.EndsIn(actions.Done, "0/0 ready")
}
