package hold

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Plan finds the owner and its switch, and notes what the switch was set to.
func (h Handler) Plan(ctx context.Context, hold actions.Hold, target actions.Target) (actions.Plan, error) {
	hold, err := h.orKEDA(ctx, hold, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if hold.PausesKEDA() {
		return h.planKEDA(ctx, hold, target)
	}
	owner := owners.Owner{Tool: hold.Tool(), Kind: string(hold.Owner.Kind), Ref: hold.Owner.Key(), UID: hold.Owner.UID, Switch: hold.Switch}
	// The release of a known hold goes ahead whatever has become of the marks that led to its owner.
	known := hold.Release && !owner.Tool.Resource().Empty()
	switch found, pinned, err := h.findOwner(ctx, hold, target); {
	case err != nil && !known:
		return actions.Plan{}, err
	case !known:
		if hold.Release && found.SelfHealHeld && found.Stance != owners.Held {
			found.Switch = ""
		}
		chosen := ownership.HoldOn(found)
		owner, target = found, pinned
		hold.Owner, hold.Switch, hold.Project = chosen.Owner, chosen.Switch, chosen.Project
	case err == nil:
		owner, target = found, pinned
		owner.Switch = hold.Switch
	}
	if err := h.Client.Require(ownership.IntegrationOf(owner.Tool)); err != nil {
		return actions.Plan{}, err
	}
	if owner.Obstacle != 0 && !hold.Release {
		return actions.Plan{}, refuseObstacle(owner)
	}
	bearer, err := h.getBearer(ctx, hold, target)
	if err != nil {
		return actions.Plan{}, err
	}
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: hold}, Verb: "Hold", Right: actions.RightHold,
		Needs: []actions.Permission{h.permissionFor(hold, target, bearer.site)},
	}
	if hold.Release {
		planRelease(&plan, owner, positionFor(hold, bearer), known)
		if hold.Restored && !plan.NoOp && owners.CameWithObject(hold.Control(), bearer) {
			plan.Effects = []string{fmt.Sprintf("“%s” was deleted while Deckhand held it, and has come back with the hold’s label.", target.Name)}
		}
		return plan, nil
	}
	planHold(hold, &plan, owner, bearer)
	// A Flux object that could be read shows that this cluster grants the label. Otherwise only a dry run tells.
	if len(plan.Edits) > 0 && (owner.UID == "" || hold.Switch != "") {
		return plan, h.rehearse(ctx, hold, owner, target, bearer)
	}
	return plan, nil
}

// permissionFor is what the person needs in Kubernetes. A window stops one Application, so it takes the right to change that, and not
// the right to change its project.
func (h Handler) permissionFor(hold actions.Hold, target actions.Target, site *kube.Client) actions.Permission {
	resource, at := hold.Bearer(target)
	if hold.Switch == owners.DenyWindow {
		resource, at = hold.Tool().Resource(), hold.Owner
	}
	need := actions.Permission{Verb: "patch", Group: resource.Group, Resource: resource.Resource, Name: at.Name}
	if at.Namespace != target.Namespace {
		need.Namespace = at.Namespace
	}
	if site != h.Client {
		need.Cluster = site.Name
	}
	return need
}

// rehearse refuses a hold that the cluster does not let Deckhand set, as where its chart has Flux switched off, or that it would drop.
func (h Handler) rehearse(ctx context.Context, hold actions.Hold, owner owners.Owner, target actions.Target, bearer bearer) error {
	control := hold.Control()
	var result *unstructured.Unstructured
	err := kube.RetryOnConflict(ctx, func() (err error) {
		result, err = bearer.set(ctx, control, control.Held(bearer), metav1.DryRunAll)
		if kube.FailedPrecondition(err) {
			if fresh, err := h.getBearer(ctx, hold, target); err == nil {
				bearer = fresh
			}
		}
		return err
	})
	switch {
	case hold.Switch == "" && kube.IsTemplateLocked(kube.Explain(err, bearer.at)) && !h.Client.RefusesEmptyWrite(ctx, bearer.at):
		return kube.RefuseIntegrationOff(ownership.IntegrationOf(hold.Tool()))
	case err != nil:
		return kube.Explain(err, bearer.at)
	case hold.Switch == owners.AutoSync && control.Value(result) == nil:
		return refuseOldArgoCD(owner)
	}
	return nil
}

// findOwner returns the one owner of the target that has a switch, and the target with its UID.
func (h Handler) findOwner(ctx context.Context, hold actions.Hold, target actions.Target) (owners.Owner, actions.Target, error) {
	none := &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  fmt.Sprintf("Neither Flux nor Argo CD manages %s, so there is nothing to hold off.", target),
		Next:   "Name the workload or the autoscaler that Git declares.",
	}
	if target.Kind.Resource().Group == "" {
		return owners.Owner{}, target, none
	}
	object, err := h.Client.GetObject(ctx, target)
	if err != nil {
		return owners.Owner{}, target, err
	}
	target.UID = object.GetUID()
	all := ownership.OwnersOf(ctx, h.Client, owners.Decode(object), []owners.Field{owners.Usual("spec")})
	i := slices.IndexFunc(all, func(owner owners.Owner) bool {
		return !owner.Tool.Resource().Empty() && (hold.Owner.Kind == "" || owner.Tool == hold.Tool()) &&
			(owner.Switch != "" || !target.Kind.Custom())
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
		// Flux's label holds off whichever object of Flux's applies the target.
		if byLabel := owner.Switch == "" && hold.Switch == ""; byLabel || hold.Owner.Kind == "" || hold.Owner.UID == owner.UID {
			return nil
		}
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: fmt.Sprintf("%s now belongs to %s.", target, ownership.DescribeObject(owner)), Next: "Ask again.",
		}
	}
	if owner.Ref.Name != "" {
		_, err := ownership.GetOwner(ctx, h.Client, owner.Tool, owner.Ref)
		if err != nil && !apierrors.IsNotFound(err) && !errors.Is(err, kube.ErrNoApplication) {
			return err
		}
	}
	return &actions.Refusal{
		Reason: actions.Gone, Code: actions.CodeNoApplication,
		Cause: fmt.Sprintf("Argo CD manages %s, but Deckhand finds no Application that lists it.", target),
		Next:  "Check that Argo CD runs in a cluster that Deckhand can reach, and what the Application calls this cluster.",
	}
}

func planHold(hold actions.Hold, plan *actions.Plan, owner owners.Owner, bearer bearer) {
	target, control := plan.Change.Target, hold.Control()
	plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: activityOf(hold), To: "held"}}
	plan.Effects = holdEffects(owner, target, bearer)
	switch control.Position(bearer) {
	case owners.On:
		hold.Was = control.Value(bearer)
	case owners.OffByDeckhand:
		plan.Edits = nil
		plan.Effects = append(plan.Effects, "Another change has the same hold. It is released with the last that needs it.")
	default:
		plan.Edits, plan.Effects, plan.NoOp, plan.Found = nil, nil, true, "already held by someone else"
		if hold.Switch == owners.AutoSync {
			plan.Found = ownership.DescribeObject(owner) + " does not sync by itself"
		}
		return
	}
	// Such a hold reaches more than its target.
	plan.Confirm = hold.Switch != "" && len(plan.Edits) > 0
	plan.Owners = []actions.Owner{{Name: ownership.NameOf(owner), Held: true}}
	plan.Change.Action = hold
	hold.Release = true
	plan.Inverse = &actions.Change{Target: target, Action: hold}
}

// planRelease completes the plan of a release. Known says that the caller has a record of setting this hold.
func planRelease(plan *actions.Plan, owner owners.Owner, position owners.Position, known bool) {
	hold, _ := plan.Change.Action.(actions.Hold)
	plan.Verb = "Release"
	switch held := position == owners.OffByDeckhand || position == owners.Unset && known; {
	case held && owner.Orphaned:
		plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: "held", To: "not in Git"}}
		plan.Warnings, plan.Confirm, plan.Orphaned = []string{ownership.OrphanNote(owner, plan.Change.Target)}, true, true
	case held:
		plan.Edits = []actions.Edit{{Field: ownership.NameOf(owner), From: "held", To: activityOf(hold)}}
		plan.Warnings, plan.Confirm = releaseWarnings(owner, plan.Change.Target), true
	case position == owners.On:
		plan.NoOp, plan.Found = true, "not held"
	default:
		plan.NoOp, plan.Found = true, "not held by Deckhand"
	}
}
