package e2e

import corev1 "k8s.io/api/core/v1"

// CmdNodePressure raises a condition such as MemoryPressure on a node, or with ! lifts it.
func (s *script) CmdNodePressure(c *call) {
	lift := c.negated()
	args := c.parse(2, 2)
	s.step(c)
	c.check(s.kube.Nodes.SetPressure(c.ctx, args[0], corev1.NodeConditionType(args[1]), !lift))
}
