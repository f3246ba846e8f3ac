package removal

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// CordonHandler carries out [actions.Cordon].
type CordonHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan tries the write as a dry run, and warns if no other node is open or this one has faults.
func (h CordonHandler) Plan(ctx context.Context, o actions.Cordon, target actions.Target) (actions.Plan, error) {
	node, err := h.Client.GetNode(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	target = h.Client.TargetOf(actions.KindNode, node)
	verb, _ := o.Words()
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: o}, Verb: verb, Right: actions.RightCordon,
		Needs: []actions.Permission{{Verb: "patch", Resource: "nodes", Name: node.Name}},
	}
	switch {
	case node.Spec.Unschedulable && o.Cordoned:
		// There is no inverse: only Deckhand's own cordon is ever put back.
		plan.NoOp, plan.Found = true, "already cordoned"
		return plan, nil
	case !node.Spec.Unschedulable && !o.Cordoned:
		plan.NoOp, plan.Found = true, "not cordoned"
		return plan, nil
	case o.Cordoned:
		plan.Effects = []string{"No new pod is scheduled on the node. Those that run there stay."}
		if isLastOpenNode(ctx, h.Client, node) {
			plan.Warnings = []string{"Every other node is not ready, cordoned or tainted, so new pods would have nowhere to go."}
		}
	default:
		plan.Effects = []string{"New pods can be scheduled on the node again. None moves there by itself."}
		for _, fault := range nodes.Faults(node) {
			plan.Warnings = append(plan.Warnings, fault.Cause)
		}
	}
	// An admission policy may close some nodes to Deckhand, which is better heard before anyone approves.
	if err := kube.PatchSwitch(ctx, h.Client.API.CoreV1().RESTClient(), target, "", "unschedulable", o.Cordoned,
		metav1.DryRunAll); err != nil {
		return actions.Plan{}, err
	}
	plan.Confirm = len(plan.Warnings) > 0
	plan.Authorship = ownership.AuthorshipOf(node, actions.KindNode, o)
	plan.Inverse = &actions.Change{Target: target, Action: actions.Cordon{Cordoned: !o.Cordoned}}
	return plan, nil
}

// isLastOpenNode reports whether no other node takes this one's pods. It only serves to warn, so it is false if that cannot be told.
func isLastOpenNode(ctx context.Context, c *kube.Client, node *corev1.Node) bool {
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	takesThem := func(other corev1.Node) bool { return other.UID != node.UID && nodes.Takes(&other, node) }
	// The first page nearly always has one.
	for page := (metav1.ListOptions{FieldSelector: "spec.unschedulable=false", Limit: 50}); ; {
		list, err := c.API.CoreV1().Nodes().List(ctx, page)
		if err != nil || slices.ContainsFunc(list.Items, takesThem) {
			return false
		}
		if page.Continue = list.Continue; page.Continue == "" {
			return true
		}
	}
}

// Apply sets spec.unschedulable, and refuses if someone else has done so since the plan.
func (h CordonHandler) Apply(ctx context.Context, o actions.Cordon, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	target := plan.Change.Target
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		node, err := h.Client.GetNode(ctx, target)
		if err != nil {
			return err
		}
		if _, state := o.Words(); node.Spec.Unschedulable == o.Cordoned {
			return kube.RefuseAlreadyDone(state, target)
		}
		return kube.PatchSwitch(ctx, h.Client.API.CoreV1().RESTClient(), target, node.ResourceVersion, "unschedulable", o.Cordoned)
	})
}

// Landed reports whether the node is cordoned as wanted, unless a person did that.
func (h CordonHandler) Landed(ctx context.Context, o actions.Cordon, plan actions.Plan) (actions.Receipt, bool, error) {
	node, err := h.Client.GetNode(ctx, plan.Change.Target)
	return actions.Receipt{}, err == nil && node.Spec.Unschedulable == o.Cordoned &&
		!ownership.AuthorshipOf(node, actions.KindNode, o).ByHand, err
}

// Follow reports the node's state, and when someone changes it again.
func (h CordonHandler) Follow(ctx context.Context, o actions.Cordon, watch actions.Watch, report func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	scope := follow.Scope{Target: target, Lingers: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		node, exists := now.Object.(*corev1.Node)
		switch _, undone := (actions.Cordon{Cordoned: !o.Cordoned}).Words(); {
		case !exists:
			return follow.TargetDeleted(target), true
		case node.Spec.Unschedulable != o.Cordoned:
			return actions.Progress{State: actions.Replaced, Summary: undone + " since", Overwritten: true}, true
		case o.Cordoned:
			return actions.Progress{State: actions.Done, Summary: "closed to new pods"}, false
		}
		return actions.Progress{State: actions.Done, Summary: "open to new pods"}, false
	})
}
