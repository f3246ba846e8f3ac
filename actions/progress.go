package actions

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// State is how a change stands in the cluster.
type State string

// The states of a change.
const (
	// Working has no verdict yet.
	Working State = "working"
	// Done means that the cluster reports what was asked for.
	Done State = "done"
	// Stalled means that it will not get there by itself, as things stand. It may yet recover.
	Stalled State = "stalled"
	// Failed means that it will not get there, or only in part.
	Failed State = "failed"
	// Paused means that someone paused the rollout.
	Paused State = "paused"
	// Replaced means that a newer change or rollout took its place.
	Replaced State = "replaced"
	// PutBack means that someone else, whom the summary names, undid it.
	PutBack State = "put-back"
	// Deleted means that the target is gone.
	Deleted State = "deleted"
	// Unwatched means that time ran out with no verdict.
	Unwatched State = "unwatched"
)

// Progress is one report on a change. Equal situations give equal reports.
type Progress struct {
	State State `json:"state"`
	// Summary is one line, as in "3/5 ready".
	Summary string `json:"summary,omitempty"`
	// Cause says why it stalled or failed.
	Cause string `json:"cause,omitempty"`
	// Overwritten is set once none of the values that the change set is in force any more. Where Deckhand itself went on from a
	// change that was Done, the last report is repeated with this set.
	Overwritten bool `json:"overwritten,omitempty"`
	// Ready of Total are there. Total is zero where counting makes no sense.
	Ready int32 `json:"ready,omitempty"`
	Total int32 `json:"total,omitempty"`
	// Pods has a line for each pod, where their outcomes can differ.
	Pods []PodProgress `json:"pods,omitempty"`
	// Notes are further findings, a sentence each.
	Notes []string `json:"notes,omitempty"`
	// Revision is the one that Git has moved on to since a [Hold] began.
	Revision string `json:"revision,omitempty"`
	// Offers are what a person may want to do about it.
	Offers []Offer `json:"offers,omitempty"`
	// DeployedBy names the tool whose deploy has declared the values of a timed change, so that they are no longer the change's own.
	DeployedBy string `json:"-"`
	// GitMatches is set if Git, at that Revision, says what the held object is.
	GitMatches bool `json:"gitMatches,omitempty"`
}

// StallOn marks the progress as stalled, if there is a cause.
func (p *Progress) StallOn(cause string) {
	if cause != "" {
		p.State, p.Cause = Stalled, cause
	}
}

// PodProgress is one pod's part in a change.
type PodProgress struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Unwritten is set if the change never reached this pod. Detail says why.
	Unwritten bool `json:"unwritten,omitempty"`
}

// UnwrittenPod is the line of a pod that a change never reached, and says why.
func UnwrittenPod(name, why string) PodProgress {
	return PodProgress{Name: name, State: Failed, Detail: "never written: " + why, Unwritten: true}
}

// Receipt tells one write from those before it, so that no verdict comes from older status.
type Receipt struct {
	At         time.Time `json:"at,omitzero"`
	Generation int64     `json:"generation,omitempty"`
	// Template is a digest of a workload's pod template. Another digest means another rollout.
	Template string `json:"template,omitempty"`
	// Revision is where Git stood when a [Hold] began.
	Revision string `json:"revision,omitempty"`
	// Warning says what went wrong after the write had landed. [operate.Cluster.Follow] adds it to the notes of each report.
	Warning string `json:"warning,omitempty"`
	// Missed lists the objects that a write of several, such as a resize of many pods, did not reach.
	Missed []types.UID `json:"missed,omitempty"`
	// Values is a digest of a HelmRelease's values when a [Hold] began.
	Values string `json:"values,omitempty"`
	// LastSync names Argo CD's latest sync before a hold or a release, so that one which follows can be told from it.
	LastSync string `json:"lastSync,omitempty"`
}

// Watch says what to follow, and for how long.
type Watch struct {
	// Plan is a pointer since a follower has a Watch in each frame of its stack, for as long as a timer runs.
	Plan    *Plan
	Receipt Receipt
	// Deadline is when to give up on a change that is still Working or Stalled.
	Deadline time.Time
	// Linger is until when a change that is Done stays under watch, by the actions that something
	// else could undo. Within minutes of the write, pods that keep crashing turn it to Stalled.
	// With any Linger, a rollout that is Paused and a resize that is Infeasible stay under watch until that ends, for up to a day.
	Linger time.Time
	// Timed is set while the change is yet to be put back.
	Timed bool
	// Last is the latest report of an earlier follower, if there was one.
	Last Progress
}
