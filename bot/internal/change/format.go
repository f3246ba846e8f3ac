package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/released"
)

// A record's JSON is a stored format: within a version, fields are only added. Version 1 has one step, whose keys stand beside the
// header's. Version 2 has a list of steps, and is used only where a binary that knows version 1 alone would go wrong.
const latestVersion = 2

// The ways in which a stored record can be unreadable.
var (
	ErrDamaged = errors.New("the record is damaged")
	ErrNewer   = errors.New("the record is from a newer release")
)

type storedRecord struct {
	Version int `json:"version"`
	Header
	*StoredStep
	Steps []StoredStep `json:"steps,omitempty"`
}

// StoredStep is a step with its timer in stored form. It is exported only because encoding/json cannot fill it otherwise.
type StoredStep struct {
	Step
	Timer storedTimer `json:"timer,omitzero"`
}

// storedTimer spells the newer states as version 1 did, by the fields beside the state.
type storedTimer struct {
	Timer
	// Overtaken is missing from an armed timer only if the binary that stored it did not know that state.
	Overtaken *bool `json:"overtaken,omitempty"`
}

// Version returns the lowest version of the format that can hold the record.
func (r Record) Version() int {
	step := r.Steps[0]
	changes := []actions.Change{step.Plan.Change}
	for _, offer := range slices.Concat(step.Plan.Instead, step.Progress.Offers) {
		changes = append(changes, offer.Change)
	}
	if step.Plan.Inverse != nil {
		changes = append(changes, *step.Plan.Inverse)
	}
	unknown := slices.ContainsFunc(changes, func(change actions.Change) bool { return !released.Knows(change) })
	if len(r.Steps) > 1 || r.Outline != nil || step.Hold || step.Retries || unknown {
		return latestVersion
	}
	return 1
}

// Encode returns the record's JSON, and the version of its format.
func Encode(record Record) (data []byte, version int, err error) {
	stored := storedRecord{Version: record.Version(), Header: record.Header}
	for _, step := range record.Steps {
		stored.Steps = append(stored.Steps, StoredStep{Step: step, Timer: storeTimer(step.Timer)})
	}
	if stored.Version == 1 {
		stored.StoredStep, stored.Steps = &stored.Steps[0], nil
	}
	data, err = json.Marshal(stored)
	return data, stored.Version, err
}

func storeTimer(timer Timer) storedTimer {
	stored := storedTimer{Timer: timer}
	switch timer.State {
	case Unarmed:
		stored.State = Untimed
	case Armed, Overtaken:
		stored.State, stored.Overtaken = Armed, new(timer.State == Overtaken)
	case Standing, Hurried:
		stored.State = Armed
	case Lapsed:
		stored.State = Reverted
	}
	return stored
}

// Decode reads what Encode wrote in this release or an earlier one. Its error is ErrDamaged or ErrNewer; the record then has as much
// of its header as could be read.
func Decode(data []byte) (Record, error) {
	var stored storedRecord
	if err := json.Unmarshal(data, &stored); err != nil || stored.Version < 1 || stored.Version > latestVersion {
		return diagnose(data, err)
	}
	record := Record{Header: stored.Header}
	if stored.Version == 1 && stored.StoredStep != nil {
		stored.Steps = []StoredStep{*stored.StoredStep}
	}
	for _, step := range stored.Steps {
		step.Step.Timer = step.Timer.Timer
		step.Step.Timer.State = step.timerState()
		record.Steps = append(record.Steps, step.Step)
	}
	return record, record.check()
}

// diagnose tells a record that a later release wrote, with a higher version or an action that is unknown here, from a broken one.
func diagnose(data []byte, err error) (Record, error) {
	var head struct {
		Version int `json:"version"`
		Header
	}
	headErr := json.Unmarshal(data, &head)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	if head.Version > latestVersion || headErr == nil && head.Version >= 1 && !mistyped {
		return Record{Header: head.Header}, fmt.Errorf("%w: version %d", ErrNewer, head.Version)
	}
	return Record{Header: head.Header}, errors.Join(ErrDamaged, err)
}

func (s StoredStep) timerState() TimerState {
	switch timer := s.Timer; {
	case timer.State == Untimed && timer.For > 0:
		return Unarmed
	case timer.State == Reverted && timer.Revert == nil:
		return Lapsed
	case timer.State != Armed:
		return timer.State
	case timer.Deadline.IsZero():
		return Standing
	case timer.Overtaken != nil && *timer.Overtaken, timer.Overtaken == nil && s.wasOvertaken():
		return Overtaken
	case timer.By.ID != "":
		return Hurried
	}
	return Armed
}

// wasOvertaken migrates a timer from a binary that had no such state, and inferred it from the progress.
func (s StoredStep) wasOvertaken() bool {
	state, pods := s.Progress.State, s.Progress.Pods
	podsGone := len(pods) > 0 && !slices.ContainsFunc(pods, func(pod actions.PodProgress) bool { return pod.State != actions.Deleted })
	return state == actions.Deleted || (len(s.Plan.Edits) <= 1 || podsGone) && (state == actions.Replaced || state == actions.PutBack)
}

// check refuses a record that parses, and still could not be carried out.
func (r Record) check() error {
	if len(r.Steps) == 0 {
		return fmt.Errorf("%w: it has no step", ErrDamaged)
	}
	if slices.ContainsFunc(r.Trail, func(entry Entry) bool { return entry.Step < 0 || entry.Step >= len(r.Steps) }) || r.Posted < 0 {
		return fmt.Errorf("%w: its trail does not fit its steps", ErrDamaged)
	}
	for _, step := range r.Steps {
		switch state := step.State; {
		case !state.Waiting() && !state.Abandoned() && state != Cleared && state != Applying && state != Applied:
			return fmt.Errorf("%w: it has the state %q", ErrDamaged, state)
		case r.Closed || r.IsFreeze():
		case step.Plan.Change.Action == nil:
			return fmt.Errorf("%w: a step has no action", ErrDamaged)
		case step.Plan.Inverse == nil && (step.Timer.State.Running() || step.Timer.State == Unarmed):
			return fmt.Errorf("%w: a timer has no way back", ErrDamaged)
		}
	}
	return nil
}
