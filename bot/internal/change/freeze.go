package change

import (
	"slices"
	"time"
)

// NewFreeze returns a freeze that is in force at once. With no duration it stands until someone lifts it.
func NewFreeze(header Header, step Step) Record {
	record := New(header, step)
	freeze := &record.Steps[0]
	freeze.State, freeze.Followed, freeze.Timer.State = Applied, true, Standing
	if freeze.Timer.For > 0 {
		freeze.Timer.State, freeze.Timer.Deadline = Armed, record.deadline(header.Created.Add(freeze.Timer.For))
	}
	return record
}

// Freezes reports whether the record is a freeze in force. One whose time is up is not, even before its replica has noticed.
func (r Record) Freezes(now time.Time) bool {
	timer := r.Steps[0].Timer
	return r.IsFreeze() && (timer.State == Standing || timer.State == Armed && now.Before(timer.Deadline))
}

// FreezesIn keeps the freezes that are in force in a namespace. It changes the slice.
func FreezesIn(records []Record, namespace string, now time.Time) []Record {
	return slices.DeleteFunc(records, func(r Record) bool { return !r.Freezes(now) || r.Target().Namespace != namespace })
}

// Lift ends a freeze before its time. Outlasted says that another freeze still covers the namespace.
func (r *Record) Lift(now time.Time, by Person, outlasted bool) error {
	if !r.IsFreeze() || !r.InForce() {
		return ErrTimerOver
	}
	timer := &r.Steps[0].Timer
	timer.State, timer.By, timer.Ended, timer.Outlasted = Lapsed, by, now, outlasted
	r.note(Entry{Kind: EntryLifted, By: by, At: now})
	return nil
}

// RunOut ends a freeze whose time is up.
func (r *Record) RunOut(now time.Time, outlasted bool) error {
	if !r.IsFreeze() {
		return ErrMovedOn
	}
	if err := r.Lapse(0, now, ""); err != nil {
		return err
	}
	r.Steps[0].Timer.Outlasted = outlasted
	return nil
}
