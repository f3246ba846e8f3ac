package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/internal/backoff"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// parallelSweeps bounds the namespaces that are swept at once at start-up.
const parallelSweeps = 2

// sweep is how the reading of all the pods of a namespace stands. It finds the troubles that began while the catalog was not watching.
type sweep struct {
	// verdict is the best that a workload there can have.
	verdict health.Verdict
	// withUse is when the latest sweep that asked the metrics API began.
	withUse time.Time
	// pastPods is when the latest whole [Catalog.lookPastPods] began.
	pastPods time.Time
	// turn has one slot, for the listing that is refreshing the namespace.
	turn chan struct{}
}

// sweepOf needs the catalog's lock, for writing.
func (c *Catalog) sweepOf(namespace string) *sweep {
	if c.sweeps[namespace] == nil {
		c.sweeps[namespace] = &sweep{verdict: notLooked, turn: make(chan struct{}, 1)}
	}
	return c.sweeps[namespace]
}

// sweepVerdict is OK once the pods of the namespace have been read. It needs the catalog's lock.
func (c *Catalog) sweepVerdict(namespace string) health.Verdict {
	verdict := notLooked
	for _, s := range []*sweep{c.sweeps[metav1.NamespaceAll], c.sweeps[namespace]} {
		if s != nil && verdict.Level != health.OK {
			verdict = s.verdict
		}
	}
	return verdict
}

// keepSwept sweeps a namespace once its workloads have been listed, and again after each outage, until ctx ends.
func (c *Catalog) keepSwept(ctx context.Context, p *place, slots chan struct{}) {
	retry := backoff.New(time.Second, latestLook)
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-again:
		}
		if !c.isListed(p.namespace) || !p.needsSweep.Swap(false) {
			continue
		}
		c.beginEpisodes(p.namespace)
		slots <- struct{}{}
		err := c.sweep(ctx, p.namespace, false)
		<-slots
		if again = nil; err != nil {
			p.needsSweep.Store(true)
			again = time.After(retry.Next())
		}
	}
}

// isListed reports whether every feed of the namespace has had its first answer, and some of its workloads are under watch.
func (c *Catalog) isListed(namespace string) bool {
	var own []*feed
	for _, f := range c.feeds {
		if f.namespace == namespace && f.kind != kindQuota {
			own = append(own, f)
		}
	}
	return !slices.ContainsFunc(own, func(f *feed) bool { return f.state() == listwatch.Pending }) &&
		slices.ContainsFunc(own, func(f *feed) bool { return !f.optional && f.kind.Can(actions.KeepsPods) && f.state() == listwatch.Live })
}

// sweep reads the pods of a namespace, and follows each workload that has one that is not OK.
func (c *Catalog) sweep(ctx context.Context, namespace string, withUse bool) error {
	began := time.Now()
	suspects, err := c.Examiner.Sweep(ctx, namespace, withUse)
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sweepOf(namespace)
	if err != nil {
		if s.verdict.Level != health.OK && ctx.Err() == nil {
			s.verdict.Code = health.Unreadable
		}
		return err
	}
	if s.verdict = (health.Verdict{Level: health.OK}); withUse {
		s.withUse = began
	}
	for i := range suspects {
		if r := c.workloadOf(&suspects[i]); r != nil && r.hasPods() && !r.ended && c.looks[r.uid] == nil {
			c.follow(r, notLooked).owed = time.Now()
			c.routine.Add(errand{target: c.targetOf(r)})
		}
	}
	return nil
}

// workloadOf returns the record of what runs a pod, or nil. It needs the catalog's lock.
func (c *Catalog) workloadOf(pod *metav1.ObjectMeta) *record {
	parent := controllerOf(pod)
	switch {
	case parent == nil:
		return nil
	case parent.kind != actions.KindOf(appsv1.SchemeGroupVersion.String(), string(kindReplicaSet)):
		return c.lookUp(parent.in(pod.Namespace))
	}
	if set := c.parts[partKey{kindReplicaSet, key{pod.Namespace, parent.name}}]; set != nil {
		return cmp.Or(c.controllerRecord(set), c.lookUp(parent.in(pod.Namespace)))
	}
	// A Deployment's ReplicaSets are not kept. Each is named after it and the hash of its template.
	name := strings.TrimSuffix(parent.name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return c.lookUp(actions.Target{Namespace: pod.Namespace, Kind: actions.KindDeployment, Name: name})
}
