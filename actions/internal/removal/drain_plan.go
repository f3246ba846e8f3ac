package removal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxDrainPods keeps the steps small enough to store. It is twice what a node usually takes.
const maxDrainPods = 250

// Planner plans one step of a drain, with the checks that every change gets.
type Planner func(context.Context, actions.Change) (actions.Plan, error)

// departure is a pod that a drain removes.
type departure struct {
	pod     *corev1.Pod
	kin     kin
	plan    actions.Plan
	budgets []*policyv1.PodDisruptionBudget
}

// blocked reports whether its budget has no room, as things stand.
func (d departure) blocked() bool { return len(d.budgets) == 1 && !kube.HasRoom(d.budgets[0], d.pod) }

// PlanDrain returns the outline of a drain, and its steps: a cordon, a removal for each pod that can go, and the wait for them to stop.
func PlanDrain(
	ctx context.Context, c *kube.Client, planStep Planner, change actions.Change, reach actions.Reach,
) (outline actions.Plan, steps []actions.Plan, err error) {
	cordon, err := planStep(ctx, actions.Change{Target: change.Target, Action: actions.Cordon{Cordoned: true}})
	if err != nil {
		return actions.Plan{}, nil, err
	}
	asked, _ := change.Action.(actions.Drain)
	drain, target := actions.Drain{LocalData: asked.LocalData, Now: asked.Now}, cordon.Change.Target
	node, err := c.GetNode(ctx, target)
	if err != nil {
		return actions.Plan{}, nil, kube.Explain(err, target)
	}
	if drain.Now && nodes.Ready(node) {
		return actions.Plan{}, nil, refuseReady(target, actions.Invalid)
	}
	pods, searched, err := c.PodsOnNode(ctx, target.Name, reach.Namespaces)
	if err != nil {
		return actions.Plan{}, nil, kube.Explain(err, target)
	}
	if len(searched) == 0 {
		return actions.Plan{}, nil, kube.MissingRule("list", "pods", "", "")
	}
	stay := stayers{sees: reach.Sees, names: map[stayReason][]string{}}
	departures, err := planDepartures(ctx, c, drain, stay.sortOut(pods, drain, reach))
	if err != nil {
		return actions.Plan{}, nil, kube.Explain(err, target)
	}
	departures = stay.holdBack(departures, reach)
	steps = []actions.Plan{cordon}
	for _, each := range departures {
		steps, drain.Leave = append(steps, each.plan), append(drain.Leave, shortUID(each.pod))
	}
	drain.Searched, drain.Stay = searched, stay.uids
	last := actions.Plan{Change: actions.Change{Target: target, Action: drain}, Verb: "Drain", Right: actions.RightDrain}
	outline = last
	outline.Confirm = true
	outline.Effects = append(drainEffects(drain, cordon, departures), stay.sentences()...)
	outline.Warnings = slices.Concat(cordon.Warnings, drainWarnings(drain, node, departures))
	if !kube.IsWholeCluster(searched) {
		outline.Warnings = append(outline.Warnings, partlySeen)
	}
	if len(stay.names[stayLocalData]) > 0 {
		outline.Alternatives = []actions.Offer{{
			Label: "Include local data", Change: actions.Change{Target: target, Action: actions.Drain{LocalData: true}},
		}}
	}
	if drain.Now {
		outline.Proceed = "Delete without waiting"
	} else if !nodes.Ready(node) && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
		outline.Alternatives = append(outline.Alternatives, deletionOffer(target))
	}
	return outline, append(steps, last), nil
}

// planDepartures plans the removal of each pod. Those whose budgets make them wait come last.
func planDepartures(ctx context.Context, c *kube.Client, drain actions.Drain, pods []*corev1.Pod) ([]departure, error) {
	if len(pods) > maxDrainPods {
		cause := fmt.Sprintf("That would evict %d pods, and one drain takes at most %d.", len(pods), maxDrainPods)
		return nil, &actions.Refusal{Reason: actions.Invalid, Cause: cause, Next: "Cordon the node, and drain it with kubectl."}
	}
	departures := make([]departure, len(pods))
	planning, ctx := errgroup.WithContext(ctx)
	planning.SetLimit(kube.ParallelLookups)
	// The pods of one controller share their kin, and those of one namespace its budgets, so each is read once.
	kinOf, budgetsIn := map[types.UID]func() (kin, error){}, map[string]func() kube.Budgets{}
	for i, pod := range pods {
		parent := pod.UID
		if ref := metav1.GetControllerOf(pod); ref != nil {
			parent = ref.UID
		}
		if kinOf[parent] == nil {
			kinOf[parent] = sync.OnceValues(func() (kin, error) { return readKin(ctx, c, pod) })
		}
		if budgetsIn[pod.Namespace] == nil {
			budgetsIn[pod.Namespace] = sync.OnceValue(func() kube.Budgets { return c.BudgetsIn(ctx, pod.Namespace) })
		}
		ownKin, budgets := kinOf[parent], budgetsIn[pod.Namespace]
		planning.Go(func() error {
			kin, err := ownKin()
			departures[i] = departure{pod: pod, kin: kin}
			if drain.Now {
				departures[i].plan = planDeletion(c, actions.DeletePod{Now: true, Draining: pod.Spec.NodeName}, pod, kin)
				return err
			}
			departures[i].plan = planEviction(c, actions.Evict{Draining: pod.Spec.NodeName}, pod, kin)
			if pod.Status.Phase != corev1.PodPending { // Budgets protect only pods that run.
				departures[i].budgets = budgets().Of(pod)
			}
			return err
		})
	}
	if err := planning.Wait(); err != nil {
		return nil, err
	}
	rank := func(d departure) int { return slices.Index([]bool{len(d.budgets) == 0, !d.blocked(), true}, true) }
	slices.SortStableFunc(departures, func(a, b departure) int { return cmp.Compare(rank(a), rank(b)) })
	return departures, nil
}

func qualifiedName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// stayReason completes "They stay, as".
type stayReason string

const (
	stayDaemonSet  stayReason = "a DaemonSet would put them back"
	stayStatic     stayReason = "the node itself runs them"
	stayLocalData  stayReason = "their local data (emptyDir) would be lost"
	stayBare       stayReason = "nothing would recreate them"
	stayOutOfReach stayReason = "their namespace is out of reach"
	stayNotGranted stayReason = "no grant of yours covers their workload"
	stayUnevicted  stayReason = "they have not been evicted"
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

// sortOut notes the pods that stay, and returns those to remove. Unless they are to be deleted, one that is stopping already is neither.
func (s *stayers) sortOut(pods []*corev1.Pod, drain actions.Drain, reach actions.Reach) (going []*corev1.Pod) {
	for _, pod := range pods {
		switch reason, stopping := stayReasons[nodes.TieOf(pod, drain.LocalData)], pod.DeletionTimestamp != nil; {
		case stopping && !drain.Now:
		case reason == stayDaemonSet || reason == stayStatic:
			s.add(pod, reason)
		case !reach.MayEvict(pod.Namespace):
			s.add(pod, stayOutOfReach)
		case stopping:
			going = append(going, pod)
		case drain.Now:
			s.add(pod, stayUnevicted)
		case reason != "":
			s.add(pod, reason)
		default:
			going = append(going, pod)
		}
	}
	return going
}

// holdBack notes those that cannot go after all, and returns the others.
func (s *stayers) holdBack(departures []departure, reach actions.Reach) []departure {
	return slices.DeleteFunc(departures, func(d departure) bool {
		switch {
		case reach.Allows != nil && !reach.Allows(d.plan):
			s.add(d.pod, stayNotGranted)
		case len(d.budgets) > 1:
			s.add(d.pod, stayBudgets)
		default:
			return false
		}
		return true
	})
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
