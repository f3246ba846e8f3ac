package node

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/tools/cache"
)

// timestampFormat keeps its trailing zeros, as the kubelet's does.
const timestampFormat = "2006-01-02T15:04:05.000000000Z07:00"

type logLine struct {
	offset time.Duration // from the container's start
	text   string
}

// runLog is what one run of a container has written so far, oldest first.
type runLog struct {
	start time.Time
	lines []logLine
}

// serveLog honours previous, tailLines, sinceSeconds, sinceTime, limitBytes and timestamps. It does not follow.
func (s *Simulator) serveLog(w http.ResponseWriter, r *http.Request) {
	key := cache.NewObjectName(r.PathValue("namespace"), r.PathValue("pod"))
	if refuse := s.logRefusal(key); refuse != nil {
		refuse(w, r)
		return
	}
	query, now := r.URL.Query(), time.Now()
	log, err := s.readLog(key, r.PathValue("container"), query.Get("previous") == "true", now)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, log.render(query, now))
}

// render applies the options in the kubelet's order, so limitBytes cuts off the newest lines.
func (l runLog) render(query url.Values, now time.Time) string {
	lines := l.lines
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil && tail >= 0 {
		lines = lines[max(0, len(lines)-tail):]
	}
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime")) // if absent, the zero time
	if seconds, err := strconv.Atoi(query.Get("sinceSeconds")); err == nil {
		since = now.Add(-time.Duration(seconds) * time.Second)
	}
	var log strings.Builder
	for _, line := range lines {
		writtenAt := l.start.Add(line.offset)
		if writtenAt.Before(since) {
			continue
		}
		if query.Get("timestamps") == "true" {
			log.WriteString(writtenAt.UTC().Format(timestampFormat) + " ")
		}
		log.WriteString(line.text + "\n")
	}
	if limit, err := strconv.Atoi(query.Get("limitBytes")); err == nil && limit > 0 {
		return log.String()[:min(limit, log.Len())]
	}
	return log.String()
}

// readLog fails in the kubelet's words, which clients show to people.
func (s *Simulator) readLog(key cache.ObjectName, name string, previous bool, now time.Time) (runLog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pods[key]
	if p == nil || p.machine.down {
		return runLog{}, fmt.Errorf("pod %q is not available on its node", key.Name)
	}
	c := p.container(name)
	switch {
	case c == nil:
		return runLog{}, fmt.Errorf("container %q in pod %q is not available", name, key.Name)
	case previous && c.lastExit == nil:
		return runLog{}, fmt.Errorf("previous terminated container %q in pod %q not found", name, key.Name)
	case c.id == "" && c.state.Waiting.Reason == reasonPullFails:
		return runLog{}, fmt.Errorf("container %q in pod %q is waiting to start: trying and failing to pull image", name, key.Name)
	case c.id == "":
		return runLog{}, fmt.Errorf("container %q in pod %q is waiting to start: %s", name, key.Name, c.state.Waiting.Reason)
	case !previous && c.state.Running != nil:
		return c.logOfRun(c.startedAt, now), nil
	}
	exit := c.state.Terminated
	if previous || exit == nil {
		exit = c.lastExit
	}
	if exit.Reason == reasonNoStart {
		return runLog{}, nil
	}
	return c.logOfRun(exit.StartedAt.Time, exit.FinishedAt.Time), nil
}

func (c *container) logOfRun(start, end time.Time) runLog {
	lines := slices.DeleteFunc(slices.Clone(c.behavior.timedLog), func(line logLine) bool { return line.offset > end.Sub(start) })
	for range c.behavior.logRepeat {
		for text := range strings.Lines(c.behavior.log) {
			lines = append(lines, logLine{text: strings.TrimSuffix(text, "\n")})
		}
	}
	slices.SortStableFunc(lines, func(a, b logLine) int { return cmp.Compare(a.offset, b.offset) })
	first := logLine{text: fmt.Sprintf("starting %s from %s", c.spec.Name, c.image)}
	if len(lines) > 0 {
		first.offset = min(0, lines[0].offset)
	}
	return runLog{start: start, lines: slices.Insert(lines, 0, first)}
}

func parseTimedLog(value string) ([]logLine, error) {
	var lines []logLine
	for line := range strings.Lines(value) {
		when, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		offset, err := time.ParseDuration(when)
		if err != nil {
			return nil, fmt.Errorf("each line starts with a duration such as -10m: %w", err)
		}
		lines = append(lines, logLine{offset, text})
	}
	return lines, nil
}

// logRefusal returns nil if the pod's node answers.
func (s *Simulator) logRefusal(key cache.ObjectName) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.pods[key]; p != nil {
		return p.steering().logRefusal
	}
	return nil
}

func parseRefusal(value string) (http.HandlerFunc, error) {
	answer := func(status int, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, status) }
	}
	switch value {
	case "forbidden":
		return answer(http.StatusForbidden, "Forbidden (user=kube-apiserver, verb=get, resource=nodes, subresource(s)=[proxy])"), nil
	case "unauthorized":
		return answer(http.StatusUnauthorized, "Unauthorized"), nil
	case "hang-up":
		return func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, nil
	}
	return nil, errors.New("use forbidden, unauthorized or hang-up")
}
