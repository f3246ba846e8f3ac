package actions

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Event is something that Kubernetes has said of an object.
type Event struct {
	// At is when it last happened.
	At      time.Time
	Warning bool
	// Object is as in "Pod web-0".
	Object, Reason, Message string
}

// Revision is one template that a workload has had.
type Revision struct {
	Number int64
	// Created is when the template was first used. Restoring it gives it a new number, and no new date.
	Created time.Time
	// Current marks the present template, and RestartOnly one that differs from the revision before
	// it by the restart stamp alone.
	Current, RestartOnly bool
	// Restorable is set unless a rollback to it is known to be refused, as it is while the workload is paused.
	Restorable bool
	// Edits lead from the revision before it. They contain no environment value, command or argument.
	Edits []Edit
}

// Pod is how one pod stands.
type Pod struct {
	Target Target
	// State is one word or two, much as kubectl has it: "Running", "Not ready", "CrashLoopBackOff".
	State   string
	Healthy bool
	// Trouble says what is wrong. It is empty for a pod that is well, or merely starting or stopping.
	Trouble    string
	Restarts   int32
	Node       string
	Created    time.Time
	Containers []Container
	// Workload is the workload that a restart would roll, or nil if there is none.
	Workload *Target
	// Spared says why that restart would leave this pod as it is, if it would.
	Spared string
	// Outage is set if that restart would stop every pod before it starts one.
	Outage bool
	// Protected says which budget would refuse its eviction now, and Ended is set if it has stopped or is being deleted. Only
	// [inspect.Pod] fills them in.
	Protected string
	Ended     bool
	// Role is the part that it plays among its peers, such as "primary", where a label says.
	Role string
	// Volumes are the claims that it writes to. Only [inspect.Pod] fills them in.
	Volumes []Volume
}

// Container is a container that runs for the life of its pod.
type Container struct {
	Name    string
	Sidecar bool
	// Resources are those in force, where the node reports them, and otherwise those asked for.
	Resources corev1.ResourceRequirements
	// Use is what it uses now, or nil if no metrics API says.
	Use corev1.ResourceList
}

// Source names a Secret or a ConfigMap. One of the two is set.
type Source struct {
	Secret    string `json:"secret,omitempty"`
	ConfigMap string `json:"configMap,omitempty"`
}

// Workload is how a Deployment, a StatefulSet, a DaemonSet, a Rollout or an operator's object stands.
type Workload struct {
	Target Target
	// Replicas is how many pods there should be.
	Replicas, Ready, Updated int32
	// Old pods have an earlier template. With a surge, they can remain when Updated is full.
	Old    int32
	Paused bool
	// Images has one for each container.
	Images []string
	// Autoscaler is nil if none is known to scale it.
	Autoscaler *Target
	// Principal is what to change in its place: the Rollout that takes its template from it, or a controller that scales.
	Principal *Target
	// Unmanaged is set if Deckhand knows it by its pods alone, and can change nothing of it.
	Unmanaged bool
	// Stage says where a Rollout's update stands, if it has one, and Offers are the ways on from there.
	Stage  string
	Offers []Offer
}
