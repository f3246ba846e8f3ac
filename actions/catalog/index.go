package catalog

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// put indexes a record, in place of any earlier one of the same object.
func (c *Catalog) put(r *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unindex(r)
	c.adopt(r)
	if r.isPart() {
		c.parts[partKey{r.kind, r.key}] = r
		return
	}
	c.byName[r.name] = append(c.byName[r.name], r)
	if r.autoscaler == nil {
		return
	}
	c.scaled[r.autoscaler.Workload]++
	if r.autoscaler.trimmed == nil {
		return
	}
	if c.autoscalers[r.namespace] == nil {
		c.autoscalers[r.namespace] = map[string]*autoscalingv2.HorizontalPodAutoscaler{}
	}
	c.autoscalers[r.namespace][r.name] = r.autoscaler.trimmed
}

func (c *Catalog) remove(r *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unindex(r)
}

// unindex forgets the record that has the kind and the name of the one given. It needs the catalog's lock.
func (c *Catalog) unindex(like *record) {
	if r, ok := c.parts[partKey{like.kind, like.key}]; ok {
		delete(c.parts, partKey{r.kind, r.key})
		c.disown(r)
		return
	}
	same := func(r *record) bool { return r.key == like.key && r.kind == like.kind && !r.inferred }
	at := slices.IndexFunc(c.byName[like.name], same)
	if at < 0 {
		return
	}
	r := c.byName[like.name][at]
	deleteFrom(c.byName, r.name, same)
	c.disown(r)
	if r.autoscaler == nil {
		return
	}
	c.scaled[r.autoscaler.Workload]--
	if c.scaled[r.autoscaler.Workload] == 0 {
		delete(c.scaled, r.autoscaler.Workload)
	}
	if r.autoscaler.trimmed == nil {
		return
	}
	delete(c.autoscalers[r.namespace], r.name)
	if len(c.autoscalers[r.namespace]) == 0 {
		delete(c.autoscalers, r.namespace)
	}
}

// deleteFrom removes the records that match from an index, and their key with the last of them.
func deleteFrom[K comparable](index map[K][]*record, k K, matches func(*record) bool) {
	index[k] = slices.DeleteFunc(index[k], matches)
	if len(index[k]) == 0 {
		delete(index, k)
	}
}
