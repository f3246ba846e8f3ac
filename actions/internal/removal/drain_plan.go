package removal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxDrainPods keeps the steps small enough to store. It is twice what a node usually takes.
const maxDrainPods = 250

// Planner plans one step of a drain, with the checks that every change gets.
type Planner func(context.Context, actions.Change) (actions.Plan, error)

// departure is a pod that a drain evicts.
type departure struct {
	pod     *corev1.Pod
	plan    actions.Plan
	budgets []*policyv1.PodDisruptionBudget
}

// blocked reports whether its budget has no room, as things stand.
func (d departure) blocked() bool { return len(d.budgets) == 1 && !kube.HasRoom(d.budgets[0], d.pod) }

// PlanDrain returns the outline of a drain, and its steps: a cordon, an eviction for each pod that can go, and the wait for them to stop.
func PlanDrain(
	ctx context.Context, c *kube.Client, planStep Planner, change actions.Change, reach actions.Reach,
) (outline actions.Plan, steps []actions.Plan, err error) {
	cordon, err := planStep(ctx, actions.Change{Target: change.Target, Action: actions.Cordon{Cordoned: true}})
	if err != nil {
		return actions.Plan{}, nil, err
	}
	asked, _ := change.Action.(actions.Drain)
	drain, node := actions.Drain{LocalData: asked.LocalData}, cordon.Change.Target
	pods, searched, err := c.PodsOnNode(ctx, node.Name, reach.Namespaces)
	if err != nil {
		return actions.Plan{}, nil, kube.Explain(err, node)
	}
	if len(searched) == 0 {
		return actions.Plan{}, nil, kube.MissingRule("list", "pods", "", "")
	}
	stay := stayers{sees: reach.Sees, names: map[stayReason][]string{}}
	departures, err := planDepartures(ctx, c, planStep, stay.sortOut(pods, drain.LocalData, reach))
	if err != nil {
		return actions.Plan{}, nil, err
	}
	steps = []actions.Plan{cordon}
	departures = slices.DeleteFunc(departures, func(d departure) bool {
		if len(d.budgets) > 1 {
			stay.add(d.pod, stayBudgets)
		}
		return len(d.budgets) > 1
	})
	for _, each := range departures {
		steps = append(steps, each.plan)
	}
	drain.Searched, drain.Stay = searched, stay.uids
	last := actions.Plan{Change: actions.Change{Target: node, Action: drain}, Verb: "Drain", Right: actions.RightDrain}
	outline = last
	outline.Confirm = true
	outline.Effects = append(drainEffects(cordon, departures), stay.sentences()...)
	outline.Warnings = slices.Concat(cordon.Warnings, drainWarnings(ctx, c, node, departures))
	if !kube.IsWholeCluster(searched) {
		outline.Warnings = append(outline.Warnings, partlySeen)
	}
	if len(stay.names[stayLocalData]) > 0 {
		outline.Alternatives = []actions.Offer{{
			Label: "Include local data", Change: actions.Change{Target: node, Action: actions.Drain{LocalData: true}},
		}}
	}
	return outline, append(steps, last), nil
}

// planDepartures plans an eviction for each pod. Those whose budgets make them wait come last, so that they delay no others.
func planDepartures(ctx context.Context, c *kube.Client, planStep Planner, pods []*corev1.Pod) ([]departure, error) {
	if len(pods) > maxDrainPods {
		cause := fmt.Sprintf("That would evict %d pods, and one drain takes at most %d.", len(pods), maxDrainPods)
		return nil, &actions.Refusal{Reason: actions.Invalid, Cause: cause, Next: "Cordon the node, and drain it with kubectl."}
	}
	departures := make([]departure, len(pods))
	planning, ctx := errgroup.WithContext(ctx)
	planning.SetLimit(kube.ParallelLookups)
	for i, pod := range pods {
		planning.Go(func() error {
			target := c.TargetOf(actions.KindPod, pod)
			plan, err := planStep(ctx, actions.Change{Target: target, Action: actions.Evict{Draining: pod.Spec.NodeName}})
			if kube.IsGone(err, target) || err == nil && plan.NoOp {
				return nil
			}
			departures[i] = departure{pod: pod, plan: plan}
			if pod.Status.Phase != corev1.PodPending { // Budgets protect only pods that run.
				departures[i].budgets = c.BudgetsOf(ctx, pod)
			}
			return err
		})
	}
	if err := planning.Wait(); err != nil {
		return nil, err
	}
	departures = slices.DeleteFunc(departures, func(d departure) bool { return d.pod == nil })
	rank := func(d departure) int { return slices.Index([]bool{len(d.budgets) == 0, !d.blocked(), true}, true) }
	slices.SortStableFunc(departures, func(a, b departure) int { return cmp.Compare(rank(a), rank(b)) })
	return departures, nil
}

func drainEffects(cordon actions.Plan, departures []departure) []string {
	effects := []string{"The node is cordoned first, and stays so until someone uncordons it."}
	if cordon.NoOp {
		effects[0] = "The node is cordoned already."
	}
	if len(departures) == 0 {
		return append(effects, "No pod is evicted.")
	}
	return append(effects, "Evicts "+countPods(len(departures))+", one at a time and within their disruption budgets.")
}

func qualifiedName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func drainWarnings(ctx context.Context, c *kube.Client, target actions.Target, departures []departure) []string {
	var warnings, budgets, withData, outages []string
	if node, err := c.GetNode(ctx, target); err == nil && !nodes.Ready(node) {
		warnings = append(warnings, "The node is not ready. Until it is, its pods may stay terminating, and a StatefulSet replaces none.")
	}
	readyHere, guarded := map[actions.Target]int32{}, map[actions.Target]bool{}
	for _, each := range departures {
		if each.blocked() {
			budgets = append(budgets, "“"+each.budgets[0].Name+"”")
		}
		if nodes.HasLocalData(each.pod) {
			withData = append(withData, qualifiedName(each.pod))
		}
		if evict, _ := each.plan.Change.Action.(actions.Evict); evict.Next != nil && podhealth.Serving(each.pod) {
			readyHere[evict.Next.Workload]++
			guarded[evict.Next.Workload] = len(each.budgets) > 0
		}
	}
	for workload, count := range readyHere {
		if w, err := c.GetWorkload(ctx, workload); err == nil && count >= w.Ready && (count == 1 || !guarded[workload]) {
			outages = append(outages, workload.Namespace+"/"+workload.Name)
		}
	}
	for _, warning := range []struct {
		sentence string
		about    []string
	}{
		{"It will wait for a PodDisruptionBudget that has no room now", budgets},
		{"These have no ready pod elsewhere, so they serve nothing until one is", outages},
		{"The data in the emptyDir volumes of these pods is lost", withData},
	} {
		if about := slices.Compact(slices.Sorted(slices.Values(warning.about))); len(about) > 0 {
			warnings = append(warnings, phrase.WithDetail(warning.sentence, phrase.ListSome(about)))
		}
	}
	return warnings
}

// stayReason completes "They stay, as".
type stayReason string

const (
	stayDaemonSet  stayReason = "a DaemonSet would put them back"
	stayStatic     stayReason = "the node itself runs them"
	stayLocalData  stayReason = "their local data (emptyDir) would be lost"
	stayBare       stayReason = "nothing would recreate them"
	stayOutOfReach stayReason = "their namespace is out of reach"
	stayBudgets    stayReason = "Kubernetes evicts no pod that has two disruption budgets"
)

var stayReasons = map[nodes.Tie]stayReason{
	nodes.DaemonSet: stayDaemonSet, nodes.Static: stayStatic, nodes.LocalData: stayLocalData, nodes.NoController: stayBare,
}

// stayers gathers the pods that a drain leaves.
type stayers struct {
	sees func(namespace string) bool
	// names has an empty one for each pod that the person may not see.
	names map[stayReason][]string
	uids  []string
}

// sortOut notes the pods that stay, and returns those to evict. One that is stopping already is neither.
func (s *stayers) sortOut(pods []*corev1.Pod, loseData bool, reach actions.Reach) (going []*corev1.Pod) {
	for _, pod := range pods {
		switch reason := stayReasons[nodes.TieOf(pod, loseData)]; {
		case pod.DeletionTimestamp != nil:
		case reason != stayDaemonSet && reason != stayStatic && !reach.MayEvict(pod.Namespace):
			s.add(pod, stayOutOfReach)
		case reason != "":
			s.add(pod, reason)
		default:
			going = append(going, pod)
		}
	}
	return going
}

func (s *stayers) add(pod *corev1.Pod, reason stayReason) {
	name := ""
	if s.sees(pod.Namespace) {
		name = qualifiedName(pod)
	}
	s.names[reason] = append(s.names[reason], name)
	if reason != stayDaemonSet && reason != stayStatic {
		s.uids = append(s.uids, shortUID(pod))
	}
}

func (s *stayers) sentences() []string {
	var sentences []string
	for _, reason := range slices.Sorted(maps.Keys(s.names)) {
		named := slices.DeleteFunc(slices.Clone(s.names[reason]), func(name string) bool { return name == "" })
		if hidden := len(s.names[reason]) - len(named); hidden > 0 {
			named = append(named, fmt.Sprintf("%s that you may not see", countPods(hidden)))
		}
		sentences = append(sentences, fmt.Sprintf("These stay, as %s: %s.", reason, phrase.ListSome(named)))
	}
	return sentences
}
