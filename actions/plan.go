package actions

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// Plan says what a change would do. It never contains a pod template or an environment value.
type Plan struct {
	// Change is pinned: its target has a UID, and its action has the values that were seen.
	Change Change `json:"change"`
	// Verb heads the plan, in the imperative: "Scale", "Roll back".
	Verb string `json:"verb"`
	// Edits are the values that change.
	Edits []Edit `json:"edits,omitempty"`
	// Diff is a longer difference, best shown in a fixed-width font.
	Diff string `json:"diff,omitempty"`
	// NoOp is set when there is nothing to write. Found then says why, as in "already at 5".
	NoOp  bool   `json:"noOp,omitempty"`
	Found string `json:"settled,omitempty"`
	// Effects say what will happen, a sentence each.
	Effects []string `json:"effects,omitempty"`
	// Warnings say what could go wrong, a sentence each.
	Warnings []string `json:"warnings,omitempty"`
	// Skipped names the parts of an inverse that are left alone, since someone changed them. It is
	// among the warnings too.
	Skipped string `json:"skipped,omitempty"`
	// Confirm is set when a person should read the plan before it is applied, however they asked.
	Confirm bool `json:"confirm,omitempty"`
	// Contested is set when a controller is likely to put the change back. [Plan.AllWarnings] says which.
	Contested bool `json:"contested,omitempty"`
	// Owners are the tools and operators that set what the change writes.
	Owners []Owner `json:"owners,omitempty"`
	// Authorship is as it was read, and is not stored.
	Authorship Authorship `json:"-"`
	// Orphaned is set on the release of an object that has left Git, which undoes nothing. It is not stored.
	Orphaned bool `json:"-"`
	// Quota is what the pods that the change adds would take of their namespace's quotas. It is not stored.
	Quota []QuotaNeed `json:"-"`
	// Hold would keep the owner from undoing the change. It is to be applied first, and its inverse last.
	Hold *Change `json:"hold,omitempty"`
	// HoldInDoubt is the one that a park needs if Git declares the count, where the object does not tell. It is not stored.
	HoldInDoubt *Change `json:"-"`
	// Proceed labels the button that confirms the plan, where it does less than was asked.
	Proceed string `json:"proceed,omitempty"`
	// Alternatives are better ways to the same end, as changes for the person to look over.
	Alternatives []Offer `json:"instead,omitempty"`
	// Rollout is how pods will be replaced, for a change that rolls them.
	Rollout *RolloutPreview `json:"rollout,omitempty"`

	// Right is what the person must be allowed to do, and Needs is what the write takes in Kubernetes.
	Right Right        `json:"right"`
	Needs []Permission `json:"needs,omitempty"`
	// Outcome has the resulting values on which a policy may set limits.
	Outcome Outcome `json:"outcome,omitzero"`

	// Inverse puts the change back, provided that nobody has changed those values since.
	Inverse *Change `json:"inverse,omitempty"`
	// Caveats say where the change does less than was asked, a sentence each. They are warnings that still matter once it is done.
	Caveats []string `json:"caveats,omitempty"`
	// MoreHolds go with Hold where there are several owners. [Plan.Holds] lists them all.
	MoreHolds []Change `json:"moreHolds,omitempty"`
	// Concerns has an entry for each of the warnings that [Plan.Warn] added.
	Concerns []Concern `json:"concerns,omitempty"`
}

// Subject is the workload whose pod the plan removes, and otherwise the plan's target. It is still there when the pod is gone.
func (p Plan) Subject() Target {
	var next *Succession
	switch action := p.Change.Action.(type) {
	case Evict:
		next = action.Next
	case DeletePod:
		next = action.Next
	}
	if next == nil {
		return p.Change.Target
	}
	subject := next.Workload
	subject.Cluster = p.Change.Target.Cluster
	return subject
}

// AllWarnings returns what each owner that undoes the plan will do, and then its own warnings.
func (p Plan) AllWarnings() []string { return slices.Concat(p.OwnerWarnings(), p.OwnWarnings()) }

// OwnerWarnings returns what each owner that undoes the plan will do.
func (p Plan) OwnerWarnings() []string { return p.ownerNotes(true) }

// OwnWarnings returns the plan's warnings and caveats, which hold whoever owns its target.
func (p Plan) OwnWarnings() []string { return slices.Concat(p.Warnings, p.Caveats) }

// AllEffects returns the plan's own effects, and then why each other owner leaves it alone.
func (p Plan) AllEffects() []string { return slices.Concat(p.Effects, p.ownerNotes(false)) }

func (p Plan) ownerNotes(undoes bool) (notes []string) {
	for _, owner := range p.Owners {
		if owner.Note != "" && owner.Undoes == undoes {
			notes = append(notes, owner.Note)
		}
	}
	return notes
}

// Edit is one value that changes: its Field, From and To, in words. Field is empty where the verb says it all.
type Edit = phrase.Edit

// Offer is a change that a person may want next, with a label short enough for a button.
type Offer struct {
	Label  string `json:"label"`
	Change Change `json:"change"`
	// Widens marks more of the change that is being followed, which should last as long as that does.
	Widens bool `json:"widens,omitempty"`
	// For is how long the change is meant to last, as its label says. Zero is for good. Only a [Diagnosis] sets it.
	For time.Duration `json:"-"`
}

// Permission is one Kubernetes right in the target's namespace.
type Permission struct {
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	Name        string `json:"name,omitempty"`
	// Namespace is set only where it is not the target's.
	Namespace string `json:"namespace,omitempty"`
	// Cluster is set only where it is not the target's, which is where Argo CD runs.
	Cluster string `json:"cluster,omitempty"`
}

// Outcome has the values that a change sets.
type Outcome struct {
	// Replicas has every count that is set, such as an autoscaler's two bounds.
	Replicas []int32 `json:"replicas,omitempty"`
	// CPU and Memory are the highest request or limit that is set.
	CPU    *resource.Quantity `json:"cpu,omitempty"`
	Memory *resource.Quantity `json:"memory,omitempty"`
}

// RolloutPreview is what a rolling update promises.
type RolloutPreview struct {
	// MostPods and LeastAvailable are never crossed. Pods that are terminating, or about to be, are not counted.
	MostPods       int32 `json:"mostPods"`
	LeastAvailable int32 `json:"leastAvailable"`
	// Waves is the estimate if new pods were ready at once. A long rollout has only its first waves here, and the number of the others in
	// MoreWaves.
	Waves     []RolloutWave `json:"steps,omitempty"`
	MoreWaves int           `json:"moreSteps,omitempty"`
}

// RolloutWave is one round of a rolling update: Start new pods come up, and then Stop old ones go.
type RolloutWave = rollout.Wave

// OutcomeOf returns the outcome that has the highest CPU and memory in the lists.
func OutcomeOf(lists ...corev1.ResourceList) Outcome {
	return Outcome{CPU: sizes.Highest(corev1.ResourceCPU, lists...), Memory: sizes.Highest(corev1.ResourceMemory, lists...)}
}
