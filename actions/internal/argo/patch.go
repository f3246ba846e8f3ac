package argo

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// StatusPatch is a JSON merge patch of the subresource status, which applies only to the version of the Rollout that it was made from.
type StatusPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status struct {
		Abort           *bool           `json:"abort,omitempty"`
		PromoteFull     *bool           `json:"promoteFull,omitempty"`
		PauseConditions json.RawMessage `json:"pauseConditions,omitempty"`
		ControllerPause *bool           `json:"controllerPause,omitempty"`
		StepIndex       *int32          `json:"currentStepIndex,omitempty"`
	} `json:"status"`
}

// Promote returns the patch that ends the present step, or the wait of a blue-green Rollout.
//
// The controller moves on by itself from a pause that is lifted. From any other step it has to be moved.
func (r *Rollout) Promote() StatusPatch {
	patch := r.patch()
	patch.Status.PauseConditions = json.RawMessage("null")
	if r.Waiting() && !r.Inconclusive() {
		return patch
	}
	patch.Status.StepIndex = new(r.Status.StepIndex + 1)
	if r.Status.ControllerPause {
		patch.Status.ControllerPause = new(false) // Otherwise a pause that comes next would count as lifted too.
	}
	return patch
}

// PromoteFully returns the patch that skips every step, pause and analysis that is left.
func (r *Rollout) PromoteFully() StatusPatch {
	patch := r.patch()
	patch.Status.PromoteFull = new(true)
	return patch
}

// SetAbort returns the patch that aborts the update or, given false, retries it.
//
// It calls off a full promotion, during which the controller drops every abort.
func (r *Rollout) SetAbort(abort bool) StatusPatch {
	patch := r.patch()
	patch.Status.Abort = &abort
	if r.Status.PromoteFull {
		patch.Status.PromoteFull = new(false)
	}
	return patch
}

func (r *Rollout) patch() StatusPatch {
	var patch StatusPatch
	patch.Metadata.ResourceVersion = r.GetResourceVersion()
	return patch
}

// SetImages returns the spec of a merge patch that gives the containers these images, by their names. Such a patch replaces whole
// lists, so it repeats the rest of each container exactly as it is stored.
func (r *Rollout) SetImages(images map[string]string) any {
	lists := map[string]any{}
	for _, field := range []string{"containers", "initContainers"} {
		containers, _, _ := unstructured.NestedSlice(r.Object, "spec", "template", "spec", field) // Decode has checked the types.
		for _, each := range containers {
			container, _ := each.(map[string]any)
			if name, _ := container["name"].(string); images[name] != "" && images[name] != container["image"] {
				container["image"], lists[field] = images[name], containers
			}
		}
	}
	return map[string]any{"template": map[string]any{"spec": lists}}
}
