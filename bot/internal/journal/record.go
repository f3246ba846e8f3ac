// Package journal keeps the durable record of each change, one ConfigMap apiece, and the leases
// that say which replicas are alive to look after them.
package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// State is how far a change has come on its way to the cluster.
type State string

// The states of a record. The last five are endings, and all but Applied mean no write.
const (
	Confirming State = "confirming"
	Approving  State = "approving"
	// Cleared has every yes it needs, and waits for its owner.
	Cleared State = "cleared"
	// Applying may have been written. Whoever finds it so reads back, and never writes.
	Applying State = "applying"

	Applied   State = "applied"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Denied    State = "denied"
	Expired   State = "expired"
)

// Waiting reports whether the change waits for a person.
func (s State) Waiting() bool { return s == Confirming || s == Approving }

// Abandoned reports whether the change ended with no write.
func (s State) Abandoned() bool {
	return s == Failed || s == Cancelled || s == Denied || s == Expired
}

// Record is one change. Its JSON is a stored format: within a version, fields are only added.
// Copies share their slices, so replace a slice and never write into it.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Delivery tells a repeated delivery from a second tap on the same button.
	Delivery string    `json:"delivery,omitempty"`
	Created  time.Time `json:"created"`

	Asker  Person `json:"asker"`
	Reason string `json:"reason,omitempty"`
	Card   Card   `json:"card"`

	Plan  actions.Plan `json:"plan"`
	State State        `json:"state"`
	// Expires ends the wait for a confirmation or an approval.
	Expires  time.Time `json:"expires,omitzero"`
	Approval Approval  `json:"approval,omitzero"`
	// EndedBy cancelled or denied the change. Failure says why it failed.
	EndedBy Person  `json:"endedBy,omitzero"`
	Failure Failure `json:"failure,omitzero"`

	// Receipt, Progress and Followed are about the latest write: the change, and later its revert.
	Receipt  actions.Receipt  `json:"receipt,omitzero"`
	Progress actions.Progress `json:"progress,omitzero"`
	Followed bool             `json:"followed,omitempty"`
	// Announced is the receipt's time, once the write is in the audit trail.
	Announced time.Time `json:"announced,omitzero"`
	// Settled is when the latest write first had a verdict.
	Settled time.Time `json:"settled,omitzero"`

	Timer Timer `json:"timer,omitzero"`
	// Origin holds the edits of the earlier change that this one continues, as a further step or
	// a second timed change. Their From values are where the inverse leads.
	Origin []actions.Edit `json:"origin,omitempty"`

	// Owner is the replica that edits the card and runs the timer.
	Owner string `json:"owner"`
	// Closed is set once nothing is left to do and the last card has been delivered.
	Closed bool `json:"closed,omitempty"`

	resourceVersion string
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
	// Step marks a tap on a stepper. Such a record may take over the message of its Predecessor,
	// which then names it as Successor and edits no more.
	Step        bool   `json:"step,omitempty"`
	Predecessor string `json:"predecessor,omitempty"`
	Successor   string `json:"successor,omitempty"`
	// Told lists the notices already posted in the thread.
	Told []string `json:"told,omitempty"`
}

// Approval is the second pair of eyes.
type Approval struct {
	Approvers []string `json:"approvers,omitempty"`
	By        Person   `json:"by,omitzero"`
	// MayGoAlone offers the asker the emergency way, and WentAlone records that they took it.
	MayGoAlone bool `json:"mayGoAlone,omitempty"`
	WentAlone  bool `json:"wentAlone,omitempty"`
}

// Failure is a cause and a next step, as plain text.
type Failure struct {
	Cause string `json:"cause"`
	Next  string `json:"next,omitempty"`
}

// TimerState is how far a temporary change has come on its way back.
type TimerState string

// The states of a timer.
const (
	Armed     TimerState = "armed"
	Reverting TimerState = "reverting"
	Failing   TimerState = "failing"
	Reverted  TimerState = "reverted"
	Kept      TimerState = "kept"
	// Left means that the revert found somebody's later change, and left it.
	Left TimerState = "left"
	// Merged means that a later timed change took over the way back.
	Merged TimerState = "merged"
)

// Pending reports whether a revert is still owed.
func (s TimerState) Pending() bool { return s == Armed || s == Reverting || s == Failing }

// Timer puts a change back by its plan's inverse. It is armed when the change is applied.
type Timer struct {
	For      time.Duration `json:"for,omitempty"`
	State    TimerState    `json:"state,omitempty"`
	Deadline time.Time     `json:"deadline,omitzero"`
	// Reminded is set once the asker is due a reminder of the present deadline.
	Reminded bool `json:"reminded,omitempty"`
	// By kept the change, or asked for the revert early.
	By Person `json:"by,omitzero"`
	// Revert is the plan of the write that puts the change back.
	Revert *actions.Plan `json:"revert,omitempty"`
	// Ended is when the revert was written or given up, and Attempts counts those that failed.
	Ended    time.Time `json:"ended,omitzero"`
	Attempts int       `json:"attempts,omitempty"`
	Cause    string    `json:"cause,omitempty"`
	// Absorbs lists the earlier timers whose work this one takes over.
	Absorbs []Absorbed `json:"absorbs,omitempty"`
}

// Absorbed is an earlier timed change, with what it still has to put back itself.
type Absorbed struct {
	ID   string          `json:"id"`
	Rest *actions.Change `json:"rest,omitempty"`
}

// RightFreeze is the right of a record that freezes a namespace. Its plan has no action, and the
// freeze holds while its timer is armed.
const RightFreeze actions.Right = "freeze"

// IsFreeze reports whether the record is a freeze.
func (r Record) IsFreeze() bool { return r.Plan.Right == RightFreeze }

// Overtaken reports whether the change was seen to end before its time. Of several values, some may
// still be in force.
func (r Record) Overtaken() bool {
	state, pods := r.Progress.State, r.Progress.Pods
	podsGone := len(pods) > 0 && !slices.ContainsFunc(pods, func(pod actions.PodProgress) bool { return pod.State != actions.Deleted })
	overwritten := (len(r.Plan.Edits) <= 1 || podsGone) && (state == actions.Replaced || state == actions.PutBack)
	return r.Timer.State == Armed && (overwritten || state == actions.Deleted)
}

// InForce reports whether a timed change or a freeze still holds, as far as was seen.
func (r Record) InForce() bool { return r.Timer.State.Pending() && !r.Overtaken() }

// Target returns what the record is about.
func (r Record) Target() actions.Target { return r.Plan.Change.Target }

// EditsSinceOrigin returns the edits as they look from before the changes that this one continues.
func (r Record) EditsSinceOrigin() []actions.Edit {
	edits := slices.Clone(r.Plan.Edits)
	for i := range edits {
		for _, earlier := range r.Origin {
			if earlier.Field == edits[i].Field {
				edits[i].From = earlier.From
			}
		}
	}
	return edits
}

// ID derives a record's ID from what every repeat of a request shares.
func ID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:10])
}
