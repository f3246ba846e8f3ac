package actions

import "time"

// Version is what a workload runs, or is meant to.
type Version struct {
	Target Target
	// Images are those of its template, in the order of its containers, with the init containers last.
	Images []string
	// Updated of Replicas pods have that template, and Old pods have an earlier one.
	Replicas, Updated, Old int32
	Paused                 bool

	// The rest is left out of a listing.

	// OldImages are those that the old pods have and the template has not.
	OldImages []string
	// Stage says where a Rollout's update stands, if it has one.
	Stage string
	// Since is when it was given these images, or zero if nothing tells. With AtLeast, that may have been earlier.
	Since   time.Time
	AtLeast bool
	// Commit is the one that CommitFrom, such as Flux, records. Both are empty if nothing does.
	Commit, CommitFrom string
}
