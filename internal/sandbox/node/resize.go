package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// resizeState is the content of one of the two resize conditions.
type resizeState struct {
	reason     string
	message    string
	generation int64
	since      time.Time
}

// resize moves resources through the kubelet's three layers: from desired (the
// spec) to allocated (admitted by the node) to actual (in force).
func (s *Simulator) resize(p *pod, now time.Time) {
	if s.allocate(p, now) {
		s.retryDeferred(p.machine, now) // it may have shrunk
	}
	if p.inProgress == nil {
		return
	}
	if slices.ContainsFunc(p.containers, (*container).awaitsResize) {
		// The kubelet publishes an allocation before it acts on it.
		published := findCondition(&p.object.Status, corev1.PodResizeInProgress) != nil
		if !published || !p.reached(p.inProgress.since.Add(s.opts.ResizeDelay), now) || !s.actuate(p, now) {
			return
		}
	}
	p.inProgress = nil
	s.resizeEvent(p, 34, corev1.EventTypeNormal, "ResizeCompleted", "Pod resize completed")
}

// allocate admits the pod's desired resources, all or none, and reports whether it did.
func (s *Simulator) allocate(p *pod, now time.Time) bool {
	if !slices.ContainsFunc(p.containers, func(c *container) bool { return !sameResources(c.spec.Resources, c.allocated) }) {
		p.pending = nil
		return false
	}
	if reason, message := s.obstacle(p); reason != "" {
		old := p.pending
		p.pending = &resizeState{reason: reason, message: message, generation: p.object.Generation, since: now}
		if old != nil {
			p.pending.since = old.since
		}
		if old == nil || old.reason != reason || old.generation != p.object.Generation {
			s.resizeEvent(p, 33, corev1.EventTypeWarning, "Resize"+reason, "Pod resize "+reason+": "+message)
		}
		return false
	}
	for _, c := range p.containers {
		c.allocated = c.spec.Resources
	}
	p.pending, p.inProgress = nil, &resizeState{generation: p.object.Generation, since: now}
	s.resizeEvent(p, 35, corev1.EventTypeNormal, "ResizeStarted", "Pod resize started")
	return true
}

// obstacle says why the node cannot admit the pod's desired requests, if it cannot.
func (s *Simulator) obstacle(p *pod) (reason, message string) {
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU} {
		if wanted, capacity := p.desired(name), amount(p.machine.allocatable, name); wanted > capacity {
			return corev1.PodReasonInfeasible,
				fmt.Sprintf("Node didn't have enough capacity: %s, requested: %d, capacity: %d", name, wanted, capacity)
		}
	}
	for _, name := range resizable() {
		var used int64
		for _, other := range s.pods {
			if other != p && other.machine == p.machine && !other.finished() {
				used += other.allocated(name)
			}
		}
		if wanted, capacity := p.desired(name), amount(p.machine.allocatable, name); wanted > capacity-used {
			return corev1.PodReasonDeferred,
				fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", name, wanted, used, capacity)
		}
	}
	return "", ""
}

// retryDeferred offers freed room to waiting resizes, in the kubelet's order.
func (s *Simulator) retryDeferred(m *machine, now time.Time) {
	var waiting []*pod
	for _, p := range s.pods {
		if p.machine == m && !m.down && p.pending != nil && p.pending.reason == corev1.PodReasonDeferred {
			waiting = append(waiting, p)
		}
	}
	slices.SortFunc(waiting, func(a, b *pod) int {
		return cmp.Or(
			trueFirst(!a.grows(), !b.grows()),
			cmp.Compare(ptr.Deref(b.object.Spec.Priority, 0), ptr.Deref(a.object.Spec.Priority, 0)),
			trueFirst(a.object.Status.QOSClass == corev1.PodQOSGuaranteed, b.object.Status.QOSClass == corev1.PodQOSGuaranteed),
			a.pending.since.Compare(b.pending.since),
		)
	})
	for _, p := range waiting {
		s.allocate(p, now)
		s.podQueue.Add(cache.MetaObjectToName(p.object))
	}
}

// actuate puts the allocation in force, and reports whether it could. One memory
// limit that is too low holds back every change that needs no restart.
func (s *Simulator) actuate(p *pod, now time.Time) bool {
	var refusal string
	for _, c := range p.containers {
		switch {
		case !c.awaitsResize():
		case c.restartsToResize():
			s.events.Eventf(p.object, corev1.EventTypeNormal, "Killing", "Container %s resize requires restart", c.spec.Name)
			c.kill(now)
		case refusal == "":
			refusal = c.memoryRefusal()
		}
	}
	if refusal != "" {
		if p.inProgress.message != refusal {
			p.inProgress.reason, p.inProgress.message = corev1.PodReasonError, refusal
			s.resizeEvent(p, 35, corev1.EventTypeWarning, "ResizeError", "Pod resize error: "+refusal)
		}
		return false
	}
	s.countPeriods(p, now) // under the old limit
	for _, c := range p.containers {
		c.actual = c.allocated
	}
	return true
}

// awaitsResize is never true of a stopped container, which starts with its allocation.
func (c *container) awaitsResize() bool {
	return c.state.Running != nil && !sameResources(c.allocated, c.actual)
}

func (c *container) restartsToResize() bool {
	return slices.ContainsFunc(c.spec.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		name := policy.ResourceName
		return policy.RestartPolicy == corev1.RestartContainer &&
			(amount(c.allocated.Requests, name) != amount(c.actual.Requests, name) ||
				amount(c.allocated.Limits, name) != amount(c.actual.Limits, name))
	})
}

func (c *container) memoryRefusal() string {
	limit, old := c.allocated.Limits.Memory().Value(), c.actual.Limits.Memory().Value()
	lowered := limit != 0 && (old == 0 || limit < old)
	if !lowered || limit > c.memoryInUse() {
		return ""
	}
	return fmt.Sprintf("cannot decrease memory limits: attempting to set container %q memory limit (%d) below current usage (%d)",
		c.spec.Name, limit, c.memoryInUse())
}

// resizeEvent records an event that kubelets have sent since a minor version.
func (s *Simulator) resizeEvent(p *pod, sinceMinor uint, kind, reason, message string) {
	if s.version.Minor() >= sinceMinor {
		s.events.Event(p.object, kind, reason, message)
	}
}

func (p *pod) desired(name corev1.ResourceName) int64 {
	return p.total(func(c *container) int64 { return amount(c.spec.Resources.Requests, name) })
}

func (p *pod) allocated(name corev1.ResourceName) int64 {
	return p.total(func(c *container) int64 { return amount(c.allocated.Requests, name) })
}

func (p *pod) grows() bool {
	return slices.ContainsFunc(resizable(), func(name corev1.ResourceName) bool { return p.desired(name) > p.allocated(name) })
}

// total is the most that the pod needs at once: an init container runs beside
// only the sidecars before it.
func (p *pod) total(request func(*container) int64) int64 {
	var lasting, peak int64
	for _, c := range p.containers {
		peak = max(peak, lasting+request(c))
		if c.role != initRole {
			lasting += request(c)
		}
	}
	return peak
}

func resizable() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
}

// amount is in millicores or bytes, as in the kubelet's messages.
func amount(list corev1.ResourceList, name corev1.ResourceName) int64 {
	quantity := list[name]
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func sameResources(a, b corev1.ResourceRequirements) bool { return equality.Semantic.DeepEqual(a, b) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
