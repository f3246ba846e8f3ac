package actions

import "time"

// Diagnosis says why a workload or a pod is unwell.
type Diagnosis struct {
	Healthy bool
	// Cause is a sentence or two. For a healthy target it says that nothing is wrong, and Evidence says what was checked.
	Cause    string
	Evidence []string
	// Since is the earliest sign of the trouble that the cluster still has, or zero.
	Since time.Time
	// Workload is the one that was diagnosed, or that runs the pod that was. It is nil for anything else.
	Workload *Target
	// Pod is the one to look at, if there is one. Crashed is set if its previous log would help, and
	// NeverRan if it has no log at all.
	Pod               *Target
	Crashed, NeverRan bool
	// Offers are the changes that help, the likeliest first.
	Offers []Offer
	// Serving is set if the all-clear rests on pods that are ready, as it does not for a finished Job or a workload at zero.
	Serving bool
}

// RecentChange is how long before a trouble a change may lie, to be worth naming beside a [Diagnosis].
const RecentChange = time.Hour
