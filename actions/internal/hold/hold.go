package hold

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Handler carries out [actions.Hold].
type Handler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// getBearer reads the object that has the hold's switch. An Application is released even if the target is gone.
func (h Handler) getBearer(ctx context.Context, hold actions.Hold, target actions.Target) (*unstructured.Unstructured, error) {
	if hold.Tool() != owners.Application {
		return h.Client.GetObject(ctx, target)
	}
	app, err := ownership.GetOwner(ctx, h.Client, owners.Application, hold.Owner.Key())
	if err == nil && app.GetUID() != hold.Owner.UID {
		return nil, kube.RefuseNamesake(hold.Owner)
	}
	return app, kube.Explain(err, hold.Owner)
}

// Plan finds the owner and its switch, and notes what the switch was set to.
func (h Handler) Plan(ctx context.Context, hold actions.Hold, target actions.Target) (actions.Plan, error) {
	hold, err := h.orKEDA(ctx, hold, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if hold.PausesKEDA() {
		return h.planKEDA(ctx, hold, target)
	}
	owner := owners.Owner{Tool: hold.Tool(), Kind: string(hold.Owner.Kind), Ref: hold.Owner.Key(), UID: hold.Owner.UID}
	// The release of a known hold goes ahead whatever has become of the marks that led to its owner.
	known := hold.Release && !owner.Tool.Resource().Empty()
	found, pinned, err := h.findOwner(ctx, hold, target)
	switch {
	case err == nil && (!known || sameSwitch(ownership.HoldOn(found), target, hold, target)):
		owner, target, hold.Owner = found, pinned, ownership.HoldOn(found).Owner
	case !known:
		return actions.Plan{}, err
	}
	if err := h.Client.Require(ownership.IntegrationOf(owner.Tool)); err != nil {
		return actions.Plan{}, err
	}
	bearer, err := h.getBearer(ctx, hold, target)
	if err != nil {
		return actions.Plan{}, err
	}
	resource, at := hold.Bearer(target)
	need := actions.Permission{Verb: "patch", Group: resource.Group, Resource: resource.Resource, Name: at.Name}
	if at.Namespace != target.Namespace {
		need.Namespace = at.Namespace
	}
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: hold}, Verb: "Hold", Right: actions.RightHold, Needs: []actions.Permission{need},
	}
	if hold.Release {
		planRelease(&plan, owner, positionFor(hold, bearer), known)
		if hold.Restored && !plan.NoOp && owner.Tool.Switch().CameWithObject(bearer) {
			plan.Effects = []string{fmt.Sprintf("“%s” was deleted while Deckhand held it, and has come back with the hold’s label.", target.Name)}
		}
	} else {
		planHold(hold, &plan, owner, bearer)
	}
	// An owner that could be read shows that this cluster grants the integration. Otherwise only a dry run tells.
	if !hold.Release && len(plan.Edits) > 0 && owner.UID == "" {
		return plan, h.rehearse(ctx, hold, target, bearer)
	}
	return plan, nil
}

// rehearse refuses a hold that the cluster does not let Deckhand set, as where its chart has Flux switched off.
func (h Handler) rehearse(ctx context.Context, hold actions.Hold, target actions.Target, bearer *unstructured.Unstructured) error {
	patch, err := hold.Tool().Switch().Hold(bearer)
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(patch, "metadata", "resourceVersion")
	resource, at := hold.Bearer(target)
	options := metav1.PatchOptions{FieldManager: owners.HoldManager, DryRun: []string{metav1.DryRunAll}}
	_, err = h.Client.PatchCustomWith(ctx, resource, at.Key(), patch, options)
	if kube.IsTemplateLocked(kube.Explain(err, at)) && !h.Client.RefusesEmptyWrite(ctx, at) {
		return kube.RefuseIntegrationOff(ownership.IntegrationOf(hold.Tool()))
	}
	return err
}

// findOwner returns the one owner of the target that has a switch, and the target with its UID.
func (h Handler) findOwner(ctx context.Context, hold actions.Hold, target actions.Target) (owners.Owner, actions.Target, error) {
	none := &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  fmt.Sprintf("Neither Flux nor Argo CD manages %s, so there is nothing to hold off.", target),
		Next:   "Name the workload or the autoscaler that Git declares.",
	}
	if target.Kind.Resource().Group == "" || target.Kind.Custom() {
		return owners.Owner{}, target, none
	}
	object, err := h.Client.GetObject(ctx, target)
	if err != nil {
		return owners.Owner{}, target, err
	}
	target.UID = object.GetUID()
	all := ownership.OwnersOf(ctx, h.Client, owners.Decode(object), []owners.Field{owners.Usual("spec")})
	i := slices.IndexFunc(all, func(owner owners.Owner) bool {
		return !owner.Tool.Resource().Empty() && (hold.Owner.Kind == "" || owner.Tool == hold.Tool())
	})
	if i < 0 {
		if set := slices.IndexFunc(all, func(owner owners.Owner) bool { return owner.Tool == owners.ResourceSet }); set >= 0 {
			none.Cause = fmt.Sprintf("%s manages %s, and Deckhand has no hold for a ResourceSet.", ownership.DescribeObject(all[set]), target)
			none.Next = "Suspend the ResourceSet, or make the change there."
		}
		return owners.Owner{}, target, none
	}
	return all[i], target, h.checkOwner(ctx, hold, all[i], target)
}

// checkOwner refuses an owner whose switch is out of reach, or that is not the one that the person saw.
func (h Handler) checkOwner(ctx context.Context, hold actions.Hold, owner owners.Owner, target actions.Target) error {
	if err := h.Client.Require(ownership.IntegrationOf(owner.Tool)); err != nil {
		return err
	}
	if ownership.CanHold(h.Client, owner) {
		if hold.Owner.Kind == "" || sameSwitch(ownership.HoldOn(owner), target, hold, target) {
			return nil
		}
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: fmt.Sprintf("%s now belongs to %s.", target, ownership.DescribeObject(owner)), Next: "Ask again.",
		}
	}
	if owner.Ref.Name != "" {
		if _, err := ownership.GetOwner(ctx, h.Client, owner.Tool, owner.Ref); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return &actions.Refusal{
		Reason: actions.Gone, Code: actions.CodeNoApplication,
		Cause: fmt.Sprintf("Argo CD manages %s, but Deckhand finds no Application that lists it.", target),
		Next:  "Check in which namespace, and in which cluster, Argo CD runs, and that the Application’s destination is this cluster.",
	}
}

func planHold(hold actions.Hold, plan *actions.Plan, owner owners.Owner, bearer *unstructured.Unstructured) {
	target, control := plan.Change.Target, owner.Tool.Switch()
	plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: activityOf(owner), To: "held"}}
	plan.Effects = holdEffects(owner, target)
	switch position := control.Position(bearer); {
	case position == owners.On:
		hold.Was = control.Label(bearer)
	case position == owners.OffByDeckhand:
		plan.Edits = nil
		plan.Effects = append(plan.Effects, "Another change has the same hold. It is released with the last that needs it.")
	case owner.Tool == owners.Application:
		plan.Edits, plan.Effects, plan.NoOp = nil, nil, true
		plan.Found = ownership.DescribeObject(owner) + " does not self-heal, and a hold stops nothing else"
		return
	default:
		plan.Edits, plan.Effects, plan.NoOp, plan.Found = nil, nil, true, "already held by someone else"
		return
	}
	if owner.Parent != "" {
		plan.Warnings = []string{fmt.Sprintf("%s declares %s, and may switch self-heal on again.", owner.Parent, ownership.DescribeObject(owner))}
	}
	plan.Confirm = owner.Tool == owners.Application && len(plan.Edits) > 0
	plan.Owners = []actions.Owner{{Name: ownership.NameOf(owner), Held: true}}
	plan.Change.Action = hold
	plan.Inverse = &actions.Change{Target: target, Action: actions.Hold{Release: true, Owner: hold.Owner, Was: hold.Was}}
}

// planRelease completes the plan of a release. Known says that the caller has a record of setting this hold.
func planRelease(plan *actions.Plan, owner owners.Owner, position owners.Position, known bool) {
	plan.Verb = "Release"
	switch held := position == owners.OffByDeckhand || position == owners.Unset && known; {
	case held && owner.Orphaned:
		plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: "held", To: "not in Git"}}
		plan.Warnings, plan.Confirm, plan.Orphaned = []string{ownership.OrphanNote(owner, plan.Change.Target)}, true, true
	case held:
		plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: "held", To: activityOf(owner)}}
		plan.Warnings, plan.Confirm = []string{releaseEffect(owner, plan.Change.Target)}, true
	case position == owners.On:
		plan.NoOp, plan.Found = true, "not held"
	default:
		plan.NoOp, plan.Found = true, "not held by Deckhand"
	}
}

// Apply sets the switch, or restores it. It never takes over someone else's hold.
func (h Handler) Apply(ctx context.Context, hold actions.Hold, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	if hold.PausesKEDA() {
		return actions.Receipt{}, h.applyKEDA(ctx, hold)
	}
	target, control := plan.Change.Target, hold.Tool().Switch()
	resource, at := hold.Bearer(target)
	err := kube.RetryOnConflict(ctx, func() error {
		bearer, err := h.getBearer(ctx, hold, target)
		if err != nil {
			return err
		}
		position := positionFor(hold, bearer)
		if reached(hold, position) {
			return nil
		}
		patch, err := control.Release(bearer, hold.Was)
		if !hold.Release {
			// To call somebody else's hold a success would arm a release against it.
			if position != owners.On {
				cause := fmt.Sprintf("Someone else has held %s off %s in the meantime.", hold.Tool().Product(), target)
				return &actions.Refusal{Reason: actions.Conflict, Cause: cause, Next: "Nothing was written. Ask again: it needs no hold now."}
			}
			patch, err = control.Hold(bearer)
		}
		if err == nil {
			_, err = h.Client.PatchCustomWith(ctx, resource, at.Key(), patch, metav1.PatchOptions{FieldManager: owners.HoldManager})
		}
		return err
	})
	if err != nil {
		return actions.Receipt{}, kube.Explain(err, at)
	}
	return actions.Receipt{Revision: h.revision(ctx, hold)}, nil
}

// positionFor reads the hold's switch. A restore keeps the label, but need not keep the field manager that says whose it is.
func positionFor(hold actions.Hold, bearer *unstructured.Unstructured) owners.Position {
	control := hold.Tool().Switch()
	if hold.Release && hold.Restored && control.CameWithObject(bearer) {
		return owners.OffByDeckhand
	}
	return control.Position(bearer)
}

// reached reports whether a switch in that position leaves nothing to write.
func reached(hold actions.Hold, position owners.Position) bool {
	if hold.Release {
		return position == owners.On || position == owners.OffByOthers
	}
	return position == owners.OffByDeckhand
}

// Landed reports whether the switch is in the wanted position.
func (h Handler) Landed(ctx context.Context, hold actions.Hold, plan actions.Plan) (actions.Receipt, bool, error) {
	if hold.PausesKEDA() {
		return h.landedKEDA(ctx, hold)
	}
	bearer, err := h.getBearer(ctx, hold, plan.Change.Target)
	if err != nil || !reached(hold, positionFor(hold, bearer)) {
		return actions.Receipt{}, false, err
	}
	return actions.Receipt{Revision: h.revision(ctx, hold)}, true, nil
}

// revision returns what the owner last took from Git, or nothing if that cannot be read.
func (h Handler) revision(ctx context.Context, hold actions.Hold) string {
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	if hold.Owner.UID == "" {
		return ""
	}
	config, err := ownership.GetOwner(ctx, h.Client, hold.Tool(), hold.Owner.Key())
	if err != nil {
		return ""
	}
	return ownership.ShortRevision(owners.Revision(config))
}

// sameSwitch reports whether two holds, each on its own target, set one switch. They do for two workloads of one Application.
func sameSwitch(hold actions.Hold, target actions.Target, other actions.Hold, otherTarget actions.Target) bool {
	return actions.Change{Target: target, Action: hold}.Fields().Overlap(actions.Change{Target: otherTarget, Action: other}.Fields())
}
