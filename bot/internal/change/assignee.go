package change

import (
	"cmp"
	"time"
)

// Notified is whom the record's news goes to: whoever took it over last, or else the asker.
func (r Record) Notified() Person { return cmp.Or(r.Assignee, r.Asker) }

// Assignable reports whether the change has been made and may still bring news. One that waits for a yes stays with its asker.
func (r Record) Assignable() bool { return !r.Closed && (r.InForce() || r.Draining() || r.MayHold()) }

// Assign sends the record's news to someone else from now on. The asker stays the one whose policy applies, and whom the record names.
func (r *Record) Assign(now time.Time, to Person) error {
	if !r.Assignable() || r.Notified().ID == to.ID {
		return ErrMovedOn
	}
	r.Assignee = to
	r.note(Entry{Kind: EntryAssigned, By: to, At: now})
	return nil
}
