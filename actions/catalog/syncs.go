package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// noSyncer is that of an object that bears no mark of Argo CD or Flux.
var noSyncer unique.Handle[owners.Syncer]

// knownSync is how a syncer stood when it was last read.
type knownSync struct {
	owners.Sync
	at time.Time
	// watched is set for an Application of this cluster that deploys to it. One that is elsewhere has to be read.
	watched bool
}

// application is what is kept of one in Argo CD's own namespace.
type application struct {
	syncer owners.Syncer
	sync   owners.Sync
	// deploysHere is false for a namesake of the Application that the marks here mean.
	deploysHere bool
}

func syncerOf(object metav1.Object, kind actions.Kind) unique.Handle[owners.Syncer] {
	if !kind.Can(actions.KeepsPods) && !kind.Can(actions.Scheduled) {
		return noSyncer
	}
	if syncer, marked := owners.SyncerOf(object, kind.Noun()); marked {
		return unique.Make(syncer)
	}
	return noSyncer
}

// watchApplications follows Argo CD's syncs. Flux's objects are read one at a time, since the chart grants no list of them.
func (c *Catalog) watchApplications(limiter *listwatch.Limiter) {
	if !c.options.IsOn(actions.IntegrationArgoCD) {
		return
	}
	locator := c.locator(owners.Application.Resource().GroupResource(), cmp.Or(c.options.ArgoCDNamespace, "argocd"))
	trim := func(object *unstructured.Unstructured) application {
		app := application{syncer: owners.Syncer{Tool: owners.Application, Ref: types.NamespacedName{Name: object.GetName()}}}
		if app.deploysHere = owners.DeploysTo(object, c.options.Destinations(c.cluster), true); app.deploysHere {
			app.sync = owners.SyncOf(object)
		}
		return app
	}
	c.applications = listwatch.New(listwatch.From(limiter, locator, metav1.ListOptions{}), trim, listwatch.Options[application]{
		OnPut:    c.storeApplication,
		OnDelete: func(app application) { c.storeApplication(application{syncer: app.syncer}) }, ForgetWhenForbidden: true,
	})
}

func (c *Catalog) storeApplication(app application) {
	handle := unique.Make(app.syncer)
	c.mu.Lock()
	known := c.syncs[handle]
	matters := app.deploysHere || known.watched
	if matters {
		known.watched = app.deploysHere
		c.syncs[handle] = known
	}
	c.mu.Unlock()
	if matters {
		c.StoreSync(app.syncer, app.sync)
	}
}

// isWatched needs the catalog's lock.
func (c *Catalog) isWatched(syncer owners.Syncer) bool {
	return c.syncs[unique.Make(syncer)].watched && c.applications.Status().State == listwatch.Live
}

// KnowsSync reports whether a workload's verdict takes in what syncs it. Flux's objects are read only for a reason, so if it does not,
// this has that one read.
func (c *Catalog) KnowsSync(target actions.Target) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	r := c.lookUp(target)
	if r == nil || r.syncer == noSyncer || !c.syncs[r.syncer].at.IsZero() {
		return true
	}
	c.routine.AddAfter(errand{syncer: r.syncer}, soonestLook)
	return false
}

// needsReading needs the catalog's lock.
func (c *Catalog) needsReading(syncer unique.Handle[owners.Syncer]) bool {
	return syncer != noSyncer && !c.isWatched(syncer.Value()) && time.Since(c.syncs[syncer].at) > fresh
}

func (c *Catalog) readSync(ctx context.Context, syncer unique.Handle[owners.Syncer]) error {
	sync, err := c.Examiner.ReadSync(ctx, syncer.Value())
	if err == nil || errors.Is(err, kube.ErrNoApplication) {
		c.StoreSync(syncer.Value(), sync)
		return err
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.syncs[syncer].Failed {
		c.routine.AddAfter(errand{syncer: syncer}, latestLook)
	}
	return err
}

// StoreSync takes how a syncer stands. One that fails is read again until it no longer does.
func (c *Catalog) StoreSync(syncer owners.Syncer, sync owners.Sync) {
	handle := unique.Make(syncer)
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.syncs[handle]
	c.syncs[handle] = knownSync{sync, time.Now(), before.watched}
	if sync.Failed && !c.isWatched(syncer) {
		c.routine.AddAfter(errand{syncer: handle}, latestLook)
	}
	if before.Failed != sync.Failed {
		c.settleAll(func(r *record) bool { return r.syncer == handle })
	}
}
