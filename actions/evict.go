package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

func init() { register[Evict]() }

const (
	// evictionTimeout is sent along, so that the server too gives up rather than evict late.
	evictionTimeout = 10 * time.Second
	// budgetTimeout is how long a refusal may wait for the budget's numbers.
	budgetTimeout = 1500 * time.Millisecond
)

// Evict removes a pod through the eviction API, so a PodDisruptionBudget may refuse. It asks once,
// and never falls back to deleting.
type Evict struct {
	Next *Succession `json:"next,omitempty"`
	// Draining names the node, in a step of a drain. The pod is then evicted only while that is cordoned.
	Draining string `json:"draining,omitempty"`
}

func (Evict) name() string    { return "evict" }
func (Evict) rights() []Right { return []Right{rightEvict} }

func (e Evict) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	pod, err := livePod(ctx, c.client, target)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Verb:    "Evict",
		Effects: []string{"The pod is stopped gracefully, unless a PodDisruptionBudget refuses."},
		Right:   rightEvict,
		Needs:   []Permission{{Verb: "create", Resource: "pods", Subresource: "eviction", Name: pod.Name}},
	}
	e.Next, err = planRemoval(ctx, c, pod, &plan)
	if err != nil {
		return Plan{}, err
	}
	plan.Change.Action = e
	if pod.DeletionTimestamp != nil {
		plan.Settled = "already terminating"
		return plan, nil
	}
	if bar := evictionBar(ctx, c.client, pod); bar != "" {
		plan.Warnings = append(plan.Warnings, bar+" As things stand, it will refuse.")
	}
	return plan, nil
}

// evictionBar says which budgets would refuse to let the pod go now, or nothing.
func evictionBar(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) string {
	// Budgets protect only pods that run.
	if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning && pod.Status.Phase != corev1.PodUnknown {
		return ""
	}
	switch budgets := budgetsOf(ctx, client, pod); {
	case len(budgets) > 1:
		return overlappingBudgets(budgets)
	case len(budgets) == 1 && !hasRoom(budgets[0], pod):
		return describeBudget(budgets[0])
	}
	return ""
}

// budgetsOf only explains, and the server decides. So it returns none if they cannot be read.
func budgetsOf(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	ctx, cancel := context.WithTimeout(ctx, budgetTimeout)
	defer cancel()
	list, err := client.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var budgets []*policyv1.PodDisruptionBudget
	for i := range list.Items {
		if selector, err := metav1.LabelSelectorAsSelector(list.Items[i].Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, &list.Items[i])
		}
	}
	return budgets
}

func hasRoom(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	status := budget.Status
	if !podhealth.Serving(pod) {
		always := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if always || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy {
			return true
		}
	}
	return status.DisruptionsAllowed > 0 && status.ObservedGeneration >= budget.Generation
}

func describeBudget(budget *policyv1.PodDisruptionBudget) string {
	status := budget.Status
	numbers := fmt.Sprintf("%d healthy, %d required, %d disruptions allowed", status.CurrentHealthy, status.DesiredHealthy,
		status.DisruptionsAllowed)
	if status.ObservedGeneration < budget.Generation {
		return fmt.Sprintf("PodDisruptionBudget “%s” has changed, and its status has not caught up (last counted: %s).", budget.Name, numbers)
	}
	return fmt.Sprintf("PodDisruptionBudget “%s” protects this pod: %s.", budget.Name, numbers)
}

func overlappingBudgets(budgets []*policyv1.PodDisruptionBudget) string {
	var names []string
	for _, budget := range budgets {
		names = append(names, "“"+budget.Name+"”")
	}
	return phrase.WithDetail("Kubernetes evicts no pod that has more than one PodDisruptionBudget", strings.Join(names, ", "))
}

func (e Evict) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	if e.Draining != "" {
		if err := checkStillCordoned(ctx, c, e.Draining); err != nil {
			return Receipt{}, err
		}
	}
	// The server debits the budget before it looks at the precondition, so compare the UID first.
	pod, err := livePod(ctx, c.client, plan.Change.Target)
	if err != nil {
		return Receipt{}, err
	}
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	err = sendOnce(c.client.CoreV1().RESTClient().Post()).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Timeout(evictionTimeout).Body(eviction).Do(ctx).Error()
	return Receipt{}, explainEviction(ctx, c, pod, err)
}

// explainEviction names the budget behind a refusal, and leaves other errors as they are.
func explainEviction(ctx context.Context, c *Cluster, pod *corev1.Pod, err error) error {
	var answer apierrors.APIStatus
	if isRefusal(err) || !errors.As(err, &answer) {
		return err
	}
	message := answer.Status().Message
	if strings.HasPrefix(message, "This pod has more than one PodDisruptionBudget") {
		return &Refusal{
			Reason: Denied,
			Cause:  overlappingBudgets(budgetsOf(ctx, c.client, pod)),
			Next:   "Change their selectors so that only one covers it.",
			Err:    err,
		}
	}
	if apierrors.IsConflict(err) && strings.Contains(message, "UID in ") {
		return namesake(targetOf(c, KindPod, pod))
	}
	cause, byBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	if !byBudget {
		return err
	}
	refusal := &Refusal{
		Reason: Denied,
		Code:   CodeBudget,
		Cause:  phrase.WithDetail("A PodDisruptionBudget refused", cause.Message),
		Next:   "The pod was not evicted. Try again once more pods are healthy, or scale up to make room.",
		Err:    err,
	}
	if _, lagging := apierrors.SuggestsClientDelay(err); lagging {
		refusal.Reason, refusal.Next = Busy, "The pod was not evicted, and will not be later. Try again in a moment."
	}
	// A budget that has room by now would not explain the refusal.
	if budgets := budgetsOf(ctx, c.client, pod); len(budgets) == 1 && !hasRoom(budgets[0], pod) {
		refusal.Cause = describeBudget(budgets[0])
	}
	return refusal
}

func (Evict) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return removalLanded(ctx, c.client, plan.Change.Target, func(*corev1.Pod) bool { return true })
}

func (e Evict) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followRemoval(ctx, c, watch, e.Next, report)
}
