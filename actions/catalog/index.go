package catalog

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// put indexes a record, in place of any earlier one of the same object.
func (c *Catalog) put(r *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.unindex(r)
	c.index(r)
	if old != nil && old.uid != r.uid {
		c.forget(old)
		old = nil
	}
	if old != nil && old.autoscaler != nil {
		c.settle(old) // It may have pointed at another workload.
	}
	if r.schedule != nil {
		c.awaitRun(r)
	}
	c.noteDeploy(old, r)
	c.noteChange(old, r)
	c.settle(c.current(r))
}

// index needs the catalog's lock.
func (c *Catalog) index(r *record) {
	c.adopt(r)
	if r.isPart() {
		c.parts[partKey{r.kind, r.key}] = r
		return
	}
	c.byName[r.name] = append(c.byName[r.name], r)
	if r.autoscaler == nil {
		return
	}
	c.scaled[r.autoscaler.Workload] = append(c.scaled[r.autoscaler.Workload], r)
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
	if old := c.unindex(r); old != nil {
		c.forget(old)
	}
}

// forget ends what was kept about an object that is gone, and judges what it bore on again. It needs the catalog's lock.
func (c *Catalog) forget(r *record) {
	delete(c.looks, r.uid)
	c.endEpisode(r, true)
	switch parent := c.controllerRecord(r); {
	case r.autoscaler != nil:
		c.settle(r)
	case parent != nil && r.isPart():
		c.noteChange(nil, r)
		c.settle(parent)
	case parent != nil:
		c.settle(parent)
	case r.controller != nil: // It was all that was known of its controller.
		delete(c.looks, r.controller.uid)
		c.endEpisode(&record{uid: r.controller.uid}, true)
	}
}

// unindex takes out the record that has the kind and the name of the one given, and returns it or nil. It needs the catalog's lock.
func (c *Catalog) unindex(like *record) *record {
	if r, ok := c.parts[partKey{like.kind, like.key}]; ok {
		delete(c.parts, partKey{r.kind, r.key})
		c.disown(r)
		return r
	}
	same := func(r *record) bool { return r.key == like.key && r.kind == like.kind && !r.inferred }
	at := slices.IndexFunc(c.byName[like.name], same)
	if at < 0 {
		return nil
	}
	r := c.byName[like.name][at]
	deleteFrom(c.byName, r.name, same)
	c.disown(r)
	if r.autoscaler == nil {
		return r
	}
	deleteFrom(c.scaled, r.autoscaler.Workload, same)
	if r.autoscaler.trimmed == nil {
		return r
	}
	delete(c.autoscalers[r.namespace], r.name)
	if len(c.autoscalers[r.namespace]) == 0 {
		delete(c.autoscalers, r.namespace)
	}
	return r
}

// deleteFrom removes the records that match from an index, and their key with the last of them.
func deleteFrom[K comparable](index map[K][]*record, k K, matches func(*record) bool) {
	index[k] = slices.DeleteFunc(index[k], matches)
	if len(index[k]) == 0 {
		delete(index, k)
	}
}
