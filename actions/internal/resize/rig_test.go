package resize_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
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
	*actionstest.Rig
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
	rig := &resizeRig{Rig: actionstest.NewRig(t)}
	rig.UseChartRights()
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
	rig.T.Helper()
	return rig.workload(actions.KindStatefulSet, fmt.Sprintf("replicas: %d, podManagementPolicy: Parallel, serviceName: db", replicas), pods)
}

func (rig *resizeRig) workload(kind actions.Kind, spec string, pods resizee) actions.Target {
	rig.T.Helper()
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
	rig.T.Helper()
	rig.createPod(name, pod)
	rig.WaitReady("pod", name)
	return rig.podTarget(name)
}

func (rig *resizeRig) createPod(name string, pod resizee) {
	rig.T.Helper()
	rig.Apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, annotations: {%s}}\nspec: %s", name, pod.annotations,
		pod.podSpec()))
}

func (rig *resizeRig) podTarget(name string) actions.Target {
	return actions.Target{Namespace: rig.Name, Kind: actions.KindPod, Name: name}
}

func (rig *resizeRig) pod(name string) *corev1.Pod {
	rig.T.Helper()
	pod, err := rig.Client.CoreV1().Pods(rig.Name).Get(rig.T.Context(), name, metav1.GetOptions{})
	rig.Must(err)
	return pod
}

func (rig *resizeRig) deletePod(name string) {
	rig.T.Helper()
	if err := rig.Client.CoreV1().Pods(rig.Name).Delete(rig.T.Context(), name, metav1.DeleteOptions{}); err != nil {
		rig.T.Fatal(err)
	}
}

func (rig *resizeRig) patchPod(name, patch string, subresource ...string) {
	rig.T.Helper()
	_, err := rig.Client.CoreV1().Pods(rig.Name).
		Patch(rig.T.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "rival"}, subresource...)
	rig.Must(err)
}

// rivalResizes sets a pod's CPU request as somebody else.
func (rig *resizeRig) rivalResizes(name, request string) {
	rig.T.Helper()
	rig.patchPod(name, `{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"`+request+`"}}}]}}`, "resize")
}

// expectCPU checks the specs of db-0, db-1 and so on, each given as "request/limit".
func (rig *resizeRig) expectCPU(want ...string) {
	rig.T.Helper()
	for i := range want {
		resources := rig.pod(fmt.Sprint("db-", i)).Spec.Containers[0].Resources
		if got := resources.Requests.Cpu().String() + "/" + resources.Limits.Cpu().String(); got != want[i] {
			rig.T.Errorf("db-%d has CPU %s, want %s", i, got, want[i])
		}
	}
}

func resizeCPU(target actions.Target, size string) actions.Change {
	return actions.Change{Target: target, Action: actions.Resize{CPU: actionstest.Sized(size)}}
}

func resizeMemory(target actions.Target, size string) actions.Change {
	return actions.Change{Target: target, Action: actions.Resize{Memory: actionstest.Sized(size)}}
}

// plan returns the plan as another process would read it back. Unlike other changes, a pinned
// resize need not fit a button.
func (rig *resizeRig) plan(change actions.Change) actions.Plan {
	rig.T.Helper()
	plan, err := rig.Cluster.Plan(rig.T.Context(), change)
	if err != nil {
		rig.T.Fatalf("plan: %v", err)
	}
	stored, err := json.Marshal(plan)
	rig.Must(err)
	var read actions.Plan
	if err := json.Unmarshal(stored, &read); err != nil {
		rig.T.Fatal(err)
	}
	return read
}

func (rig *resizeRig) refuses(change actions.Change, reason actions.Reason, words ...string) *actions.Refusal {
	rig.T.Helper()
	_, err := rig.Cluster.Plan(rig.T.Context(), change)
	return rig.ExpectRefusal(err, reason, words...)
}

func (rig *resizeRig) offered(offers []actions.Offer, label string) actions.Change {
	rig.T.Helper()
	i := slices.IndexFunc(offers, func(offer actions.Offer) bool { return offer.Label == label })
	if i < 0 {
		rig.T.Fatalf("%q is not among %+v", label, offers)
	}
	return offers[i].Change
}

// apply returns what to follow, with Apply's last report.
func (rig *resizeRig) apply(plan actions.Plan) actions.Watch {
	rig.T.Helper()
	watch := actions.Watch{Plan: &plan}
	var err error
	watch.Receipt, err = rig.Cluster.Apply(rig.T.Context(), plan, func(progress actions.Progress) { watch.Last = progress })
	if err != nil {
		rig.T.Fatalf("apply: %v", err)
	}
	watch.Deadline = time.Now().Add(5 * time.Minute)
	return watch
}

// complete takes a change all the way to Done.
func (rig *resizeRig) complete(change actions.Change) (actions.Plan, actions.Progress) {
	rig.T.Helper()
	plan := rig.plan(change)
	return plan, rig.Follow(rig.apply(plan)).Reaches(actions.Done, "")
}

func (rig *resizeRig) awaitReplacement(name string, old types.UID) {
	rig.T.Helper()
	kubetest.Eventually(rig.T, "another "+name, func() bool {
		pod, err := rig.Client.CoreV1().Pods(rig.Name).Get(rig.T.Context(), name, metav1.GetOptions{})
		return err == nil && pod.UID != old
	})
	rig.WaitReady("pod", name)
}

// quota waits until the quota is in force, which is once its controller has counted.
func (rig *resizeRig) quota(cpuRequests, used string) {
	rig.T.Helper()
	rig.Apply("apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute}\nspec: {hard: {requests.cpu: " + cpuRequests + "}}")
	kubetest.Eventually(rig.T, "the quota to be counted", func() bool {
		quota, err := rig.Client.CoreV1().ResourceQuotas(rig.Name).Get(rig.T.Context(), "compute", metav1.GetOptions{})
		return err == nil && new(quota.Status.Used[corev1.ResourceRequestsCPU]).String() == used
	})
}

// awaitRefusal is for admission, which learns of a new rule through a cache.
func (rig *resizeRig) awaitRefusal(change actions.Change, reason actions.Reason, words ...string) *actions.Refusal {
	rig.T.Helper()
	kubetest.Eventually(rig.T, "a refusal", func() bool {
		_, err := rig.Cluster.Plan(rig.T.Context(), change)
		return err != nil
	})
	return rig.refuses(change, reason, words...)
}

// describeEdits gives a plan's edits as in "[{CPU request 100m 150m}]". One that goes back to another value than it left names that too.
func describeEdits(plan actions.Plan) string {
	var edits []string
	for _, edit := range plan.Edits {
		edits = append(edits, "{"+strings.TrimSpace(strings.Join([]string{edit.Field, edit.From, edit.To, edit.Back}, " "))+"}")
	}
	return fmt.Sprint(edits)
}
