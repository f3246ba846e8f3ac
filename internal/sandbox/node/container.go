package node

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type role int

const (
	appRole     role = iota
	initRole         // runs to its end before the next container starts
	sidecarRole      // an init container that keeps running
)

const (
	reasonCompleted = "Completed"
	reasonError     = "Error"
	reasonOOMKilled = "OOMKilled"
	reasonPullFails = "ImagePullBackOff"
	reasonNoStart   = "StartError"
	reasonCreating  = "ContainerCreating"

	// A kubelet starts at ten seconds. One lets a test see a few restarts.
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
)

// container is the simulated runtime's record of one container.
type container struct {
	spec     *corev1.Container
	role     role
	behavior behavior

	id        string // empty until the first start
	image     string // the image that id was started from
	state     corev1.ContainerState
	lastExit  *corev1.ContainerStateTerminated
	startedAt time.Time
	restarts  int32
	exits     uint64 // how many runs have ended as the behavior told
	ready     bool
	probeSaid bool // whether the failing probe has been reported

	backoff   time.Duration
	restartAt time.Time

	allocated corev1.ResourceRequirements // admitted by the node
	actual    corev1.ResourceRequirements // in force while it runs
	cfs       cfsCounters
}

// run takes a container as far as its behavior and the time allow.
func (s *Simulator) run(p *pod, c *container, now time.Time) {
	if c.state.Terminated != nil {
		return
	}
	if c.state.Running != nil && (c.image != c.spec.Image || c.behavior.imageMissing) {
		c.kill(now)
	}
	if c.behavior.imageMissing {
		s.failPull(p, c)
		return
	}
	for {
		if c.state.Running == nil {
			// A container that has been cured need not sit out its back-off.
			if _, reason := c.fate(c.allocated); reason != "" && !p.reached(c.restartAt, now) {
				return
			}
			c.start(now)
		}
		code, reason := c.fate(c.actual)
		if reason == "" {
			c.backoff, c.restartAt = 0, time.Time{}
			s.probe(p, c, now)
			return
		}
		if reason != reasonNoStart && !p.reached(c.startedAt.Add(c.behavior.runFor), now) {
			s.probe(p, c, now)
			return
		}
		s.end(p, c, code, reason, now)
		if !c.restartsAfter(code, p.object.Spec.RestartPolicy) {
			return
		}
		s.backOff(p, c, now)
	}
}

// end finishes a run as fate said, with the events by which a kubelet explains it.
func (s *Simulator) end(p *pod, c *container, code int32, reason string, now time.Time) {
	c.exit(code, reason, now)
	c.exits++
	switch {
	case reason == reasonNoStart:
		exit := c.state.Terminated
		exit.Message, exit.StartedAt = c.startError(), stamp(time.Unix(0, 0))
		s.warn(p, c, "Failed", "Error: "+exit.Message)
	case c.behavior.livenessFails:
		for range 3 { // the default failureThreshold
			s.warn(p, c, "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 500")
		}
		s.events.Eventf(p.reference(c), corev1.EventTypeNormal, "Killing", "Container %s failed liveness probe, will be restarted", c.spec.Name)
	}
}

// startError is what containerd says of a command that the image lacks.
func (c *container) startError() string {
	command, cause := "/"+c.spec.Name, "executable file not found in $PATH"
	if len(c.spec.Command) > 0 {
		command = c.spec.Command[0]
	}
	if strings.Contains(command, "/") {
		cause = "stat " + command + ": no such file or directory"
	}
	return fmt.Sprintf("failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "+
		"unable to start container process: exec: %q: %s: unknown", command, cause)
}

// fate says how the container ends under the given resources. The reason is
// empty if it keeps running.
func (c *container) fate(resources corev1.ResourceRequirements) (code int32, reason string) {
	b := c.behavior
	limit, limited := resources.Limits[corev1.ResourceMemory]
	switch {
	case c.exits >= b.exits && c.role == initRole:
		return 0, reasonCompleted
	case c.exits >= b.exits:
		return 0, ""
	case b.commandMissing:
		return 128, reasonNoStart
	case b.oomKill, limited && b.memoryInUse != nil && b.memoryInUse.Cmp(limit) > 0:
		return 137, reasonOOMKilled
	case b.exitCode != nil && *b.exitCode != 0:
		return *b.exitCode, reasonError
	case b.exitCode == nil && b.livenessFails:
		return 137, reasonError // it ignores SIGTERM
	case b.exitCode != nil, b.runFor > 0, c.role == initRole:
		return 0, reasonCompleted
	}
	return 0, ""
}

func (c *container) restartsAfter(code int32, policy corev1.RestartPolicy) bool {
	switch {
	case c.role == sidecarRole:
		return true
	case code == 0:
		return c.role == appRole && policy == corev1.RestartPolicyAlways
	}
	return policy != corev1.RestartPolicyNever
}

// backOff schedules a restart. As on a real node, the first is immediate.
func (s *Simulator) backOff(p *pod, c *container, now time.Time) {
	where := p.nameInEvents()
	c.lastExit, c.restartAt = c.state.Terminated, now.Add(c.backoff)
	c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.backoff, c.spec.Name, where))
	if c.backoff > 0 {
		s.warn(p, c, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, where))
	}
	c.backoff = min(max(2*c.backoff, firstBackoff), maxBackoff)
}

func (s *Simulator) failPull(p *pod, c *container) {
	if c.state.Waiting.Reason != reasonPullFails {
		s.warn(p, c, "Failed", fmt.Sprintf("Failed to pull image %q: not found", c.spec.Image))
	}
	c.wait(reasonPullFails, fmt.Sprintf("Back-off pulling image %q", c.spec.Image))
}

func (s *Simulator) probe(p *pod, c *container, now time.Time) {
	c.ready = c.role != initRole && !c.behavior.neverReady && p.reached(c.startedAt.Add(c.behavior.readyAfter), now)
	if c.behavior.neverReady && !c.probeSaid {
		s.warn(p, c, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
	}
	c.probeSaid = c.behavior.neverReady
}

// initialized reports whether the containers after this init container may start.
func (c *container) initialized() bool {
	if c.role == sidecarRole {
		return c.state.Running != nil
	}
	return c.state.Terminated != nil && c.state.Terminated.ExitCode == 0
}

func (c *container) start(now time.Time) {
	if c.id != "" {
		c.restarts++
	}
	id := make([]byte, 32)
	_, _ = rand.Read(id) // never fails
	c.id, c.image, c.startedAt = fmt.Sprintf("sandbox://%x", id), c.spec.Image, now
	c.state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(now)}}
	c.actual, c.cfs = c.allocated, cfsCounters{countedTo: now}
}

func (c *container) exit(code int32, reason string, now time.Time) {
	c.ready = false
	c.state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, StartedAt: stamp(c.startedAt), FinishedAt: stamp(now), ContainerID: c.id,
	}}
}

// kill stops a running container so that it starts afresh.
func (c *container) kill(now time.Time) {
	c.exit(0, reasonCompleted, now)
	c.lastExit = c.state.Terminated
	c.wait(reasonCreating, "")
}

func (c *container) wait(reason, message string) {
	c.state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// stamp drops what the API server would, so that a status read back compares equal.
func stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
