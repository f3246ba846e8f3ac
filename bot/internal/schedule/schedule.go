// Package schedule is a change that waits for its time: the stored type, its moves, and which run is due. It does no I/O and reads no
// clock.
//
// A schedule writes nothing itself. Each run is an ordinary record, named after the schedule and its start, so that it is made once
// however many replicas try.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

const (
	// Grace is how late a run with no end may still begin. One that has an end may until then.
	Grace = 15 * time.Minute
	// renewalTime is how long before its end a repeating schedule reminds its creator, and how long after that it can be renewed.
	renewalTime = 7 * 24 * time.Hour
)

// The errors of a move that is not legal.
var (
	ErrOver = errors.New("the schedule is over")
	ErrDue  = errors.New("the run is no longer to come")
)

// Schedule is one change, and the times at which to ask for it.
type Schedule struct {
	// ID is that of the record which asked for it. Request is that of the latest one, which differs after a renewal.
	ID      string    `json:"id"`
	Request string    `json:"request"`
	Created time.Time `json:"created"`
	// Each run is asked for as Creator, in the card's channel, with the yes of Approver.
	Creator  change.Person `json:"creator"`
	Approver change.Person `json:"approver,omitzero"`
	Reason   string        `json:"reason,omitempty"`
	Card     Card          `json:"card"`

	Wish      change.Wish         `json:"wish"`
	Timetable wallclock.Timetable `json:"timetable"`
	// Head names it. Plans say what it reached when it was agreed to, and Agreed what they asked people to accept.
	Head   actions.Plan     `json:"head"`
	Plans  []actions.Plan   `json:"plans"`
	Agreed []change.Consent `json:"agreed,omitempty"`

	// Settled is the time up to which every run is on record, or was skipped.
	Settled     time.Time     `json:"settled"`
	Skipped     []Skip        `json:"skipped,omitempty"`
	CancelledBy change.Person `json:"cancelledBy,omitzero"`
	// Reminded is set once the creator has been told of the end. Shown is the [Schedule.Digest] that the card has.
	Reminded bool   `json:"reminded,omitempty"`
	Shown    string `json:"shown,omitempty"`
}

// Card is the schedule's message, which was its request's.
type Card struct {
	Channel string `json:"channel"`
	Thread  string `json:"thread,omitempty"`
	Message string `json:"message,omitempty"`
	// Shared is set if someone has agreed to show it in a channel that another company reads.
	Shared bool `json:"shared,omitempty"`
}

// CardOf returns where a record's card is.
func CardOf(record change.Record) Card {
	return Card{Channel: record.Card.Channel, Thread: record.Card.Thread, Message: record.Card.Message, Shared: record.Card.Shared()}
}

// Skip is a run that someone has called off.
type Skip struct {
	Start time.Time     `json:"start"`
	By    change.Person `json:"by"`
}

// From returns the schedule that a record with a booking asks for.
func From(record change.Record) Schedule {
	booking := record.Timing.Booking
	s := Schedule{
		ID: record.ID, Request: record.ID, Created: record.Created, Creator: record.Asker, Approver: record.Approval.By,
		Reason: record.Reason, Card: CardOf(record), Wish: booking.Wish, Timetable: booking.Timetable,
		Head: Head(record), Agreed: record.Consents(), Settled: record.Created,
	}
	for _, step := range record.Steps {
		if !step.Hold {
			s.Plans = append(s.Plans, reachOf(step.Plan))
		}
	}
	if len(s.Plans) == 0 { // A park may need nothing but holds.
		s.Plans = []actions.Plan{reachOf(record.Steps[0].Plan)}
	}
	return s
}

// reachOf keeps what says who may see a plan, and who may stop it.
func reachOf(plan actions.Plan) actions.Plan {
	plan = change.Brief(plan)
	plan.Change, plan.Diff, plan.Inverse, plan.Hold, plan.MoreHolds, plan.Rollout = Unpinned(plan.Change), "", nil, nil, nil, nil
	plan.Edits, plan.Warnings, plan.Concerns, plan.Caveats, plan.Owners = nil, nil, nil, nil, nil
	return plan
}

// In returns the schedule as one of the named cluster. It belongs to the cluster that stores it, whatever that is called today.
func (s Schedule) In(cluster string) Schedule {
	s.Head.Change.Target.Cluster, s.Wish.Change.Target.Cluster = cluster, cluster
	s.Plans, s.Wish.Members = slices.Clone(s.Plans), slices.Clone(s.Wish.Members)
	for i := range s.Plans {
		s.Plans[i].Change.Target.Cluster = cluster
	}
	for i := range s.Wish.Members {
		s.Wish.Members[i].Cluster = cluster
	}
	return s
}

// Target returns what the schedule is about.
func (s Schedule) Target() actions.Target { return s.Head.Change.Target }

// AsRecord returns a record of the schedule's reach, for the gate and the audit log. It is never carried out.
func (s Schedule) AsRecord() change.Record {
	record := change.Record{Header: change.Header{
		ID: s.ID, Created: s.Created, Asker: s.Creator, Reason: s.Reason, Card: change.Card{Channel: s.Card.Channel}, Outline: &s.Head,
	}}
	for _, plan := range s.Plans {
		record.Steps = append(record.Steps, change.NewStep(plan, 0))
	}
	return record
}

// Reaches reports whether the schedule changes the named object, whatever its UID. A park of a whole namespace reaches newcomers too.
func (s Schedule) Reaches(object actions.Target) bool {
	if park := s.Wish.Park; park != nil && park.Selector == "" && object.Namespace == s.Target().Namespace {
		return object.Kind.Can(actions.Scalable) || object.Kind.Can(actions.Scheduled)
	}
	return object.HasNameOf(s.Wish.Change.Target) || slices.ContainsFunc(s.Wish.Members, object.HasNameOf) ||
		slices.ContainsFunc(s.Plans, func(plan actions.Plan) bool { return object.HasNameOf(plan.Change.Target) })
}

// Cancelled reports whether someone has ended the schedule.
func (s Schedule) Cancelled() bool { return s.CancelledBy.ID != "" }

// Next returns the first run that is not on record, and was not skipped. It may be due already. With none, the schedule is over.
func (s Schedule) Next() (wallclock.Window, bool) {
	window, found := s.Timetable.Next(s.Settled)
	for found && slices.ContainsFunc(s.Skipped, func(skip Skip) bool { return skip.Start.Equal(window.Start) }) {
		window, found = s.Timetable.Next(window.Start)
	}
	return window, found && !s.Cancelled()
}

// Over reports whether no run is left.
func (s Schedule) Over() bool {
	_, found := s.Next()
	return !found
}

// Due returns the run whose time has come, if there is one.
func (s Schedule) Due(now time.Time) (wallclock.Window, bool) {
	window, found := s.Next()
	return window, found && !now.Before(window.Start)
}

// Closes returns when it is too late to begin a run.
func Closes(window wallclock.Window) time.Time {
	if window.End.IsZero() {
		return window.Start.Add(Grace)
	}
	return window.End
}

// Key is the same for every attempt at one run.
func (s Schedule) Key(window wallclock.Window) string {
	return fmt.Sprint("schedule ", s.ID, " ", window.Start.Unix())
}

// Settle notes that the run which starts at the given time is on record.
func (s *Schedule) Settle(start time.Time) {
	if start.After(s.Settled) {
		s.Settled = start
	}
	s.Skipped = slices.DeleteFunc(slices.Clone(s.Skipped), func(skip Skip) bool { return !skip.Start.After(s.Settled) })
}

// Skip calls off the run that the person saw as the next one. So two taps on one button skip one run.
func (s *Schedule) Skip(now, start time.Time, by change.Person) error {
	switch next, found := s.Next(); {
	case !found:
		return ErrOver
	case !next.Start.Equal(start) || !now.Before(start):
		return ErrDue
	}
	s.Skipped = append(slices.Clip(s.Skipped), Skip{Start: start, By: by})
	return nil
}

// Cancel ends the schedule. A run that has begun goes on.
func (s *Schedule) Cancel(by change.Person) error {
	if s.Over() {
		return ErrOver
	}
	s.CancelledBy = by
	return nil
}

// Renewable reports whether the schedule can be prolonged. One that has run out still can, for as long as it is kept.
func (s Schedule) Renewable() bool { return s.Timetable.Repeats() && !s.Cancelled() }

// Renew puts the schedule on the terms of a later request for the same. It keeps its card, its skipped runs and what was agreed before.
func (s *Schedule) Renew(later Schedule) error {
	if !s.Renewable() {
		return ErrOver
	}
	if s.Over() {
		s.Settle(later.Settled)
	}
	s.Request, s.Creator, s.Approver, s.Reason, s.Reminded = later.Request, later.Creator, later.Approver, later.Reason, false
	s.Timetable, s.Plans = later.Timetable, later.Plans
	known := func(consent change.Consent) bool { return slices.Contains(later.Agreed, consent) }
	// Whether an owner is held off or has its way is the later request's choice, if it had one to make.
	choseAnew := slices.ContainsFunc(later.Agreed, func(consent change.Consent) bool { return consent.Owner != "" })
	s.Agreed = append(slices.DeleteFunc(slices.Clone(s.Agreed), func(earlier change.Consent) bool {
		return known(earlier) || choseAnew && earlier.Owner != ""
	}), later.Agreed...)
	return nil
}

// Holds reports whether a run may hold owners off.
func (s Schedule) Holds() bool {
	return slices.ContainsFunc(s.Agreed, func(consent change.Consent) bool { return consent.Concern == change.ConcernHold })
}

// EndsSoon reports whether a repeating schedule is in its last week, or past it.
func (s Schedule) EndsSoon(now time.Time) bool {
	return s.Renewable() && now.After(s.Timetable.Expires.Add(-renewalTime))
}

// Spent reports whether nothing can come of the schedule any more, and its card says so.
func (s Schedule) Spent(now time.Time) bool {
	return s.Over() && s.Shown == s.Digest() && (!s.Renewable() || now.After(s.Timetable.Expires.Add(renewalTime)))
}
