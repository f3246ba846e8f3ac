package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxPeers bounds [actions.Succession.Peers].
const maxPeers = 30

func shortUID(pod *corev1.Pod) string { return fmt.Sprintf("%.8s", pod.UID) }

// planRemoval fills in what evicting and deleting a pod have in common. The succession is nil for a
// pod that no workload will replace.
func planRemoval(c *kube.Client, pod *corev1.Pod, kin kin, plan *actions.Plan) *actions.Succession {
	plan.Change.Target = c.TargetOf(actions.KindPod, pod)
	if role, leads := podspec.Role(pod.Labels); leads && podhealth.Live(pod) {
		plan.Warnings = append(plan.Warnings, "It is the "+role+", so expect a failover. Writes may fail until that is over.")
	} else if role != "" {
		plan.Effects = append(plan.Effects, "Its role is "+role+".")
	}
	if len(pod.Finalizers) > 0 {
		plan.Warnings = append(plan.Warnings,
			phrase.WithDetail("The record stays, however it is deleted, until its finalizers let go", strings.Join(pod.Finalizers, ", ")))
	}
	if podspec.AsksToStay(pod, time.Now()) {
		plan.Warnings = append(plan.Warnings, "It is marked do-not-disrupt, which does not stop this.")
	}
	workload, siblings := kin.workload, kin.siblings
	if workload == nil {
		plan.Warnings = append(plan.Warnings, orphanWarning(pod))
		return nil
	}
	// A ReplicaSet replaces a pod as soon as it has ended, and leaves its record behind.
	if workload.Target.Kind.Can(actions.UsesReplicaSets) && (pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded) {
		plan.Effects = append(plan.Effects, "It has already ended, so this only clears its record.")
		return nil
	}
	plan.Effects = append(plan.Effects, fmt.Sprintf("%s “%s” will replace it.", workload.Target.Kind, workload.Target.Name))
	othersServe := slices.ContainsFunc(siblings, func(other *corev1.Pod) bool { return other.UID != pod.UID && podhealth.Serving(other) })
	if podhealth.Serving(pod) && !othersServe {
		plan.Warnings = append(plan.Warnings, "It is the only ready pod, so nothing serves until its replacement is ready.")
	}
	next := &actions.Succession{Workload: workload.Target}
	if workload.Target.Kind.Can(actions.PodPerNode) {
		next.Node = pod.Spec.NodeName
	}
	for _, sibling := range siblings {
		if created := sibling.CreationTimestamp.UTC(); created.After(next.Since) {
			next.Since, next.Peers = created, []string{shortUID(sibling)}
		} else if created.Equal(next.Since) && len(next.Peers) < maxPeers {
			next.Peers = append(next.Peers, shortUID(sibling))
		}
	}
	return next
}

func orphanWarning(pod *corev1.Pod) string {
	if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static {
		return "This is the mirror of a static pod: its containers keep running, and the node recreates the record."
	}
	if ref := metav1.GetControllerOf(pod); ref != nil {
		return fmt.Sprintf("Whether it comes back is up to its owner, %s “%s”.", ref.Kind, ref.Name)
	}
	return "Nothing will recreate this pod."
}

// removalLanded reports whether the pod is gone, or going in the way that counts.
func removalLanded(
	ctx context.Context, c *kube.Client, target actions.Target, going func(*corev1.Pod) bool,
) (actions.Receipt, bool, error) {
	pod, err := c.GetPod(ctx, target)
	if kube.IsGone(err, target) {
		return kube.FoundGone, true, nil
	}
	return kube.FoundGone, err == nil && pod.DeletionTimestamp != nil && going(pod), err
}

// followRemoval stops at the first success in a drain. What becomes of a workload once its pod has moved is no part of that.
func followRemoval(
	ctx context.Context, watcher *follow.Watcher, watch actions.Watch, next *actions.Succession, inDrain bool, report func(actions.Progress),
) error {
	removed := watch.Plan.Change.Target
	if next == nil {
		scope := follow.Scope{Target: removed}
		return watcher.Until(ctx, watch, scope, report, func(s follow.Snapshot) (actions.Progress, bool) {
			if s.Pod == nil {
				return actions.Progress{State: actions.Done, Summary: "the pod is gone"}, true
			}
			return podProgress("the pod is terminating", s.Pod, s), false
		})
	}
	scope := follow.Scope{Target: next.Workload, OwnPods: true, FailedCreates: true, Lingers: !inDrain, TargetOnlyOnceDone: true}
	check := follow.DoneCheck{Receipt: watch.Receipt, Brought: func(pod *corev1.Pod) bool {
		return pod.UID != removed.UID && replaces(next, removed, pod)
	}}
	return watcher.Until(ctx, watch, scope, report, func(s follow.Snapshot) (actions.Progress, bool) {
		switch {
		case s.Workload == nil && s.Last.State == actions.Done:
			return s.Last, true
		case s.Workload != nil && check.StillDone(s):
			return s.Last, false
		}
		if cause := follow.CrashLoop(s, check.Brought); cause != "" && s.Workload != nil {
			return actions.Progress{State: actions.Stalled, Summary: "its replacement keeps crashing", Cause: cause}, false
		}
		return judgeReplacement(next, removed, watch.Receipt, s), false
	})
}

func judgeReplacement(n *actions.Succession, removed actions.Target, receipt actions.Receipt, s follow.Snapshot) actions.Progress {
	if s.Workload == nil {
		return actions.Progress{State: actions.Deleted, Summary: n.Workload.String() + " was deleted, so no replacement will come"}
	}
	var old, replacement *corev1.Pod
	var active int32
	for _, pod := range s.Pods {
		if pod.UID == removed.UID {
			old = pod
		}
		if pod.UID == removed.UID || !podhealth.Live(pod) {
			continue
		}
		active++
		// Among several new pods, wait for the last to be ready.
		if replaces(n, removed, pod) && (replacement == nil || podhealth.Serving(replacement)) {
			replacement = pod
		}
	}
	switch {
	case replacement != nil && !podhealth.Serving(replacement):
		return podProgress("replacement "+replacement.Name+" is not ready", replacement, s)
	case replacement != nil && (!n.Workload.Kind.Can(actions.UsesReplicaSets) || active >= s.WantedPods()):
		progress := actions.Progress{State: actions.Done, Summary: "replacement " + replacement.Name + " is ready"}
		if old != nil && len(old.Finalizers) > 0 {
			progress.Notes = []string{phrase.WithDetail("The old pod’s record is held by finalizers", strings.Join(old.Finalizers, ", "))}
		}
		return progress
	case old != nil:
		return podProgress("the pod is terminating", old, s)
	case active >= s.WantedPods():
		return actions.Progress{State: actions.Done, Summary: "the pod is gone, and no replacement is needed"}
	}
	progress := actions.Progress{State: actions.Working, Summary: "the pod is gone; waiting for its replacement"}
	// A StatefulSet that starts its pods in order waits for the others.
	progress.Cause = follow.StallCause(s, receipt, func(*corev1.Pod) bool { return n.Workload.Kind.Can(actions.StableIdentity) })
	if progress.Cause != "" {
		progress.State = actions.Stalled
	}
	return progress
}

func replaces(n *actions.Succession, removed actions.Target, pod *corev1.Pod) bool {
	switch {
	case n.Workload.Kind.Can(actions.StableIdentity):
		return pod.Name == removed.Name
	case n.Node != "" && pod.Spec.NodeName != "" && pod.Spec.NodeName != n.Node:
		return false
	}
	return !pod.CreationTimestamp.Time.Before(n.Since) && !slices.Contains(n.Peers, shortUID(pod))
}

// podProgress is Working, or Stalled if the pod is stuck.
func podProgress(summary string, pod *corev1.Pod, now follow.Snapshot) actions.Progress {
	if found := now.Examine(pod); found.Stuck {
		return actions.Progress{State: actions.Stalled, Summary: summary, Cause: found.Cause}
	}
	return actions.Progress{State: actions.Working, Summary: summary}
}
