package actions

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// A write makes Deckhand the manager of the fields that it changed, and Helm 4 will not overwrite another manager's field. The release
// that carries the fix would fail. So after each write to such an object, Deckhand takes itself off the list of managers.

const nextUpgradeConflicts = "Deckhand cannot hand these fields back to Helm, so the next upgrade will stop with a conflict " +
	"unless it is run with --force-conflicts."

func (p Plan) givesUpFields() bool {
	return slices.ContainsFunc(p.Owners, func(owner Owner) bool { return owner.Conflicts })
}

// checkGivingUp warns if the fields that the plan writes could not be given up afterwards.
func (c *Cluster) checkGivingUp(ctx context.Context, plan *Plan, object metav1.Object) error {
	if !plan.givesUpFields() {
		return nil
	}
	rest, _ := owners.WithoutChanges(object)
	err := c.setManagers(ctx, plan.Change.Target, "", rest, metav1.DryRunAll)
	if isRefusal(explain(err, plan.Change.Target)) {
		plan.Warnings, plan.Confirm = append(plan.Warnings, nextUpgradeConflicts), true
		return nil
	}
	return err
}

// giveUpFields follows a write that has landed, so its failure is no error: it returns a warning, or nothing.
func (c *Cluster) giveUpFields(ctx context.Context, plan Plan) (warning string) {
	if !plan.givesUpFields() {
		return ""
	}
	err := retryOnConflict(ctx, func() error {
		object, err := c.getObject(ctx, plan.Change.Target)
		if err != nil {
			return err
		}
		if rest, held := owners.WithoutChanges(object); held {
			return c.setManagers(ctx, plan.Change.Target, object.GetResourceVersion(), rest)
		}
		return nil
	})
	if err != nil && !isGone(err, plan.Change.Target) {
		return nextUpgradeConflicts
	}
	return ""
}

// setManagers replaces the list of field managers, which changes neither a value nor the generation.
func (c *Cluster) setManagers(ctx context.Context, target Target, version string, all []metav1.ManagedFieldsEntry, dryRun ...string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string                      `json:"resourceVersion,omitempty"`
			ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.ManagedFields = version, all
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}
	_, err := c.patchCustomWith(ctx, target.Kind.Resource(), target.key(), patch, options)
	return err
}
