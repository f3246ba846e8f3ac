package actions

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// patchSwitch sets one boolean field of the target's spec, on condition that the stored object still has that version.
func patchSwitch(ctx context.Context, client rest.Interface, target Target, version, field string, on bool, dryRun ...string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{%q:%t}}`, version, field, on)
	return sendOnce(client.Patch(types.MergePatchType)).
		NamespaceIfScoped(target.Namespace, target.Namespace != "").Resource(target.Kind.Resource().Resource).Name(target.Name).
		VersionedParams(&metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Error()
}

// forestalled refuses to set a switch that someone else has set since the plan. To call that a success would arm an inverse against
// their change.
func forestalled(state string, target Target) *Refusal {
	return &Refusal{
		Reason: Conflict, Cause: fmt.Sprintf("%s was %s in the meantime.", target, state), Next: "There is nothing left to do.",
	}
}
