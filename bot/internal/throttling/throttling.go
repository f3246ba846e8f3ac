// Package throttling asks Prometheus how often a container was held back by its CPU limit.
package throttling

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// timeout bounds a query whose caller set no earlier deadline.
const timeout = 10 * time.Second

// ErrNoData means that Prometheus has under two samples in the window. That is also how a container
// looks that is idle or has no CPU limit.
var ErrNoData = errors.New("no throttling figures for that window")

// Func returns the share, from 0 to 1, of CPU periods in which a container of these pods was
// throttled during the window that ends at the given time. It fits actions.Options.Throttling.
type Func = func(ctx context.Context, namespace string, pods []string, container string, end time.Time, window time.Duration) (float64, error)

// New returns a Func that queries the Prometheus at url, or nil if url is empty. It does no I/O,
// and a malformed url shows as an error from each call.
func New(url string) Func {
	if url == "" {
		return nil
	}
	client, err := api.NewClient(api.Config{Address: url})
	if err != nil {
		// The parser's error repeats the address, which may hold a password.
		return func(context.Context, string, []string, string, time.Time, time.Duration) (float64, error) {
			return 0, errors.New("the address of Prometheus is not a URL")
		}
	}
	server := prometheus.NewAPI(client)
	return func(ctx context.Context, namespace string, pods []string, container string, end time.Time, window time.Duration) (float64, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		value, _, _, err := server.Query(ctx, query(namespace, pods, container, window), end, prometheus.WithTimeout(timeout))
		if err != nil {
			return 0, fmt.Errorf("query Prometheus: %w", err)
		}
		samples, ok := value.(model.Vector)
		if !ok || len(samples) != 1 {
			return 0, ErrNoData
		}
		share := float64(samples[0].Value)
		if math.IsNaN(share) || math.IsInf(share, 0) {
			return 0, ErrNoData
		}
		// The two counters are extrapolated apart, so their ratio can pass 1 by a little.
		return min(share, 1), nil
	}
}

// query relies on PromQL's strings and regular expressions being Go's.
func query(namespace string, pods []string, container string, window time.Duration) string {
	patterns := make([]string, len(pods))
	for i, pod := range pods {
		patterns[i] = regexp.QuoteMeta(pod)
	}
	series := fmt.Sprintf("{namespace=%q,pod=~%q,container=%q}[%dms]", namespace, strings.Join(patterns, "|"), container, max(window.Milliseconds(), 1))
	return "sum(rate(container_cpu_cfs_throttled_periods_total" + series + ")) / sum(rate(container_cpu_cfs_periods_total" + series + "))"
}
