package scaling_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestPlansSayWhatAQuotaHasNoRoomFor(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationQuotas)
	// The requests come from the LimitRange, so the template alone would show none. The second quota is about other pods.
	r.Apply(`
{apiVersion: v1, kind: LimitRange, metadata: {name: usual}, spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {requests.cpu: 450m}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: batch}, spec: {hard: {pods: "0"}, scopes: [Terminating]}}`)
	web := r.Start(actions.KindDeployment, "web", "replicas: 2")
	kubetest.Eventually(t, "the quota to count both pods", func() bool {
		quota, err := r.Client.CoreV1().ResourceQuotas(r.Name).Get(t.Context(), "compute", metav1.GetOptions{})
		return err == nil && quota.Status.Used.Name("requests.cpu", resource.DecimalSI).String() == "200m"
	})

	if plan := r.Plan(web, actions.Scale{To: 4}); len(plan.Warnings) > 0 {
		t.Errorf("a scale that fits has the warnings %q", plan.Warnings)
	}
	resize := r.Plan(web, actions.Resize{CPU: actions.Size{Request: new(resource.MustParse("300m"))}})
	r.ExpectSaid(resize.Warnings, "“compute” has room to resize only 1 of the 2 pods: requests.cpu has 250m left of 450m, and this needs 400m")

	scale := r.Write(web, actions.Scale{To: 6})
	r.ExpectSaid(scale.Plan.Warnings, "“compute” has room for only 4 of the 6 pods")
	r.Follow(scale).Reaches(actions.Stalled, "exceeded quota")
	if pods := r.PodUIDs(); len(pods) != 4 || !scale.Plan.Confirm {
		t.Errorf("the server made room for %d pods, and Confirm is %t", len(pods), scale.Plan.Confirm)
	}
}

// Each forecast is checked against the number of pods that the real admission lets in.
func TestTheForecastFromZeroIsWhatTheServerDoes(t *testing.T) {
	t.Parallel()
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	for name, test := range map[string]struct {
		kind                       actions.Kind
		hard, sizes, spec, objects string
		fit                        int
	}{
		"a limit implies a request": {kind: actions.KindDeployment, hard: "requests.cpu: 2", sizes: "limits: {cpu: 800m}", fit: 2},
		"a LimitRange gives defaults": {
			kind: actions.KindDeployment, hard: "limits.memory: 1Gi", fit: 3,
			objects: "{apiVersion: v1, kind: LimitRange, metadata: {name: usual}, spec: {limits: [{type: Container, default: {memory: 300Mi}}]}}",
		},
		"claims count, unless they were kept": {
			kind: actions.KindStatefulSet, hard: "requests.storage: 2Gi", spec: "podManagementPolicy: Parallel, " + claims + ",", fit: 2,
			objects: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-web-0}, " +
				"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationQuotas, actions.IntegrationVolumes}})
			r.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: web},
  spec: {replicas: 0, selector: {matchLabels: {app: web}}, %s
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "shop/app:1", resources: {%s}}]}}}}`,
				test.kind, test.spec, test.sizes))
			if test.objects != "" {
				r.Apply(test.objects)
			}
			applyQuota(r, test.hard)
			scale := r.Write(actions.Target{Namespace: r.Name, Kind: test.kind, Name: "web"}, actions.Scale{To: 4})
			r.ExpectSaid(scale.Plan.Warnings, fmt.Sprintf("room for only %d of the 4 pods", test.fit))
			kubetest.Eventually(t, "the server to let as many in, and refuse the next", func() bool {
				events, err := r.Client.CoreV1().Events(r.Name).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
				return err == nil && len(events.Items) > 0 && len(r.PodUIDs()) == test.fit
			})
		})
	}
}

func TestRolloutsAndMinimumsAreForecastToo(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationQuotas)
	web := r.Start(actions.KindDeployment, "web", "replicas: 2")
	r.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {minReplicas: 2, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	applyQuota(r, "pods: 2")
	r.ExpectSaid(r.Plan(web, actions.Bounds{Min: new(int32(4))}).Warnings, "room for only 2 of the 4 pods")
	r.Patch(web, `{"spec": {"strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}}}}`)
	r.ExpectSaid(r.Plan(web, actions.Restart{}).Warnings, "room for 0 of 1 extra pod, so the rollout will be slower")
	r.Patch(web, `{"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 0}}}}`)
	restart := r.Write(web, actions.Restart{})
	r.ExpectSaid(restart.Plan.Warnings, "the rollout will stall: pods has 0 left of 2")
	r.Follow(restart).Reaches(actions.Stalled, "exceeded quota")
}

// applyQuota returns once the quota's use has been counted.
func applyQuota(r *actionstest.Rig, hard string) {
	r.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {" + hard + "}}}")
	kubetest.Eventually(r.T, "the quota to be counted", func() bool {
		quota, err := r.Client.CoreV1().ResourceQuotas(r.Name).Get(r.T.Context(), "team", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})
}
