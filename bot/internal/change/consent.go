package change

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// ErrMovedOn is the error of a transition that is not legal in the record's state. The others say more, and match it too.
var (
	ErrMovedOn   = errors.New("the record has moved on")
	ErrAnswered  = fmt.Errorf("%w: it has been answered", ErrMovedOn)
	ErrExpired   = fmt.Errorf("%w: it has expired", ErrMovedOn)
	ErrTimerOver = fmt.Errorf("%w: its timer is over", ErrMovedOn)
	ErrExtended  = fmt.Errorf("%w: it has been extended", ErrMovedOn)
)

// Transition is a move of a record. It returns an error, and changes nothing, if the move is not legal.
type Transition func(*Record) error

// New returns a change whose first write is about to be made by whoever stores it.
func New(header Header, steps ...Step) Record {
	record := Record{Header: header, Steps: steps}.Clone()
	record.Steps[0].State, record.Steps[0].Receipt.At = Applying, header.Created
	return record
}

// NewConfirming returns a change that waits for its asker's yes, until expires.
func NewConfirming(header Header, expires time.Time, steps ...Step) Record {
	record := New(header, steps...)
	record.Steps[0].State, record.Expires = Confirming, expires
	return record
}

// NewApproving returns a change that waits for a second person, until expires.
func NewApproving(header Header, approval Approval, expires time.Time, steps ...Step) Record {
	record := New(header, steps...)
	record.Steps[0].State, record.Approval, record.Expires = Approving, approval, expires
	return record
}

// Awaits returns nil if the change is in one of the given waiting states and has not expired. It makes an answer work once, and
// only in time.
func (r Record) Awaits(now time.Time, states ...State) error {
	switch state := r.State(); {
	case state == Expired || state.Waiting() && now.After(r.Expires):
		return ErrExpired
	case !slices.Contains(states, state):
		return ErrAnswered
	}
	return nil
}

// Confirm is the asker's yes, where that is the last one needed.
func (r *Record) Confirm(now time.Time) error {
	if err := r.Awaits(now, Confirming); err != nil {
		return err
	}
	r.Steps[0].State = Cleared
	r.note(Entry{Kind: EntryConfirmed, By: r.Asker, At: now})
	return nil
}

// ConfirmForApproval is the asker's yes, after which the change waits for a second person until expires.
func (r *Record) ConfirmForApproval(now time.Time, approval Approval, expires time.Time) error {
	if err := r.Awaits(now, Confirming); err != nil {
		return err
	}
	r.Steps[0].State, r.Approval, r.Expires = Approving, approval, expires
	r.note(Entry{Kind: EntryConfirmed, By: r.Asker, At: now})
	return nil
}

// Approve is the second person's yes.
func (r *Record) Approve(now time.Time, by Person) error {
	if err := r.Awaits(now, Approving); err != nil {
		return err
	}
	r.Steps[0].State, r.Approval.By = Cleared, by
	r.note(Entry{Kind: EntryApproved, By: by, At: now})
	return nil
}

// GoAlone is the asker's emergency way round the approval.
func (r *Record) GoAlone(now time.Time, reason string) error {
	if err := r.Awaits(now, Approving); err != nil {
		return err
	}
	if r.Timing.Booking != nil { // What can wait for its time is no emergency.
		return ErrMovedOn
	}
	r.Steps[0].State, r.Approval.WentAlone, r.Reason = Cleared, true, reason
	r.note(Entry{Kind: EntryWentAlone, By: r.Asker, At: now})
	return nil
}

// Cancel withdraws a change that still waits.
func (r *Record) Cancel(now time.Time, by Person) error {
	if err := r.Awaits(now, Confirming, Approving); err != nil {
		return err
	}
	r.EndedBy = by
	r.abandon(0, Cancelled)
	r.note(Entry{Kind: EntryCancelled, By: by, At: now})
	return nil
}

// Replace withdraws a question, because one of its offers has become the other change.
func (r *Record) Replace(now time.Time, other Record) error {
	isTaken := func(offer actions.Offer) bool { return offer.Change.Target.HasNameOf(other.Target()) }
	offered := slices.ContainsFunc(r.Steps, func(step Step) bool { return slices.ContainsFunc(step.Plan.Alternatives, isTaken) })
	if !offered || r.State() != Confirming || r.ID == other.ID || r.Card.Channel != other.Card.Channel {
		return ErrMovedOn
	}
	if err := r.Cancel(now, other.Asker); err != nil {
		return err
	}
	r.ReplacedBy = other.ID
	return nil
}

// Deny is the second person's no.
func (r *Record) Deny(now time.Time, by Person) error {
	if err := r.Awaits(now, Approving); err != nil {
		return err
	}
	r.EndedBy = by
	r.abandon(0, Denied)
	r.note(Entry{Kind: EntryDenied, By: by, At: now})
	return nil
}

// Expire ends a change that nobody answered in time, or whose yes has gone stale.
func (r *Record) Expire(now time.Time) error {
	if r.Next(now).Kind != Expire {
		return ErrMovedOn
	}
	r.abandon(0, Expired)
	r.note(Entry{Kind: EntryExpired, At: now})
	return nil
}

// abandon ends step i with no write, and cancels those after it.
func (r *Record) abandon(i int, ending State) {
	r.Steps[i].State, r.Steps[i].WaitsFor = ending, nil
	// The pods of a drain may go out of order.
	for other := range r.Steps {
		if r.Steps[other].State == Cleared {
			r.Steps[other].State = Cancelled
		}
	}
}
