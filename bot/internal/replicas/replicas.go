// Package replicas says which of the bot's replicas are alive in a cluster, and for how long this one can be sure that the others
// think so of it. Each replica renews a Lease of its own.
//
// No replica reads another's clock. A lease has lapsed once its reader has seen no change in it for a lease's duration.
package replicas

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const labelReplica = "deckhand.dev/replica"

// Peers are the other replicas, as seen by the holder of a lease.
type Peers struct {
	own *Lease

	mu   sync.Mutex
	seen map[string]sighting
}

// sighting is when a revision of a lease was first seen.
type sighting struct {
	revision string
	at       time.Time
}

// NewPeers does no I/O.
func NewPeers(own *Lease) *Peers { return &Peers{own: own, seen: map[string]sighting{}} }

// Run watches the leases until ctx ends, and calls left when one is deleted.
func (p *Peers) Run(ctx context.Context, limiter *listwatch.Limiter, left func()) {
	type revision struct{ replica, version string }
	source := listwatch.From(limiter, p.own.client, metav1.ListOptions{LabelSelector: labelReplica})
	trim := func(lease *coordinationv1.Lease) revision { return revision{lease.Name, lease.ResourceVersion} }
	listwatch.New(source, trim, listwatch.Options[revision]{
		OnPut: func(lease revision) { p.note(lease.replica, lease.version) },
		OnDelete: func(lease revision) {
			p.mu.Lock()
			delete(p.seen, lease.replica)
			p.mu.Unlock()
			left()
		},
	}).Run(ctx)
}

func (p *Peers) note(replica, revision string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if replica != p.own.name && p.seen[replica].revision != revision {
		p.seen[replica] = sighting{revision, p.own.clock.Now()}
	}
}

// split returns the revision of each lease that has lapsed, and that of each other one.
func (p *Peers) split() (lapsed, live map[string]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	lapsed, live = map[string]string{}, map[string]string{}
	for replica, seen := range p.seen {
		if p.own.clock.Since(seen.at) > leaseDuration {
			lapsed[replica] = seen.revision
		} else {
			live[replica] = seen.revision
		}
	}
	return lapsed, live
}

// Count returns the number of live replicas, this one included.
func (p *Peers) Count() int {
	_, live := p.split()
	return 1 + len(live)
}

// IsFirst reports whether this replica's name sorts before every live one's, which picks one replica to say what all of them know.
func (p *Peers) IsFirst() bool {
	_, live := p.split()
	for replica := range live {
		if replica < p.own.name {
			return false
		}
	}
	return true
}

// Gone reports whether a replica has left or died. It asks the API server only when the watch says so.
func (p *Peers) Gone(ctx context.Context, replica string) (bool, error) {
	if _, live := p.split(); replica == p.own.name || live[replica] != "" || !p.own.steady() {
		return false, nil
	}
	lease, err := p.own.client.Get(ctx, replica, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the lease of %s: %w", replica, err)
	}
	p.note(replica, lease.ResourceVersion)
	lapsed, _ := p.split()
	return lapsed[replica] != "", nil
}

// Sweep deletes the leases that dead replicas left behind.
func (p *Peers) Sweep(ctx context.Context) error {
	if !p.own.steady() {
		return nil
	}
	lapsed, _ := p.split()
	for replica, revision := range lapsed {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &revision}}
		if err := p.own.client.Delete(ctx, replica, unchanged); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("delete the lease of %s: %w", replica, err)
		}
	}
	return nil
}
