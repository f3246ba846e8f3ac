package change

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// Record is one change, from the request to its last card. It has at least one step.
type Record struct {
	Header
	Steps []Step
	// Revision is the stored copy's resourceVersion. It is not part of the format.
	Revision string
}

// Header is what the steps of a record share.
type Header struct {
	ID string `json:"id"`
	// Delivery tells a repeated delivery from a second tap on the same button.
	Delivery string    `json:"delivery,omitempty"`
	Created  time.Time `json:"created"`

	Asker  Person `json:"asker"`
	Reason string `json:"reason,omitempty"`
	Card   Card   `json:"card"`
	// Outline heads a change of several targets, as in "Drain node-2". Without it, the main step's plan does.
	Outline   *actions.Plan `json:"outline,omitempty"`
	HoldOffer HoldOffer     `json:"holdOffer,omitzero"`

	// Expires ends the wait for a confirmation or an approval.
	Expires  time.Time `json:"expires,omitzero"`
	Approval Approval  `json:"approval,omitzero"`
	// EndedBy cancelled, denied or stopped the change.
	EndedBy Person `json:"endedBy,omitzero"`

	// Trail is what has happened, in order. The audit channel has had what it is owed of the first Posted entries.
	Trail  []Entry `json:"trail,omitempty"`
	Posted int     `json:"posted,omitempty"`
	// Restored is when the stored record was last found deleted or damaged, and written again from memory.
	Restored time.Time `json:"restored,omitzero"`

	// Replica is the one that carries the record out: it writes, runs the timer and edits the card.
	Replica string `json:"owner"`
	// Closed is set once nothing is left to do and everything owed has been delivered.
	Closed bool `json:"closed,omitempty"`

	Elsewhere Elsewhere `json:"elsewhere,omitzero"`
	// ReplacedBy is the ID of the change that was asked for in place of this one, by one of its offers.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// IsUndo marks a change that puts back several steps of another. Left has those that it does not.
	IsUndo bool          `json:"undo,omitempty"`
	Left   []LeftAsFound `json:"left,omitempty"`
	// Assignee has taken the change over at a handover, and gets its news in place of the asker.
	Assignee Person `json:"assignee,omitzero"`
	// Timing is empty unless the change goes by the wall clock.
	Timing Timing `json:"timing,omitzero"`
	// Park is set on a park, whose Left has what it could not take.
	Park *Park `json:"park,omitempty"`
	// PassedFreezes are those that the change goes through, in an emergency.
	PassedFreezes []PassedFreeze `json:"passedFreezes,omitempty"`
}

// Person is a Slack user. The name is for readers outside Slack.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Card is the change's message in Slack.
type Card struct {
	Channel string `json:"channel"`
	Thread  string `json:"thread,omitempty"`
	Message string `json:"message,omitempty"`
	// Stepper marks a tap on − or +. Such a record may take over the message of its Predecessor, which then names it as Successor,
	// and sets Yielded after its last edit.
	Stepper     bool   `json:"step,omitempty"`
	Predecessor string `json:"predecessor,omitempty"`
	Successor   string `json:"successor,omitempty"`
	Yielded     bool   `json:"yielded,omitempty"`
	// Told lists the notices already posted in the thread.
	Told []string `json:"told,omitempty"`
	// SharedBy agreed to show the change in a channel that another company reads.
	SharedBy Person `json:"sharedBy,omitzero"`
}

// Approval is the second pair of eyes.
type Approval struct {
	Approvers []string `json:"approvers,omitempty"`
	By        Person   `json:"by,omitzero"`
	// MayGoAlone offers the asker the emergency way, and WentAlone records that they took it.
	MayGoAlone bool `json:"mayGoAlone,omitempty"`
	WentAlone  bool `json:"wentAlone,omitempty"`
	// Channels are where else they are asked.
	Channels []ApprovalChannel `json:"channels,omitempty"`
}

// ID derives a record's ID from what every repeat of a request shares.
func ID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:10])
}

// Clone returns a copy that transitions can change. Copies share every other slice, so transitions replace those whole.
func (r Record) Clone() Record {
	r.Steps = slices.Clone(r.Steps)
	return r
}

// State is that of the first step: a change has been applied once any of it has.
func (r Record) State() State { return r.First().State }

// First returns the step that [Record.State] goes by. A park goes on past the steps that it has to leave out.
func (r Record) First() Step {
	if !r.IsPark() {
		return r.Steps[0]
	}
	return r.Steps[max(0, slices.IndexFunc(r.Steps, func(step Step) bool { return !step.State.Abandoned() }))]
}

// Main returns the first step that is no hold, which is what the person asked for.
func (r Record) Main() Step { return r.Steps[r.MainIndex()] }

// MainIndex is the index of [Record.Main].
func (r Record) MainIndex() int {
	return max(0, slices.IndexFunc(r.Steps, func(step Step) bool { return !step.Hold }))
}

// Plan returns the plan that heads the change.
func (r Record) Plan() actions.Plan {
	if r.Outline != nil {
		return *r.Outline
	}
	return r.Main().Plan
}

// Plans returns each step's plan.
func (r Record) Plans() []actions.Plan {
	plans := make([]actions.Plan, len(r.Steps))
	for i, step := range r.Steps {
		plans[i] = step.Plan
	}
	return plans
}

// Target returns what the change is about.
func (r Record) Target() actions.Target { return r.Plan().Change.Target }

// Began is when the first of the steps that are in force was written. It is zero if none is.
func (r Record) Began() time.Time {
	if i := slices.IndexFunc(r.Steps, func(step Step) bool { return step.Timer.State.InForce() }); i >= 0 {
		return r.Steps[i].Receipt.At
	}
	return time.Time{}
}

// InMotion reports whether the record's card can be expected to change again soon, without anyone asking.
func (r Record) InMotion() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool {
		following := step.State == Applied && !step.Followed && step.Progress.State == actions.Working
		return following || step.State == Applying || step.Timer.State == Hurried || step.Timer.State == Reverting
	})
}

// InForce reports whether a timed change, a hold or a freeze is in force, as far as was seen.
func (r Record) InForce() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Timer.State.InForce() })
}

// Timer returns the timer that speaks for the whole change: the last one that is in force, or else the main step's.
func (r Record) Timer() Timer {
	for _, step := range slices.Backward(r.Steps) {
		if step.Timer.State.InForce() && step.Timer.State != Standing {
			return step.Timer
		}
	}
	return r.Main().Timer
}

// OfferKey names an offer in a button, which its change can be too large for. An offer with other values has another key.
func OfferKey(offer actions.Offer) string {
	offer.Change.Target.Cluster = ""
	data, _ := json.Marshal(offer.Change) // it has been stored
	return ID(string(data))
}

// Offer finds one of the record's offers by its key, with the step that makes it. Buttons from before there were keys have a label.
func (r Record) Offer(key, label string) (actions.Offer, Step, bool) {
	for _, step := range r.Steps {
		for _, offer := range slices.Concat(step.Progress.Offers, step.Plan.Alternatives) {
			if key == OfferKey(offer) || key == "" && label == offer.Label {
				return offer, step, true
			}
		}
	}
	return actions.Offer{}, Step{}, false
}

// Inverses returns what would undo the steps that are written and for good, the last step first. A hold is not among them:
// other changes may rest on it, so it ends only by a release. An undo of several steps has none, or one tap would make them all again.
func (r Record) Inverses() []actions.Change {
	if r.IsUndo {
		return nil
	}
	var inverses []actions.Change
	for _, step := range slices.Backward(r.Steps) {
		if step.State == Applied && !step.Hold && step.Plan.Inverse != nil && (len(r.Steps) == 1 || step.Stands()) {
			inverses = append(inverses, *step.Plan.Inverse)
		}
	}
	return inverses
}

// Summary returns a copy with only what listings show, for keeping a closed record in memory.
func (r Record) Summary() Record {
	r = r.Clone()
	brief := func(plan actions.Plan) actions.Plan {
		return actions.Plan{Change: actions.Change{Target: plan.Change.Target}, Verb: plan.Verb, Edits: plan.Edits, Right: plan.Right}
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		short := brief(step.Plan)
		short.Hold, short.MoreHolds, short.NoOp = step.Plan.Hold, step.Plan.MoreHolds, step.Plan.NoOp
		// [Record.WrittenByAnother] asks what a revert wrote. That of a resize of many pods is too large to keep.
		const mostFields = 4
		if inverse := step.Plan.Inverse; step.Timer.State == Reverted && inverse != nil && len(inverse.Fields()) <= mostFields {
			short.Inverse = inverse
		}
		if step.Idleness() != NotIdle {
			short.Change = step.Plan.Change
		}
		if step.LostTimer() {
			short.Inverse = step.Plan.Inverse
		}
		step.Plan, step.Progress, step.Timer.Revert = short, actions.Progress{State: step.Progress.State}, nil
	}
	if r.Outline != nil {
		r.Outline = new(brief(*r.Outline))
	}
	r.Delivery, r.Card.Told, r.HoldOffer = "", nil, HoldOffer{}
	return r
}
