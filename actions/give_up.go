package actions

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// A write makes Deckhand the manager of the fields that it changed, which can make the release that carries the fix fail. Helm 4 will
// not overwrite another manager's field, and no tool that applies on the server removes one. So such a write has a second, which
// changes only the list of managers.

// conflictingOwner returns the owner whose next deploy would fail on a field that Deckhand holds.
func (p Plan) conflictingOwner() (Owner, bool) {
	if i := slices.IndexFunc(p.Owners, func(owner Owner) bool { return owner.Conflicts }); i >= 0 {
		return p.Owners[i], true
	}
	return Owner{}, false
}

// handsTemplateOver reports whether the plan may restore parts of a template that its owner has ceased to declare.
func (p Plan) handsTemplateOver() bool {
	rollback, ok := p.Change.Action.(Rollback)
	return ok && !rollback.ImageOnly && len(p.Owners) > 0
}

func (p Plan) givesUpFields() bool {
	_, conflicts := p.conflictingOwner()
	return conflicts || p.handsTemplateOver()
}

// notGivenUp says what follows if the plan's fields stay Deckhand's.
func (p Plan) notGivenUp() string {
	if owner, conflicts := p.conflictingOwner(); conflicts {
		return fmt.Sprintf("Deckhand cannot hand these fields back to %s, so the next deploy will stop with a conflict "+
			"unless it is run with --force-conflicts.", owner.Name)
	}
	return fmt.Sprintf("Deckhand cannot hand the restored fields to %s, so those that the next release lacks will stay.", p.Owners[0].Name)
}

// checkGivingUp warns if the fields that the plan writes could not be given up afterwards.
func checkGivingUp(ctx context.Context, c *Cluster, plan *Plan, object metav1.Object) error {
	if _, conflicts := plan.conflictingOwner(); !conflicts || !wantsAdvice(ctx) {
		return nil
	}
	err := setManagers(ctx, c, plan.Change.Target, "", owners.WithoutChanges(object.GetManagedFields()), metav1.DryRunAll)
	if isRefusal(explain(err, plan.Change.Target)) {
		plan.Warnings, plan.Confirm = append(plan.Warnings, plan.notGivenUp()), true
		return nil
	}
	return err
}

// giveUpFields follows a write that has landed, so its failure is no error: it returns a warning, or nothing.
func giveUpFields(ctx context.Context, c *Cluster, plan Plan) (warning string) {
	if !plan.givesUpFields() {
		return ""
	}
	err := retryOnConflict(ctx, func() error {
		object, err := getObject(ctx, c, plan.Change.Target)
		if err != nil {
			return err
		}
		managers, err := plan.managersAfter(object)
		if err != nil || reflect.DeepEqual(managers, object.GetManagedFields()) {
			return err
		}
		return setManagers(ctx, c, plan.Change.Target, object.GetResourceVersion(), managers)
	})
	if err != nil && !isGone(err, plan.Change.Target) {
		return plan.notGivenUp()
	}
	return ""
}

// managersAfter returns the field managers that the object should have once the plan is written. A count is never handed over: a chart
// that leaves it to an autoscaler would reset it to 1.
func (p Plan) managersAfter(object metav1.Object) (managers []metav1.ManagedFieldsEntry, err error) {
	managers = object.GetManagedFields()
	if p.handsTemplateOver() {
		managers, err = owners.WithTemplateHandedOver(object)
	}
	if _, conflicts := p.conflictingOwner(); conflicts {
		managers = owners.WithoutChanges(managers)
	}
	return managers, err
}

// setManagers replaces the list of field managers, which changes neither a value nor the generation.
func setManagers(ctx context.Context, c *Cluster, target Target, version string, all []metav1.ManagedFieldsEntry, dryRun ...string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string                      `json:"resourceVersion,omitempty"`
			ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.ManagedFields = version, all
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}
	resource, err := c.locate(ctx, target.Kind)
	if err == nil {
		_, err = patchCustomWith(ctx, c.client, resource, target.key(), patch, options)
	}
	return err
}
