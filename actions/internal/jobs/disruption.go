package jobs

import (
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// signalled are the exit codes of a container that SIGKILL or SIGTERM has ended.
var signalled = []int32{137, 143}

// FailsWithout reports whether the Job fails for good if it loses these pods of its own. Only an evicted pod counts as disrupted.
func FailsWithout(job *batchv1.Job, pods []*corev1.Pod, evicted bool) bool {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	if len(pods) == 0 || Ending(job) != nil {
		return false
	}
	switch policyAction(job, evicted) {
	case batchv1.PodFailurePolicyActionIgnore:
		return false
	case batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyActionFailIndex:
		return true
	}
	// One index that fails for good fails the Job, once the others have ended.
	lastTry := func(pod *corev1.Pod) bool {
		failures, _ := strconv.Atoi(pod.Annotations[batchv1.JobIndexFailureCountAnnotation]) // Without it, there have been none.
		return job.Spec.BackoffLimitPerIndex != nil && failures >= int(*job.Spec.BackoffLimitPerIndex)
	}
	return slices.ContainsFunc(pods, lastTry) || int(job.Status.Failed)+len(pods) > int(ptr.Deref(job.Spec.BackoffLimit, 6))
}

// policyAction returns that of the first rule which a pod matches when it is stopped from outside.
func policyAction(job *batchv1.Job, evicted bool) batchv1.PodFailurePolicyAction {
	for _, rule := range ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules {
		byCondition := evicted && slices.ContainsFunc(rule.OnPodConditions, func(on batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return on.Type == corev1.DisruptionTarget && on.Status != corev1.ConditionFalse && on.Status != corev1.ConditionUnknown
		})
		matches := func(code int32) bool {
			on := rule.OnExitCodes
			return on != nil && slices.Contains(on.Values, code) == (on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		}
		// Nothing tells which of the codes it will be, so a rule that spares the Job has to match both.
		byCode := slices.ContainsFunc(signalled, matches)
		if rule.Action == batchv1.PodFailurePolicyActionIgnore {
			byCode = matches(signalled[0]) && matches(signalled[1])
		}
		if byCondition || byCode {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}
