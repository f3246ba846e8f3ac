package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// daemonGenerationLabel ties a DaemonSet's pod to the annotation [appsv1.DeprecatedTemplateGeneration].
const daemonGenerationLabel = "pod-template-generation"

const waitsForDeletion = "The update strategy is OnDelete, so each old pod stays until someone deletes it."

// followRollout follows the rollout of the template that the receipt names. If it names none, the
// first one seen is meant. InForce tells whether a workload still has what the change wrote. A change that can be
// undone stays under watch once it is done.
func (c *Cluster) followRollout(ctx context.Context, watch Watch, report func(Progress), inForce func(*workload) bool) error {
	target := watch.Plan.Change.Target
	judge := rolloutJudge{target: target, receipt: watch.Receipt, canRollBack: c.canRollBack(ctx, target)}
	what := watched{target: target, ownPods: true, failedCreates: true}
	var fate fateJudge
	if action, ok := watch.Plan.Change.Action.(undoable); ok {
		fate, what.lingers = action.fateJudge(ctx, c, watch), true
	}
	return c.watchUntil(ctx, watch, what, report, func(now snapshot) (Progress, bool) {
		if progress, stop := fate.judge(now, watch); progress.State != "" {
			return progress, stop
		}
		if judge.receipt.Template == "" && now.workload != nil {
			judge.receipt.Template = podspec.Digest(now.workload.template)
		}
		progress := judge.progress(now)
		progress.Overwritten = progress.Overwritten || !inForce(now.workload)
		return progress, false
	})
}

// canRollBack gives the benefit of the doubt: the rollback's own plan has the last word.
func (c *Cluster) canRollBack(ctx context.Context, target Target) bool {
	ctx, cancel := context.WithTimeout(ctx, firstLookTimeout)
	defer cancel()
	w, err := c.getWorkload(ctx, target)
	if err != nil {
		return true
	}
	revisions, err := c.revisionsOf(ctx, w)
	return err != nil || slices.ContainsFunc(revisions, func(stored storedRevision) bool { return Rollback{}.means(stored, w) })
}

// rolloutJudge judges one rollout.
type rolloutJudge struct {
	target      Target
	receipt     Receipt
	canRollBack bool
}

func (j rolloutJudge) progress(now snapshot) Progress {
	w := now.workload
	switch {
	case w == nil || w.GetDeletionTimestamp() != nil:
		return workloadDeleted(j.target)
	case w.GetGeneration() < j.receipt.Generation:
		return Progress{}
	case podspec.Digest(w.template) != j.receipt.Template:
		return Progress{State: Replaced, Summary: "replaced by a newer rollout"}
	}
	status, pods := rollout.Assess(w.apiObject), sortOutPods(now)
	if status.Phase == rollout.Complete && !pods.partitionDone(status) {
		status.Phase = rollout.Rolling
	}
	progress := Progress{State: Working, Total: status.Due}
	progress.Ready = min(status.Updated, pods.countReady())
	progress.Summary = fmt.Sprintf("%d/%d updated and ready", progress.Ready, progress.Total)
	if status.Held > 0 {
		progress.Notes = []string{fmt.Sprintf("The partition leaves %d of %d pods as they are.", status.Held, w.replicas)}
	}
	switch {
	case w.paused:
		progress.State, progress.Offers = Paused, []Offer{Pause{Paused: false}.offer(j.target)}
		return progress
	case status.Phase == rollout.Complete:
		progress.State, progress.Ready = Done, status.Due
		progress.Summary = fmt.Sprintf("%d/%d ready", w.replicas, w.replicas)
		return progress
	case status.Phase != rollout.Unobserved:
		progress.Cause = j.stallCause(now, status, pods)
		if progress.Cause != "" {
			progress.State = Stalled
		}
	}
	if j.target.Kind.Can(Pausable) {
		progress.Offers = append(progress.Offers, Pause{Paused: true}.offer(j.target))
	}
	if j.canRollBack {
		progress.Offers = append(progress.Offers, Offer{Label: "Roll back", Change: Change{Target: j.target, Action: Rollback{}}})
	}
	return progress
}

func (j rolloutJudge) stallCause(now snapshot, status rollout.Status, pods rolloutPods) string {
	w := now.workload
	// An old pod's trouble is what the rollout is there to cure, unless the pod is in the way.
	waitsForExit := !w.target.Kind.has(kinds.UsesReplicaSets) || w.strategy().name == strategyRecreate
	matters := func(pod *corev1.Pod) bool {
		if pod.DeletionTimestamp != nil {
			return waitsForExit
		}
		return pods.isNew(pod)
	}
	if cause := stallCause(now, j.receipt, matters); cause != "" {
		return cause
	}
	if status.Phase == rollout.Manual {
		return waitsForDeletion
	}
	for _, pod := range now.pods {
		if podhealth.Examine(pod, now.now).Stuck && podhealth.Live(pod) && waitsForEveryPod(w) {
			return blockedByPod(pod)
		}
	}
	return missedDeadline(w, pods.newSet)
}

// waitsForEveryPod reports whether one unready pod, even an outdated one, holds up the rollout.
func waitsForEveryPod(w *workload) bool {
	set, ok := w.apiObject.(*appsv1.StatefulSet)
	return ok && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && w.strategy().name == strategyRolling
}

func blockedByPod(pod *corev1.Pod) string {
	return fmt.Sprintf("Pod “%s” is not ready, and a StatefulSet with the policy OrderedReady replaces no pod until it is. "+
		"Once the template is right, delete that pod.", pod.Name)
}

// missedDeadline ignores a verdict on an earlier rollout, which stays in the status until the
// present one makes progress.
func missedDeadline(w *workload, newSet *appsv1.ReplicaSet) string {
	deployment, ok := w.apiObject.(*appsv1.Deployment)
	if !ok || newSet == nil {
		return ""
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Reason == "ProgressDeadlineExceeded" && strings.Contains(condition.Message, `"`+newSet.Name+`"`) {
			return "The rollout has made no progress within the Deployment’s deadline."
		}
	}
	return ""
}

// rolloutPods tells a workload's new pods from its old ones.
type rolloutPods struct {
	workload *workload
	all      []*corev1.Pod
	// newSet is a Deployment's ReplicaSet for the present template, once there is one.
	newSet *appsv1.ReplicaSet
}

func sortOutPods(now snapshot) rolloutPods {
	pods := rolloutPods{workload: now.workload, all: now.pods}
	present := podspec.Digest(now.workload.template)
	for _, set := range now.replicaSets {
		if podspec.Digest(podspec.OfReplicaSet(set)) == present {
			pods.newSet = set
		}
	}
	return pods
}

func (p rolloutPods) isNew(pod *corev1.Pod) bool {
	switch w := p.workload.apiObject.(type) {
	case *appsv1.StatefulSet:
		return pod.Labels[appsv1.StatefulSetRevisionLabel] == w.Status.UpdateRevision
	case *appsv1.DaemonSet:
		// After a rollback, pods that never left the restored template keep an older generation.
		return pod.Labels[daemonGenerationLabel] == w.Annotations[appsv1.DeprecatedTemplateGeneration] ||
			w.Status.UpdatedNumberScheduled >= w.Status.DesiredNumberScheduled
	}
	return p.newSet != nil && metav1.IsControlledBy(pod, p.newSet)
}

// countReady counts the new pods that are ready.
func (p rolloutPods) countReady() int32 {
	var ready int32
	for _, pod := range p.all {
		if podhealth.Live(pod) && p.isNew(pod) && podhealth.Holds(pod, corev1.PodReady) {
			ready++
		}
	}
	return ready
}

// partitionDone checks the pods above a partition. After a rollback, the status counts those below
// it as updated too.
func (p rolloutPods) partitionDone(status rollout.Status) bool {
	set, ok := p.workload.apiObject.(*appsv1.StatefulSet)
	for index := status.Held; ok && status.Held > 0 && index < p.workload.replicas; index++ {
		name := statefulPodName(set, index)
		if !slices.ContainsFunc(p.all, func(pod *corev1.Pod) bool {
			return pod.Name == name && p.isNew(pod) && podhealth.Holds(pod, corev1.PodReady)
		}) {
			return false
		}
	}
	return true
}
