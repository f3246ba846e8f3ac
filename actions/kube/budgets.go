package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// budgetTimeout is how long a refusal may wait for the budget's numbers.
const budgetTimeout = 1500 * time.Millisecond

// EvictionBlocker says which budgets would refuse to let the pod go now, or nothing.
func (c *Client) EvictionBlocker(ctx context.Context, pod *corev1.Pod) string {
	// Budgets protect only pods that run.
	if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning && pod.Status.Phase != corev1.PodUnknown {
		return ""
	}
	switch budgets := c.BudgetsOf(ctx, pod); {
	case len(budgets) > 1:
		return DescribeOverlappingBudgets(budgets)
	case len(budgets) == 1 && !HasRoom(budgets[0], pod):
		return DescribeBudget(budgets[0])
	}
	return ""
}

// BudgetsOf returns the disruption budgets that select the pod. They only explain what the server decides, so it returns none if they
// cannot be read.
func (c *Client) BudgetsOf(ctx context.Context, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return c.BudgetsIn(ctx, pod.Namespace).Of(pod)
}

// Budgets are the disruption budgets of a namespace.
type Budgets []policyv1.PodDisruptionBudget

// BudgetsIn returns none if they cannot be read.
func (c *Client) BudgetsIn(ctx context.Context, namespace string) Budgets {
	ctx, cancel := context.WithTimeout(ctx, budgetTimeout)
	defer cancel()
	list, err := c.API.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	return list.Items
}

// Of returns those that select the pod.
func (b Budgets) Of(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	var budgets []*policyv1.PodDisruptionBudget
	for i := range b {
		if selector, err := metav1.LabelSelectorAsSelector(b[i].Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, &b[i])
		}
	}
	return budgets
}

// HasRoom reports whether the budget would let the pod be evicted now.
func HasRoom(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	status := budget.Status
	if !podhealth.Serving(pod) {
		always := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if always || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy {
			return true
		}
	}
	return status.DisruptionsAllowed > 0 && status.ObservedGeneration >= budget.Generation
}

// DescribeBudget is a sentence that gives the budget's numbers.
func DescribeBudget(budget *policyv1.PodDisruptionBudget) string {
	status := budget.Status
	numbers := fmt.Sprintf("%d healthy, %d required, %d disruptions allowed", status.CurrentHealthy, status.DesiredHealthy,
		status.DisruptionsAllowed)
	if status.ObservedGeneration < budget.Generation {
		return fmt.Sprintf("PodDisruptionBudget “%s” has changed, and its status has not caught up (last counted: %s).", budget.Name, numbers)
	}
	return fmt.Sprintf("PodDisruptionBudget “%s” protects this pod: %s.", budget.Name, numbers)
}

// DescribeOverlappingBudgets is the sentence about a pod that several budgets cover.
func DescribeOverlappingBudgets(budgets []*policyv1.PodDisruptionBudget) string {
	var names []string
	for _, budget := range budgets {
		names = append(names, "“"+budget.Name+"”")
	}
	return phrase.WithDetail("Kubernetes evicts no pod that has more than one PodDisruptionBudget", strings.Join(names, ", "))
}
