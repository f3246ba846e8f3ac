package actions

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

func init() { register[DeletePod]() }

// DeletePod deletes a pod without asking any PodDisruptionBudget.
type DeletePod struct {
	// Now sends a grace period of zero, which takes a right of its own.
	Now  bool        `json:"now,omitempty"`
	Next *Succession `json:"next,omitempty"`
}

func (DeletePod) name() string { return "delete-pod" }

func (d DeletePod) rights() []Right {
	if d.Now {
		return []Right{rightDeleteNow, rightDelete}
	}
	return []Right{rightDelete, rightDeleteNow}
}

func (d DeletePod) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	pod, err := livePod(ctx, c.client, target)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Verb:    "Delete",
		Effects: []string{"PodDisruptionBudgets are not consulted."},
		Right:   d.rights()[0],
		Needs:   []Permission{{Verb: "delete", Resource: "pods", Name: pod.Name}},
	}
	switch {
	case d.Now:
		grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		plan.Edits = []Edit{{Field: "Grace period", From: fmt.Sprintf("%d s", grace), To: "0 s"}}
		plan.Effects = append(plan.Effects, "The record goes at once, whatever the container is still doing.")
	case pod.DeletionTimestamp != nil:
		plan.Warnings = append(plan.Warnings, "The pod is already terminating. Only deleting without waiting would hurry it.")
	}
	d.Next, err = planRemoval(ctx, c, pod, &plan)
	if err != nil {
		return Plan{}, err
	}
	if d.Next != nil && d.Next.Owner.Kind.has(kinds.StableIdentity) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"Its replacement takes over the identity and the volumes of %s. Without waiting, both can run at once and write to the same data.",
			pod.Name))
	}
	plan.Change.Action = d
	return plan, nil
}

func (d DeletePod) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	var options metav1.DeleteOptions
	if d.Now {
		options.GracePeriodSeconds = ptr.To[int64](0)
	}
	return Receipt{}, deleteExactly(ctx, c.client.CoreV1().RESTClient(), plan.Change.Target, options)
}

// deleteExactly deletes the object with the target's UID, and never a namesake.
func deleteExactly(ctx context.Context, client rest.Interface, target Target, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(target.UID))
	err := sendOnce(client.Delete()).Namespace(target.Namespace).Resource(target.Kind.Resource().Resource).Name(target.Name).Body(&options).
		Do(ctx).Error()
	if apierrors.IsConflict(err) && !isRefusal(err) && !webhookDenial.MatchString(err.Error()) {
		return namesake(target)
	}
	return err
}

func (d DeletePod) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return removalLanded(ctx, c.client, plan.Change.Target, func(pod *corev1.Pod) bool {
		return !d.Now || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0
	})
}

func (d DeletePod) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followRemoval(ctx, c, watch, d.Next, report)
}
