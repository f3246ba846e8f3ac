package actions_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	simulated "github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// addNode returns a node of the test's own.
func (r *rig) addNode() actions.Target {
	return actions.Target{Kind: actions.KindNode, Name: r.AddNode("4", "4Gi")}
}

// runOn runs a workload whose pods the scheduler puts on that node and on no other. Each line of podSpec is one more of its fields.
func (r *rig) runOn(node actions.Target, kind actions.Kind, name string, podSpec ...string) {
	r.t.Helper()
	podSpec = append(podSpec, "tolerations: [{key: "+simulated.Taint+", operator: Exists}]",
		"nodeSelector: {kubernetes.io/hostname: "+node.Name+"}")
	r.Apply(workloadYAML(kind, name) + "      " + strings.Join(podSpec, "\n      "))
	r.WaitReady(string(kind), name)
}

func (r *rig) planDrain(node actions.Target, drain actions.Drain, reach actions.Reach) (outline actions.Plan, steps []actions.Plan) {
	r.t.Helper()
	outline, steps, err := r.cluster.PlanDrain(r.t.Context(), actions.Change{Target: node, Action: drain}, reach)
	r.must(err)
	return outline, steps
}

// applyAll applies the steps in order, and follows the last.
func (r *rig) applyAll(steps []actions.Plan) *trail {
	r.t.Helper()
	for _, step := range steps {
		_, err := r.cluster.Apply(r.t.Context(), step, nil)
		r.must(err)
	}
	return r.follow(actions.Watch{Plan: steps[len(steps)-1], Deadline: time.Now().Add(5 * time.Minute)})
}

func everywhere(string) bool { return true }

func TestDrainSaysWhatStaysAndWaitsOnBudgets(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationNodes)
	node, all := r.addNode(), actions.Reach{Sees: everywhere, MayEvict: everywhere}
	r.runOn(node, actions.KindStatefulSet, "db")
	r.runOn(node, actions.KindStatefulSet, "web")
	r.runOn(node, actions.KindStatefulSet, "cache", "volumes: [{name: data, emptyDir: {}}]")
	r.runOn(node, actions.KindDaemonSet, "agent")
	r.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Pod, metadata: {name: debug}, spec: {nodeName: %s, containers: [{name: app, image: "shop/app:1"}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}`,
		node.Name))

	nowhere := func(string) bool { return false }
	outline, steps := r.planDrain(node, actions.Drain{}, actions.Reach{Sees: nowhere, MayEvict: nowhere})
	r.expectSaid(outline.Effects, "No pod is evicted", "out of reach: 4 pods that you may not see")
	if said := fmt.Sprint(outline); len(steps) != 2 || strings.Contains(said, r.Name) {
		t.Errorf("got %d steps and %s", len(steps), said)
	}

	outline, steps = r.planDrain(node, actions.Drain{}, all)
	r.expectSaid(outline.Effects, "Evicts 2 pods", "put them back: "+r.Name+"/agent-", "lost: "+r.Name+"/cache-0", "them: "+r.Name+"/debug")
	r.expectSaid(outline.Warnings, "no room now: “quorum”", "no ready pod elsewhere")
	var names []string
	for _, step := range steps {
		names = append(names, step.Verb+" "+step.Change.Target.Name)
	}
	if want := []string{"Cordon " + node.Name, "Evict web-0", "Evict db-0", "Drain " + node.Name}; !slices.Equal(names, want) {
		t.Fatalf("got the steps %q, want %q", names, want)
	}
	r.refuseApply(steps[1], actions.Conflict, "uncordoned")
	r.applyAll(steps[:2])
	if refusal := r.refuseApply(steps[2], actions.Denied, "“quorum”"); refusal.Code != actions.CodeBudget {
		t.Errorf("got %+v", refusal)
	}
	r.must(r.Client.PolicyV1().PodDisruptionBudgets(r.Name).Delete(t.Context(), "quorum", metav1.DeleteOptions{}))
	r.applyAll(steps[2:]).endsIn(actions.Done, "not empty: 2 pods left, as planned")

	r.must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "debug", metav1.DeleteOptions{}))
	outline, steps = r.planDrain(node, actions.Drain{LocalData: true}, all)
	r.expectSaid(outline.Warnings, "is lost: "+r.Name+"/cache-0")
	r.applyAll(steps).endsIn(actions.Done, "the node is empty, but for 1 pod of its own")
}

func TestDrainCallsNoNodeEmptyThatItCannotSeeWhole(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationNodes)
	node, reach := r.addNode(), actions.Reach{Namespaces: []string{r.Name}, Sees: everywhere, MayEvict: everywhere}
	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.URL.Path == "/api/v1/pods" {
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
		}
		return next.RoundTrip(request)
	})
	outline, steps := r.planDrain(node, actions.Drain{}, reach)
	r.expectSaid(outline.Warnings, "may have others")

	r.runOn(node, actions.KindDeployment, "late")
	failed := r.applyAll(steps).endsIn(actions.Failed, "not empty: 1 pod left")
	_, steps = r.planDrain(node, failed.Offers[0].Change.Action.(actions.Drain), reach)
	r.expectSaid(r.applyAll(steps).endsIn(actions.Done, "the pods that Deckhand can see are gone").Notes, "may have others")
}

func TestOnlyOurOwnCordonIsPutBack(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, actions.IntegrationNodes)
	node := r.addNode()
	r.must(r.Nodes.SetPressure(t.Context(), node.Name, "DiskPressure", true))
	stale, cordon := r.plan(node, actions.Cordon{Cordoned: true}), r.write(node, actions.Cordon{Cordoned: true})
	r.refuseApply(stale, actions.Conflict, "Node "+node.Name+" was cordoned")
	if again := r.plan(node, actions.Cordon{Cordoned: true}); again.Settled == "" || again.Inverse != nil {
		t.Errorf("got %+v", again)
	}
	described, err := r.cluster.Node(t.Context(), node)
	if r.must(err); !described.Cordoned || len(described.Faults) != 1 {
		t.Errorf("got %+v", described)
	}
	cordon.Linger = cordon.Deadline
	trail := r.follow(cordon)
	trail.reaches(actions.Done, "closed to new pods")
	r.expectSaid(r.write(node, cordon.Plan.Inverse.Action).Plan.Warnings, "short of disk space")
	trail.endsIn(actions.Replaced, "uncordoned since")
}
