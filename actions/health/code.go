package health

import (
	"maps"
	"slices"
)

// Code names the reason for a verdict. One that is OK needs none. Codes are stored, so they never change.
type Code string

// Why a verdict is Unknown.
const (
	NotLooked  Code = "not-looked"
	Away       Code = "away"
	Unreadable Code = "unreadable"
)

// What is Progressing.
const (
	Starting       Code = "starting"
	RollingOut     Code = "rolling-out"
	RolloutWaits   Code = "rollout-waits"
	AwaitsDeletion Code = "awaits-deletion"
	AwaitsNode     Code = "awaits-node"
	RunningAgain   Code = "running-again"
	Reconciling    Code = "reconciling"
)

// The troubles of pods.
const (
	Crashed          Code = "crashed"
	CrashLoop        Code = "crash-loop"
	OutOfMemory      Code = "out-of-memory"
	ImagePull        Code = "image-pull"
	CannotStart      Code = "cannot-start"
	CannotMount      Code = "cannot-mount"
	NotCreated       Code = "not-created"
	NotReady         Code = "not-ready"
	Unschedulable    Code = "unschedulable"
	NodeLost         Code = "node-lost"
	PodFailed        Code = "pod-failed"
	StuckTerminating Code = "stuck-terminating"
	StuckResize      Code = "stuck-resize"
	CPUBound         Code = "cpu-bound"
)

// The troubles of what controls pods.
const (
	PodsRefused     Code = "pods-refused"
	RolloutStalled  Code = "rollout-stalled"
	RolloutAborted  Code = "rollout-aborted"
	RunFailed       Code = "run-failed"
	RunRetrying     Code = "run-retrying"
	RunMissed       Code = "run-missed"
	ContainerFailed Code = "container-failed"
)

// The troubles of what stands around a workload.
const (
	AtMaximum         Code = "at-maximum"
	AutoscalerFailing Code = "autoscaler-failing"
	SyncFailed        Code = "sync-failed"
	NodeFault         Code = "node-fault"
	NoEndpoints       Code = "no-endpoints"
	WrongPort         Code = "wrong-port"
	NoAddress         Code = "no-address"
	VolumeFilling     Code = "volume-filling"
	VolumeFull        Code = "volume-full"
	Unbound           Code = "unbound"
	FailingCondition  Code = "failing-condition"
)

// phrases are short enough to follow a name and a count in the row of a listing.
var phrases = map[Code]string{
	NotLooked:  "not checked yet",
	Away:       "last seen before the cluster went away",
	Unreadable: "cannot be checked",

	Starting:       "starting",
	RollingOut:     "rolling out",
	RolloutWaits:   "rollout waits",
	AwaitsDeletion: "old pods wait to be deleted",
	AwaitsNode:     "waiting for a node",
	RunningAgain:   "running again after a failed run",
	Reconciling:    "its operator is at work",

	Crashed:          "has just crashed",
	CrashLoop:        "crash loop",
	OutOfMemory:      "out of memory",
	ImagePull:        "cannot pull its image",
	CannotStart:      "cannot start its container",
	CannotMount:      "cannot mount a volume",
	NotCreated:       "its node cannot set a pod up",
	NotReady:         "failing its readiness check",
	Unschedulable:    "no node fits",
	NodeLost:         "its node is not ready",
	PodFailed:        "a pod has failed",
	StuckTerminating: "a pod is stuck terminating",
	StuckResize:      "a resize is stuck",
	CPUBound:         "pinned at its CPU limit",

	PodsRefused:     "its pods are refused",
	RolloutStalled:  "rollout stalled",
	RolloutAborted:  "update aborted",
	RunFailed:       "failed its last run",
	RunRetrying:     "trying again after a failure",
	RunMissed:       "missed a run",
	ContainerFailed: "a container has failed",

	AtMaximum:         "autoscaler at its maximum",
	AutoscalerFailing: "autoscaler not working",
	SyncFailed:        "sync failed",
	NodeFault:         "has a fault",
	NoEndpoints:       "its Service has no endpoints",
	WrongPort:         "its Service may have the wrong port",
	NoAddress:         "its load balancer has no address",
	VolumeFilling:     "a volume is filling",
	VolumeFull:        "a volume is full",
	Unbound:           "a claim is not bound",
	FailingCondition:  "its operator reports a failure",
}

// Phrase words the code, as in "crash loop".
func (c Code) Phrase() string { return phrases[c] }

// OfNeighbor reports whether the trouble is that of the workload's autoscaler or of what syncs it. The catalog follows those by themselves.
func (c Code) OfNeighbor() bool { return c == AtMaximum || c == AutoscalerFailing || c == SyncFailed }

// FoundByLook reports whether a trouble shows in a workload's own pods and status. Any other takes a whole diagnosis to find.
func (c Code) FoundByLook() bool {
	switch c {
	case PodsRefused, RolloutStalled, RolloutAborted, RunFailed, RunRetrying, ContainerFailed, Crashed:
		return true
	}
	return slices.Contains(slices.Collect(maps.Values(podCodes)), c)
}
