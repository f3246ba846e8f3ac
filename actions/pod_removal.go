package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// maxPeers bounds [Succession.Peers].
const maxPeers = 30

// Succession is how to know the pod that takes a removed one's place. Planning fills it in.
type Succession struct {
	Owner Target `json:"owner"`
	Node  string `json:"node,omitempty"`
	// Since is when the owner's newest pod was created, by the cluster's clock. That counts whole
	// seconds, so Peers has the starts of the UIDs of the pods that were created in that second.
	Since time.Time `json:"since"`
	Peers []string  `json:"peers,omitempty"`
}

func shortUID(pod *corev1.Pod) string { return fmt.Sprintf("%.8s", pod.UID) }

// planRemoval fills in what evicting and deleting a pod have in common. The succession is nil for a
// pod that no workload will replace.
func planRemoval(ctx context.Context, c *Cluster, pod *corev1.Pod, plan *Plan) (*Succession, error) {
	plan.Change.Target = targetOf(c, KindPod, pod)
	if len(pod.Finalizers) > 0 {
		plan.Warnings = append(plan.Warnings,
			phrase.WithDetail("The record stays, however it is deleted, until its finalizers let go", strings.Join(pod.Finalizers, ", ")))
	}
	owner, err := ownerOf(ctx, c, pod)
	if err != nil {
		return nil, err
	}
	if owner == nil {
		plan.Warnings = append(plan.Warnings, orphanWarning(pod))
		return nil, nil
	}
	// A ReplicaSet replaces a pod as soon as it has ended, and leaves its record behind.
	if owner.target.Kind.has(kinds.UsesReplicaSets) && (pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded) {
		plan.Effects = append(plan.Effects, "It has already ended, so this only clears its record.")
		return nil, nil
	}
	siblings, err := podsOf(ctx, c, owner)
	if err != nil {
		return nil, err
	}
	plan.Effects = append(plan.Effects, fmt.Sprintf("%s “%s” will replace it.", owner.target.Kind, owner.target.Name))
	othersServe := slices.ContainsFunc(siblings, func(other *corev1.Pod) bool { return other.UID != pod.UID && podhealth.Serving(other) })
	if podhealth.Serving(pod) && !othersServe {
		plan.Warnings = append(plan.Warnings, "It is the only ready pod, so nothing serves until its replacement is ready.")
	}
	next := &Succession{Owner: owner.target}
	if owner.target.Kind.has(kinds.PodPerNode) {
		next.Node = pod.Spec.NodeName
	}
	for _, sibling := range siblings {
		if created := sibling.CreationTimestamp.UTC(); created.After(next.Since) {
			next.Since, next.Peers = created, []string{shortUID(sibling)}
		} else if created.Equal(next.Since) && len(next.Peers) < maxPeers {
			next.Peers = append(next.Peers, shortUID(sibling))
		}
	}
	return next, nil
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
func removalLanded(ctx context.Context, client kubernetes.Interface, target Target, going func(*corev1.Pod) bool) (Receipt, bool, error) {
	pod, err := livePod(ctx, client, target)
	if isGone(err, target) {
		return Receipt{}, true, nil
	}
	return Receipt{}, err == nil && pod.DeletionTimestamp != nil && going(pod), err
}

func isGone(err error, target Target) bool {
	var refusal *Refusal
	return errors.As(explain(err, target), &refusal) && refusal.Reason == Gone
}

func followRemoval(ctx context.Context, c *Cluster, watch Watch, next *Succession, report func(Progress)) error {
	removed := watch.Plan.Change.Target
	if next == nil {
		return watchUntil(ctx, c, watch, watched{target: removed}, report, func(s snapshot) (Progress, bool) {
			if s.pod == nil {
				return Progress{State: Done, Summary: "the pod is gone"}, true
			}
			return podProgress("the pod is terminating", s.pod, s), false
		})
	}
	what := watched{target: next.Owner, ownPods: true, failedCreates: true, lingers: true, targetOnlyOnceDone: true}
	check := doneCheck{receipt: watch.Receipt, brought: func(pod *corev1.Pod) bool {
		return pod.UID != removed.UID && next.replaces(removed, pod)
	}}
	return watchUntil(ctx, c, watch, what, report, func(s snapshot) (Progress, bool) {
		switch {
		case s.workload == nil && s.last.State == Done:
			return s.last, true
		case s.workload != nil && check.stillDone(s):
			return s.last, false
		}
		if cause := crashLoop(s, check.brought); cause != "" && s.workload != nil {
			return Progress{State: Stalled, Summary: "its replacement keeps crashing", Cause: cause}, false
		}
		return next.judge(removed, watch.Receipt, s), false
	})
}

func (n *Succession) judge(removed Target, receipt Receipt, s snapshot) Progress {
	if s.workload == nil {
		return Progress{State: Deleted, Summary: n.Owner.String() + " was deleted, so no replacement will come"}
	}
	var old, replacement *corev1.Pod
	var active int32
	for _, pod := range s.pods {
		if pod.UID == removed.UID {
			old = pod
		}
		if pod.UID == removed.UID || !podhealth.Live(pod) {
			continue
		}
		active++
		// Among several new pods, wait for the last to be ready.
		if n.replaces(removed, pod) && (replacement == nil || podhealth.Serving(replacement)) {
			replacement = pod
		}
	}
	switch {
	case replacement != nil && !podhealth.Serving(replacement):
		return podProgress("replacement "+replacement.Name+" is not ready", replacement, s)
	case replacement != nil && (!n.Owner.Kind.has(kinds.UsesReplicaSets) || active >= wantedPods(s)):
		progress := Progress{State: Done, Summary: "replacement " + replacement.Name + " is ready"}
		if old != nil && len(old.Finalizers) > 0 {
			progress.Notes = []string{phrase.WithDetail("The old pod’s record is held by finalizers", strings.Join(old.Finalizers, ", "))}
		}
		return progress
	case old != nil:
		return podProgress("the pod is terminating", old, s)
	case active >= wantedPods(s):
		return Progress{State: Done, Summary: "the pod is gone, and no replacement is needed"}
	}
	progress := Progress{State: Working, Summary: "the pod is gone; waiting for its replacement"}
	// A StatefulSet that starts its pods in order waits for the others.
	progress.Cause = stallCause(s, receipt, func(*corev1.Pod) bool { return n.Owner.Kind.has(kinds.StableIdentity) })
	if progress.Cause != "" {
		progress.State = Stalled
	}
	return progress
}

func (n *Succession) replaces(removed Target, pod *corev1.Pod) bool {
	switch {
	case n.Owner.Kind.has(kinds.StableIdentity):
		return pod.Name == removed.Name
	case n.Node != "" && pod.Spec.NodeName != "" && pod.Spec.NodeName != n.Node:
		return false
	}
	return !pod.CreationTimestamp.Time.Before(n.Since) && !slices.Contains(n.Peers, shortUID(pod))
}

// wantedPods counts a rollout's surge too.
func wantedPods(s snapshot) int32 {
	var wanted int32
	for _, set := range s.replicaSets {
		wanted += ptr.Deref(set.Spec.Replicas, 1)
	}
	return max(wanted, s.workload.replicas)
}

// podProgress is Working, or Stalled if the pod is stuck.
func podProgress(summary string, pod *corev1.Pod, now snapshot) Progress {
	if found := now.examine(pod); found.Stuck {
		return Progress{State: Stalled, Summary: summary, Cause: found.Cause}
	}
	return Progress{State: Working, Summary: summary}
}
