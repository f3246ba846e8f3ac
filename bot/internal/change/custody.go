package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// TakeOver hands an open record to another replica, if it still belongs to the one that is gone.
func (r *Record) TakeOver(from, to string) error {
	if r.Closed || r.Replica != from {
		return ErrMovedOn
	}
	r.Replica = to
	_ = r.Interrupt() // most records are of one cluster
	return nil
}

// Restore prepares a copy from memory to take the place of a stored record that was deleted or damaged. To delete a freeze is to
// lift it; anything else that was promised is still owed.
func (r *Record) Restore(now time.Time, deleted bool) {
	r.Restored = now
	if deleted && r.IsFreeze() && r.InForce() {
		r.endTimer(Entry{Kind: EntryLapsed, At: now}, "")
	}
}

// Place notes the record's message, and the notices that posting it has made unnecessary.
func (r *Record) Place(message string, told []string) error {
	r.Card.Message, r.Card.Told = message, told
	return nil
}

// Tell notes that a notice is in the thread.
func (r *Record) Tell(key string) error {
	r.Card.Told = append(slices.Clip(r.Card.Told), key)
	return nil
}

// ContinueCard lets a tap on a stepper, before it is stored, take over the card of the same person's last tap, or the card that it was
// made on. Undo then leads to where they began. Open lists the open records, newest first, and tapped is the message that was tapped.
func (r *Record) ContinueCard(open []Record, tapped string) {
	r.Card.Stepper = true
	i := slices.IndexFunc(open, func(other Record) bool { return other.Target().UID == r.Target().UID })
	if i < 0 || len(open[i].Steps) > 1 {
		return
	}
	last, before := open[i], open[i].Steps[0]
	sameCard := last.Card.Channel == r.Card.Channel && last.Card.Thread == r.Card.Thread && (last.Card.Stepper || last.Card.Message == tapped)
	plain := before.Timer.For == 0 && last.Approval.By.ID == "" && !before.State.Waiting() && !before.State.Abandoned()
	continued := r.Steps[0]
	if !continued.Continue(before) || !sameCard || !plain || last.Asker.ID != r.Asker.ID {
		return
	}
	r.Card.Predecessor = last.ID
	// Back where they began, Undo takes back the last tap.
	if slices.ContainsFunc(continued.EditsSinceOrigin(), func(edit actions.Edit) bool { return edit.From != edit.To }) {
		r.Steps[0] = continued
	}
}

// ClaimCard asks for the record's message on behalf of a later tap on its stepper. Only one may have it.
func (r *Record) ClaimCard(successor string) error {
	if r.Card.Successor != "" && r.Card.Successor != successor {
		return ErrMovedOn
	}
	r.Card.Successor = successor
	return nil
}

// Yield promises the successor that the message will not be edited again.
func (r *Record) Yield() error {
	if r.Card.Successor == "" {
		return ErrMovedOn
	}
	r.Card.Yielded = true
	return nil
}

// Close notes that a change that is over has delivered all that it owed.
func (r *Record) Close() error {
	if !r.Over() {
		return ErrMovedOn
	}
	r.Closed = true
	return nil
}
