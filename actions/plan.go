package actions

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Plan says what a change would do. It never holds a pod template or an environment value.
type Plan struct {
	// Change is pinned: its target has a UID, and its action holds the values that were seen.
	Change Change `json:"change"`
	// Verb heads the plan, in the imperative: "Scale", "Roll back".
	Verb string `json:"verb"`
	// Edits are the values that change.
	Edits []Edit `json:"edits,omitempty"`
	// Diff is a longer difference, best shown in a fixed-width font.
	Diff string `json:"diff,omitempty"`
	// Settled is set, as in "already at 5", when there is nothing to write.
	Settled string `json:"settled,omitempty"`
	// Effects say what will happen, a sentence each.
	Effects []string `json:"effects,omitempty"`
	// Warnings say what could go wrong, a sentence each.
	Warnings []string `json:"warnings,omitempty"`
	// Skipped names the parts of an inverse that are left alone, since someone changed them. It is
	// among the warnings too.
	Skipped string `json:"skipped,omitempty"`
	// Confirm is set when a person should read the plan before it is applied, however they asked.
	Confirm bool `json:"confirm,omitempty"`
	// Contested is set when a controller is likely to put the change back. Warnings say which.
	Contested bool `json:"contested,omitempty"`
	// Owners are the tools and operators that set what the change writes.
	Owners []Owner `json:"owners,omitempty"`
	// Authorship is as it was read, and is not stored.
	Authorship Authorship `json:"-"`
	// Hold would keep the owner from undoing the change. It is to be applied first, and its inverse last.
	Hold *Change `json:"hold,omitempty"`
	// Proceed labels the button that confirms the plan, where it does less than was asked.
	Proceed string `json:"proceed,omitempty"`
	// Instead are better ways to the same end, as changes for the person to look over.
	Instead []Offer `json:"instead,omitempty"`
	// Rollout is how pods will be replaced, for a change that rolls them.
	Rollout *RolloutPreview `json:"rollout,omitempty"`

	// Right is what the person must be allowed to do, and Needs is what the write takes in Kubernetes.
	Right Right        `json:"right"`
	Needs []Permission `json:"needs,omitempty"`
	// Outcome holds the resulting values on which a policy may set limits.
	Outcome Outcome `json:"outcome,omitzero"`

	// Inverse puts the change back, provided that nobody has changed those values since.
	Inverse *Change `json:"inverse,omitempty"`
}

// Edit is one value that changes. Field is empty where the verb says it all.
type Edit struct {
	Field string `json:"field,omitempty"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Back is the value to which the inverse leads, where that is not From.
	Back string `json:"back,omitempty"`
}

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
}

// Outcome holds the values that a change sets.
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
	// Steps is the estimate if new pods were ready at once. A long rollout has only its first steps
	// here, and the number of the others in MoreSteps.
	Steps     []RolloutStep `json:"steps,omitempty"`
	MoreSteps int           `json:"moreSteps,omitempty"`
}

// RolloutStep starts some new pods, then stops some old ones.
type RolloutStep struct {
	Start int32 `json:"start"`
	Stop  int32 `json:"stop"`
}

func editsOf(worded []phrase.Edit) []Edit {
	var edits []Edit
	for _, edit := range worded {
		edits = append(edits, Edit(edit))
	}
	return edits
}
