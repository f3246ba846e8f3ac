package actions

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

func init() { register[Drain]() }

// Drain is the last of the steps that [Cluster.PlanDrain] returns. It writes nothing: it waits for the evicted pods to stop, and
// says what is left on the node.
type Drain struct {
	// LocalData lets pods go whose emptyDir volumes are lost with them.
	LocalData bool `json:"localData,omitempty"`

	// Planning fills in the rest. Searched are the namespaces whose pods could be listed, with the empty one for all. Stay has the
	// starts of the UIDs of the pods that the person was told would stay, but for those that belong on every node.
	Searched []string `json:"searched,omitempty"`
	Stay     []string `json:"stay,omitempty"`
}

func (Drain) name() string    { return "drain" }
func (Drain) rights() []Right { return []Right{rightDrain} }

func (d Drain) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	node, err := getNode(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if len(d.Searched) == 0 {
		return Plan{}, &Refusal{Reason: Invalid, Cause: "That is only the last step of a drain.", Next: "Ask for the whole drain."}
	}
	return Plan{Change: Change{Target: targetOf(c, KindNode, node), Action: d}, Verb: "Drain", Right: rightDrain}, nil
}

func (Drain) apply(context.Context, *Cluster, Plan, func(Progress)) (Receipt, error) {
	return Receipt{}, nil
}

func (Drain) landed(context.Context, *Cluster, Plan) (Receipt, bool, error) {
	return Receipt{}, true, nil
}

func (d Drain) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	target := watch.Plan.Change.Target
	return watchUntil(ctx, c, watch, watched{target: target, podsOnNodeIn: d.Searched}, report, func(now snapshot) (Progress, bool) {
		switch node, exists := now.object.(*corev1.Node); {
		case !exists:
			return workloadDeleted(target), true
		case !node.Spec.Unschedulable:
			return Progress{State: Replaced, Summary: "uncordoned since, so pods may be back"}, true
		}
		return d.judge(target, now), false
	})
}

// judge counts pods and names none, since some may be in namespaces that the readers may not see.
func (d Drain) judge(node Target, now snapshot) Progress {
	var stopping, stuck, fixtures, staying, newcomers int
	for _, pod := range now.pods {
		switch tie := nodes.TieOf(pod, d.LocalData); {
		case tie == nodes.DaemonSet || tie == nodes.Static:
			fixtures++
		case pod.DeletionTimestamp != nil:
			stopping++
			if podhealth.Examine(pod, now.now).Stuck {
				stuck++
			}
		case slices.Contains(d.Stay, shortUID(pod)):
			staying++
		default:
			newcomers++
		}
	}
	progress := Progress{State: Done, Summary: "the node is empty"}
	switch {
	case stuck > 0:
		cause := "The node has not confirmed that they stopped, or a finalizer holds them. A drain never deletes a pod."
		return Progress{State: Stalled, Summary: "stuck terminating: " + countPods(stuck), Cause: cause}
	case stopping > 0:
		return Progress{State: Working, Summary: "waiting for " + countPods(stopping) + " to stop"}
	case newcomers > 0:
		progress = Progress{
			State: Failed, Summary: "not empty: " + countPods(newcomers+staying) + " left",
			Cause:  fmt.Sprintf("Since the plan was made, %s came to the node.", countPods(newcomers)),
			Offers: []Offer{{Label: "Drain again", Change: Change{Target: node, Action: Drain{LocalData: d.LocalData}}}},
		}
	case staying > 0:
		progress.Summary = "not empty: " + countPods(staying) + " left, as planned"
	case !isWholeCluster(d.Searched):
		progress.Summary = "the pods that Deckhand can see are gone"
	case fixtures > 0:
		progress.Summary = "the node is empty, but for " + countPods(fixtures) + " of its own"
	}
	if !isWholeCluster(d.Searched) {
		progress.Notes = []string{partlySeen}
	}
	return progress
}

const partlySeen = "Deckhand may not list pods in every namespace, so the node may have others."

func countPods(count int) string { return phrase.Count(count, "pod") }

// checkStillCordoned refuses an eviction that is part of a drain, once the pod's replacement could come back to the same node.
func checkStillCordoned(ctx context.Context, c *Cluster, name string) error {
	target := Target{Kind: KindNode, Name: name}
	node, err := getNode(ctx, c, target)
	if err == nil && !node.Spec.Unschedulable {
		return &Refusal{Reason: Conflict, Cause: fmt.Sprintf("Someone uncordoned %s in the meantime.", target), Next: "To go on, drain it again."}
	}
	return explain(err, target)
}
