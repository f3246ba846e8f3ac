package fleet

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

var errRefused = errors.New("connection refused")

// Neither kind of cluster has a socket: one refuses every request, and the other never answers.
func refusing(name string) Spec {
	return specOf(name, func(*http.Request) (*http.Response, error) { return nil, errRefused })
}

func hanging(name string) Spec {
	return specOf(name, func(request *http.Request) (*http.Response, error) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	})
}

func specOf(name string, transport roundTripper) Spec {
	config := &rest.Config{Host: "https://127.0.0.1", Transport: transport}
	return Spec{Name: name, Kubernetes: config, Namespaces: []string{"shop"}, StateNamespace: "deckhand"}
}

func newFleet(t *testing.T, specs ...Spec) *Fleet {
	t.Helper()
	f, err := New(specs, Shared{
		Replica: "a", Clock: clock.RealClock{}, Log: slog.New(slog.DiscardHandler), OnPanic: func(cause any, _ ...any) { t.Error(cause) },
		LostRecords: prometheus.NewCounter(prometheus.CounterOpts{Name: "lost"}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestEachClusterHasItsOwnSwitches(t *testing.T) {
	t.Parallel()
	home, readOnly := refusing("staging"), refusing("prod")
	home.Disabled, readOnly.ReadOnly = []string{"restart"}, true
	f := newFleet(t, home, readOnly)
	can := func(cluster *Cluster, right actions.Right) bool { return f.Scene(cluster).Can(right, actions.Target{}) }
	switch staging, prod := f.Home(), f.All()[1]; {
	case !can(staging, "scale") || can(staging, "restart"):
		t.Error("staging's buttons do not follow its switches")
	case can(prod, "scale") || !can(prod, actions.RightView):
		t.Error("prod's buttons do not follow its read-only mode")
	case can(nil, "scale") || f.Scene(nil).Cluster != "":
		t.Error("a view of no cluster is taken for one of them")
	}
	if alone := newFleet(t, home).Scene(nil); alone.Cluster != "staging" || alone.Several {
		t.Errorf("the only cluster is not assumed: %+v", alone)
	}
}

func TestAHangingClusterDelaysNoOther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, hanging("staging"), refusing("prod"))
	staging, prod := f.Home(), f.All()[1]
	if err := prod.Outage(); err != nil {
		t.Errorf("a cluster that was never asked is away: %v", err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { defer close(ended); f.Run(ctx) }()
	defer func() { stop(); <-ended }()
	err := wait.PollUntilContextTimeout(ctx, time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return errors.Is(prod.Outage(), errRefused), nil
	})
	if err != nil {
		t.Errorf("prod's outage is %v", prod.Outage())
	}
	if staging.Reachable() || prod.Reachable() || staging.Filled() || prod.Filled() {
		t.Error("a cluster that never answered counts as reached")
	}
}
