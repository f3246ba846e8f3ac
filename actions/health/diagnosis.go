package health

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// Diagnosis is a verdict, with its cause in full, the evidence and what would help.
type Diagnosis struct {
	Verdict Verdict
	// Cause is a sentence or two. For a healthy target it says that nothing is wrong, and Evidence says what was checked.
	Cause    string
	Evidence []string
	// Since is the earliest sign of the trouble, or zero. Events can put it before the verdict's.
	Since time.Time
	// Workload is the one that was diagnosed, or that runs the pod that was. It is nil for anything else.
	Workload *actions.Target
	// Pod is the one to look at, if there is one. Crashed is set if its previous log would help, and
	// NeverRan if it has no log at all.
	Pod               *actions.Target
	Crashed, NeverRan bool
	// Serving is set if the all-clear rests on pods that are ready, as it does not for a finished Job or a workload at zero.
	Serving bool
	// Offers are the changes that help, the likeliest first.
	Offers []actions.Offer
}

// Healthy reports whether the verdict is OK.
func (d Diagnosis) Healthy() bool { return d.Verdict.Level == OK }

// Weigh adds a finding. It becomes the cause if it is worse than what is known, and is evidence otherwise.
func (d *Diagnosis) Weigh(found Verdict, finding string) {
	switch {
	case found.Level <= d.Verdict.Level:
		d.Evidence = append(d.Evidence, finding)
		return
	case d.Healthy():
		d.Pod, d.Crashed, d.NeverRan, d.Serving = nil, false, false, false
	default:
		d.Evidence = slices.Insert(d.Evidence, 0, d.Cause)
	}
	d.Verdict, d.Cause, d.Since = found, finding, found.Since
}

// Suspects are objects that are worth a diagnosis, each with the trouble that it may have.
type Suspects map[actions.Target]Code

// RecentChange is how long before a trouble a change may lie, to be worth naming beside a [Diagnosis].
const RecentChange = time.Hour
