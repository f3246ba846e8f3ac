package actions

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// Hold keeps Flux, Argo CD or KEDA from undoing changes to the target, or with Release lets it again. It uses the narrowest switch that
// works: for Flux a label on the target, for Argo CD a deny window for the whole Application, and for KEDA a pause of the ScaledObject.
//
// To hold what Deckhand already holds writes nothing, and still has an inverse: whoever keeps track of the changes that share a hold
// applies the last one's. A hold that someone else set is never released.
type Hold struct {
	Release bool `json:"release,omitempty"`
	// Owner is the Kustomization, the HelmRelease, the Application or the ScaledObject that is held off. Planning fills it in. Only an
	// Application can be in another cluster than the target.
	Owner Target `json:"owner,omitzero"`
	// Was is the value that the switch had before the hold, or nil if it had none. Planning fills it in.
	Was *string `json:"was,omitempty"`
	// Replicas is the count at which KEDA is paused. Nil means the present one, which planning fills in.
	Replicas *int32 `json:"replicas,omitempty"`
	// Restored says, for a release, that the target was deleted while Deckhand held it. If it has been created again with Flux's label,
	// as from a backup, that label is Deckhand's, whoever now manages it.
	Restored bool `json:"restored,omitempty"`
	// Switch says which of the owner's switches is used, and Project is the AppProject that has a deny window. Planning fills them in.
	Switch  owners.SwitchKind `json:"switch,omitempty"`
	Project Target            `json:"project,omitzero"`
}

func (Hold) name() string { return "hold" }

func (Hold) rights() []Right { return []Right{RightHold} }

// Tool is the kind of owner that is held off.
func (h Hold) Tool() owners.Tool { return owners.Tool(h.Owner.Kind) }

// Bearer returns the object that has the hold's switch, given the hold's target.
func (h Hold) Bearer(target Target) (schema.GroupVersionResource, Target) {
	switch {
	case h.Switch == owners.DenyWindow:
		return owners.Projects, h.Project
	case h.Switch != "" || h.Tool() == owners.Application:
		return h.Tool().Resource(), h.Owner
	}
	return target.Kind.Resource(), target
}

// Control returns the hold's switch. KEDA's is not among them.
func (h Hold) Control() owners.Switch { return owners.SwitchOf(h.Tool(), h.Switch, h.Owner.Key()) }

// StopsOnlySelfHeal reports whether this is a stored hold on Argo CD of the kind that lets syncs through.
func (h Hold) StopsOnlySelfHeal() bool { return h.Tool() == owners.Application && h.Switch == "" }

// fields gives the hold's switch, which two workloads of one Application share. A pause of KEDA at another count is another hold.
func (h Hold) fields(target Target) Fields {
	_, bearer := h.Bearer(target)
	path := Path("hold/" + cmp.Or(string(h.Switch), string(h.Owner.Kind)))
	if h.Switch == owners.DenyWindow {
		// A window goes by the Application's name, so it outlasts one that is made again.
		path += Path("/" + h.Owner.Key().String())
	}
	if h.PausesKEDA() {
		bearer = h.Owner
		if h.Replicas != nil {
			path += Path("/" + strconv.Itoa(int(*h.Replicas)))
		}
	}
	bearer.Cluster = ""
	return Fields{{Object: bearer, Path: path, To: Values{"": strconv.FormatBool(!h.Release)}}}
}

// Stops names what the hold stops, given its owner's name.
func (h Hold) Stops(owner string) string {
	if h.StopsOnlySelfHeal() {
		return owner + "’s self-heal"
	}
	return owner
}

// PausesKEDA reports whether the hold is a pause of a ScaledObject.
func (h Hold) PausesKEDA() bool { return h.Owner.Kind == KindScaledObject }

// Holds lists the plan's holds, in the order in which to apply them. Hold comes last: KEDA's sets the count, which a tool that is not
// yet held off could put back.
func (p Plan) Holds() []Change {
	if p.Hold == nil {
		return nil
	}
	return append(slices.Clone(p.MoreHolds), *p.Hold)
}

// UnderHold returns the plan as it stands once its holds have been applied: no longer contested, and without the warnings of the owners
// that they stop.
func (p Plan) UnderHold() Plan {
	if p.Hold == nil {
		return p
	}
	p.Owners, p.Contested = slices.Clone(p.Owners), false
	for i, owner := range p.Owners {
		if (owner.Undoes || owner.Held) && !owner.Unstopped {
			p.Owners[i].Undoes, p.Owners[i].Held, p.Owners[i].Note = false, true, ""
		}
	}
	return p
}

// PastHold returns the plan of a change that would outlast the hold that covers it now. Only the caller knows when a hold ends.
func (p Plan) PastHold() Plan {
	p.Owners = slices.Clone(p.Owners)
	for i, owner := range p.Owners {
		if owner.Held {
			warning := fmt.Sprintf("%[1]s is held off only for a set time. When that hold ends, %[1]s puts this back.", owner.Name)
			p.Contested, p.Owners[i].Undoes, p.Owners[i].Held, p.Owners[i].Note = true, true, false, warning
		}
	}
	return p
}
