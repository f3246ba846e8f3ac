package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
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
func followRollout(ctx context.Context, c *Cluster, watch Watch, report func(Progress), inForce func(*workload) bool) error {
	target := watch.Plan.Change.Target
	if target.Kind.Can(Promotable) {
		return followUpdate(ctx, c, watch, report, func(now snapshot) Progress {
			return markOverwritten(updateProgress(now, watch.Receipt), !inForce(now.workload))
		})
	}
	judge := rolloutJudge{target: target, receipt: watch.Receipt, canRollBack: rollbackCheck(ctx, c)}
	what := watched{target: target, ownPods: true, failedCreates: true, awaitsEndOf: Paused}
	var fate fateJudge
	if action, ok := watch.Plan.Change.Action.(undoable); ok {
		fate, what.lingers = action.fateJudge(ctx, c, watch), true
	}
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		if progress, stop := fate.judge(now, watch); stop || progress.State != "" && !judge.relapsed(now) {
			return progress, stop
		}
		if judge.receipt.Template == "" && now.workload != nil {
			judge.receipt.Template = podspec.Digest(now.workload.template)
		}
		progress := judge.progress(now)
		return markOverwritten(progress, progress.Overwritten || !inForce(now.workload)), false
	})
}

// markOverwritten notes whether the write is no longer in force. A resume that has been paused again is over: the pause is another
// change's, and a card headed Paused would claim it.
func markOverwritten(progress Progress, overwritten bool) Progress {
	if progress.State == Paused && overwritten {
		progress = Progress{State: Replaced, Summary: "paused again since"}
	}
	progress.Overwritten = overwritten
	return progress
}

// rollbackCheck returns a test of whether there is a revision that Deckhand may return to. It looks again only when the rollout's
// state has changed, and gives the benefit of the doubt: the rollback's own plan has the last word.
func rollbackCheck(ctx context.Context, c *Cluster) func(snapshot, State) bool {
	var checkedIn State
	var possible bool
	return func(now snapshot, state State) bool {
		if state != checkedIn {
			ctx, cancel := context.WithTimeout(ctx, firstLookTimeout)
			defer cancel()
			revisions, err := revisionsOf(ctx, c, now.workload)
			goal, _, found := lastServed(now, revisions)
			checkedIn, possible = state, found && rollbackBar(ctx, c, now.workload, goal) == nil || err != nil
		}
		return possible
	}
}

// rolloutJudge judges one rollout.
type rolloutJudge struct {
	target      Target
	receipt     Receipt
	canRollBack func(snapshot, State) bool
}

// relapsed reports whether the pods of a rollout that was done have turned out to keep crashing. What else befalls them, and what does
// so much later, is not this change's doing.
func (j rolloutJudge) relapsed(now snapshot) bool {
	w := now.workload
	if w == nil || w.paused || w.observed < w.GetGeneration() || !j.receipt.onProbation(now) {
		return false
	}
	return podspec.Digest(w.template) == j.receipt.Template && crashLoop(now, sortOutPods(now).isNew) != ""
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
	case status.Phase == rollout.Complete && crashLoop(now, pods.isNew) == "":
		progress.State, progress.Ready = Done, status.Due
		progress.Summary = fmt.Sprintf("%d/%d ready", w.replicas, w.replicas)
		return progress
	case status.Phase != rollout.Unobserved:
		progress.Cause, progress.Offers = j.stallCause(now, status, pods)
		if progress.Cause != "" {
			progress.State = Stalled
		}
	}
	if j.target.Kind.Can(Pausable) && (progress.State == Working || w.updated < max(w.existing, w.replicas)) {
		progress.Offers = append(progress.Offers, Pause{Paused: true}.offer(j.target))
	}
	if j.canRollBack(now, progress.State) {
		progress.Offers = append(progress.Offers, Rollback{From: j.receipt.Template}.offer(j.target))
	}
	return progress
}

// stallCause also returns the offer that clears the way, if there is one.
func (j rolloutJudge) stallCause(now snapshot, status rollout.Status, pods rolloutPods) (string, []Offer) {
	w := now.workload
	// An old pod's trouble is what the rollout is there to cure, unless the pod is in the way.
	waitsForExit := !w.target.Kind.has(kinds.UsesReplicaSets) || w.strategy().name == strategyRecreate
	matters := func(pod *corev1.Pod) bool {
		if pod.DeletionTimestamp != nil {
			return waitsForExit
		}
		return pods.isNew(pod)
	}
	if cause := cmp.Or(stallCause(now, j.receipt, matters), crashLoop(now, pods.isNew)); cause != "" {
		return cause, nil
	}
	if status.Phase == rollout.Manual {
		return waitsForDeletion, nil
	}
	for _, pod := range now.pods {
		if waitsForEveryPod(w) && podhealth.Live(pod) && now.examine(pod).Stuck {
			return blockedByPod(pod), deletionOffer(w, pod)
		}
	}
	return missedDeadline(w, pods.newSet), nil
}

// deletionOffer offers to delete an outdated pod that holds up a rollout, unless it would come back as it is.
func deletionOffer(w *workload, pod *corev1.Pod) []Offer {
	const longestName = 40
	if sparedBy(w, pod) != "" {
		return nil
	}
	deletion := Change{Target: w.sibling(KindPod, pod), Action: DeletePod{}}
	return []Offer{{Label: "Delete " + phrase.Shorten(pod.Name, longestName), Change: deletion}}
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
		if podspec.Digest(podspec.OfReplicaSet(set)) == present || isOfPresentTemplate(set, now.workload.rollout()) {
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
