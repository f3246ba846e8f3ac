package replicas

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/clock"
)

const (
	renewInterval = 4 * time.Second
	leaseDuration = 14 * time.Second
	// A term ends termMargin before its lease, to allow for clocks that run at different rates.
	termMargin = time.Second
	// minTerm is the least time that a write is given.
	minTerm      = 8 * time.Second
	leaveTimeout = 2 * time.Second
)

// Term is a time during which this replica's lease was never in doubt, so that nobody can have taken over its records.
type Term struct {
	// Number changes whenever the lease may have lapsed.
	Number int
	// Left is how long the term is sure to last.
	Left time.Duration
}

// Lease is this replica's own. It is safe for concurrent use.
type Lease struct {
	name   string
	client coordinationclient.LeaseInterface
	clock  clock.PassiveClock
	log    *slog.Logger

	// renewing is held by whoever is renewing, and guards stored.
	renewing chan struct{}
	stored   *coordinationv1.Lease

	mu       sync.Mutex
	term     int
	until    time.Time
	failedAt time.Time
	err      error
}

// NewLease returns the lease of a replica, whose name is new with each process. It does no I/O.
func NewLease(client coordinationclient.LeaseInterface, name string, clock clock.PassiveClock, log *slog.Logger) *Lease {
	return &Lease{name: name, client: client, clock: clock, log: log, renewing: make(chan struct{}, 1)}
}

// Run renews the lease until ctx ends, and then gives it up, so that others take over at once.
func (l *Lease) Run(ctx context.Context) {
	// A cluster can be away for days, and one line a minute says so well enough.
	warn := rate.Sometimes{Interval: time.Minute}
	for ticks := time.Tick(renewInterval); ctx.Err() == nil; {
		if _, err := l.extend(ctx, leaseDuration); err != nil && ctx.Err() == nil {
			warn.Do(func() { l.log.Warn("cannot renew this replica's lease", "error", err) })
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if err := l.client.Delete(leaving, l.name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		l.log.Warn("cannot give up this replica's lease; it will lapse", "error", err)
	}
}

// Term returns the present term. It calls the API server only if too little of it is left for a write.
func (l *Lease) Term(ctx context.Context) (Term, error) {
	if term := l.present(); term.Left >= minTerm {
		return term, nil
	}
	return l.extend(ctx, minTerm)
}

// Held reports whether the latest renewal succeeded and is still good. If not, it returns why that failed, if it did.
func (l *Lease) Held() (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err == nil && l.clock.Now().Before(l.until), l.err
}

// steady reports whether the other replicas have had time to renew since this one last could not.
func (l *Lease) steady() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock.Now().Before(l.until) && l.clock.Since(l.failedAt) > 2*renewInterval
}

func (l *Lease) present() Term {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Term{Number: l.term, Left: max(0, l.until.Sub(l.clock.Now()))}
}

// extend renews the lease, unless at least so much of the term is left when its turn comes.
func (l *Lease) extend(ctx context.Context, enough time.Duration) (Term, error) {
	ctx, cancel := context.WithTimeout(ctx, minTerm)
	defer cancel()
	select {
	case l.renewing <- struct{}{}:
		defer func() { <-l.renewing }()
	case <-ctx.Done():
		return Term{}, fmt.Errorf("renew the lease: %w", ctx.Err())
	}
	if term := l.present(); term.Left >= enough {
		return term, nil
	}
	sent := l.clock.Now()
	created, err := l.write(ctx, sent)

	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock.Now()
	l.err = err
	if err != nil {
		l.failedAt = now
		return Term{}, fmt.Errorf("renew the lease: %w", err)
	}
	if created || now.After(l.until) {
		l.term++
	}
	l.until = sent.Add(leaseDuration - termMargin)
	return Term{Number: l.term, Left: l.until.Sub(now)}, nil
}

// write stores the lease, and reports whether it had to create it. After an error it starts again from a fresh read.
func (l *Lease) write(ctx context.Context, now time.Time) (created bool, err error) {
	spec := coordinationv1.LeaseSpec{
		HolderIdentity: &l.name, LeaseDurationSeconds: new(int32(leaseDuration / time.Second)), RenewTime: new(metav1.NewMicroTime(now)),
	}
	lease, remembered := l.stored, l.stored != nil
	l.stored = nil
	if !remembered {
		lease, err = l.client.Get(ctx, l.name, metav1.GetOptions{})
	}
	if err == nil {
		lease.Spec = spec
		lease, err = l.client.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if remembered && apierrors.IsConflict(err) {
		return l.write(ctx, now) // that is also the answer for a lease that a peer has swept
	}
	if apierrors.IsNotFound(err) {
		meta := metav1.ObjectMeta{Name: l.name, Labels: map[string]string{labelReplica: "true"}}
		lease, err = l.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
		created = true
	}
	if err == nil {
		l.stored = lease
	}
	return created, err
}
