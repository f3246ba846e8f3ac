package change

import (
	"encoding/json"
	"time"
)

// One confirmation can start a change in several clusters, and each of them keeps its own record. No write spans two journals, so a
// replica that dies in between leaves some clusters with no record. Those that have one say so.

// answerTimeout is longer than a request may take to answer for all its clusters.
const answerTimeout = time.Minute

// Elsewhere is the part of a request that is in other clusters than the record's.
type Elsewhere struct {
	// Unanswered names them until each has a record or a refusal.
	Unanswered []string `json:"unanswered,omitempty"`
	// Interrupted is set if the request ended before it could say so.
	Interrupted bool `json:"interrupted,omitempty"`
}

func (e Elsewhere) pending() bool { return len(e.Unanswered) > 0 && !e.Interrupted }

// AnsweredElsewhere notes that every other cluster of the request has a record or a refusal.
func (r *Record) AnsweredElsewhere() error {
	if !r.Elsewhere.pending() {
		return ErrMovedOn
	}
	r.Elsewhere = Elsewhere{}
	return nil
}

// Interrupt notes that the request will not answer for its other clusters, which the asker then has to be told.
func (r *Record) Interrupt() error {
	if !r.Elsewhere.pending() {
		return ErrMovedOn
	}
	r.Elsewhere.Interrupted = true
	return nil
}

// Pins is a digest of what the steps hold their targets to, and of where they would go back to. A confirmation that has no record keeps
// this, and covers only a plan with the same.
func (r Record) Pins() string {
	var pins []any
	for _, step := range r.Steps {
		pins = append(pins, step.Plan.Change.Pins(), step.Plan.Inverse)
	}
	// Once "12:00" has passed, it means another day.
	if booking := r.Timing.Booking; booking != nil {
		pins = append(pins, booking.Timetable.First)
	} else if !r.Timing.Until.IsZero() {
		pins = append(pins, r.Timing.Until)
	}
	data, _ := json.Marshal(pins) // a record holds nothing that cannot be stored
	return ID(string(data))
}
