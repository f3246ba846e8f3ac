package bot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
)

// serveHealth serves /healthz, /readyz and /metrics until ctx ends.
func serveHealth(ctx context.Context, address string, r *replica) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if faults := unready(r); len(faults) > 0 {
			http.Error(w, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{}))

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; set DECKHAND_LISTEN to a free address", err)
	}
	r.log.Info("listening", "address", listener.Addr().String())
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// unready says why the replica should get no traffic. One cluster that works is enough, so that a sick one does not stop a fix elsewhere.
func unready(r *replica) []string {
	var faults []string
	if !r.slack.Connected() {
		faults = append(faults, "Slack is not connected")
	}
	if slices.ContainsFunc(r.fleet.All(), func(cluster *fleet.Cluster) bool { return cluster.Reachable() && cluster.Filled() }) {
		return faults
	}
	if !r.fleet.Home().Reachable() {
		faults = append(faults, "the cluster does not answer, or refuses this replica's lease")
	}
	if !r.fleet.Home().Filled() {
		faults = append(faults, "the caches are not filled")
	}
	return faults
}
