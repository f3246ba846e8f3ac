package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// pod is what a node knows about one of its pods. Simulator.mu guards it.
type pod struct {
	object     *corev1.Pod // as last seen; shared with the informer, so never written to
	machine    *machine
	ip         string
	admittedAt time.Time
	deletedAt  time.Time    // when the node noticed the deletion
	containers []*container // init containers first
	phase      corev1.PodPhase
	pending    *resizeState // a resize that has not been admitted
	inProgress *resizeState // one that has been admitted and not applied
	mounted    bool         // whether its Secrets and ConfigMaps have all been found
	strayed    bool         // whether its stray warnings have been sent
	gates      gates
	wakeAt     time.Time // when time alone will next change something
}

func (p *pod) finished() bool { return p.phase == corev1.PodSucceeded || p.phase == corev1.PodFailed }

// steering is the behavior of the container that the pod's annotations are about.
func (p *pod) steering() behavior {
	if c := p.container(subject(p.object)); c != nil {
		return c.behavior
	}
	return behavior{}
}

// container returns nil if the pod has none of that name.
func (p *pod) container(name string) *container {
	if i := slices.IndexFunc(p.containers, func(c *container) bool { return c.spec.Name == name }); i >= 0 {
		return p.containers[i]
	}
	return nil
}

func (p *pod) ready() bool {
	return !p.machine.down && len(p.unreadyContainers()) == 0 && p.gates.closed == ""
}

func (p *pod) unreadyContainers() []string {
	var names []string
	for _, c := range p.containers {
		if c.role != initRole && !c.ready {
			names = append(names, c.spec.Name)
		}
	}
	return names
}

// reached reports whether a moment has come, and if not, asks for a sync then.
func (p *pod) reached(moment, now time.Time) bool {
	if !now.Before(moment) {
		return true
	}
	if p.wakeAt.IsZero() || moment.Before(p.wakeAt) {
		p.wakeAt = moment
	}
	return false
}

// syncPod brings a pod up to the present, and publishes what changed.
func (s *Simulator) syncPod(ctx context.Context, key cache.ObjectName) error {
	object, err := s.podLister.Pods(key.Namespace).Get(key.Name)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forget(key)
		return err
	}
	mountFailure, err := s.mountFailure(ctx, key, object)
	if err != nil {
		return err
	}
	status, gone := s.advance(key, object, mountFailure, time.Now())
	if status == nil {
		return nil
	}
	pods := s.client.CoreV1().Pods(key.Namespace)
	if !equality.Semantic.DeepEqual(status, &object.Status) {
		updated := object.DeepCopy()
		updated.Status = *status
		if _, err := pods.UpdateStatus(ctx, updated, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	// With no grace left the record has been deleted already, and finalizers hold it.
	if gone && *object.DeletionGracePeriodSeconds > 0 {
		return pods.Delete(ctx, key.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(object.UID)),
		})
	}
	return nil
}

// advance returns the status that a pod should have, or nil if it is no business
// of a simulated node, and whether its deletion can be completed.
func (s *Simulator) advance(key cache.ObjectName, object *corev1.Pod, mountFailure string, now time.Time) (_ *corev1.PodStatus, gone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.pods[key]; old != nil && old.object.UID != object.UID {
		s.forget(key)
	}
	m := s.machines[object.Spec.NodeName]
	if m == nil {
		return nil, false
	}
	if s.pods[key] == nil {
		s.pods[key] = s.admit(object, m, now)
	}
	p := s.pods[key]
	if m.down {
		return strandedStatus(object, now), false
	}

	s.observe(p, object)
	switch {
	case p.finished():
	case object.DeletionTimestamp != nil:
		p.terminate(now)
	case mountFailure != "":
		s.events.Event(object, corev1.EventTypeWarning, "FailedMount", mountFailure)
		p.wakeAt = now.Add(mountRetry)
	default:
		p.mounted = true
		s.resize(p, now)
		s.runContainers(p, now)
		s.sendStrayWarnings(p)
		p.readGates(now)
	}
	if p.finished() {
		p.pending, p.inProgress = nil, nil
		s.retryDeferred(m, now)
	}
	if !p.wakeAt.IsZero() {
		s.podQueue.AddAfter(key, p.wakeAt.Sub(now))
	}
	return p.status(now), p.finished() && object.DeletionTimestamp != nil
}

func (s *Simulator) admit(object *corev1.Pod, m *machine, now time.Time) *pod {
	s.addresses++
	p := &pod{
		object:     object,
		machine:    m,
		ip:         fmt.Sprintf("10.244.%d.%d", s.addresses/250%250, s.addresses%250+1),
		admittedAt: now,
		phase:      corev1.PodPending,
	}
	waitsFor := reasonCreating
	if len(object.Spec.InitContainers) > 0 {
		waitsFor = "PodInitializing"
	}
	for i, spec := range slices.Concat(object.Spec.InitContainers, object.Spec.Containers) {
		c := &container{spec: &spec, role: appRole, allocated: spec.Resources}
		if i < len(object.Spec.InitContainers) {
			c.role = initRole
			if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
				c.role = sidecarRole
			}
		}
		c.wait(waitsFor, "")
		p.containers = append(p.containers, c)
	}
	return p
}

// observe takes in the latest spec and annotations.
func (s *Simulator) observe(p *pod, object *corev1.Pod) {
	p.object, p.wakeAt = object, time.Time{}
	if phase := object.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		p.phase = phase // final, whoever wrote it
	}
	for i, spec := range slices.Concat(object.Spec.InitContainers, object.Spec.Containers) {
		c := p.containers[i]
		c.spec = &spec
		var err error
		c.behavior, err = behaviorOf(object, c.spec, s.opts)
		if err != nil {
			s.events.Event(object, corev1.EventTypeWarning, "InvalidAnnotation", err.Error())
		}
	}
}

func (s *Simulator) forget(key cache.ObjectName) {
	if p, ok := s.pods[key]; ok {
		delete(s.pods, key)
		s.retryDeferred(p.machine, time.Now())
	}
}

// runContainers starts the containers in order, each init container to its end.
func (s *Simulator) runContainers(p *pod, now time.Time) {
	started, ended, failed := true, true, false
	for _, c := range p.containers {
		s.run(p, c, now)
		exit := c.state.Terminated
		switch {
		case c.role == appRole:
			started = started && c.id != ""
			ended = ended && exit != nil
			failed = failed || (exit != nil && exit.ExitCode != 0)
		case exit != nil && exit.ExitCode != 0:
			p.finish(corev1.PodFailed, now)
			return
		case !c.initialized():
			return
		}
	}
	switch {
	case ended && failed:
		p.finish(corev1.PodFailed, now)
	case ended:
		p.finish(corev1.PodSucceeded, now)
	case started:
		p.phase = corev1.PodRunning
	}
}

// terminate makes a deleted pod unready, and ends it once it has had its time.
func (p *pod) terminate(now time.Time) {
	if p.deletedAt.IsZero() {
		p.deletedAt = now
	}
	var needs time.Duration
	phase := corev1.PodSucceeded
	for _, c := range p.containers {
		c.ready = false
		needs = max(needs, c.behavior.stopAfter)
		if c.role == appRole && c.state.Running == nil {
			phase = corev1.PodFailed
		}
	}
	grace := time.Duration(*p.object.DeletionGracePeriodSeconds) * time.Second
	if needs == never || !p.reached(p.deletedAt.Add(min(needs, grace)), now) {
		return
	}
	// A server ends cleanly on SIGTERM. Work that is cut short fails, or its Job would count it as done.
	for _, c := range p.containers {
		if p.object.Spec.RestartPolicy != corev1.RestartPolicyAlways && c.role == appRole && c.state.Running != nil {
			c.exit(143, reasonError, now)
			phase = corev1.PodFailed
		}
	}
	p.finish(phase, now)
}

func (p *pod) finish(phase corev1.PodPhase, now time.Time) {
	p.phase = phase
	for _, c := range p.containers {
		if c.state.Running != nil {
			c.exit(0, reasonCompleted, now)
		}
	}
}
