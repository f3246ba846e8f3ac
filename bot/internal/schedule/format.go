package schedule

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// Version is that of the format in which schedules are stored. Within a version, fields are only added. An older release leaves a
// schedule of a higher version alone.
const Version = 1

type stored struct {
	Version int `json:"version"`
	Schedule
}

// Encode returns the schedule's JSON.
func Encode(s Schedule) ([]byte, error) { return json.Marshal(stored{Version, s.In("")}) }

// Decode reads what Encode wrote, and refuses what could not be run.
func Decode(data []byte) (Schedule, error) {
	var s stored
	switch err := json.Unmarshal(data, &s); {
	case err != nil:
		return Schedule{}, err
	case s.Version != Version:
		return Schedule{}, fmt.Errorf("it has version %d, and this release reads %d", s.Version, Version)
	case len(s.Plans) == 0 || s.Settled.IsZero() || s.Wish.Park == nil && !Takes(s.Wish.Change.Action):
		return Schedule{}, errors.New("it does not say what to do")
	}
	return s.Schedule, s.Timetable.Check()
}

// Digest changes with whatever the schedule's card shows.
func (s Schedule) Digest() string {
	data, _ := json.Marshal([]any{s.Request, s.Card, s.Settled.Unix(), len(s.Skipped), s.CancelledBy}) // plain values
	return change.ID(string(data))
}
