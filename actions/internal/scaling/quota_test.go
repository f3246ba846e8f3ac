package scaling_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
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
