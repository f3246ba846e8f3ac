package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// State is how far a step has come on its way to the cluster.
type State string

// The states of a step. Only the first step of a record waits for people. The last seven are endings, and the last five mean that
// nothing was written.
const (
	Confirming State = "confirming"
	Approving  State = "approving"
	// Cleared has every yes that it needs, and waits for its replica or for its turn.
	Cleared State = "cleared"
	// Applying may have been written. Only whoever stored it may write; anyone who finds it so reads back.
	Applying State = "applying"

	Applied State = "applied"
	// Unknown may have been written, and could not be read back. It ends no other timer, and its own runs in case it was.
	Unknown   State = "unknown"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Denied    State = "denied"
	Expired   State = "expired"
	// Scheduled has become a schedule, whose runs have records of their own.
	Scheduled State = "scheduled"
)

// Waiting reports whether the change waits for a person.
func (s State) Waiting() bool { return s == Confirming || s == Approving }

// Abandoned reports whether the step ended with no write.
func (s State) Abandoned() bool {
	return s == Failed || s == Cancelled || s == Denied || s == Expired || s == Scheduled
}

// Step is one ordinary action of a record, with its own write, progress and way back.
type Step struct {
	Plan    actions.Plan `json:"plan"`
	State   State        `json:"state"`
	Failure Failure      `json:"failure,omitzero"`

	// Hold marks a step that keeps an owner from undoing the others. It is put back last, and never by itself if they are for good.
	Hold bool `json:"hold,omitempty"`
	// AfterDone makes the step wait until the one before it is done. If that one goes wrong, this one is never begun.
	AfterDone bool `json:"afterDone,omitempty"`
	// Retries makes a refusal that may pass, such as a disruption budget's, wait until RetryAt. A target that is gone is passed over.
	Retries bool      `json:"retries,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`

	// Receipt, Progress, Followed, Announced and VerdictAt are about the latest write: the change, and later its revert.
	Receipt  actions.Receipt  `json:"receipt,omitzero"`
	Progress actions.Progress `json:"progress,omitzero"`
	Followed bool             `json:"followed,omitempty"`
	// Announced is the receipt's time, once the write is in the audit log and has its Event.
	Announced time.Time `json:"announced,omitzero"`
	// VerdictAt is when the write first had a verdict.
	VerdictAt time.Time `json:"settled,omitzero"`
	// LandedLate is set if the write turned up after it had been given up for lost.
	LandedLate bool `json:"landedLate,omitempty"`

	Timer Timer `json:"timer,omitzero"`
	// Origin has the edits of the earlier change that this one continues, as a further tap on a stepper or a second timed change.
	// Their From values are where the inverse leads.
	Origin []actions.Edit `json:"origin,omitempty"`
	// Supersedes lists the earlier timers that this write ends. They have been told once HandedOver is set.
	Supersedes []Earlier `json:"supersedes,omitempty"`
	HandedOver bool      `json:"handedOver,omitempty"`
	// WaitsFor is set while the step, or its revert, stands aside for a step of another record.
	WaitsFor *Obstacle `json:"waitsFor,omitempty"`
}

// Failure is a cause and a next step, as plain text.
type Failure struct {
	Cause string `json:"cause"`
	Next  string `json:"next,omitempty"`
}

// Earlier is a timed step of another record, which a later write takes all or some of the fields from.
type Earlier struct {
	ID   string `json:"id"`
	Step int    `json:"step,omitempty"`
	// Partly is set if it keeps other fields, and still puts those back itself.
	Partly bool `json:"partly,omitempty"`
	// Asker and Deadline say whose timer it is, to the person who ends it.
	Asker    Person    `json:"asker,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// NewStep returns a step that waits for its turn. With a duration, it is put back after that long.
func NewStep(plan actions.Plan, duration time.Duration) Step {
	step := Step{Plan: plan, State: Cleared, Hold: setsHold(plan)}
	if duration > 0 {
		step.Timer = Timer{For: duration, State: Unarmed}
	}
	return step
}

// Target returns what the step changes.
func (s Step) Target() actions.Target { return s.Plan.Change.Target }

// Latest returns the plan of the latest write, and whether that is the revert.
func (s Step) Latest() (plan actions.Plan, isRevert bool) {
	if s.Timer.State == Reverted && s.Timer.Revert != nil {
		return *s.Timer.Revert, true
	}
	return s.Plan, false
}

// Stands reports whether the step is written, will not go back by itself, and was not seen to be undone.
func (s Step) Stands() bool {
	forGood := s.Timer.State == Untimed || s.Timer.State == Kept || s.Timer.State == Standing
	state := s.Progress.State
	return s.State == Applied && forGood && state != actions.Replaced && state != actions.PutBack && state != actions.Deleted
}

// SamePhase reports whether progress that was seen of one copy of a step still speaks for the other.
func (s Step) SamePhase(other Step) bool {
	return s.State == other.State && s.Receipt.At.Equal(other.Receipt.At) && s.Followed == other.Followed &&
		s.Progress.State == other.Progress.State && (s.Timer.State == Reverting) == (other.Timer.State == Reverting)
}

// EditsSinceOrigin returns the edits as they look from before the changes that this one continues.
func (s Step) EditsSinceOrigin() []actions.Edit {
	edits := slices.Clone(s.Plan.Edits)
	for i := range edits {
		if edits[i].Back != "" {
			edits[i].From, edits[i].Back = edits[i].Back, ""
		}
		for _, earlier := range s.Origin {
			if earlier.Field == edits[i].Field {
				edits[i].From = earlier.From
			}
		}
	}
	return edits
}

// TimerState is how far a step has come on its way back.
type TimerState string

// The states of a timer.
const (
	// Untimed belongs to a change that is for good, and Unarmed to a timed one that has not been written.
	Untimed TimerState = ""
	Unarmed TimerState = "unarmed"

	// Armed waits for its deadline. Standing has none: it is a hold or a freeze that a person must end.
	Armed    TimerState = "armed"
	Standing TimerState = "standing"
	// Hurried means that someone asked for the revert now.
	Hurried TimerState = "hurried"
	// Due has reached its deadline, and stands aside for another change.
	Due TimerState = "due"
	// Overtaken means that someone else was seen to overwrite the change. At the deadline it writes nothing, and says what it found.
	Overtaken TimerState = "overtaken"
	// Reverting may have written the revert. Failing could not, and tries again.
	Reverting TimerState = "reverting"
	Failing   TimerState = "failing"

	// Reverted was put back by the bot's own write, and Lapsed ended with nothing to write.
	Reverted TimerState = "reverted"
	Lapsed   TimerState = "lapsed"
	Kept     TimerState = "kept"
	// Left means that the revert found somebody's later change, and left it.
	Left TimerState = "left"
	// Merged means that a later timed change took over the way back, or that another change still needs the hold.
	Merged TimerState = "merged"
	// Superseded means that a later write through the bot had the last word on every field.
	Superseded TimerState = "superseded"
	// Deployed means that a deploy has declared the timed values, so they stay.
	Deployed TimerState = "deployed"
)

// InForce reports whether the change is in place, and is yet to be put back.
func (s TimerState) InForce() bool {
	return s == Armed || s == Standing || s == Hurried || s == Due || s == Reverting || s == Failing
}

// Running reports whether the timer has yet to end.
func (s TimerState) Running() bool { return s.InForce() || s == Overtaken }

// Timer puts a step back by its plan's inverse.
type Timer struct {
	For      time.Duration `json:"for,omitempty"`
	State    TimerState    `json:"state,omitempty"`
	Deadline time.Time     `json:"deadline,omitzero"`
	// Reminded is set once the asker is due a reminder of the present deadline. Reminders counts those of a standing hold.
	Reminded  bool `json:"reminded,omitempty"`
	Reminders int  `json:"reminders,omitempty"`
	// By kept, hurried, lifted or superseded it.
	By Person `json:"by,omitzero"`
	// Revert is the plan of the write that puts the step back. InDoubt is set if an earlier attempt at it may have landed.
	Revert  *actions.Plan `json:"revert,omitempty"`
	InDoubt bool          `json:"inDoubt,omitempty"`
	// Generation is the target's, as the latest attempt found it.
	Generation int64 `json:"generation,omitempty"`
	// Ended is when the timer ended or its last attempt failed, and Attempts counts those that failed.
	Ended    time.Time `json:"ended,omitzero"`
	Attempts int       `json:"attempts,omitempty"`
	Cause    string    `json:"cause,omitempty"`
	// Outlasted is set on a freeze that ended while another held its namespace.
	Outlasted bool `json:"outlasted,omitempty"`
	// Absorbs lists the earlier timers whose work this one takes over, until they have been told.
	Absorbs []Earlier `json:"absorbs,omitempty"`
	// Began is when the latest attempt at the revert took its turn.
	Began time.Time `json:"began,omitzero"`
	// Delays names those whose timed changes could not go back before this one.
	Delays []Person `json:"delays,omitempty"`
	// WroteBack is set once a revert has been written, even if that did not finish the job.
	WroteBack bool `json:"wroteBack,omitempty"`
	// DeployedBy names the tool whose deploy ended it.
	DeployedBy string `json:"deployedBy,omitempty"`
}
