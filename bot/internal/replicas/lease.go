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
	// minTerm is the time that a write is given at least, unless a renewal itself takes over five seconds. It also bounds each call here.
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
		if _, err := l.extend(ctx); err != nil && ctx.Err() == nil {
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
	return l.extend(ctx)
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

// extend renews the lease, unless another caller does while this one waits for its turn. Where calls are slow, a second renewal would
// leave no more of the term than that one did.
func (l *Lease) extend(ctx context.Context) (Term, error) {
	before := l.expiry()
	select {
	case l.renewing <- struct{}{}:
		defer func() { <-l.renewing }()
	case <-time.After(minTerm):
		return Term{}, fmt.Errorf("renew the lease: %w", context.DeadlineExceeded)
	case <-ctx.Done():
		return Term{}, fmt.Errorf("renew the lease: %w", ctx.Err())
	}
	if term := l.present(); l.expiry().After(before) && term.Left > 0 {
		return term, nil
	}
	sent, created, err := l.write(ctx)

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

func (l *Lease) expiry() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// write stores the lease. It returns when it sent that, and whether it had to create it. After an error it starts again from a fresh read.
func (l *Lease) write(ctx context.Context) (sent time.Time, created bool, err error) {
	lease, remembered := l.stored, l.stored != nil
	l.stored = nil
	if !remembered {
		reading, cancel := context.WithTimeout(ctx, minTerm)
		defer cancel()
		lease, err = l.client.Get(reading, l.name, metav1.GetOptions{})
	}
	writing, cancel := context.WithTimeout(ctx, minTerm)
	defer cancel()
	sent = l.clock.Now()
	spec := coordinationv1.LeaseSpec{
		HolderIdentity: &l.name, LeaseDurationSeconds: new(int32(leaseDuration / time.Second)), RenewTime: new(metav1.NewMicroTime(sent)),
	}
	if err == nil {
		lease.Spec = spec
		lease, err = l.client.Update(writing, lease, metav1.UpdateOptions{})
	}
	if remembered && apierrors.IsConflict(err) {
		return l.write(ctx) // that is also the answer for a lease that a peer has swept
	}
	if apierrors.IsNotFound(err) {
		meta := metav1.ObjectMeta{Name: l.name, Labels: map[string]string{labelReplica: "true"}}
		lease, err = l.client.Create(writing, &coordinationv1.Lease{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
		created = true
	}
	if err == nil {
		l.stored = lease
	}
	return sent, created, err
}
