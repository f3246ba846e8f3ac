package actions

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

const (
	// conflictRetryTimeout is how long a write keeps trying to get in between status updates.
	conflictRetryTimeout = 20 * time.Second
	// conflictRetryDelay bounds the random pause between two such tries.
	conflictRetryDelay = 20 * time.Millisecond
)

// retryOnConflict repeats attempt while its write loses the race for the resource version. Status
// updates move that version too, so losing proves nothing: attempt must read afresh, and return a
// [Refusal] if a value that matters has changed.
func retryOnConflict(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(conflictRetryTimeout)
	for {
		err := attempt()
		if !apierrors.IsConflict(err) || isRefusal(err) || webhookDenial.MatchString(err.Error()) {
			return err
		}
		if time.Now().After(giveUp) || !sleep(ctx, rand.N(conflictRetryDelay)) {
			return &Refusal{
				Reason: Busy, Cause: "The object is being updated so often that the write could not get in.", Next: "Try again in a moment.", Err: err,
			}
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// sendOnce keeps client-go from repeating a write whose answer bears Retry-After. The first try
// may have landed, and the repeat would then be reported as a conflict.
func sendOnce(request *rest.Request) *rest.Request {
	return request.MaxRetries(0).UseProtobufAsDefault()
}

// annotatedSpec is a spec for [patchWorkload] that also sets annotations of the workload itself. Nil removes one.
type annotatedSpec struct {
	spec        any
	annotations map[string]*string
}

// patchWorkload merges spec, which must marshal to JSON, into the workload's own with a strategic
// merge patch, on condition that w is still the stored version. It returns the result.
func patchWorkload(ctx context.Context, c *Cluster, w *workload, spec any, dryRun ...string) (*workload, error) {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec any `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Spec = w.GetResourceVersion(), spec
	if annotated, ok := spec.(annotatedSpec); ok {
		body.Metadata.Annotations, body.Spec = annotated.annotations, annotated.spec
	}
	if w.rollout() != nil {
		return patchRollout(ctx, c, w, body, dryRun)
	}
	patch, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	patched, err := sendOnce(c.client.AppsV1().RESTClient().Patch(types.StrategicMergePatchType)).
		Namespace(w.target.Namespace).Resource(w.target.Kind.Resource().Resource).Name(w.target.Name).
		VersionedParams(&metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	return viewOf(c, patched), nil
}

// rewriteWorkload patches the live workload with the spec that edit makes of it. Edit refuses if
// what the plan saw no longer holds, and returns nil if there is nothing left to write.
func rewriteWorkload(ctx context.Context, c *Cluster, target Target, edit func(*workload) (spec any, err error)) (Receipt, error) {
	var receipt Receipt
	err := retryOnConflict(ctx, func() error {
		w, err := getWorkload(ctx, c, target)
		if err != nil {
			return err
		}
		spec, err := edit(w)
		if err != nil {
			return err
		}
		if spec != nil {
			if w, err = patchWorkload(ctx, c, w, spec); err != nil {
				return err
			}
		}
		receipt = w.receipt()
		return nil
	})
	return receipt, err
}

// readBack tells whether a write to a workload has landed.
func readBack(ctx context.Context, c *Cluster, target Target, landed func(*workload) bool) (Receipt, bool, error) {
	w, err := getWorkload(ctx, c, target)
	if err != nil || !landed(w) {
		return Receipt{}, false, err
	}
	return w.receipt(), true, nil
}
