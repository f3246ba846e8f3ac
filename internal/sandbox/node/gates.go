package node

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// gates is what a node last made of a pod's readiness gates.
type gates struct {
	closed   string    // why they keep the pod from being ready; empty if they do not
	openedAt time.Time // when the node first saw them all open
}

// readGates notices a closed gate at once, and an open one after the pod's lag. Until then every
// container is ready and every gate is True, yet the pod is not ready.
func (p *pod) readGates(now time.Time) {
	var closed []string
	for _, gate := range p.object.Spec.ReadinessGates {
		switch condition := findCondition(&p.object.Status, gate.ConditionType); {
		case condition == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case condition.Status != corev1.ConditionTrue:
			closed = append(closed, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, gate.ConditionType, condition.Status))
		}
	}
	if len(closed) > 0 {
		p.gates = gates{closed: strings.Join(closed, ", ")}
		return
	}
	if p.gates.openedAt.IsZero() {
		p.gates.openedAt = now
	}
	if lag := p.steering().gateLag; lag != never && p.reached(p.gates.openedAt.Add(lag), now) {
		p.gates.closed = ""
	}
}
