package actions_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const (
	resizeImage    = "registry.k8s.io/pause:3.10"
	burstableSize  = "{requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 128Mi}}"
	guaranteedSize = "{requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 100m, memory: 64Mi}}"
	restartOnCPU   = "resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]"
)

// resizeRig is a rig whose Cluster has only the chart's rights.
type resizeRig struct {
	*rig
}

func newResizeRig(t *testing.T) *resizeRig {
	t.Helper()
	rig := newResizeRigOnAnyVersion(t)
	if rig.Minor < 33 {
		t.Skip("resizing needs Kubernetes 1.33")
	}
	return rig
}

func newResizeRigOnAnyVersion(t *testing.T) *resizeRig {
	t.Helper()
	rig := &resizeRig{rig: newRig(t)}
	rig.useChartRights()
	return rig
}

// resizee describes the pods of a test. Its fields are YAML; the last three are entries of a map.
type resizee struct {
	resources                    string
	annotations, container, spec string
}

func (r resizee) podSpec() string {
	container := fmt.Sprintf("{name: app, image: %q, resources: %s, %s}", resizeImage, cmp.Or(r.resources, burstableSize), r.container)
	return fmt.Sprintf("{terminationGracePeriodSeconds: 1, containers: [%s], %s}", container, r.spec)
}

// statefulSet makes the pods db-0, db-1 and so on.
func (rig *resizeRig) statefulSet(replicas int, pods resizee) actions.Target {
	rig.t.Helper()
	return rig.workload(actions.KindStatefulSet, fmt.Sprintf("replicas: %d, podManagementPolicy: Parallel, serviceName: db", replicas), pods)
}

func (rig *resizeRig) workload(kind actions.Kind, spec string, pods resizee) actions.Target {
	rig.t.Helper()
	rig.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: db}
spec: {%s, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}, annotations: {%s}}, spec: %s}}
`, kind, spec, pods.annotations, pods.podSpec()))
	rig.WaitReady(strings.ToLower(string(kind)), "db")
	return actions.Target{Namespace: rig.Name, Kind: kind, Name: "db"}
}

func (rig *resizeRig) barePod(name string, pod resizee) actions.Target {
	rig.t.Helper()
	rig.createPod(name, pod)
	rig.WaitReady("pod", name)
	return rig.podTarget(name)
}

func (rig *resizeRig) createPod(name string, pod resizee) {
	rig.t.Helper()
	rig.Apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, annotations: {%s}}\nspec: %s", name, pod.annotations,
		pod.podSpec()))
}

func (rig *resizeRig) podTarget(name string) actions.Target {
	return actions.Target{Namespace: rig.Name, Kind: actions.KindPod, Name: name}
}

func (rig *resizeRig) pod(name string) *corev1.Pod {
	rig.t.Helper()
	pod, err := rig.Client.CoreV1().Pods(rig.Name).Get(rig.t.Context(), name, metav1.GetOptions{})
	rig.must(err)
	return pod
}

func (rig *resizeRig) deletePod(name string) {
	rig.t.Helper()
	if err := rig.Client.CoreV1().Pods(rig.Name).Delete(rig.t.Context(), name, metav1.DeleteOptions{}); err != nil {
		rig.t.Fatal(err)
	}
}

func (rig *resizeRig) patchPod(name, patch string, subresource ...string) {
	rig.t.Helper()
	_, err := rig.Client.CoreV1().Pods(rig.Name).
		Patch(rig.t.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "rival"}, subresource...)
	rig.must(err)
}

// rivalResizes sets a pod's CPU request as somebody else.
func (rig *resizeRig) rivalResizes(name, request string) {
	rig.t.Helper()
	rig.patchPod(name, `{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"`+request+`"}}}]}}`, "resize")
}

// expectCPU checks the specs of db-0, db-1 and so on, each given as "request/limit".
func (rig *resizeRig) expectCPU(want ...string) {
	rig.t.Helper()
	for i := range want {
		resources := rig.pod(fmt.Sprint("db-", i)).Spec.Containers[0].Resources
		if got := resources.Requests.Cpu().String() + "/" + resources.Limits.Cpu().String(); got != want[i] {
			rig.t.Errorf("db-%d has CPU %s, want %s", i, got, want[i])
		}
	}
}

// sized reads "request", "request/limit" or "/limit".
func sized(text string) actions.Size {
	parse := func(amount string) *resource.Quantity {
		if amount == "" {
			return nil
		}
		return new(resource.MustParse(amount))
	}
	request, limit, _ := strings.Cut(text, "/")
	return actions.Size{Request: parse(request), Limit: parse(limit)}
}

func resizeCPU(target actions.Target, size string) actions.Change {
	return actions.Change{Target: target, Action: actions.Resize{CPU: sized(size)}}
}

func resizeMemory(target actions.Target, size string) actions.Change {
	return actions.Change{Target: target, Action: actions.Resize{Memory: sized(size)}}
}

// plan returns the plan as another process would read it back. Unlike other changes, a pinned
// resize need not fit a button.
func (rig *resizeRig) plan(change actions.Change) actions.Plan {
	rig.t.Helper()
	plan, err := rig.cluster.Plan(rig.t.Context(), change)
	if err != nil {
		rig.t.Fatalf("plan: %v", err)
	}
	stored, err := json.Marshal(plan)
	rig.must(err)
	var read actions.Plan
	if err := json.Unmarshal(stored, &read); err != nil {
		rig.t.Fatal(err)
	}
	return read
}

func (rig *resizeRig) refuses(change actions.Change, reason actions.Reason, words ...string) *actions.Refusal {
	rig.t.Helper()
	_, err := rig.cluster.Plan(rig.t.Context(), change)
	return rig.expectRefusal(err, reason, words...)
}

func (rig *resizeRig) offered(offers []actions.Offer, label string) actions.Change {
	rig.t.Helper()
	i := slices.IndexFunc(offers, func(offer actions.Offer) bool { return offer.Label == label })
	if i < 0 {
		rig.t.Fatalf("%q is not among %+v", label, offers)
	}
	return offers[i].Change
}

// apply returns what to follow, with Apply's last report.
func (rig *resizeRig) apply(plan actions.Plan) actions.Watch {
	rig.t.Helper()
	watch := actions.Watch{Plan: plan}
	var err error
	watch.Receipt, err = rig.cluster.Apply(rig.t.Context(), plan, func(progress actions.Progress) { watch.Last = progress })
	if err != nil {
		rig.t.Fatalf("apply: %v", err)
	}
	watch.Deadline = time.Now().Add(5 * time.Minute)
	return watch
}

// complete takes a change all the way to Done.
func (rig *resizeRig) complete(change actions.Change) (actions.Plan, actions.Progress) {
	rig.t.Helper()
	plan := rig.plan(change)
	return plan, rig.follow(rig.apply(plan)).reaches(actions.Done, "")
}

func (rig *resizeRig) awaitReplacement(name string, old types.UID) {
	rig.t.Helper()
	kubetest.Eventually(rig.t, "another "+name, func() bool {
		pod, err := rig.Client.CoreV1().Pods(rig.Name).Get(rig.t.Context(), name, metav1.GetOptions{})
		return err == nil && pod.UID != old
	})
	rig.WaitReady("pod", name)
}

// quota waits until the quota is in force, which is once its controller has counted.
func (rig *resizeRig) quota(cpuRequests, used string) {
	rig.t.Helper()
	rig.Apply("apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute}\nspec: {hard: {requests.cpu: " + cpuRequests + "}}")
	kubetest.Eventually(rig.t, "the quota to be counted", func() bool {
		quota, err := rig.Client.CoreV1().ResourceQuotas(rig.Name).Get(rig.t.Context(), "compute", metav1.GetOptions{})
		return err == nil && new(quota.Status.Used[corev1.ResourceRequestsCPU]).String() == used
	})
}

// awaitRefusal is for admission, which learns of a new rule through a cache.
func (rig *resizeRig) awaitRefusal(change actions.Change, reason actions.Reason, words ...string) *actions.Refusal {
	rig.t.Helper()
	kubetest.Eventually(rig.t, "a refusal", func() bool {
		_, err := rig.cluster.Plan(rig.t.Context(), change)
		return err != nil
	})
	return rig.refuses(change, reason, words...)
}

// until waits for a latest report of which something holds.
func (tr *trail) until(what string, holds func(actions.Progress) bool) (last actions.Progress) {
	tr.t.Helper()
	kubetest.Eventually(tr.t, what, func() bool {
		reports, ended := tr.snapshot()
		if len(reports) > 0 {
			last = reports[len(reports)-1]
		}
		if ended && !holds(last) {
			tr.t.Fatalf("Follow ended before %s", what)
		}
		return holds(last)
	})
	return last
}
