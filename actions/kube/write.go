package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	// conflictRetryTimeout is how long a write keeps trying to get in between status updates.
	conflictRetryTimeout = 20 * time.Second
	// conflictRetryDelay bounds the random pause between two such tries.
	conflictRetryDelay = 20 * time.Millisecond
)

// RetryOnConflict repeats attempt while its write loses the race for the resource version. Status
// updates move that version too, so losing proves nothing: attempt must read afresh, and return a
// [actions.Refusal] if a value that matters has changed.
func RetryOnConflict(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(conflictRetryTimeout)
	for {
		err := attempt()
		if !FailedPrecondition(err) {
			return err
		}
		if time.Now().After(deadline) || !Sleep(ctx, rand.N(conflictRetryDelay)) {
			return &actions.Refusal{
				Reason: actions.Busy, Cause: "The object is being updated so often that the write could not get in.", Next: "Try again in a moment.",
				Err: err,
			}
		}
	}
}

// Sleep waits for the duration, and reports false if ctx ended first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// SendOnce keeps client-go from repeating a write whose answer bears Retry-After. The first try
// may have landed, and the repeat would then be reported as a conflict.
func SendOnce(request *rest.Request) *rest.Request {
	return request.MaxRetries(0).UseProtobufAsDefault()
}

// AnnotatedSpec is a spec for [Client.PatchWorkload] that also sets annotations of the workload itself. Nil removes one.
type AnnotatedSpec struct {
	spec        any
	annotations map[string]*string
}

// PatchWorkload merges spec, which must marshal to JSON, into the workload's own with a strategic
// merge patch, on condition that w is still the stored version. It returns the result.
func (c *Client) PatchWorkload(ctx context.Context, w *Workload, spec any, dryRun ...string) (*Workload, error) {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec any `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Spec = w.GetResourceVersion(), spec
	if annotated, ok := spec.(AnnotatedSpec); ok {
		body.Metadata.Annotations, body.Spec = annotated.annotations, annotated.spec
	}
	if w.Rollout() != nil {
		return c.patchRollout(ctx, w, body, dryRun)
	}
	patch, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	patched, err := SendOnce(c.API.AppsV1().RESTClient().Patch(types.StrategicMergePatchType)).
		Namespace(w.Target.Namespace).Resource(w.Target.Kind.Resource().Resource).Name(w.Target.Name).
		VersionedParams(&metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	return c.ViewOf(patched), nil
}

// RewriteWorkload patches the live workload with the spec that edit makes of it. Edit refuses if
// what the plan saw has changed, and returns nil if there is nothing left to write.
func (c *Client) RewriteWorkload(
	ctx context.Context, target actions.Target, edit func(*Workload) (spec any, err error),
) (actions.Receipt, error) {
	var receipt actions.Receipt
	err := RetryOnConflict(ctx, func() error {
		w, err := c.GetWorkload(ctx, target)
		if err != nil {
			return err
		}
		spec, err := edit(w)
		if err != nil {
			return err
		}
		if spec != nil {
			if w, err = c.PatchWorkload(ctx, w, spec); err != nil {
				return err
			}
		}
		receipt = w.Receipt()
		return nil
	})
	return receipt, err
}

// ReadBack reads a workload, and reports whether it passes landed, the test for a write whose reply was lost.
func (c *Client) ReadBack(ctx context.Context, target actions.Target, landed func(*Workload) bool) (actions.Receipt, bool, error) {
	w, err := c.GetWorkload(ctx, target)
	if err != nil || !landed(w) {
		return actions.Receipt{}, false, err
	}
	return w.Receipt(), true, nil
}

// PatchSwitch sets one boolean or number of the target's spec, on condition that the stored object still has that version.
func PatchSwitch[T bool | int64](
	ctx context.Context, client rest.Interface, target actions.Target, version, field string, value T, dryRun ...string,
) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{%q:%v}}`, version, field, value)
	return SendOnce(client.Patch(types.MergePatchType)).
		NamespaceIfScoped(target.Namespace, target.Namespace != "").Resource(target.Kind.Resource().Resource).Name(target.Name).
		VersionedParams(&metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Error()
}

// DeleteExactly deletes the object with the target's UID, and never a namesake.
func DeleteExactly(ctx context.Context, client rest.Interface, target actions.Target, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(target.UID))
	err := SendOnce(client.Delete()).Namespace(target.Namespace).Resource(target.Kind.Resource().Resource).Name(target.Name).
		Body(&options).Do(ctx).Error()
	if FailedPrecondition(err) {
		return RefuseNamesake(target)
	}
	return err
}

// FoundGone is the receipt of a removal that was read back.
var FoundGone = actions.Receipt{
	Warning: "I lost touch during the write, and then found it removed. Kubernetes does not say who did that, so it may not have been me.",
}

// RefuseAlreadyDone refuses a change that someone else has made since the plan. To call that a success would arm an inverse against their
// change. State completes "The target was", as "cordoned" does.
func RefuseAlreadyDone(state string, target actions.Target) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Conflict, Cause: fmt.Sprintf("%s was %s in the meantime.", target, state), Next: "There is nothing left to do.",
	}
}

// GetScale reads the subresource scale, which is the same for every kind that has one. The result is never nil.
func (c *Client) GetScale(ctx context.Context, target actions.Target) (*autoscalingv1.Scale, error) {
	scale := new(autoscalingv1.Scale)
	resource, err := c.Locate(ctx, target.Kind)
	if err != nil {
		return scale, err
	}
	err = aimAt(c.API.AppsV1().RESTClient().Get(), resource, target.Key(), "scale").Do(ctx).Into(scale)
	if err == nil && scale.UID != target.UID {
		return scale, RefuseNamesake(target)
	}
	return scale, err
}

// PutScale writes the subresource scale, on condition that it still has the resource version that was read.
func (c *Client) PutScale(ctx context.Context, target actions.Target, scale *autoscalingv1.Scale) error {
	resource, err := c.Locate(ctx, target.Kind)
	if err != nil {
		return err
	}
	scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	body, err := json.Marshal(scale)
	if err != nil {
		return err
	}
	request := c.API.AppsV1().RESTClient().Put().MaxRetries(0).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).
		VersionedParams(&metav1.UpdateOptions{FieldManager: FieldManager}, scheme.ParameterCodec)
	return aimAt(request, resource, target.Key(), "scale").Do(ctx).Error()
}
