package actions

import (
	"context"
	"encoding/json"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// getScale reads the subresource scale, which is the same for every kind that has one. The result is never nil.
func getScale(ctx context.Context, c *Cluster, target Target) (*autoscalingv1.Scale, error) {
	scale := new(autoscalingv1.Scale)
	resource, err := c.locate(ctx, target.Kind)
	if err != nil {
		return scale, err
	}
	err = aimAt(c.client.AppsV1().RESTClient().Get(), resource, target.key(), "scale").Do(ctx).Into(scale)
	if err == nil && scale.UID != target.UID {
		return scale, namesake(target)
	}
	return scale, err
}

// putScale writes on condition that the scale is of the stored version.
func putScale(ctx context.Context, c *Cluster, target Target, scale *autoscalingv1.Scale) error {
	resource, err := c.locate(ctx, target.Kind)
	if err != nil {
		return err
	}
	scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	body, err := json.Marshal(scale)
	if err != nil {
		return err
	}
	request := c.client.AppsV1().RESTClient().Put().MaxRetries(0).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).
		VersionedParams(&metav1.UpdateOptions{FieldManager: fieldManager}, scheme.ParameterCodec)
	return aimAt(request, resource, target.key(), "scale").Do(ctx).Error()
}

// refuseCountless refuses an operator's object that leaves its count to a default, since its scale can then be neither read nor put back.
func refuseCountless(ctx context.Context, c *Cluster, target Target) error {
	if !target.Kind.Custom() {
		return nil
	}
	_, err := getScale(ctx, c, target)
	if !apierrors.IsInternalError(err) {
		return err
	}
	return &Refusal{
		Reason: Invalid, Err: err,
		Cause: fmt.Sprintf("Kubernetes cannot show the count of %s, most likely because its spec sets none.", target),
		Next:  "Set a count where it is declared.",
	}
}

// followListed follows the scale of an operator's object. A scale cannot be watched, so it is read whenever its object has changed.
func (s Scale) followListed(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	target := watch.Plan.Change.Target
	readScale := func() (*autoscalingv1.Scale, error) {
		ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
		defer cancel()
		return getScale(ctx, c, target)
	}
	scale, _ := readScale() // Without its selector, the pods are left out.
	what := watched{target: target, podSelector: scale.Status.Selector, lingers: true, targetOnlyOnceDone: true}
	var version string
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		if now.object == nil || now.object.GetDeletionTimestamp() != nil {
			return workloadDeleted(target), true
		}
		if now.object.GetResourceVersion() != version {
			fresh, err := readScale()
			if err != nil {
				return Progress{}, false
			}
			scale, version = fresh, now.object.GetResourceVersion()
		}
		switch count := scale.Spec.Replicas; {
		case count != s.To && s.From != nil && count == *s.From && !lastScaledByDeckhand(now.object):
			return Progress{State: PutBack, Summary: fmt.Sprintf("put back to %d", count), Overwritten: true}, true
		case count != s.To:
			return Progress{State: Replaced, Summary: fmt.Sprintf("scaled to %d since", count), Overwritten: true}, true
		case now.last.State == Done:
			return now.last, false
		case what.podSelector == "":
			return s.judgeReported(scale), false
		}
		return s.judgeSelected(now, watch.Receipt), false
	})
}

// lastScaledByDeckhand goes by the subresource that was written, since only the kind's definition says which field is the count.
func lastScaledByDeckhand(object metav1.Object) bool {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == fieldManager && entry.Subresource == "scale" {
			return true
		}
	}
	return false
}

func (s Scale) judgeReported(scale *autoscalingv1.Scale) Progress {
	progress := Progress{State: Working, Summary: fmt.Sprintf("its operator reports %d of %d", scale.Status.Replicas, s.To)}
	if scale.Status.Replicas == s.To {
		progress.State, progress.Notes = Done, []string{"It does not say which pods it counts, so they may not be ready yet."}
	}
	return progress
}

func (s Scale) judgeSelected(now snapshot, receipt Receipt) Progress {
	live, ready := countWhere(now.pods, podhealth.Live), min(countWhere(now.pods, podhealth.Serving), s.To)
	progress := Progress{State: Working, Summary: fmt.Sprintf("%d/%d ready", ready, s.To), Ready: ready, Total: s.To}
	switch {
	case live > s.To:
		progress.Summary += fmt.Sprintf(", %d to stop", live-s.To)
	case ready == s.To:
		progress.State = Done
	default:
		progress.stallOn(stallCause(now, receipt, func(*corev1.Pod) bool { return true }))
	}
	return progress
}

// stallOn marks the progress as stalled, if there is a cause.
func (p *Progress) stallOn(cause string) {
	if cause != "" {
		p.State, p.Cause = Stalled, cause
	}
}
