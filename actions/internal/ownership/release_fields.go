package ownership

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// A write makes Deckhand the manager of the fields that it changed, which can make the release that carries the fix fail. Helm 4 will
// not overwrite another manager's field, and no tool that applies on the server removes one. So such a write has a second, which
// changes only the list of managers.

// conflictingOwner returns the owner whose next deploy would fail on a field that Deckhand manages.
func conflictingOwner(p actions.Plan) (actions.Owner, bool) {
	if i := slices.IndexFunc(p.Owners, func(owner actions.Owner) bool { return owner.Conflicts }); i >= 0 {
		return p.Owners[i], true
	}
	return actions.Owner{}, false
}

// handsTemplateOver reports whether the plan may restore parts of a template that its owner has ceased to declare.
func handsTemplateOver(p actions.Plan) bool {
	rollback, ok := p.Change.Action.(actions.Rollback)
	return ok && !rollback.ImageOnly && len(p.Owners) > 0
}

func releasesFields(p actions.Plan) bool {
	_, conflicts := conflictingOwner(p)
	return conflicts || handsTemplateOver(p)
}

// describeUnreleased says what follows if the plan's fields stay Deckhand's.
func describeUnreleased(p actions.Plan) string {
	if owner, conflicts := conflictingOwner(p); conflicts {
		return fmt.Sprintf("Deckhand cannot hand these fields back to %s, so the next deploy will stop with a conflict "+
			"unless it is run with --force-conflicts.", owner.Name)
	}
	return fmt.Sprintf("Deckhand cannot hand the restored fields to %s, so those that the next release lacks will stay.", p.Owners[0].Name)
}

// checkFieldRelease warns if Deckhand could not remove itself from the managers of the fields that the plan writes.
func checkFieldRelease(ctx context.Context, c *kube.Client, plan *actions.Plan, object metav1.Object) error {
	if _, conflicts := conflictingOwner(*plan); !conflicts || !kube.WantsAdvice(ctx) {
		return nil
	}
	err := setManagers(ctx, c, plan.Change.Target, "", owners.WithoutChanges(object.GetManagedFields()), metav1.DryRunAll)
	if kube.IsRefusal(kube.Explain(err, plan.Change.Target)) {
		plan.Warnings, plan.Confirm = append(plan.Warnings, describeUnreleased(*plan)), true
		return nil
	}
	return err
}

// ReleaseFieldOwnership removes Deckhand from the target's managedFields, so that the owner's next deploy does not conflict. The change has
// been written by then, so a failure is no error: it returns a warning, or nothing.
func ReleaseFieldOwnership(ctx context.Context, c *kube.Client, plan actions.Plan) (warning string) {
	if !releasesFields(plan) {
		return ""
	}
	err := kube.RetryOnConflict(ctx, func() error {
		object, err := c.GetObject(ctx, plan.Change.Target)
		if err != nil {
			return err
		}
		managers, err := managersAfter(plan, object)
		if err != nil || reflect.DeepEqual(managers, object.GetManagedFields()) {
			return err
		}
		return setManagers(ctx, c, plan.Change.Target, object.GetResourceVersion(), managers)
	})
	if err != nil && !kube.IsGone(err, plan.Change.Target) {
		return describeUnreleased(plan)
	}
	return ""
}

// managersAfter returns the field managers that the object should have once the plan is written. A count is never handed over: a chart
// that leaves it to an autoscaler would reset it to 1.
func managersAfter(p actions.Plan, object metav1.Object) (managers []metav1.ManagedFieldsEntry, err error) {
	managers = object.GetManagedFields()
	if handsTemplateOver(p) {
		managers, err = owners.WithTemplateHandedOver(object)
	}
	if _, conflicts := conflictingOwner(p); conflicts {
		managers = owners.WithoutChanges(managers)
	}
	return managers, err
}

// setManagers replaces the list of field managers, which changes neither a value nor the generation.
func setManagers(
	ctx context.Context, c *kube.Client, target actions.Target, version string, all []metav1.ManagedFieldsEntry, dryRun ...string,
) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string                      `json:"resourceVersion,omitempty"`
			ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.ManagedFields = version, all
	options := metav1.PatchOptions{FieldManager: kube.FieldManager, DryRun: dryRun}
	resource, err := c.Locate(ctx, target.Kind)
	if err == nil {
		_, err = c.PatchCustomWith(ctx, resource, target.Key(), patch, options)
	}
	return err
}
