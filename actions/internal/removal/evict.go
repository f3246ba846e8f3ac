package removal

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const (
	// evictionTimeout is sent along, so that the server too gives up rather than evict late.
	evictionTimeout = 10 * time.Second
)

// EvictHandler carries out [actions.Evict].
type EvictHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan says what will replace the pod, and warns of a disruption budget that has no room.
func (h EvictHandler) Plan(ctx context.Context, e actions.Evict, target actions.Target) (actions.Plan, error) {
	pod, err := h.Client.GetPod(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	kin, err := readKin(ctx, h.Client, pod)
	if err != nil {
		return actions.Plan{}, err
	}
	plan := planEviction(h.Client, e, pod, kin)
	if bar := h.Client.EvictionBlocker(ctx, pod); bar != "" {
		plan.Warnings = append(plan.Warnings, bar+" As things stand, it will refuse.")
	}
	return plan, nil
}

func planEviction(c *kube.Client, e actions.Evict, pod *corev1.Pod, kin kin) actions.Plan {
	plan := actions.Plan{
		Verb:    "Evict",
		Effects: []string{"The pod is stopped gracefully, unless a PodDisruptionBudget refuses."},
		Right:   actions.RightEvict,
		Needs:   []actions.Permission{{Verb: "create", Resource: "pods", Subresource: "eviction", Name: pod.Name}},
	}
	e.Next = planRemoval(c, pod, kin, &plan)
	plan.Change.Action = e
	if kin.job != nil && jobs.FailsWithout(kin.job, []*corev1.Pod{pod}, true) {
		plan.Warnings = append(plan.Warnings, doomedJob(kin.job))
	}
	if pod.DeletionTimestamp != nil {
		plan.NoOp, plan.Found = true, "already terminating"
	}
	return plan
}

// Apply asks once for the eviction, and names the budget that refuses it.
func (h EvictHandler) Apply(ctx context.Context, e actions.Evict, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	if e.Draining != "" {
		if err := checkStillCordoned(ctx, h.Client, e.Draining); err != nil {
			return actions.Receipt{}, err
		}
	}
	// The server debits the budget before it looks at the precondition, so compare the UID first.
	pod, err := h.Client.GetPod(ctx, plan.Change.Target)
	if err != nil {
		return actions.Receipt{}, err
	}
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	err = kube.SendOnce(h.Client.API.CoreV1().RESTClient().Post()).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Timeout(evictionTimeout).Body(eviction).Do(ctx).Error()
	return actions.Receipt{}, explainEviction(ctx, h.Client, pod, err)
}

// explainEviction names the budget behind a refusal, and leaves other errors as they are.
func explainEviction(ctx context.Context, c *kube.Client, pod *corev1.Pod, err error) error {
	var answer apierrors.APIStatus
	if kube.IsRefusal(err) || !errors.As(err, &answer) {
		return err
	}
	message := answer.Status().Message
	if strings.HasPrefix(message, "This pod has more than one PodDisruptionBudget") {
		return &actions.Refusal{
			Reason: actions.Denied,
			Cause:  kube.DescribeOverlappingBudgets(c.BudgetsOf(ctx, pod)),
			Next:   "Change their selectors so that only one covers it.",
			Err:    err,
		}
	}
	if apierrors.IsConflict(err) && strings.Contains(message, "UID in ") {
		return kube.RefuseNamesake(c.TargetOf(actions.KindPod, pod))
	}
	cause, byBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	if !byBudget {
		return err
	}
	refusal := &actions.Refusal{
		Reason: actions.Denied,
		Code:   actions.CodeBudget,
		Cause:  phrase.WithDetail("A PodDisruptionBudget refused", cause.Message),
		Next:   "The pod was not evicted. Try again once more pods are healthy, or scale up to make room.",
		Err:    err,
	}
	if _, lagging := apierrors.SuggestsClientDelay(err); lagging {
		refusal.Reason, refusal.Next = actions.Busy, "The pod was not evicted, and will not be later. Try again in a moment."
	}
	// A budget that has room by now would not explain the refusal.
	if budgets := c.BudgetsOf(ctx, pod); len(budgets) == 1 && !kube.HasRoom(budgets[0], pod) {
		refusal.Cause = kube.DescribeBudget(budgets[0])
	}
	return refusal
}

// Landed reports whether the pod is gone or terminating.
func (h EvictHandler) Landed(ctx context.Context, _ actions.Evict, plan actions.Plan) (actions.Receipt, bool, error) {
	return removalLanded(ctx, h.Client, plan.Change.Target, func(*corev1.Pod) bool { return true })
}

// Follow reports until the pod is gone and its replacement is ready.
func (h EvictHandler) Follow(ctx context.Context, e actions.Evict, watch actions.Watch, report func(actions.Progress)) error {
	return followRemoval(ctx, h.Watcher, watch, e.Next, e.Draining != "", report)
}
