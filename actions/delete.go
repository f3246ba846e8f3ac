package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

func init() { register[Delete]() }

// maxControllers bounds [Delete.Controllers]. Even in a rollout, few ReplicaSets have pods.
const maxControllers = 10

// Delete deletes a workload with its pods, or an autoscaler. The pods get their own grace period.
type Delete struct {
	// Selector and Controllers find the pods once the workload is gone. Planning fills them in.
	Selector    string      `json:"sel,omitempty"`
	Controllers []types.UID `json:"ctl,omitempty"`
}

func (Delete) name() string    { return "delete" }
func (Delete) rights() []Right { return []Right{rightDeleteWorkload} }

func (Delete) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	object, err := getDeletable(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	target.UID = object.GetUID()
	plan := Plan{Change: Change{Target: target, Action: Delete{}}, Verb: "Delete", Right: rightDeleteWorkload}
	needs := Permission{Verb: "delete", Group: target.Kind.Resource().Group, Resource: target.Kind.Resource().Resource, Name: target.Name}
	switch o := object.(type) {
	case *autoscalingv2.HorizontalPodAutoscaler:
		ref := o.Spec.ScaleTargetRef
		plan.Effects = []string{fmt.Sprintf("%s “%s” keeps the replicas that it has, and no longer follows the load.", ref.Kind, ref.Name)}
	case *workload:
		if err := planWorkloadDeletion(ctx, c, o, &plan); err != nil {
			return Plan{}, err
		}
	}
	plan.Needs = []Permission{needs}
	plan.Warnings = append(plan.Warnings, "This cannot be undone.")
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		plan.Warnings = append(plan.Warnings, phrase.WithDetail("It stays until its finalizers let go", strings.Join(finalizers, ", ")))
	}
	if object.GetDeletionTimestamp() != nil {
		plan.Settled = "already being deleted"
	}
	return plan, nil
}

func getDeletable(ctx context.Context, c *Cluster, target Target) (metav1.Object, error) {
	if target.Kind == KindAutoscaler {
		hpa, _, err := getAutoscaler(ctx, c, target)
		return hpa, err
	}
	return getWorkload(ctx, c, target)
}

func planWorkloadDeletion(ctx context.Context, c *Cluster, w *workload, plan *Plan) error {
	if err := refuseOwnEnd(ctx, c, w); err != nil {
		return err
	}
	sets, err := replicaSetsOf(ctx, c, w)
	if err != nil {
		return err
	}
	pinned := Delete{Selector: w.selector, Controllers: []types.UID{w.target.UID}}
	for _, set := range sets {
		if (set.Status.Replicas > 0 || ptr.Deref(set.Spec.Replicas, 1) > 0) && len(pinned.Controllers) < maxControllers {
			pinned.Controllers = append(pinned.Controllers, set.UID)
		}
	}
	plan.Change.Action = pinned
	plan.Effects = []string{fmt.Sprintf("Its pods (%d now) and its history go with it. PodDisruptionBudgets are not consulted.", w.existing)}
	if set, ok := w.apiObject.(*appsv1.StatefulSet); ok && len(set.Spec.VolumeClaimTemplates) > 0 {
		policy := set.Spec.PersistentVolumeClaimRetentionPolicy
		if policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			plan.Warnings = append(plan.Warnings, "Its volume claims are deleted too, with their data.")
		} else {
			plan.Effects = append(plan.Effects, "Its volume claims are kept.")
		}
	}
	return nil
}

func (Delete) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	client := c.client.AppsV1().RESTClient()
	if plan.Change.Target.Kind == KindAutoscaler {
		client = c.client.AutoscalingV2().RESTClient()
	}
	// In the background, as kubectl does: a pod that is stuck must not keep the name taken.
	options := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
	return Receipt{}, deleteExactly(ctx, client, plan.Change.Target, options)
}

func (Delete) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	object, err := getDeletable(ctx, c, plan.Change.Target)
	if isGone(err, plan.Change.Target) {
		return Receipt{}, true, nil
	}
	return Receipt{}, err == nil && object.GetDeletionTimestamp() != nil, err
}

func (d Delete) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	mayReturn := slices.ContainsFunc(watch.Plan.Owners, func(owner Owner) bool { return owner.Undoes })
	what := watched{target: watch.Plan.Change.Target, podSelector: d.Selector, lingers: mayReturn, targetOnlyOnceDone: true}
	return watchUntil(ctx, c, watch, what, report, func(s snapshot) (Progress, bool) {
		if s.namesake == nil || !mayReturn {
			return d.judge(s), false
		}
		progress := Progress{State: PutBack, Summary: "created again", Overwritten: true}
		if holders := owners.Holders(s.namesake, "spec"); len(holders) > 0 {
			progress.Summary += " by " + owners.DescribeManager(holders[0].Manager)
		}
		return progress, true
	})
}

func (d Delete) judge(s snapshot) Progress {
	switch {
	case s.workload != nil:
		return lingeringProgress(s.workload, s)
	case s.autoscaler != nil:
		return lingeringProgress(s.autoscaler, s)
	}
	left := slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool {
		ref := metav1.GetControllerOf(pod)
		return ref == nil || !slices.Contains(d.Controllers, ref.UID)
	})
	progress := Progress{State: Done, Summary: "gone"}
	for _, pod := range left {
		progress.State = Working
		if pod.DeletionTimestamp != nil {
			progress = podProgress("", pod, s)
		}
		progress.Summary = fmt.Sprintf("deleted; pods still stopping: %d", len(left))
		if progress.State == Stalled {
			break
		}
	}
	return progress
}

func lingeringProgress(object metav1.Object, s snapshot) Progress {
	progress := Progress{State: Working, Summary: "being deleted"}
	if since := object.GetDeletionTimestamp(); since != nil && s.now.Sub(since.Time) > podhealth.TerminationTimeout {
		progress.State, progress.Cause = Stalled, phrase.WithDetail("It is held by finalizers", strings.Join(object.GetFinalizers(), ", "))
	}
	return progress
}
