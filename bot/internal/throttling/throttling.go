// Package throttling asks Prometheus how often a container was held back by its CPU limit, and how full volumes are.
package throttling

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/deckhand-bot/deckhand/internal/credentials"
)

// timeout bounds a query whose caller set no earlier deadline.
const timeout = 10 * time.Second

// ErrNoData means that Prometheus has under two samples in the window. That is also how a container
// looks that is idle or has no CPU limit.
var ErrNoData = errors.New("no throttling figures for that window")

// Func returns the share, from 0 to 1, of CPU periods in which a container of these pods was
// throttled during the window that ends at the given time. It fits kube.Options.Throttling.
type Func = func(
	ctx context.Context, namespace string, pods []string, container string, end time.Time, window time.Duration,
) (float64, error)

// Config says how to ask Prometheus about one cluster. All but URL is optional.
type Config struct {
	URL string
	// TokenFile holds a bearer token. It is read for each query, so the token may rotate.
	TokenFile string
	// Tenant is sent as X-Scope-OrgID, which Mimir, Cortex and their like expect.
	Tenant string
	// The cluster's series have the value Cluster in the label ClusterLabel.
	ClusterLabel, Cluster string
}

// New returns a Func that queries Prometheus and logs each failure, or nil if there is no URL. It does no I/O,
// and a malformed URL shows as an error from each call.
func New(config Config, log *slog.Logger) Func {
	if config.URL == "" {
		return nil
	}
	return func(ctx context.Context, namespace string, pods []string, container string, end time.Time, window time.Duration) (float64, error) {
		share, err := config.ask(ctx, config.shareQuery(namespace, pods, container, window), end)
		if err != nil && !errors.Is(err, ErrNoData) && !errors.Is(ctx.Err(), context.Canceled) {
			log.Warn("cannot read CPU throttling, so a resize goes without it", "namespace", namespace, "error", err)
		}
		// The two counters are extrapolated apart, so their ratio can pass 1 by a little.
		return min(share, 1), err
	}
}

// Containers counts the cluster's containers whose throttling Prometheus knows. None is [ErrNoData].
func (c Config) Containers(ctx context.Context) (int, error) {
	count, err := c.ask(ctx, "count(container_cpu_cfs_periods_total"+c.selector(`container!=""`)+")", time.Time{})
	return int(count), err
}

// query returns the samples of an instant query. The zero time is Prometheus's own present.
func (c Config) query(ctx context.Context, query string, at time.Time) (model.Vector, error) {
	client, err := api.NewClient(api.Config{
		Address: c.URL, RoundTripper: credentials.Transport{URL: c.URL, TokenFile: c.TokenFile, Tenant: c.Tenant},
	})
	if err != nil {
		// The parser's error repeats the address, which may hold a password.
		return nil, errors.New("the address of Prometheus is not a URL")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, _, _, err := prometheus.NewAPI(client).Query(ctx, query, at, prometheus.WithTimeout(timeout))
	if err != nil {
		return nil, fmt.Errorf("query Prometheus: %w", err)
	}
	samples, _ := answer.(model.Vector)
	return samples, nil
}

// ask returns the one value of a query.
func (c Config) ask(ctx context.Context, query string, at time.Time) (float64, error) {
	samples, err := c.query(ctx, query, at)
	if err != nil {
		return 0, err
	}
	if len(samples) != 1 {
		return 0, ErrNoData
	}
	value := float64(samples[0].Value)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, ErrNoData
	}
	return value, nil
}

// anyOf is a pattern that matches each of the names. PromQL's strings and regular expressions are Go's.
func anyOf(names []string) string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = regexp.QuoteMeta(name)
	}
	return strings.Join(patterns, "|")
}

func (c Config) shareQuery(namespace string, pods []string, container string, window time.Duration) string {
	matchers := fmt.Sprintf("namespace=%q,pod=~%q,container=%q", namespace, anyOf(pods), container)
	series := fmt.Sprintf("%s[%dms]", c.selector(matchers), max(window.Milliseconds(), 1))
	return "sum(rate(container_cpu_cfs_throttled_periods_total" + series + ")) / sum(rate(container_cpu_cfs_periods_total" + series + "))"
}

func (c Config) selector(matchers string) string {
	if c.ClusterLabel != "" {
		matchers += fmt.Sprintf(",%s=%q", c.ClusterLabel, c.Cluster)
	}
	return "{" + matchers + "}"
}
