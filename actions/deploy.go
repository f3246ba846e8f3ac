package actions

import "time"

// Deploy is a workload getting another pod template, whoever gave it one.
type Deploy struct {
	Workload Target
	// At is when. Kubernetes does not date the return to an earlier template, so that lies between After and At. For any other
	// deploy the two are equal.
	After, At time.Time
	// Return is set if the workload had this template before, First if it is the workload's first, and Restart if only the restart
	// stamp differs.
	Return, First, Restart bool
	// Tags lead from the images of the template before, if that is still kept, and Edits from all else of it. Images are the new ones.
	Tags, Edits []Edit
	Images      []string
	// Tool names what wrote it, where the workload still tells. ChangeCause is its annotation kubernetes.io/change-cause.
	Tool, ChangeCause string
	// EarlierLost marks the oldest deploy that is known of a workload which has had others.
	EarlierLost bool
}
