package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// A request for a schedule is a record too, so it is confirmed and approved as any change is. Its steps are what a run would do now,
// and are never written: with the last yes, the schedule is stored, and they end as [Scheduled]. Each run is then a record of its own.

// Timing is what a change has of the wall clock.
type Timing struct {
	// Asked is what the person typed, and Zone is where that was worked out.
	Asked wallclock.When `json:"asked,omitzero"`
	Zone  string         `json:"zone,omitempty"`
	// Until is the deadline of every step, however late the first is written.
	Until time.Time `json:"until,omitzero"`
	// Booking is set on a request for a schedule, and Run on a record that a schedule has made.
	Booking *Booking `json:"booking,omitempty"`
	Run     *Run     `json:"run,omitempty"`
}

// Booking is the schedule that a record asks for.
type Booking struct {
	Wish      Wish                `json:"wish"`
	Timetable wallclock.Timetable `json:"timetable"`
	// Renews is the ID of the schedule that it prolongs, if it makes no new one.
	Renews string `json:"renews,omitempty"`
}

// Wish is what each run of a schedule asks for. It has no UID, and no value that was seen.
type Wish struct {
	// Change has only a namespace for a park. For a group, its action is what each of the Members gets.
	Change  actions.Change   `json:"change"`
	Members []actions.Target `json:"members,omitempty"`
	// Percent of each member's count at the time, if set, takes the place of the action's count.
	Percent int32 `json:"percent,omitempty"`
	Park    *Park `json:"park,omitempty"`
}

// Run says which run of which schedule a record is.
type Run struct {
	Schedule string    `json:"schedule"`
	Start    time.Time `json:"start"`
	Repeats  bool      `json:"repeats,omitempty"`
}

// NewCleared returns a change that has every yes that it needs, and may begin until closes.
func NewCleared(header Header, closes time.Time, steps ...Step) Record {
	record := New(header, steps...)
	record.Steps[0].State, record.Expires = Cleared, closes.Add(-consentGrace)
	return record
}

// Book ends a request for a schedule, once that is stored.
func (r *Record) Book(now time.Time) error {
	if r.Timing.Booking == nil || r.State() != Cleared {
		return ErrMovedOn
	}
	for i := range r.Steps {
		r.Steps[i].State = Scheduled
	}
	r.note(Entry{Kind: EntryScheduled, By: r.Asker, At: now})
	return nil
}

// Consent is one thing that a plan asks a person to accept. It is the same in two plans that ask the same.
type Consent struct {
	// Object is empty in a park, whose workloads come and go.
	Object  actions.Target  `json:"object,omitzero"`
	Concern actions.Concern `json:"concern"`
	// Owner is whom it is about. Number counts the warnings that have no concern of their own.
	Owner  string `json:"owner,omitempty"`
	Number int    `json:"number,omitempty"`
}

// The concerns that follow from a plan's other fields.
const (
	// concernOwner is that someone else declares what is changed, and concernUndone that nothing keeps them from putting it back.
	concernOwner  actions.Concern = "owner"
	concernUndone actions.Concern = "undone"
	// ConcernHold is that an owner is held off.
	ConcernHold  actions.Concern = "hold"
	concernOther actions.Concern = "other"
)

// Consents returns all that a yes to the record accepts.
func (r Record) Consents() []Consent {
	var all []Consent
	for _, plan := range r.askingPlans() {
		for _, consent := range r.consentsTo(plan) {
			if !slices.Contains(all, consent) {
				all = append(all, consent)
			}
		}
	}
	return all
}

// Beyond returns the record's first plan that asks for more than was agreed.
func (r Record) Beyond(agreed []Consent) (actions.Plan, bool) {
	for _, plan := range r.askingPlans() {
		if slices.ContainsFunc(r.consentsTo(plan), func(consent Consent) bool { return !slices.Contains(agreed, consent) }) {
			return plan, true
		}
	}
	return actions.Plan{}, false
}

// askingPlans has the outline too, less its caveats and its name: those tell of members, which have plans of their own.
func (r Record) askingPlans() []actions.Plan {
	if r.Outline == nil {
		return r.Plans()
	}
	return append(r.Plans(), actions.Plan{Warnings: r.Outline.Warnings, Concerns: r.Outline.Concerns})
}

func (r Record) consentsTo(plan actions.Plan) []Consent {
	target := plan.Change.Target
	var object actions.Target
	if r.Park == nil {
		object = actions.Target{Namespace: target.Namespace, Kind: target.Kind, Name: target.Name}
	}
	var consents []Consent
	add := func(concern actions.Concern, owner string) {
		consents = append(consents, Consent{Object: object, Concern: concern, Owner: owner})
	}
	for _, concern := range plan.Concerns {
		add(concern, "")
	}
	// Someone who types a restart is always shown its warnings first.
	if plan.Confirm || plan.Contested || plan.Right == actions.RightRestart {
		for i := range len(plan.Warnings) + len(plan.Caveats) - len(plan.Concerns) {
			consents = append(consents, Consent{Object: object, Concern: concernOther, Number: i + 1})
		}
	}
	if hold, isHold := plan.Change.Action.(actions.Hold); isHold {
		owner := string(hold.Owner.Kind)
		if HoldsWidely(plan) { // It is the same hold, whichever member of a group is the first to need it.
			object, owner = actions.Target{}, hold.Owner.String()
		}
		add(ConcernHold, owner)
	}
	for _, owner := range plan.Owners {
		if owner.Undoes || owner.Held {
			add(concernOwner, owner.Name)
		}
		if owner.Undoes {
			add(concernUndone, owner.Name)
		}
	}
	return consents
}
