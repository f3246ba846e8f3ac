package removal

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// DrainHandler carries out [actions.Drain].
type DrainHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan accepts only the last step of a drain that [PlanDrain] has planned.
func (h DrainHandler) Plan(ctx context.Context, d actions.Drain, target actions.Target) (actions.Plan, error) {
	node, err := h.Client.GetNode(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if len(d.Searched) == 0 {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: "That is only the last step of a drain.", Next: "Ask for the whole drain.",
		}
	}
	return actions.Plan{
		Change: actions.Change{Target: h.Client.TargetOf(actions.KindNode, node), Action: d}, Verb: "Drain", Right: actions.RightDrain,
	}, nil
}

// Apply writes nothing: the steps before it have evicted the pods.
func (h DrainHandler) Apply(context.Context, actions.Drain, actions.Plan, func(actions.Progress)) (actions.Receipt, error) {
	return actions.Receipt{}, nil
}

// Landed is always true, as there is no write that could be lost.
func (h DrainHandler) Landed(context.Context, actions.Drain, actions.Plan) (actions.Receipt, bool, error) {
	return actions.Receipt{}, true, nil
}

// Follow waits for the evicted pods to stop, and says what is left on the node.
func (h DrainHandler) Follow(ctx context.Context, d actions.Drain, watch actions.Watch, report func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	scope := follow.Scope{Target: target, PodsOnNodeIn: d.Searched}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		switch node, exists := now.Object.(*corev1.Node); {
		case !exists:
			return follow.TargetDeleted(target), true
		case !node.Spec.Unschedulable:
			return actions.Progress{State: actions.Replaced, Summary: "uncordoned since, so pods may be back"}, true
		}
		return judgeDrain(d, target, nodes.Ready(now.Object.(*corev1.Node)), now), false
	})
}

// judgeDrain says what is left on the node. It counts pods and names none, since some may be in namespaces that the readers may not see.
func judgeDrain(d actions.Drain, node actions.Target, ready bool, now follow.Snapshot) actions.Progress {
	var stopping, stuck, fixtures, staying, refused, newcomers int
	for _, pod := range now.Pods {
		switch tie := nodes.TieOf(pod, d.LocalData); {
		case tie == nodes.DaemonSet || tie == nodes.Static:
			fixtures++
		case pod.DeletionTimestamp != nil:
			stopping++
			if podhealth.Examine(pod, now.Now).Stuck {
				stuck++
			}
		case slices.Contains(d.Stay, shortUID(pod)):
			staying++
		case slices.Contains(d.Leave, shortUID(pod)):
			refused++
		default:
			newcomers++
		}
	}
	progress := actions.Progress{State: actions.Done, Summary: "the node is empty"}
	switch {
	case stopping > 0 && !ready && !d.Now:
		return actions.Progress{
			State: actions.Stalled, Summary: "stuck terminating: " + countPods(stopping), Offers: []actions.Offer{deletionOffer(node)},
			Cause: "The node is not ready, so it cannot confirm that they stopped. Until they are gone, a StatefulSet replaces none.",
		}
	case stuck > 0:
		cause := "The node has not confirmed that they stopped, or a finalizer holds them."
		return actions.Progress{State: actions.Stalled, Summary: "stuck terminating: " + countPods(stuck), Cause: cause}
	case stopping > 0:
		return actions.Progress{State: actions.Working, Summary: "waiting for " + countPods(stopping) + " to stop"}
	case newcomers+refused > 0:
		progress = actions.Progress{
			State: actions.Failed, Summary: "not empty: " + countPods(newcomers+refused+staying) + " left",
			Offers: []actions.Offer{{Label: "Drain again", Change: actions.Change{Target: node, Action: actions.Drain{LocalData: d.LocalData}}}},
		}
		if newcomers > 0 {
			progress.Cause = fmt.Sprintf("Since the plan was made, %s came to the node.", countPods(newcomers))
		}
	case staying > 0:
		progress.Summary = "not empty: " + countPods(staying) + " left, as planned"
	case !kube.IsWholeCluster(d.Searched):
		progress.Summary = "the pods that Deckhand can see are gone"
	case fixtures > 0:
		progress.Summary = "the node is empty, but for " + countPods(fixtures) + " of its own"
	}
	if !kube.IsWholeCluster(d.Searched) {
		progress.Notes = []string{partlySeen}
	}
	return progress
}

func deletionOffer(node actions.Target) actions.Offer {
	return actions.Offer{Label: "Delete without waiting", Change: actions.Change{Target: node, Action: actions.Drain{Now: true}}}
}

const partlySeen = "Deckhand may not list pods in every namespace, so the node may have others."

func countPods(count int) string { return phrase.Count(count, "pod") }

// checkStillDown refuses to delete a pod without waiting, once its node can stop it after all.
func checkStillDown(ctx context.Context, c *kube.Client, name string) error {
	target := actions.Target{Kind: actions.KindNode, Name: name}
	node, err := c.GetNode(ctx, target)
	if err == nil && nodes.Ready(node) {
		return refuseReady(target, actions.Conflict)
	}
	return kube.Explain(err, target)
}

func refuseReady(node actions.Target, reason actions.Reason) error {
	return &actions.Refusal{
		Reason: reason, Cause: node.String() + " is ready, so its pods may still be running.",
		Next: "It stops them by itself. Give it a moment.",
	}
}

// checkStillCordoned refuses an eviction that is part of a drain, once the pod's replacement could come back to the same node.
func checkStillCordoned(ctx context.Context, c *kube.Client, name string) error {
	target := actions.Target{Kind: actions.KindNode, Name: name}
	node, err := c.GetNode(ctx, target)
	if err == nil && !node.Spec.Unschedulable {
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: fmt.Sprintf("Someone uncordoned %s in the meantime.", target), Next: "To go on, drain it again.",
		}
	}
	return kube.Explain(err, target)
}
