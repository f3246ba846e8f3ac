package policy

import (
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// covers reports whether the grant gives the right on anything in the namespace.
func (g *Grant) covers(right, namespace string) bool {
	if right == "" || namespace == "" || isNodeRight(right) {
		return false
	}
	return g.names(right) && matchesAny(g.Namespaces, namespace) && !matchesAny(g.ExceptNamespaces, namespace)
}

func (g *Grant) names(right string) bool {
	has := func(action string) bool { return slices.Contains(g.Actions, action) }
	return right == rightView || has(All) || has(right) || right == rightAbort && has(rightPromote)
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, err := path.Match(glob, name)
		return matched && err == nil
	})
}

func changesNothing(right string) bool {
	return right == rightView || right == rightLogs || right == rightWatch
}

// breach describes the first of the grant's limits that ask passes, or is empty.
func (g *Grant) breach(ask Ask) string {
	for _, count := range ask.Replicas {
		if g.MinReplicas != nil && count < *g.MinReplicas {
			return fmt.Sprintf("a replica count of %d is below your floor of %d", count, *g.MinReplicas)
		}
		if g.MaxReplicas != nil && count > *g.MaxReplicas {
			return fmt.Sprintf("a replica count of %d is above your ceiling of %d", count, *g.MaxReplicas)
		}
	}
	if over := above("CPU", ask.CPU, g.MaxCPU); over != "" {
		return over
	}
	return above("memory", ask.Memory, g.MaxMemory)
}

func above(what string, wanted, ceiling *resource.Quantity) string {
	if wanted == nil || ceiling == nil {
		return ""
	}
	// Comparing or printing a Quantity writes to it, and these are shared.
	wanted, ceiling = cloneQuantity(wanted), cloneQuantity(ceiling)
	if wanted.Cmp(*ceiling) <= 0 {
		return ""
	}
	return fmt.Sprintf("%s of %s is above your ceiling of %s", what, wanted, ceiling)
}

func (g *Grant) clone() Grant {
	c := *g
	for _, list := range []*[]string{
		&c.People, &c.Channels, &c.Clusters, &c.Namespaces, &c.ExceptNamespaces, &c.Workloads, &c.Nodes, &c.Actions, &c.Approvers, &c.Emergency,
	} {
		*list = slices.Clone(*list)
	}
	c.MinReplicas, c.MaxReplicas = cloneCount(c.MinReplicas), cloneCount(c.MaxReplicas)
	c.MaxCPU, c.MaxMemory = cloneQuantity(c.MaxCPU), cloneQuantity(c.MaxMemory)
	return c
}

func cloneCount(n *int32) *int32 {
	if n == nil {
		return nil
	}
	return new(*n)
}

func cloneQuantity(q *resource.Quantity) *resource.Quantity {
	if q == nil {
		return nil
	}
	return new(q.DeepCopy())
}
