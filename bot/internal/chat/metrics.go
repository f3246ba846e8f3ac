package chat

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	acks       prometheus.Counter
	ackSeconds prometheus.Histogram
	calls      *prometheus.CounterVec
	connected  prometheus.Gauge
	reconnects prometheus.Counter
	panics     prometheus.Counter
}

// newMetrics registers the package's metrics, or only creates them if r is nil.
func newMetrics(r prometheus.Registerer) *metrics {
	with := promauto.With(r)
	return &metrics{
		acks: with.NewCounter(prometheus.CounterOpts{
			Name: "deckhand_acks_total",
			Help: "Envelopes acknowledged to Slack.",
		}),
		ackSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name:    "deckhand_ack_seconds",
			Help:    "Time from reading an envelope to writing its acknowledgement. Slack allows 3 seconds.",
			Buckets: []float64{.001, .005, .02, .05, .1, .25, .5, 1, 2, 3},
		}),
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "deckhand_slack_calls_total",
			Help: "Requests to Slack, by method and result: ok, rate_limited, refused or error.",
		}, []string{"method", "result"}),
		connected: with.NewGauge(prometheus.GaugeOpts{
			Name: "deckhand_slack_connected",
			Help: "1 while a Socket Mode connection is open, else 0.",
		}),
		reconnects: with.NewCounter(prometheus.CounterOpts{
			Name: "deckhand_slack_reconnects_total",
			Help: "Socket Mode connections opened after the first, routine refreshes included.",
		}),
		panics: with.NewCounter(prometheus.CounterOpts{
			Name: "deckhand_panics_total",
			Help: "Panics that were contained to one request or one change.",
		}),
	}
}
