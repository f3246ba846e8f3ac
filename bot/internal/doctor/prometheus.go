package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/internal/credentials"
)

// checkPrometheus asks for the series that a resize would, with the same credentials.
func checkPrometheus(ctx context.Context, r *report, config throttling.Config) {
	const subject = "Prometheus"
	if config.URL == "" {
		return
	}
	count, err := config.Containers(ctx)
	switch {
	case errors.Is(err, throttling.ErrNoData):
		finding, fix := "it has no container_cpu_cfs_periods_total", "Have it scrape the kubelets' /metrics/cadvisor"
		if config.ClusterLabel != "" {
			finding += fmt.Sprintf(" with %s=%q", config.ClusterLabel, config.Cluster)
			fix += ", or correct DECKHAND_PROMETHEUS_CLUSTER_LABEL"
		}
		r.fail(subject, finding, fix+". Only containers with a CPU limit have that series.")
	case errors.Is(err, credentials.ErrTokenFile):
		r.fail(subject, err.Error(), "Set DECKHAND_PROMETHEUS_TOKEN_FILE to a readable file that holds the bearer token.")
	case err != nil:
		r.fail(subject, err.Error(),
			"Check the address. For 401 or 403, check DECKHAND_PROMETHEUS_TOKEN_FILE and DECKHAND_PROMETHEUS_TENANT.")
	default:
		r.pass(subject, fmt.Sprintf("has CPU throttling for %d containers", count))
	}
}
