package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Version is that of the format in which records are stored. Within a version, fields are only added. An older release leaves a record
// of a higher version alone.
const Version = 3

// The ways in which a stored record can be unreadable.
var (
	ErrDamaged = errors.New("the record is damaged")
	ErrNewer   = errors.New("the record is from a newer release")
)

type storedRecord struct {
	Version int `json:"version"`
	// Kind is there for whoever reads the journal with other tools.
	Kind Kind `json:"kind"`
	Header
	Steps []Step `json:"steps"`
}

// Encode returns the record's JSON.
func Encode(record Record) ([]byte, error) {
	return json.Marshal(storedRecord{Version: Version, Kind: record.Kind(), Header: record.Header, Steps: record.Steps})
}

// Decode reads what Encode wrote in this release or an earlier one. Its error is ErrDamaged or ErrNewer; the record then has as much
// of its header as could be read.
func Decode(data []byte) (Record, error) {
	var stored storedRecord
	err := json.Unmarshal(data, &stored)
	record := Record{Header: stored.Header, Steps: stored.Steps}
	if err == nil && stored.Version < Version {
		record, err = migrate(data, stored.Version)
	}
	if err != nil || stored.Version < 1 || stored.Version > Version {
		return diagnose(data, err)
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
	if head.Version > Version || headErr == nil && head.Version >= 1 && !mistyped {
		return Record{Header: head.Header}, fmt.Errorf("%w: version %d", ErrNewer, head.Version)
	}
	return Record{Header: head.Header}, errors.Join(ErrDamaged, err)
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
		case !state.Waiting() && !state.Abandoned() && state != Cleared && state != Applying && state != Applied && state != Unknown:
			return fmt.Errorf("%w: it has the state %q", ErrDamaged, state)
		case state == Scheduled && r.Timing.Booking == nil:
			return fmt.Errorf("%w: it is scheduled, and does not say when", ErrDamaged)
		case r.Closed || r.IsFreeze():
		case step.Plan.Change.Action == nil:
			return fmt.Errorf("%w: a step has no action", ErrDamaged)
		case step.Plan.Inverse == nil && r.Timing.Booking == nil && (step.Timer.State.Running() || step.Timer.State == Unarmed):
			return fmt.Errorf("%w: a timer has no way back", ErrDamaged)
		}
	}
	return nil
}
