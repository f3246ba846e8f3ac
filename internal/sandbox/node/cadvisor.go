package node

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	cadvisorPath = "/metrics/cadvisor"
	cfsPeriod    = 100 * time.Millisecond
)

// cfsCounters count the scheduler periods of a container that has a CPU limit.
type cfsCounters struct {
	periods   float64
	throttled float64
	countedTo time.Time
}

// CadvisorURL is where Prometheus can scrape container_cpu_cfs_periods_total and
// container_cpu_cfs_throttled_periods_total for all nodes, over plain HTTP. The
// throttled share of periods is the share of demand that the limit cuts off.
func (s *Simulator) CadvisorURL() string { return s.plain.URL + cadvisorPath }

func (s *Simulator) serveCadvisor() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+cadvisorPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, s.cadvisorText(time.Now()))
	})
	return httptest.NewServer(mux)
}

func (s *Simulator) cadvisorText(now time.Time) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var periods, throttled strings.Builder
	for key, p := range s.pods {
		s.countPeriods(p, now)
		for _, c := range p.containers {
			if p.machine.down || c.state.Running == nil || c.actual.Limits.Cpu().IsZero() {
				continue
			}
			labels := fmt.Sprintf("{container=%q,namespace=%q,pod=%q}", c.spec.Name, key.Namespace, key.Name)
			fmt.Fprintf(&periods, "container_cpu_cfs_periods_total%s %d\n", labels, int64(c.cfs.periods))
			fmt.Fprintf(&throttled, "container_cpu_cfs_throttled_periods_total%s %d\n", labels, int64(c.cfs.throttled))
		}
	}
	return "# TYPE container_cpu_cfs_periods_total counter\n" + periods.String() +
		"# TYPE container_cpu_cfs_throttled_periods_total counter\n" + throttled.String()
}

// countPeriods brings the pod's counters up to now, at the present demand and limit.
func (s *Simulator) countPeriods(p *pod, now time.Time) {
	for _, c := range p.containers {
		if c.state.Running == nil || now.Before(c.cfs.countedTo) {
			continue
		}
		elapsed := float64(now.Sub(c.cfs.countedTo)) / float64(cfsPeriod)
		c.cfs.countedTo = now
		limit := amount(c.actual.Limits, corev1.ResourceCPU)
		if limit == 0 {
			continue
		}
		c.cfs.periods += elapsed
		if demand := s.cpuDemand(p, c); demand > limit {
			c.cfs.throttled += elapsed * float64(demand-limit) / float64(demand)
		}
	}
}
