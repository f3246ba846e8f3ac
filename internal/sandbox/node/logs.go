package node

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/tools/cache"
)

// serveLog honours previous, tailLines, limitBytes and timestamps. It does not follow.
func (s *Simulator) serveLog(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	key := cache.NewObjectName(r.PathValue("namespace"), r.PathValue("pod"))
	lines, writtenAt, err := s.readLog(key, r.PathValue("container"), query.Get("previous") == "true")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil && tail >= 0 {
		lines = lines[max(0, len(lines)-tail):]
	}
	var log strings.Builder
	for _, line := range lines {
		if query.Get("timestamps") == "true" {
			log.WriteString(writtenAt.UTC().Format(time.RFC3339Nano) + " ")
		}
		log.WriteString(line + "\n")
	}
	text := log.String()
	if limit, err := strconv.Atoi(query.Get("limitBytes")); err == nil && limit > 0 {
		text = text[:min(limit, len(text))]
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, text)
}

// readLog fails in the kubelet's words, which clients show to people.
func (s *Simulator) readLog(key cache.ObjectName, name string, previous bool) (lines []string, writtenAt time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pods[key]
	if p == nil || p.machine.down {
		return nil, writtenAt, fmt.Errorf("pod %q is not available on its node", key.Name)
	}
	i := slices.IndexFunc(p.containers, func(c *container) bool { return c.spec.Name == name })
	if i < 0 {
		return nil, writtenAt, fmt.Errorf("container %q in pod %q is not available", name, key.Name)
	}
	c := p.containers[i]
	writtenAt = c.startedAt
	switch {
	case previous && c.lastExit == nil:
		return nil, writtenAt, fmt.Errorf("previous terminated container %q in pod %q not found", name, key.Name)
	case previous:
		writtenAt = c.lastExit.StartedAt.Time
	case c.id == "" && c.state.Waiting.Reason == reasonPullFails:
		return nil, writtenAt, fmt.Errorf("container %q in pod %q is waiting to start: trying and failing to pull image", name, key.Name)
	case c.id == "":
		return nil, writtenAt, fmt.Errorf("container %q in pod %q is waiting to start: %s", name, key.Name, c.state.Waiting.Reason)
	}
	lines = []string{fmt.Sprintf("starting %s from %s", name, c.image)}
	if c.behavior.log != "" {
		lines = append(lines, strings.Split(strings.TrimSuffix(c.behavior.log, "\n"), "\n")...)
	}
	return lines, writtenAt, nil
}
