package kube

import (
	"context"
	"errors"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

// kindReplicaSet stands between a pod and its workload, and is no target of an action.
var kindReplicaSet = actions.KindOf("apps/v1", "ReplicaSet")

// maxSubjectDepth ends a chain of owners that leads back to itself. The longest that makes sense is a pod, its Job and that one's CronJob.
const maxSubjectDepth = 4

// SubjectOf follows a pod, a Job or an autoscaler to the workload that it belongs to, through the live objects. What belongs to none is its
// own subject. A workload that is gone, or that Deckhand may not read, has no labels. If the chain breaks before one, there is no subject.
func (c *Client) SubjectOf(ctx context.Context, target actions.Target) (actions.Subject, error) {
	for depth := range maxSubjectDepth {
		object, parent, err := c.readLink(ctx, target)
		refusal, refused := errors.AsType[*actions.Refusal](Explain(err, target))
		switch unreadable := refused && refusal.Reason != actions.Busy; {
		case unreadable && target.Kind != kindReplicaSet && target.Kind.IsOwnSubject():
			return actions.Subject{Target: target}, nil
		case unreadable && depth > 0:
			return actions.Subject{}, nil
		case err != nil:
			return actions.Subject{}, Explain(err, target)
		case parent == nil:
			labels := map[string]string{}
			maps.Copy(labels, object.GetLabels())
			return actions.Subject{Target: c.TargetOf(target.Kind, object), Labels: labels}, nil
		}
		target = *parent
	}
	return actions.Subject{}, nil
}

// readLink reads one object of the chain, and names the next one if there is any.
func (c *Client) readLink(ctx context.Context, target actions.Target) (object metav1.Object, parent *actions.Target, err error) {
	switch {
	case target.Kind.Can(actions.HasBounds):
		autoscaler, err := c.GetBounded(ctx, target)
		if err != nil {
			return nil, nil, err
		}
		ref := autoscaler.Spec.ScaleTargetRef
		return autoscaler, &actions.Target{Namespace: target.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name}, nil
	case target.Kind == actions.KindPod:
		object, err = c.GetPod(ctx, target)
	case target.Kind == actions.KindJob:
		object, err = c.GetJob(ctx, target)
	case target.Kind == kindReplicaSet:
		object, err = c.API.AppsV1().ReplicaSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	case target.Kind.IsOwnSubject():
		object, err = c.GetObject(ctx, target)
		return object, nil, err
	default:
		return nil, nil, &actions.Refusal{Reason: actions.Invalid, Cause: target.String() + " is no workload.", Next: "Name one."}
	}
	if err != nil {
		return nil, nil, err
	}
	if ref := metav1.GetControllerOf(object); ref != nil {
		parent = &actions.Target{Namespace: target.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name, UID: ref.UID}
	}
	return object, parent, nil
}
