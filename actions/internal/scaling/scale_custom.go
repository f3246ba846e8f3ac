package scaling

import (
	"context"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// refuseCountless refuses an operator's object that leaves its count to a default, since its scale can then be neither read nor put back.
func refuseCountless(ctx context.Context, c *kube.Client, target actions.Target) error {
	if !target.Kind.Custom() {
		return nil
	}
	_, err := c.GetScale(ctx, target)
	if !apierrors.IsInternalError(err) {
		return err
	}
	return &actions.Refusal{
		Reason: actions.Invalid, Err: err,
		Cause: fmt.Sprintf("Kubernetes cannot show the count of %s, most likely because its spec sets none.", target),
		Next:  "Set a count where it is declared.",
	}
}

// followListed follows the scale of an operator's object. A scale cannot be watched, so it is read whenever its object has changed.
func (h ScaleHandler) followListed(ctx context.Context, s actions.Scale, watch actions.Watch, report func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	readScale := func() (*autoscalingv1.Scale, error) {
		ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
		defer cancel()
		return h.client.GetScale(ctx, target)
	}
	scale, _ := readScale() // Without its selector, the pods are left out.
	scope := follow.Scope{Target: target, PodSelector: scale.Status.Selector, Lingers: true, TargetOnlyOnceDone: true}
	var version string
	return h.watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		if now.Object == nil || now.Object.GetDeletionTimestamp() != nil {
			return follow.TargetDeleted(target), true
		}
		if now.Object.GetResourceVersion() != version {
			fresh, err := readScale()
			if err != nil {
				return actions.Progress{}, false
			}
			scale, version = fresh, now.Object.GetResourceVersion()
		}
		switch count := scale.Spec.Replicas; {
		case count != s.To && s.From != nil && count == *s.From && !lastScaledByDeckhand(now.Object):
			return actions.Progress{State: actions.PutBack, Summary: fmt.Sprintf("put back to %d", count), Overwritten: true}, true
		case count != s.To:
			return actions.Progress{State: actions.Replaced, Summary: fmt.Sprintf("scaled to %d since", count), Overwritten: true}, true
		case now.Last.State == actions.Done:
			return now.Last, false
		case scope.PodSelector == "":
			return judgeReported(s, scale), false
		}
		return judgeSelected(s, now, watch.Receipt), false
	})
}

// lastScaledByDeckhand goes by the subresource that was written, since only the kind's definition says which field is the count.
func lastScaledByDeckhand(object metav1.Object) bool {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == kube.FieldManager && entry.Subresource == "scale" {
			return true
		}
	}
	return false
}

func judgeReported(s actions.Scale, scale *autoscalingv1.Scale) actions.Progress {
	progress := actions.Progress{State: actions.Working, Summary: fmt.Sprintf("its operator reports %d of %d", scale.Status.Replicas, s.To)}
	if scale.Status.Replicas == s.To {
		progress.State, progress.Notes = actions.Done, []string{"It does not say which pods it counts, so they may not be ready yet."}
	}
	return progress
}

func judgeSelected(s actions.Scale, now follow.Snapshot, receipt actions.Receipt) actions.Progress {
	live, ready := podhealth.Count(now.Pods, podhealth.Live), min(podhealth.Count(now.Pods, podhealth.Serving), s.To)
	progress := actions.Progress{State: actions.Working, Summary: fmt.Sprintf("%d/%d ready", ready, s.To), Ready: ready, Total: s.To}
	switch {
	case live > s.To:
		progress.Summary += fmt.Sprintf(", %d to stop", live-s.To)
	case ready == s.To:
		progress.State = actions.Done
	default:
		progress.StallOn(follow.StallCause(now, receipt, func(*corev1.Pod) bool { return true }))
	}
	return progress
}
