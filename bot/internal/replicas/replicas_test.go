package replicas

import (
	"log/slog"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func TestALeaseLapsesByItsReadersClockAlone(t *testing.T) {
	t.Parallel()
	ns, ctx := kubetest.New(t), t.Context()
	leases, log := ns.Client.CoordinationV1().Leases(ns.Name), slog.New(slog.DiscardHandler)
	ahead, behind := clocktesting.NewFakePassiveClock(time.Now().Add(time.Hour)), clocktesting.NewFakePassiveClock(time.Now())
	a, b := NewLease(leases, "a", ahead, log), NewLease(leases, "b", behind, log)
	peers := NewPeers(a)
	// pass lets time go by, with the given leases renewed, and returns whether a then takes b for gone.
	pass := func(duration time.Duration, renewed ...*Lease) (gone bool) {
		t.Helper()
		for ; duration > 0; duration -= renewInterval {
			ahead.SetTime(ahead.Now().Add(renewInterval))
			behind.SetTime(behind.Now().Add(renewInterval))
			for _, lease := range renewed {
				if _, err := lease.extend(ctx); err != nil {
					t.Fatal(err)
				}
			}
			var err error
			if gone, err = peers.Gone(ctx, "b"); err != nil || gone && len(renewed) == 2 {
				t.Fatalf("a live replica is gone: %t, %v", gone, err)
			}
		}
		return gone
	}
	pass(time.Minute, a, b)
	first := b.present().Number
	if !pass(3*leaseDuration, a) {
		t.Error("a replica that stopped renewing is not gone")
	}
	if err := peers.Sweep(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := leases.Get(ctx, "b", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("its lease was not swept: %v", err)
	}
	if term, err := b.Term(ctx); err != nil || term.Number == first {
		t.Errorf("it comes back in the same term: %+v, %v", term, err)
	}
}
