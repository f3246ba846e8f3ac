package actions

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

func init() { register[Hold]() }

// Hold keeps Flux, Argo CD or KEDA from undoing changes to the target, or with Release lets it again. It uses the narrowest switch that
// each has: a label on the target for Flux, self-heal on the whole Application for Argo CD, and a pause of the ScaledObject for KEDA.
//
// To hold what Deckhand already holds writes nothing, and still has an inverse: whoever keeps track of the changes that share a hold
// applies the last one's. A hold that someone else set is never released.
type Hold struct {
	Release bool `json:"release,omitempty"`
	// Owner is the Kustomization, the HelmRelease, the Application or the ScaledObject that is held off. Planning fills it in.
	Owner Target `json:"owner,omitzero"`
	// Was is the value that Flux's label had before the hold, or nil if it had none. Planning fills it in.
	Was *string `json:"was,omitempty"`
	// Replicas is the count at which KEDA is paused. Nil means the present one, which planning fills in.
	Replicas *int32 `json:"replicas,omitempty"`
}

func (Hold) name() string    { return "hold" }
func (Hold) rights() []Right { return []Right{rightHold} }

func holdOn(owner owners.Owner) Hold {
	return Hold{Owner: Target{Namespace: owner.Ref.Namespace, Kind: Kind(owner.Tool), Name: owner.Ref.Name, UID: owner.UID}}
}

// canHold reports whether the owner has a switch within reach. Flux's is on the target, so its own object need not be readable.
func canHold(c *Cluster, owner owners.Owner) bool {
	return !owner.Tool.Resource().Empty() && c.Uses(integrationOf(owner.Tool)) && (owner.Tool != owners.Application || owner.UID != "")
}

func (h Hold) tool() owners.Tool { return owners.Tool(h.Owner.Kind) }

// bearer says where the hold's switch is.
func (h Hold) bearer(target Target) (schema.GroupVersionResource, Target) {
	if h.tool() == owners.Application {
		return h.tool().Resource(), h.Owner
	}
	return target.Kind.Resource(), target
}

// getBearer reads the object that has the hold's switch. An Application is released even if the target is gone.
func (h Hold) getBearer(ctx context.Context, c *Cluster, target Target) (*unstructured.Unstructured, error) {
	if h.tool() != owners.Application {
		return getObject(ctx, c, target)
	}
	app, err := getOwner(ctx, c, owners.Application, h.Owner.key())
	if err == nil && app.GetUID() != h.Owner.UID {
		return nil, namesake(h.Owner)
	}
	return app, explain(err, h.Owner)
}

func (h Hold) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	h, err := h.orKEDA(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if h.pausesKEDA() {
		return h.planKEDA(ctx, c, target)
	}
	owner := owners.Owner{Tool: h.tool(), Kind: string(h.Owner.Kind), Ref: h.Owner.key(), UID: h.Owner.UID}
	// The release of a known hold goes ahead whatever has become of the marks that led to its owner.
	known := h.Release && !owner.Tool.Resource().Empty()
	found, pinned, err := h.findOwner(ctx, c, target)
	switch {
	case err == nil && (!known || holdOn(found).sameSwitch(target, h, target)):
		owner, target, h.Owner = found, pinned, holdOn(found).Owner
	case !known:
		return Plan{}, err
	}
	if err := c.require(integrationOf(owner.Tool)); err != nil {
		return Plan{}, err
	}
	bearer, err := h.getBearer(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	resource, at := h.bearer(target)
	need := Permission{Verb: "patch", Group: resource.Group, Resource: resource.Resource, Name: at.Name}
	if at.Namespace != target.Namespace {
		need.Namespace = at.Namespace
	}
	plan := Plan{Change: Change{Target: target, Action: h}, Verb: "Hold", Right: rightHold, Needs: []Permission{need}}
	if h.Release {
		h.planRelease(&plan, owner, owner.Tool.Switch().Position(bearer), known)
	} else {
		h.planHold(&plan, owner, bearer)
	}
	// An owner that could be read shows that this cluster grants the integration. Otherwise only a dry run tells.
	if !h.Release && len(plan.Edits) > 0 && owner.UID == "" {
		return plan, h.rehearse(ctx, c, target, bearer)
	}
	return plan, nil
}

// rehearse refuses a hold that the cluster does not let Deckhand set, as where its chart has Flux switched off.
func (h Hold) rehearse(ctx context.Context, c *Cluster, target Target, bearer *unstructured.Unstructured) error {
	patch, err := h.tool().Switch().Hold(bearer)
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(patch, "metadata", "resourceVersion")
	resource, at := h.bearer(target)
	options := metav1.PatchOptions{FieldManager: owners.HoldManager, DryRun: []string{metav1.DryRunAll}}
	_, err = patchCustomWith(ctx, c.client, resource, at.key(), patch, options)
	if isLocked(explain(err, at)) && !refusesEmptyWrite(ctx, c.client, at) {
		return integrationOff(integrationOf(h.tool()))
	}
	return err
}

// findOwner returns the one owner of the target that has a switch, and the target with its UID.
func (h Hold) findOwner(ctx context.Context, c *Cluster, target Target) (owners.Owner, Target, error) {
	none := &Refusal{
		Reason: Invalid,
		Cause:  fmt.Sprintf("Neither Flux nor Argo CD manages %s, so there is nothing to hold off.", target),
		Next:   "Name the workload or the autoscaler that Git declares.",
	}
	if target.Kind.Resource().Group == "" || target.Kind.Custom() {
		return owners.Owner{}, target, none
	}
	object, err := getObject(ctx, c, target)
	if err != nil {
		return owners.Owner{}, target, err
	}
	target.UID = object.GetUID()
	all := ownersOf(ctx, c, owners.Decode(object), []owners.Field{owners.Usual("spec")})
	i := slices.IndexFunc(all, func(owner owners.Owner) bool {
		return !owner.Tool.Resource().Empty() && (h.Owner.Kind == "" || owner.Tool == h.tool())
	})
	if i < 0 {
		return owners.Owner{}, target, none
	}
	return all[i], target, h.checkOwner(ctx, c, all[i], target)
}

// checkOwner refuses an owner whose switch is out of reach, or that is not the one that the person saw.
func (h Hold) checkOwner(ctx context.Context, c *Cluster, owner owners.Owner, target Target) error {
	if err := c.require(integrationOf(owner.Tool)); err != nil {
		return err
	}
	if canHold(c, owner) {
		if h.Owner.Kind == "" || holdOn(owner).sameSwitch(target, h, target) {
			return nil
		}
		return &Refusal{Reason: Conflict, Cause: fmt.Sprintf("%s now belongs to %s.", target, ownerObject(owner)), Next: "Ask again."}
	}
	if owner.Ref.Name != "" {
		if _, err := getOwner(ctx, c, owner.Tool, owner.Ref); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return &Refusal{
		Reason: Gone, Code: CodeNoApplication,
		Cause: fmt.Sprintf("Argo CD manages %s, but Deckhand finds no Application that lists it.", target),
		Next:  "Check in which namespace, and in which cluster, Argo CD runs.",
	}
}

func (h Hold) planHold(plan *Plan, owner owners.Owner, bearer *unstructured.Unstructured) {
	target, control := plan.Change.Target, owner.Tool.Switch()
	plan.Edits = []Edit{{Field: ownerName(owner), From: "syncing", To: "held"}}
	plan.Effects = holdEffects(owner, target)
	switch position := control.Position(bearer); {
	case position == owners.On:
		h.Was = control.Label(bearer)
	case position == owners.OffByDeckhand:
		plan.Edits = nil
		plan.Effects = append(plan.Effects, "Another change has the same hold. It is released with the last that needs it.")
	case owner.Tool == owners.Application:
		plan.Edits, plan.Effects, plan.Settled = nil, nil, ownerObject(owner)+" does not self-heal"
		return
	default:
		plan.Edits, plan.Effects, plan.Settled = nil, nil, "already held by someone else"
		return
	}
	if owner.Parent != "" {
		plan.Warnings = []string{fmt.Sprintf("%s declares %s, and may switch self-heal on again.", owner.Parent, ownerObject(owner))}
	}
	plan.Confirm = owner.Tool == owners.Application && len(plan.Edits) > 0
	plan.Owners = []Owner{{Name: ownerName(owner), Held: true}}
	plan.Change.Action = h
	plan.Inverse = &Change{Target: target, Action: Hold{Release: true, Owner: h.Owner, Was: h.Was}}
}

// planRelease completes the plan of a release. Known says that the caller has a record of setting this hold.
func (h Hold) planRelease(plan *Plan, owner owners.Owner, position owners.Position, known bool) {
	plan.Verb = "Release"
	switch {
	case position == owners.OffByDeckhand, position == owners.Unset && known:
		plan.Edits = []Edit{{Field: ownerName(owner), From: "held", To: "syncing"}}
		plan.Warnings, plan.Confirm = []string{releaseEffect(owner, plan.Change.Target)}, true
	case position == owners.On:
		plan.Settled = "not held"
	default:
		plan.Settled = "not held by Deckhand"
	}
}

func (h Hold) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	if h.pausesKEDA() {
		return Receipt{}, h.applyKEDA(ctx, c)
	}
	target, control := plan.Change.Target, h.tool().Switch()
	resource, at := h.bearer(target)
	err := retryOnConflict(ctx, func() error {
		bearer, err := h.getBearer(ctx, c, target)
		if err != nil {
			return err
		}
		position := control.Position(bearer)
		if h.reached(position) {
			return nil
		}
		patch, err := control.Release(bearer, h.Was)
		if !h.Release {
			// To call somebody else's hold a success would arm a release against it.
			if position != owners.On {
				cause := fmt.Sprintf("Someone else has held %s off %s in the meantime.", h.tool().Product(), target)
				return &Refusal{Reason: Conflict, Cause: cause, Next: "Nothing was written. Ask again: it needs no hold now."}
			}
			patch, err = control.Hold(bearer)
		}
		if err == nil {
			_, err = patchCustomWith(ctx, c.client, resource, at.key(), patch, metav1.PatchOptions{FieldManager: owners.HoldManager})
		}
		return err
	})
	if err != nil {
		return Receipt{}, explain(err, at)
	}
	return Receipt{Revision: h.revision(ctx, c)}, nil
}

// reached reports whether a switch in that position leaves nothing to write.
func (h Hold) reached(position owners.Position) bool {
	if h.Release {
		return position == owners.On || position == owners.OffByOthers
	}
	return position == owners.OffByDeckhand
}

func (h Hold) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	if h.pausesKEDA() {
		return h.landedKEDA(ctx, c)
	}
	bearer, err := h.getBearer(ctx, c, plan.Change.Target)
	if err != nil || !h.reached(h.tool().Switch().Position(bearer)) {
		return Receipt{}, false, err
	}
	return Receipt{Revision: h.revision(ctx, c)}, true, nil
}

// revision returns what the owner last took from Git, or nothing if that cannot be read.
func (h Hold) revision(ctx context.Context, c *Cluster) string {
	ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
	defer cancel()
	if h.Owner.UID == "" {
		return ""
	}
	config, err := getOwner(ctx, c, h.tool(), h.Owner.key())
	if err != nil {
		return ""
	}
	return shortRevision(owners.Revision(config))
}

// sameSwitch reports whether h on target and other on otherTarget are one hold, as they are for two workloads of one Application.
func (h Hold) sameSwitch(target Target, other Hold, otherTarget Target) bool {
	return h.fields(target).Overlap(other.fields(otherTarget))
}
