package removal_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	simulated "github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// addNode returns a node of the test's own.
func addNode(r *actionstest.Rig) actions.Target {
	return actions.Target{Kind: actions.KindNode, Name: r.AddNode("4", "4Gi")}
}

// runOn runs a workload whose pods the scheduler puts on that node and on no other. Each line of podSpec is one more of its fields.
func runOn(r *actionstest.Rig, node actions.Target, kind actions.Kind, name string, podSpec ...string) {
	r.T.Helper()
	podSpec = append(podSpec, "tolerations: [{key: "+simulated.Taint+", operator: Exists}]",
		"nodeSelector: {kubernetes.io/hostname: "+node.Name+"}")
	r.Apply(actionstest.WorkloadYAML(kind, name) + "      " + strings.Join(podSpec, "\n      "))
	r.WaitReady(string(kind), name)
}

func planDrain(
	r *actionstest.Rig, node actions.Target, drain actions.Drain, reach actions.Reach,
) (outline actions.Plan, steps []actions.Plan) {
	r.T.Helper()
	outline, steps, err := r.Cluster.PlanDrain(r.T.Context(), actions.Change{Target: node, Action: drain}, reach)
	r.Must(err)
	return outline, steps
}

// applyAll applies the steps in order, and follows the last.
func applyAll(r *actionstest.Rig, steps []actions.Plan) *actionstest.Trail {
	r.T.Helper()
	for _, step := range steps {
		_, err := r.Cluster.Apply(r.T.Context(), step, nil)
		r.Must(err)
	}
	return r.Follow(actions.Watch{Plan: &steps[len(steps)-1], Deadline: time.Now().Add(5 * time.Minute)})
}

func everywhere(string) bool { return true }

func TestDrainSaysWhatStaysAndWaitsOnBudgets(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationNodes)
	node, all := addNode(r), actions.Reach{Sees: everywhere, MayEvict: everywhere}
	runOn(r, node, actions.KindStatefulSet, "db")
	runOn(r, node, actions.KindStatefulSet, "web")
	runOn(r, node, actions.KindStatefulSet, "cache", "volumes: [{name: data, emptyDir: {}}]")
	runOn(r, node, actions.KindDaemonSet, "agent")
	r.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Pod, metadata: {name: debug}, spec: {nodeName: %s, containers: [{name: app, image: "shop/app:1"}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}`,
		node.Name))

	nowhere := func(string) bool { return false }
	outline, steps := planDrain(r, node, actions.Drain{}, actions.Reach{Sees: nowhere, MayEvict: nowhere})
	r.ExpectSaid(outline.Effects, "No pod is evicted", "out of reach: 4 pods that you may not see")
	if said := fmt.Sprint(outline); len(steps) != 2 || strings.Contains(said, r.Name) {
		t.Errorf("got %d steps and %s", len(steps), said)
	}

	outline, steps = planDrain(r, node, actions.Drain{}, all)
	r.ExpectSaid(outline.Effects, "Evicts 2 pods", "put them back: "+r.Name+"/agent-", "lost: "+r.Name+"/cache-0", "them: "+r.Name+"/debug")
	r.ExpectSaid(outline.Warnings, "no room now: “quorum”", "no ready pod elsewhere")
	var names []string
	for _, step := range steps {
		names = append(names, step.Verb+" "+step.Change.Target.Name)
	}
	if want := []string{"Cordon " + node.Name, "Evict web-0", "Evict db-0", "Drain " + node.Name}; !slices.Equal(names, want) {
		t.Fatalf("got the steps %q, want %q", names, want)
	}
	r.RefuseApply(steps[1], actions.Conflict, "uncordoned")
	applyAll(r, steps[:2])
	if refusal := r.RefuseApply(steps[2], actions.Denied, "“quorum”"); refusal.Code != actions.CodeBudget {
		t.Errorf("got %+v", refusal)
	}
	r.Must(r.Client.PolicyV1().PodDisruptionBudgets(r.Name).Delete(t.Context(), "quorum", metav1.DeleteOptions{}))
	applyAll(r, steps[2:]).EndsIn(actions.Done, "not empty: 2 pods left, as planned")

	r.Must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "debug", metav1.DeleteOptions{}))
	outline, steps = planDrain(r, node, actions.Drain{LocalData: true}, all)
	r.ExpectSaid(outline.Warnings, "is lost: "+r.Name+"/cache-0")
	applyAll(r, steps).EndsIn(actions.Done, "the node is empty, but for 1 pod of its own")
}

func TestDrainCallsNoNodeEmptyThatItCannotSeeWhole(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationNodes)
	node, reach := addNode(r), actions.Reach{Namespaces: []string{r.Name}, Sees: everywhere, MayEvict: everywhere}
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.URL.Path == "/api/v1/pods" {
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
		}
		return next.RoundTrip(request)
	})
	outline, steps := planDrain(r, node, actions.Drain{}, reach)
	r.ExpectSaid(outline.Warnings, "may have others")

	runOn(r, node, actions.KindDeployment, "late")
	failed := applyAll(r, steps).EndsIn(actions.Failed, "not empty: 1 pod left")
	_, steps = planDrain(r, node, failed.Offers[0].Change.Action.(actions.Drain), reach)
	r.ExpectSaid(applyAll(r, steps).EndsIn(actions.Done, "the pods that Deckhand can see are gone").Notes, "may have others")
}

func TestOnlyOurOwnCordonIsPutBack(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationNodes)
	node := addNode(r)
	r.Must(r.Nodes.SetPressure(t.Context(), node.Name, "DiskPressure", true))
	stale, cordon := r.Plan(node, actions.Cordon{Cordoned: true}), r.Write(node, actions.Cordon{Cordoned: true})
	r.RefuseApply(stale, actions.Conflict, "Node "+node.Name+" was cordoned")
	if again := r.Plan(node, actions.Cordon{Cordoned: true}); !again.NoOp || again.Inverse != nil {
		t.Errorf("got %+v", again)
	}
	described, err := inspect.Node(t.Context(), r.Kube, node)
	if r.Must(err); !described.Cordoned || len(described.Faults) != 1 {
		t.Errorf("got %+v", described)
	}
	cordon.Linger = cordon.Deadline
	trail := r.Follow(cordon)
	trail.Reaches(actions.Done, "closed to new pods")
	r.ExpectSaid(r.Write(node, cordon.Plan.Inverse.Action).Plan.Warnings, "short of disk space")
	trail.EndsIn(actions.Replaced, "uncordoned since")
}

func TestADrainsPlanReadsEachWorkloadOnce(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationNodes)
	node := addNode(r)
	const workloads, each = 10, 11
	for i := range workloads {
		workload := actionstest.WorkloadYAML(actions.KindDeployment, fmt.Sprint("app-", i), fmt.Sprint("replicas: ", each))
		r.Apply(workload + "      nodeName: " + node.Name)
	}
	kubetest.Eventually(t, "the pods", func() bool { return len(r.PodUIDs()) == workloads*each })
	r.TakeRequests()
	_, steps := planDrain(r, node, actions.Drain{}, actions.Reach{Sees: everywhere, MayEvict: everywhere})
	requests := r.TakeRequests()
	t.Logf("%d requests", len(requests))
	if len(steps) != workloads*each+2 || len(requests) >= 60 {
		t.Errorf("%d steps took %d requests: %q", len(steps), len(requests), requests)
	}
}
