package bot

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are the bot's own. The chat package adds Slack's to the same registry.
type metrics struct {
	registry        *prometheus.Registry
	actions         *prometheus.CounterVec
	kubernetesCalls *prometheus.CounterVec
	policyValid     prometheus.Gauge
}

func newMetrics(overdueReverts func() float64) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "deckhand_reverts_overdue", Help: "Timed changes still in force well after their deadline.",
	}, overdueReverts)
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
	}
}

func (m *metrics) countKubernetesCalls(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(m.kubernetesCalls, next)
}
