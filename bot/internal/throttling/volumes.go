package throttling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/deckhand-bot/deckhand/actions"
)

// FillFunc returns how full those of a namespace's claims are that Prometheus knows. It fits kube.Options.VolumeFill.
type FillFunc = func(ctx context.Context, namespace string, claims []string) (map[string]actions.Fill, error)

// NewFill returns a FillFunc that queries Prometheus and logs each failure, or nil if there is no URL. It does no I/O.
func NewFill(config Config, log *slog.Logger) FillFunc {
	if config.URL == "" {
		return nil
	}
	return func(ctx context.Context, namespace string, claims []string) (map[string]actions.Fill, error) {
		samples, err := config.query(ctx, config.fillQuery(namespace, claims), time.Time{})
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			log.Warn("cannot read how full volumes are", "namespace", namespace, "error", err)
		}
		return readFills(samples), err
	}
}

// fillQuery asks for all figures of each claim at once, which the label "figure" tells apart. Each node that mounts a volume reports it.
func (c Config) fillQuery(namespace string, claims []string) string {
	own := c.selector(fmt.Sprintf("namespace=%q,persistentvolumeclaim=~%q", namespace, cmp.Or(anyOf(claims), ".+")))
	stat := func(name string) string { return "kubelet_volume_stats_" + name + own }
	figure := func(name, combine, series string) string {
		return fmt.Sprintf(`label_replace(%s by (persistentvolumeclaim) (%s), "figure", %q, "", "")`, combine, series, name)
	}
	return strings.Join([]string{
		figure("capacity", "max", stat("capacity_bytes")),
		figure("free", "min", stat("available_bytes")),
		figure("used", "max", stat("used_bytes")),
		figure("inodes", "max", stat("inodes_used")+" / "+stat("inodes")),
		// Used bytes do not jump when a volume is expanded, as free ones do. The first minutes of a new one say nothing of its pace.
		figure("growth", "max", "deriv("+stat("used_bytes")+"[1h]) and "+stat("used_bytes")+" offset 30m"),
	}, " or ")
}

func readFills(samples model.Vector) map[string]actions.Fill {
	figures := map[string]map[model.LabelValue]float64{}
	for _, sample := range samples {
		claim, value := string(sample.Metric["persistentvolumeclaim"]), float64(sample.Value)
		if figures[claim] == nil {
			figures[claim] = map[model.LabelValue]float64{}
		}
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			figures[claim][sample.Metric["figure"]] = value
		}
	}
	fills := map[string]actions.Fill{}
	for claim, of := range figures {
		// A raw block device has a capacity, and zero for the rest. It is not full.
		if free, known := of["free"]; known && of["capacity"] > 0 && free+of["used"] > 0 {
			fills[claim] = actions.Fill{Capacity: int64(of["capacity"]), Free: int64(free), Inodes: of["inodes"], Growth: of["growth"]}
		}
	}
	return fills
}
