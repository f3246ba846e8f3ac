package argo

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// DescribeFault is [Rollout.Fault] as a sentence, or nothing.
func (r *Rollout) DescribeFault() string {
	if r.Fault() == "" {
		return ""
	}
	return phrase.WithDetail("Argo Rollouts cannot go on", r.Fault())
}

// DescribeAbort quotes the controller, which names the analysis that failed, if one did.
func (r *Rollout) DescribeAbort() []string {
	if !r.Status.Abort || r.AbortMessage() == "" {
		return nil
	}
	return []string{phrase.WithDetail("Argo Rollouts says", r.AbortMessage())}
}

// DescribeWakeUp says what to do about a change that the controller has not acted on.
func (r *Rollout) DescribeWakeUp() string {
	return fmt.Sprintf("It can miss a change until the Rollout is edited again. If its controller runs, this wakes it: "+
		"kubectl -n %s annotate rollout %s --overwrite woken=%s", r.GetNamespace(), r.GetName(), r.GetResourceVersion())
}

// maxStepsShown bounds the steps of a canary that one sentence lists.
const maxStepsShown = 12

// OfHash picks the pods of one of a Rollout's revisions.
func OfHash(hash string, and func(*corev1.Pod) bool) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[HashLabel] == hash && and(pod) }
}

// DescribeSteps says how the Rollout brings a revision in.
func (r *Rollout) DescribeSteps() []string {
	steps := r.Steps()
	var listed []string
	for _, step := range steps[:min(len(steps), maxStepsShown)] {
		listed = append(listed, step.String())
	}
	if more := len(steps) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	how := "A new revision comes in by these steps: " + strings.Join(listed, ", ") + "."
	switch {
	case r.Spec.Strategy.Canary == nil:
		how = "The strategy is blue-green: a new revision gets pods of its own, and then all of the traffic at once."
	case len(steps) == 0:
		how = "The canary has no steps, so pods are replaced gradually, with no stop."
	}
	if !r.Abortable() {
		return []string{how}
	}
	return []string{how, fmt.Sprintf("Revision %s is at %s.", r.Revision(), r.Position())}
}

// IsOfPresentTemplate reports whether a Rollout's ReplicaSet is the one that its status calls the newest.
func IsOfPresentTemplate(set metav1.Object, r *Rollout) bool {
	return r != nil && set.GetLabels()[HashLabel] == r.Status.CurrentHash
}
