package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// All that is in this file needs the catalog's lock, and takes records that [Catalog.current] has completed.

// verdictOf is what the catalog says of a record now. It vouches for nothing that it does not have under watch.
func (c *Catalog) verdictOf(r *record) health.Verdict {
	if c.options.IsAway() || r.feed != nil && listwatch.State(r.feed.last.Load()) != listwatch.Live {
		return health.Verdict{Level: health.Unknown, Code: health.Away}
	}
	return c.judge(r)
}

// judge goes by what the catalog last learned.
func (c *Catalog) judge(r *record) health.Verdict {
	var verdict health.Verdict
	switch {
	case r.autoscaler != nil, r.kind == actions.KindNode:
		return r.statusVerdict()
	case r.schedule != nil:
		verdict = health.OfCronJob(*r.schedule, c.runsOf(r), time.Now())
	case r.kind == actions.KindJob:
		return c.ownVerdict(r)
	default:
		verdict = c.ownVerdict(r)
	}
	for _, child := range c.controlled[r.uid] {
		if r.kind.Custom() && child.kind.Can(actions.KeepsPods) {
			verdict = health.Worst(verdict, c.ownVerdict(child))
		}
	}
	for _, autoscaler := range c.scaled[c.unpinned(r)] {
		if !c.isMadeOfListed(autoscaler) {
			verdict = health.Worst(verdict, c.current(autoscaler).statusVerdict())
		}
	}
	if known, ok := c.syncs[r.syncer]; ok {
		verdict = health.Worst(verdict, health.OfSync(known.Sync, r.namespace))
	}
	return verdict
}

// ownVerdict is by the pods and the status of a workload or a Job. A trouble stands until a look has found it gone.
func (c *Catalog) ownVerdict(r *record) health.Verdict {
	status := r.statusVerdict()
	switch l := c.looks[r.uid]; {
	case r.ended:
		return status
	case l != nil && l.began.After(l.changed):
		return l.verdict
	case l != nil && l.verdict.Level >= health.Unknown:
		return health.Worst(l.verdict, status)
	case r.replicas == 0 || r.feed == nil:
		return status
	}
	return health.Worst(status, c.sweepVerdict(r.namespace))
}

// runsOf returns a CronJob's two newest runs, which are all that its verdict goes by.
func (c *Catalog) runsOf(cronJob *record) []health.Run {
	own := slices.SortedFunc(slices.Values(c.controlled[cronJob.uid]), func(a, b *record) int {
		return cmp.Or(cmp.Compare(b.created, a.created), cmp.Compare(b.finished, a.finished), cmp.Compare(b.name, a.name))
	})
	var runs []health.Run
	for _, job := range own[:min(len(own), 2)] {
		runs = append(runs, health.Run{Verdict: c.ownVerdict(job), Ended: job.ended})
	}
	return runs
}

func (c *Catalog) unpinned(r *record) actions.Target {
	return actions.Target{Cluster: c.cluster, Namespace: r.namespace, Kind: r.kind, Name: r.name}
}

func (c *Catalog) targetOf(r *record) actions.Target {
	target := c.unpinned(r)
	target.UID = r.uid
	return target
}

// lookUp returns the completed record of a target, or nil. Without a UID it means whatever bears the name.
func (c *Catalog) lookUp(target actions.Target) *record {
	for _, r := range c.byName[target.Name] {
		if r.namespace != target.Namespace || r.kind != target.Kind || target.UID != "" && r.uid != target.UID {
			continue
		}
		if r = c.current(r); r != nil {
			return r
		}
	}
	return nil
}
