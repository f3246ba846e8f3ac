package actions

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// offerRemedies adds the changes that would help a pod in trouble. The snapshot is its workload's, if it has one.
func (c *Cluster) offerRemedies(ctx context.Context, pod *corev1.Pod, found podhealth.Trouble, s snapshot, d *Diagnosis) {
	offer := func(label string, target Target, action Action) {
		d.Offers = append(d.Offers, Offer{Label: label, Change: Change{Target: target, Action: action}})
	}
	if found.Kind == podhealth.None {
		return
	}
	if found.Kind == podhealth.Terminating {
		if len(pod.Finalizers) == 0 {
			offer("Delete", *d.Pod, DeletePod{})
		}
		return
	}
	var wellAlike, illAlike, wellOthers, others int
	for _, other := range s.pods {
		switch alike := revisionLabel(other) == revisionLabel(pod); {
		case other.DeletionTimestamp != nil:
		case alike && podhealth.Serving(other):
			wellAlike++
		case alike:
			illAlike++
		case podhealth.Serving(other):
			wellOthers++
			fallthrough
		default:
			others++
		}
	}
	// With no older pod to compare, only a fault in the pod itself points at its template.
	ownFault := slices.Contains([]podhealth.Kind{podhealth.Crash, podhealth.OutOfMemory, podhealth.ImagePull, podhealth.BadConfig,
		podhealth.NotReady}, found.Kind)
	suspect := others == 0 && ownFault || wellOthers > 0 && (ownFault || found.Kind == podhealth.Unschedulable)
	if suspect && illAlike > wellAlike && isNewestRevision(pod, s) {
		if plan, err := c.Plan(ctx, Change{Target: s.workload.target, Action: Rollback{}}); err == nil && plan.Settled == "" {
			offer("Roll back", s.workload.target, Rollback{})
		}
		if wellOthers > 0 {
			d.Cause += " It came with the newest revision: older pods are ready."
		}
	}
	if found.Kind == podhealth.OutOfMemory {
		target := *d.Pod
		if s.workload != nil {
			target = s.workload.target
		}
		offer("Resize", target, Resize{Container: found.Container})
	}
	// A fresh pod helps where others of its kind are well, where it would be of a newer revision,
	// or where the node is at fault.
	oddOneOut, outdated := illAlike == 1 && wellAlike > 0, others > 0 && !isNewestRevision(pod, s)
	if found.Stuck && found.Kind != podhealth.Unschedulable && s.workload != nil &&
		(oddOneOut || outdated || found.Kind == podhealth.NodeLost) {
		offer("Evict", *d.Pod, Evict{})
	}
}

// revisionLabel is the same for the pods that one workload made from one template.
func revisionLabel(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey])
}

func isNewestRevision(pod *corev1.Pod, s snapshot) bool {
	if s.workload == nil {
		return false
	}
	const revision = "deployment.kubernetes.io/revision"
	switch o := s.workload.apiObject.(type) {
	case *appsv1.StatefulSet:
		return revisionLabel(pod) == o.Status.UpdateRevision
	case *appsv1.DaemonSet:
		return pod.Labels["pod-template-generation"] == o.Annotations[appsv1.DeprecatedTemplateGeneration]
	default:
		return slices.ContainsFunc(s.replicaSets, func(set *appsv1.ReplicaSet) bool {
			return set.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == revisionLabel(pod) &&
				set.Annotations[revision] == o.GetAnnotations()[revision]
		})
	}
}
