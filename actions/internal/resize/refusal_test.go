package resize_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
)

func TestResizeUnsupported(t *testing.T) {
	t.Parallel()
	rig := newResizeRigOnAnyVersion(t)
	if rig.Minor >= 33 {
		t.Skip("needs a cluster without pods/resize: set DECKHAND_KUBE_VERSION=1.32")
	}
	refusal := rig.refuses(resizeCPU(rig.statefulSet(1, resizee{}), "150m"), actions.Invalid, "no pods/resize", "1.33")
	rig.expectCPU("100m/200m")
	rig.complete(rig.offered(refusal.Offers, "Change the template"))
	rig.expectCPU("150m/200m")
}

func TestResizeRefusesNonsense(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	pod := rig.barePod("web", resizee{})
	rig.refuses(resizeCPU(pod, "4/2"), actions.Invalid, "above the limit", "Raise the limit too")
	rig.refuses(resizeCPU(pod, "0"), actions.Invalid, "above zero")
	rig.refuses(actions.Change{Target: pod, Action: actions.Resize{CPU: actionstest.Sized("1"), Pods: -1}}, actions.Invalid, "at least one")
	rig.refuses(resizeCPU(rig.podTarget("absent"), "1"), actions.Gone, "does not exist")
	db := rig.statefulSet(0, resizee{})
	rig.refuses(resizeCPU(db, "1"), actions.Invalid, "has no pods")

	// A pinned resize reaches only the pods of its target.
	foreign := rig.plan(resizeCPU(pod, "150m")).Change
	foreign.Target = db
	rig.refuses(foreign, actions.Gone)
}

func TestResizeKeepsQOS(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	guaranteed := rig.barePod("guaranteed", resizee{resources: guaranteedSize})
	refusal := rig.refuses(resizeCPU(guaranteed, "100m/300m"), actions.Invalid, "QoS class, which is Guaranteed",
		"CPU request 300m, CPU limit 300m")
	rig.complete(rig.offered(refusal.Offers, "Use the nearest size"))

	almost := rig.barePod("almost", resizee{resources: "{requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 64Mi}}"})
	refusal = rig.refuses(resizeCPU(almost, "300m"), actions.Invalid, "which is Burstable", "CPU request 300m, CPU limit 301m")
	rig.complete(rig.offered(refusal.Offers, "Use the nearest size"))

	refusal = rig.refuses(resizeCPU(rig.statefulSet(1, resizee{resources: "{}"}), "100m"), actions.Invalid, "which is BestEffort")
	if len(refusal.Offers) != 1 {
		t.Errorf("offers: %+v", refusal.Offers)
	}
	rig.complete(rig.offered(refusal.Offers, "Change the template"))
	rig.expectCPU("100m/0")
}

func TestResizeRefusesKindsOfPod(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	node := "nodeName: " + rig.AddNode("4", "4Gi")
	rig.createPod("windows", resizee{spec: "os: {name: windows}, " + node})
	rig.refuses(resizeCPU(rig.podTarget("windows"), "150m"), actions.Invalid, "Windows pods cannot")
	rig.createPod("static", resizee{annotations: "kubernetes.io/config.mirror: abc", spec: node})
	rig.refuses(resizeCPU(rig.podTarget("static"), "150m"), actions.Invalid, "A static pod cannot")
}

func TestResizeLimitRange(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	rig.Apply("apiVersion: v1\nkind: LimitRange\nmetadata: {name: range}\nspec: {limits: [{type: Container, max: {cpu: 400m}}]}")
	db := rig.statefulSet(1, resizee{})
	refusal := rig.awaitRefusal(resizeCPU(db, "500m"), actions.Denied, "A LimitRange", "CPU request 400m, CPU limit 400m")
	rig.complete(rig.offered(refusal.Offers, "Use the nearest size"))
	rig.expectCPU("400m/400m")
}

func TestResizeQuota(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(2, resizee{})
	rig.quota("300m", "200m")
	refusal := rig.awaitRefusal(resizeCPU(db, "500m"), actions.Denied, "A ResourceQuota", "would work is CPU request 150m.")
	rig.complete(rig.offered(refusal.Offers, "Use the nearest size"))
	rig.expectCPU("150m/200m", "150m/200m")
}

func TestResizeAdmissionPolicy(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(2, resizee{})
	rig.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ` + rig.Name + `}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + rig.Name + `}}
  validations: [{expression: "object.metadata.name != 'db-0'", message: the primary keeps its size, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ` + rig.Name + `}
spec: {policyName: ` + rig.Name + `, validationActions: [Deny]}
`)
	t.Cleanup(func() {
		admission := rig.Client.AdmissionregistrationV1()
		_ = admission.ValidatingAdmissionPolicyBindings().Delete(context.Background(), rig.Name, metav1.DeleteOptions{})
		_ = admission.ValidatingAdmissionPolicies().Delete(context.Background(), rig.Name, metav1.DeleteOptions{})
	})
	refusal := rig.awaitRefusal(resizeCPU(db, "150m"), actions.Denied, "the primary keeps its size", "pod “db-0”, of 2")
	rig.complete(rig.offered(refusal.Offers, "Resize the others"))
	rig.expectCPU("100m/200m", "150m/200m")
}

func TestResizeWithoutTheVerb(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	pod := rig.barePod("web", resizee{})
	readOnly := `{"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}`
	_, err := rig.Client.RbacV1().Roles(rig.Name).
		Patch(t.Context(), install.RoleName(rig.Name), types.MergePatchType, []byte(readOnly), metav1.PatchOptions{})
	if err != nil {
		t.Fatal(err)
	}
	rig.awaitRefusal(resizeCPU(pod, "150m"), actions.Forbidden, "patch pods/resize")
}

// refuseWritesAfter lets so many real writes through, and fails the others in the transport.
func refuseWritesAfter(r *actionstest.Rig, allowed int32) {
	var writes atomic.Int32
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || writes.Add(1) <= allowed {
			return next.RoundTrip(request)
		}
		return nil, fmt.Errorf("fence: %w", &actions.Refusal{Reason: actions.Denied, Cause: "It is frozen.", Next: "Wait."})
	})
}

func TestARefusalFromTheTransportIsDefinite(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(3, resizee{})
	rig.Connect("", kube.Options{})
	refuseWritesAfter(rig.Rig, 0)
	for _, change := range []actions.Change{
		{Target: db, Action: actions.Scale{To: 2}}, {Target: db, Action: actions.Restart{}}, {Target: db, Action: actions.Delete{}},
		{Target: rig.podTarget("db-0"), Action: actions.Evict{}}, {Target: rig.podTarget("db-0"), Action: actions.DeletePod{}},
		resizeCPU(db, "150m"),
	} {
		rig.RefuseApply(rig.plan(change), actions.Denied, "It is frozen.")
	}

	plan := rig.plan(resizeCPU(db, "150m"))
	refuseWritesAfter(rig.Rig, 1)
	rig.TakeRequests()
	watch := rig.apply(plan)
	if requests := rig.TakeRequests(); strings.Contains(strings.Join(requests, " "), "db-2") {
		t.Errorf("it went on after the refusal: %v", requests)
	}
	rig.ExpectSaid([]string{rig.Follow(watch).EndsIn(actions.Failed, "1/3 applied, 2 failed").Cause}, "It is frozen.")
}
