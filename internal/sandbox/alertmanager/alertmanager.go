// Package alertmanager runs the real Alertmanager on loopback, and hands on what it sends to Slack.
package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// Program is Debian's name for it.
const Program = "prometheus-alertmanager"

// config groups by namespace, as kube-prometheus-stack does, and leaves the message to Alertmanager's own template.
const config = `
route: {receiver: slack, group_by: [namespace], group_wait: 0s, group_interval: 1s, repeat_interval: 24h}
receivers:
  - name: slack
    slack_configs: [{api_url: %q, channel: "#ops"}]
`

var listening = regexp.MustCompile(`msg="Listening on" address=(127\.0\.0\.1:[1-9]\d*)`)

// Find returns the path of the program, under Debian's name or its makers'.
func Find() (path string, installed bool) {
	for _, name := range []string{Program, "alertmanager"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

// Server is an Alertmanager that is running.
type Server struct {
	// URL leads to it through a proxy, which suffers the faults that are asked for. The methods of Server go round that.
	URL string

	direct         string
	guest          *cluster.Guest
	dir            string
	proxy, webhook *httptest.Server
	away           atomic.Bool
	repliesToLose  atomic.Int32
}

// Start runs the program beside a control plane. Notify gets the JSON of each message to Slack.
func Start(ctx context.Context, kube *cluster.Cluster, program string, notify func(payload []byte)) (_ *Server, err error) {
	s := &Server{webhook: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if payload, err := io.ReadAll(r.Body); err == nil {
			notify(payload)
			_, _ = io.WriteString(w, "ok")
		}
	}))}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("start Alertmanager: %w", err), s.Stop())
		}
	}()
	if s.dir, err = os.MkdirTemp("", "deckhand-alertmanager-"); err != nil {
		return nil, err
	}
	file := filepath.Join(s.dir, "alertmanager.yml")
	if err := os.WriteFile(file, fmt.Appendf(nil, config, s.webhook.URL), 0o600); err != nil {
		return nil, err
	}
	s.guest, err = kube.StartGuest(nil, program, []string{
		"--config.file=" + file, "--storage.path=" + s.dir, "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=",
		"--web.external-url=http://alertmanager.example.com",
	}, nil)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		if match := listening.FindStringSubmatch(s.guest.LogTail()); match != nil {
			s.direct = match[1]
		}
		return s.direct != "", s.guest.Failure()
	})
	if err != nil {
		return nil, err
	}
	s.proxy = httptest.NewServer(s.faulty())
	s.URL = s.proxy.URL
	return s, nil
}

func (s *Server) faulty() http.Handler {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.direct})
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch left := s.repliesToLose.Load(); {
		case s.away.Load():
			http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
		case r.Method != http.MethodGet && left > 0 && s.repliesToLose.CompareAndSwap(left, left-1):
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	})
}

// LoseReply lets the next write land, and breaks the connection in place of its reply.
func (s *Server) LoseReply() { s.repliesToLose.Add(1) }

// SetAway has the proxy refuse every request, or no longer.
func (s *Server) SetAway(away bool) { s.away.Store(away) }

// Stop ends the server. It returns an error if that had ended by itself.
func (s *Server) Stop() (err error) {
	if s.guest != nil {
		err = s.guest.Stop()
	}
	if s.proxy != nil {
		s.proxy.Close()
	}
	s.webhook.Close()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// Alert is one that fires.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    time.Time         `json:"startsAt,omitzero"`
	EndsAt      time.Time         `json:"endsAt"`
	Status      struct {
		SilencedBy []string `json:"silencedBy"`
	} `json:"status,omitzero"`
}

// Fire raises an alert for a day, as Prometheus would.
func (s *Server) Fire(ctx context.Context, labels, annotations map[string]string) error {
	alert := Alert{Labels: labels, Annotations: annotations, StartsAt: time.Now(), EndsAt: time.Now().Add(24 * time.Hour)}
	return s.call(ctx, http.MethodPost, "alerts", []Alert{alert}, nil)
}

// Alerts lists those that fire, silenced or not.
func (s *Server) Alerts(ctx context.Context) (alerts []Alert, err error) {
	err = s.call(ctx, http.MethodGet, "alerts", nil, &alerts)
	return alerts, err
}

// ResolveAll ends every alert.
func (s *Server) ResolveAll(ctx context.Context) error {
	alerts, err := s.Alerts(ctx)
	for i, alert := range alerts {
		alerts[i] = Alert{Labels: alert.Labels, StartsAt: alert.StartsAt, EndsAt: time.Now()}
	}
	if err != nil || len(alerts) == 0 {
		return err
	}
	return s.call(ctx, http.MethodPost, "alerts", alerts, nil)
}

// Silence is one that Alertmanager has stored.
type Silence struct {
	ID, CreatedBy, Comment string
	StartsAt, EndsAt       time.Time
	Matchers               []struct{ Name, Value string }
	Status                 struct{ State string }
}

// Silences lists them all, expired ones included.
func (s *Server) Silences(ctx context.Context) (silences []Silence, err error) {
	err = s.call(ctx, http.MethodGet, "silences", nil, &silences)
	return silences, err
}

// Expire ends a silence, as a person can on Alertmanager's own page.
func (s *Server) Expire(ctx context.Context, id string) error {
	return s.call(ctx, http.MethodDelete, "silence/"+id, nil, nil)
}

func (s *Server) call(ctx context.Context, method, path string, body, answer any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.direct+"/api/v2/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if data, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data), err)
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(data, answer)
}
