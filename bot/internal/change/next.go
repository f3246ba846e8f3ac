package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	// A yes that was given in time stays good for as long as a takeover can last, and no longer.
	consentGrace = time.Minute

	// A change that lasts longChange or more gets a reminder, reminderLead before its end.
	longChange           = 30 * time.Minute
	reminderLead         = 10 * time.Minute
	holdReminderInterval = 12 * time.Hour

	// linger is how long a change stays under watch in case something undoes it. An autoscaler holds back a scale-down for five minutes.
	linger = 6 * time.Minute
	// standingLinger is, in effect, for as long as the hold stands.
	standingLinger = 10 * 365 * 24 * time.Hour
)

// TaskKind is something that a record's replica does.
type TaskKind string

// The kinds of task. Each ends in a transition, but for Wait and Finish.
const (
	// Wait until the record changes, or until the task's time.
	Wait   TaskKind = "wait"
	Expire TaskKind = "expire"
	// Begin asks the gate again, and takes the step's turn.
	Begin TaskKind = "begin"
	// Book stores the schedule that the record asks for.
	Book TaskKind = "book"
	// Write makes the step's write if it is this replica's to make, and otherwise reads back.
	Write TaskKind = "write"
	// Stop cancels the steps that are left.
	Stop TaskKind = "stop"
	// GiveUp fails a step that has waited too long for its turn.
	GiveUp   TaskKind = "give up"
	HandOver TaskKind = "hand over"
	Announce TaskKind = "announce"
	Remind   TaskKind = "remind"
	Revert   TaskKind = "revert"
	// Interrupt stops waiting for the request to answer for its other clusters.
	Interrupt TaskKind = "interrupt"
	// Finish means that nothing is left but to deliver the last card.
	Finish TaskKind = "finish"
)

// Task is what to do next, and to which step.
type Task struct {
	Kind TaskKind
	Step int
	// At is when a Wait ends by itself. Zero is never.
	At time.Time
}

// Next returns the most urgent task that is due. It depends on states and times alone, never on what a card shows.
func (r Record) Next(now time.Time) Task {
	wait := Task{Kind: Wait}
	for _, task := range r.agenda(now) {
		if !task.At.After(now) {
			return Task{Kind: task.Kind, Step: task.Step}
		}
		if wait.At.IsZero() || task.At.Before(wait.At) {
			wait.At = task.At
		}
	}
	if r.Over() {
		return Task{Kind: Finish}
	}
	return wait
}

// Over reports whether the change has no task and no watch left, now or later.
func (r Record) Over() bool {
	return !slices.ContainsFunc(r.Steps, func(step Step) bool {
		owed := step.owesHandOver() || !step.Announced.Equal(step.Receipt.At) || step.Timer.State.Running()
		return !step.State.Abandoned() && (step.State != Applied && step.State != Unknown || owed)
	}) && len(r.Watches()) == 0 && !r.Elsewhere.pending()
}

// agenda lists every task that the record calls for, the most urgent first, each with the time from which it is due.
func (r Record) agenda(now time.Time) []Task {
	if r.State().Waiting() {
		return []Task{{Kind: Expire, At: r.Expires}}
	}
	if r.Timing.Booking != nil && r.State() == Cleared {
		return []Task{{Kind: Book}}
	}
	var tasks []Task
	for i, step := range r.Steps {
		if step.State == Applying {
			return []Task{{Kind: Write, Step: i}}
		}
		if step.owesHandOver() {
			tasks = append(tasks, Task{Kind: HandOver, Step: i})
		}
		if step.State == Applied && !step.Announced.Equal(step.Receipt.At) {
			tasks = append(tasks, Task{Kind: Announce, Step: i})
		}
	}
	if i := r.NextTurn(); i >= 0 {
		tasks = append(tasks, r.turnOf(i, now)...)
	}
	tasks = append(tasks, r.reverts()...)
	if r.Elsewhere.pending() {
		tasks = append(tasks, Task{Kind: Interrupt, At: r.Created.Add(answerTimeout)})
	}
	for i := range r.Steps {
		if at := r.reminderAt(i); !at.IsZero() {
			tasks = append(tasks, Task{Kind: Remind, Step: i, At: at})
		}
	}
	return tasks
}

// turnOf returns what to do about step i, whose turn is next.
func (r Record) turnOf(i int, now time.Time) []Task {
	step := r.Steps[i]
	if step.WaitsFor != nil {
		return []Task{{Kind: GiveUp, Step: i, At: step.WaitsFor.Since.Add(longestWait)}}
	}
	if i == 0 && step.RetryAt.IsZero() && now.After(r.Expires.Add(consentGrace)) {
		return []Task{{Kind: Expire}}
	}
	if step.Retries && r.waitedTooLong(now) {
		return []Task{{Kind: GiveUp, Step: i}}
	}
	if deadline := r.deadline(time.Time{}); step.Timer.State == Unarmed && !deadline.IsZero() && !now.Before(deadline) {
		return []Task{{Kind: Stop}}
	}
	if before := r.Steps[max(i-1, 0)]; step.AfterDone && before.State == Applied && before.Progress.State != actions.Done {
		if before.Progress.State == actions.Working && !before.Followed {
			return nil
		}
		return []Task{{Kind: Stop}}
	}
	return []Task{{Kind: Begin, Step: i, At: step.RetryAt}}
}

// reverts lists the steps' ways back in reverse order. A hold is not released while a step that it covers is in force.
func (r Record) reverts() []Task {
	if r.IsPark() {
		return r.parkReverts()
	}
	var tasks []Task
	covered := false
	for i, step := range slices.Backward(r.Steps) {
		if task, owed := step.revertTask(i); owed && (!step.Hold || !covered) {
			tasks = append(tasks, task)
		}
		covered = covered || !step.Hold && step.Timer.State.InForce()
	}
	return tasks
}

// revertTask returns the way back of the step, which is step i, if it has one that waits for nothing but its time.
func (s Step) revertTask(i int) (Task, bool) {
	switch timer := s.Timer; {
	case !timer.State.Running() || timer.State == Standing || s.WaitsFor != nil:
		return Task{}, false
	case timer.State == Failing:
		pause := min(time.Duration(timer.Attempts)*5*time.Second, time.Minute)
		return Task{Kind: Revert, Step: i, At: timer.Ended.Add(pause)}, true
	case timer.State == Hurried || timer.State == Due || timer.State == Reverting:
		return Task{Kind: Revert, Step: i}, true
	}
	return Task{Kind: Revert, Step: i, At: s.Timer.Deadline}, true
}

// reminderAt returns when step i is next due a reminder, or zero.
func (r Record) reminderAt(i int) time.Time {
	switch step := r.Steps[i]; {
	case r.IsFreeze():
	case step.Timer.State == Armed && r.Timing.Run != nil && r.Timing.Run.Repeats: // It would be a ping every night.
	case step.Timer.State == Standing:
		return step.Receipt.At.Add(time.Duration(step.Timer.Reminders+1) * holdReminderInterval)
	case step.Timer.State == Armed && step.Timer.For >= longChange && !step.Timer.Reminded:
		return step.Timer.Deadline.Add(-reminderLead)
	}
	return time.Time{}
}

// Watch is a write that should be followed. A different Watch for the same step calls for a new follower.
type Watch struct {
	Step int
	// Written is the time of the write's receipt. Linger is until when it stays under watch once it is done.
	Written, Linger time.Time
}

// Equal reports whether one follower serves both.
func (w Watch) Equal(other Watch) bool {
	return w.Step == other.Step && w.Written.Equal(other.Written) && w.Linger.Equal(other.Linger)
}

// Watches lists the writes that should be under watch now.
func (r Record) Watches() []Watch {
	var watches []Watch
	for i, step := range r.Steps {
		timer := step.Timer
		if step.State != Applied || step.Followed || timer.State == Reverting || r.Card.Successor != "" {
			continue
		}
		watch := Watch{Step: i, Written: step.Receipt.At, Linger: step.Receipt.At.Add(linger)}
		switch {
		case timer.State == Reverted:
			watch.Linger = time.Time{}
		case timer.State == Standing:
			watch.Linger = step.Receipt.At.Add(standingLinger)
		case timer.State.Running() && timer.Deadline.After(watch.Linger):
			watch.Linger = timer.Deadline
		}
		watches = append(watches, watch)
	}
	return watches
}
