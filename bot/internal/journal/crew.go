package journal

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	labelReplica = "deckhand.dev/replica"

	renewEvery = 4 * time.Second
	leaseLife  = 14 * time.Second
)

// Crew is the bot's replicas, each alive for as long as it renews a Lease of its own. A lease
// only says when to take over: it fences nothing, so every write has its own precondition.
type Crew struct {
	self     string
	leases   coordinationclient.LeaseInterface
	informer cache.SharedIndexInformer
	log      *slog.Logger

	answering atomic.Bool
	// lastFailure is when a renewal last failed, in Unix nanoseconds.
	lastFailure atomic.Int64
}

// NewCrew returns the crew as seen by the replica self, whose name is new with each process.
func NewCrew(client kubernetes.Interface, namespace, self string, log *slog.Logger) *Crew {
	return &Crew{
		self:     self,
		leases:   client.CoordinationV1().Leases(namespace),
		informer: labelled(client.CoordinationV1().RESTClient(), "leases", namespace, labelReplica, &coordinationv1.Lease{}, nil),
		log:      log,
	}
}

// Run holds this replica's lease until ctx ends, then gives it up so that others take over at once.
// It calls muster after each renewal, and when a replica leaves.
func (c *Crew) Run(ctx context.Context, muster func()) error {
	if _, err := c.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { muster() }}); err != nil {
		return err
	}
	var watching sync.WaitGroup
	watching.Go(func() { c.informer.RunWithContext(ctx) })
	defer watching.Wait()

	var lease *coordinationv1.Lease
	for ticks := time.Tick(renewEvery); ; {
		var err error
		lease, err = c.renew(ctx, lease)
		c.answering.Store(err == nil)
		if err == nil {
			muster()
		} else if ctx.Err() == nil {
			c.lastFailure.Store(time.Now().UnixNano())
			c.log.Warn("cannot renew this replica's lease", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			c.leave(ctx)
			return nil
		}
	}
}

// renew returns nil with an error, and then starts again from a fresh read.
func (c *Crew) renew(ctx context.Context, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseLife)
	defer cancel()
	spec := coordinationv1.LeaseSpec{
		HolderIdentity:       &c.self,
		LeaseDurationSeconds: new(int32(leaseLife / time.Second)),
		RenewTime:            new(metav1.NowMicro()),
	}
	var err error
	if lease == nil {
		lease, err = c.leases.Get(ctx, c.self, metav1.GetOptions{})
	}
	if err == nil {
		lease.Spec = spec
		lease, err = c.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if apierrors.IsNotFound(err) {
		meta := metav1.ObjectMeta{Name: c.self, Labels: map[string]string{labelReplica: "true"}}
		lease, err = c.leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, err
	}
	return lease, nil
}

func (c *Crew) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := c.leases.Delete(ctx, c.self, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		c.log.Warn("cannot give up this replica's lease; it will lapse", "error", err)
	}
}

// Answering reports whether the API server accepted the latest renewal.
func (c *Crew) Answering() bool { return c.answering.Load() }

// Size counts the live replicas, this one included.
func (c *Crew) Size() int {
	size := 1
	for _, lease := range c.cached() {
		if lease.Name != c.self && !lapsed(lease) {
			size++
		}
	}
	return size
}

// Gone reports whether a replica has left or died. It asks the API server only when the cache
// says so, and gives everyone time to renew after an outage.
func (c *Crew) Gone(ctx context.Context, replica string) (bool, error) {
	if replica == c.self || time.Since(time.Unix(0, c.lastFailure.Load())) < 2*renewEvery {
		return false, nil
	}
	for _, lease := range c.cached() {
		if lease.Name == replica && !lapsed(lease) {
			return false, nil
		}
	}
	lease, err := c.leases.Get(ctx, replica, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the lease of %s: %w", replica, err)
	}
	return lapsed(lease), nil
}

// Sweep deletes the leases that dead replicas left behind.
func (c *Crew) Sweep(ctx context.Context) error {
	for _, lease := range c.cached() {
		if lease.Name == c.self || !lapsed(lease) {
			continue
		}
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &lease.ResourceVersion}}
		if err := c.leases.Delete(ctx, lease.Name, unchanged); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("delete the lease of %s: %w", lease.Name, err)
		}
	}
	return nil
}

func (c *Crew) cached() []*coordinationv1.Lease {
	var leases []*coordinationv1.Lease
	for _, object := range c.informer.GetStore().List() {
		if lease, ok := object.(*coordinationv1.Lease); ok {
			leases = append(leases, lease)
		}
	}
	return leases
}

func lapsed(lease *coordinationv1.Lease) bool {
	return lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) > leaseLife
}
