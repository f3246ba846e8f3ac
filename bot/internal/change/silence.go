package change

import (
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A silence is a timed change that Alertmanager ends by itself. Its timer says that it is in force, and its inverse is written only to
// end it early.

// IsSilence reports whether the step silences alerts. It goes by the right, which a summary keeps too.
func (s Step) IsSilence() bool { return s.Plan.Right == actions.RightSilence }

// IsSilence reports whether the record silences alerts.
func (r Record) IsSilence() bool { return r.Main().IsSilence() }

// WithID returns a new record under the given ID. What it leaves in Alertmanager bears that ID, the asker's name and reason, and any
// fixed end.
func (r Record) WithID(id string) Record {
	r = r.Clone()
	r.ID = id
	for i := range r.Steps {
		plan := &r.Steps[i].Plan
		if silence, ok := plan.Change.Action.(actions.Silence); ok && !silence.End {
			silence.Record, silence.By, silence.Reason = id, r.Asker.Name, r.Reason
			silence.Until = r.Timing.Until
			plan.Change.Action = silence
			plan.Inverse = &actions.Change{Target: plan.Change.Target, Action: actions.Silence{End: true, Record: id}}
		}
	}
	return r
}

// LatestEnd is as far as a silence that has been written can be extended.
func (s Step) LatestEnd() time.Time { return s.Receipt.At.Add(actions.LongestSilence) }

// HasRunOut reports whether a step that is due back is over whether or not its inverse is written.
func (s Step) HasRunOut(now time.Time) bool {
	return s.IsSilence() && (s.Timer.By.ID == "" || now.After(s.LatestEnd()))
}
