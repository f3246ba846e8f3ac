package catalog

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	deploymentRevision = "deployment.kubernetes.io/revision"
	// A deploy is recent for long enough that another replica can take over from one that has died. These bound the list.
	recentDeploy = time.Minute
	keptDeploys  = 1000
)

// Deploy is a change of a workload's template, as the catalog saw it come in.
type Deploy struct {
	Target     actions.Target
	Revision   string
	Generation int64
	At         time.Time
}

// Deploys returns those of the last minute, oldest first.
func (c *Catalog) Deploys() []Deploy {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(c.deploys), Deploy.isOld)
}

func (d Deploy) isOld() bool { return time.Since(d.At) > recentDeploy }

// noteDeploy takes a change from old, which may be nil, to r. A workload's first revision is no deploy. It needs the catalog's lock.
func (c *Catalog) noteDeploy(old, r *record) {
	if old == nil || old.revision == "" || r.revision == "" || old.revision == r.revision {
		return
	}
	c.deploys = slices.DeleteFunc(c.deploys, func(d Deploy) bool { return d.isOld() || d.Target.UID == r.uid })
	deploy := Deploy{Target: c.targetOf(r), Revision: r.revision, Generation: r.generation, At: time.Now()}
	c.deploys = append(c.deploys[max(0, len(c.deploys)-keptDeploys+1):], deploy)
}
