package actions

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
)

func init() { register[Cordon]() }

// Cordon keeps new pods off a node, or lets them on again.
type Cordon struct {
	Cordoned bool `json:"cordoned"`
}

func (Cordon) name() string    { return "cordon" }
func (Cordon) rights() []Right { return []Right{rightCordon} }

func (o Cordon) words() (verb, state string) {
	if o.Cordoned {
		return "Cordon", "cordoned"
	}
	return "Uncordon", "uncordoned"
}

func (o Cordon) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	node, err := getNode(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	target = targetOf(c, KindNode, node)
	verb, _ := o.words()
	plan := Plan{
		Change: Change{Target: target, Action: o}, Verb: verb, Right: rightCordon,
		Needs: []Permission{{Verb: "patch", Resource: "nodes", Name: node.Name}},
	}
	switch {
	case node.Spec.Unschedulable && o.Cordoned:
		// There is no inverse: only Deckhand's own cordon is ever put back.
		plan.Settled = "already cordoned"
		return plan, nil
	case !node.Spec.Unschedulable && !o.Cordoned:
		plan.Settled = "not cordoned"
		return plan, nil
	case o.Cordoned:
		plan.Effects = []string{"No new pod is scheduled on the node. Those that run there stay."}
		if isLastOpenNode(ctx, c.client, node.Name) {
			plan.Warnings = []string{"No other node is ready and open to new pods, so they would have nowhere to go."}
		}
	default:
		plan.Effects = []string{"New pods can be scheduled on the node again. None moves there by itself."}
		for _, fault := range nodes.Faults(node) {
			plan.Warnings = append(plan.Warnings, fault.Cause)
		}
	}
	// An admission policy may close some nodes to Deckhand, which is better heard before anyone approves.
	if err := patchSwitch(ctx, c.client.CoreV1().RESTClient(), target, "", "unschedulable", o.Cordoned, metav1.DryRunAll); err != nil {
		return Plan{}, err
	}
	plan.Confirm = len(plan.Warnings) > 0
	plan.Authorship = o.authorship(node)
	plan.Inverse = &Change{Target: target, Action: Cordon{Cordoned: !o.Cordoned}}
	return plan, nil
}

// isLastOpenNode only serves to warn, so it is false if that cannot be told.
func isLastOpenNode(ctx context.Context, client kubernetes.Interface, name string) bool {
	const sample = 50
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: "spec.unschedulable=false", Limit: sample})
	return err == nil && list.Continue == "" &&
		!slices.ContainsFunc(list.Items, func(node corev1.Node) bool { return node.Name != name && nodes.Ready(&node) })
}

func (o Cordon) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	target := plan.Change.Target
	return Receipt{}, retryOnConflict(ctx, func() error {
		node, err := getNode(ctx, c, target)
		if err != nil {
			return err
		}
		if _, state := o.words(); node.Spec.Unschedulable == o.Cordoned {
			return forestalled(state, target)
		}
		return patchSwitch(ctx, c.client.CoreV1().RESTClient(), target, node.ResourceVersion, "unschedulable", o.Cordoned)
	})
}

func (o Cordon) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	node, err := getNode(ctx, c, plan.Change.Target)
	return Receipt{}, err == nil && node.Spec.Unschedulable == o.Cordoned && !o.authorship(node).ByHand, err
}

func (o Cordon) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	target := watch.Plan.Change.Target
	return watchUntil(ctx, c, watch, watched{target: target, lingers: true}, report, func(now snapshot) (Progress, bool) {
		node, exists := now.object.(*corev1.Node)
		switch _, undone := (Cordon{Cordoned: !o.Cordoned}).words(); {
		case !exists:
			return workloadDeleted(target), true
		case node.Spec.Unschedulable != o.Cordoned:
			return Progress{State: Replaced, Summary: undone + " since", Overwritten: true}, true
		case o.Cordoned:
			return Progress{State: Done, Summary: "closed to new pods"}, false
		}
		return Progress{State: Done, Summary: "open to new pods"}, false
	})
}
