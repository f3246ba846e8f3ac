package bot

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
)

// metrics are the bot's own. The chat package adds Slack's to the same registry.
type metrics struct {
	registry        *prometheus.Registry
	actions         *prometheus.CounterVec
	kubernetesCalls *prometheus.CounterVec
	policyValid     prometheus.Gauge
	lostRecords     prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	return &metrics{
		registry: registry,
		actions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "deckhand_actions_total", Help: "Requested changes, by how they ended.",
		}, []string{"action", "outcome"}),
		kubernetesCalls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "deckhand_kubernetes_calls_total", Help: "Requests that the API server answered.",
		}, []string{"method", "code"}),
		policyValid: with.NewGauge(prometheus.GaugeOpts{
			Name: "deckhand_policy_valid", Help: "0 while the policy file is broken and the last good one is in force.",
		}),
		lostRecords: with.NewCounter(prometheus.CounterOpts{
			Name: "deckhand_records_lost_total", Help: "Times that an open record was found deleted, or any record damaged.",
		}),
	}
}

// watch adds the gauges that are read from the clusters.
func (m *metrics) watch(clusters *fleet.Fleet) {
	with := promauto.With(m.registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "deckhand_reverts_overdue", Help: "Timed changes still in force well after their deadline.",
	}, func() float64 { return float64(clusters.OverdueReverts()) })
	for _, cluster := range clusters.All() {
		flag := func(name, help string, isSet func() bool) {
			with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: prometheus.Labels{"cluster": cluster.Name}}, func() float64 {
				if isSet() {
					return 1
				}
				return 0
			})
		}
		flag("deckhand_cluster_reachable", "1 while the cluster accepts this replica's lease.", cluster.Reachable)
		flag("deckhand_cluster_credentials_expiring", "1 once the cluster's token or client certificate is near its end, or past it.",
			func() bool { return cluster.RecentCredentials().Expiring(time.Now()) })
	}
}

func (m *metrics) countKubernetesCalls(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(m.kubernetesCalls, next)
}
