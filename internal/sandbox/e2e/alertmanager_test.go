package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// alerting is a script's Alertmanager, and what that has sent to Slack.
type alerting struct {
	*alertmanager.Server
	sent chan []byte
}

func (s *script) alerts(c *call) *alerting {
	if s.alerting == nil {
		c.fatalf("%s needs “alertmanager start” first", c.Name())
	}
	return s.alerting
}

func (s *script) CmdAlertmanager(c *call) {
	verb := c.parse(1, 1)[0]
	s.step(c)
	switch verb {
	case "start":
		sent := make(chan []byte, 100)
		server, err := alertmanager.Start(c.ctx, s.kube.Cluster, kubetest.Require(s.t, alertmanager.Program), func(payload []byte) {
			select {
			case sent <- payload:
			default: // The script takes no interest in them.
			}
		})
		c.check(err)
		s.t.Cleanup(func() {
			if err := server.Stop(); err != nil {
				s.t.Error(err)
			}
		})
		s.alerting = &alerting{server, sent}
		c.ts.Setenv("ALERTMANAGER", server.URL)
	case "resolve":
		c.check(s.alerts(c).ResolveAll(c.ctx))
	case "lose-reply":
		s.alerts(c).LoseReply()
	case "away", "back":
		s.alerts(c).SetAway(verb == "away")
	case "expire":
		silences, err := s.alerts(c).Silences(c.ctx)
		c.check(err)
		for _, silence := range silences {
			c.check(s.alerts(c).Expire(c.ctx, silence.ID))
		}
	default:
		c.fatalf("alertmanager cannot %s", verb)
	}
}

// CmdFire raises an alert. With -save, it posts Alertmanager's message about its group.
func (s *script) CmdFire(c *call) {
	save, group := c.String("save", "", ""), c.Int("group", 1, "")
	args := c.parse(1, many)
	s.step(c)
	labels := map[string]string{"alertname": args[0]}
	for _, pair := range args[1:] {
		key, value, _ := strings.Cut(pair, "=")
		labels[key] = value
	}
	c.check(s.alerts(c).Fire(c.ctx, labels, nil))
	for *save != "" {
		select {
		case payload := <-s.alerts(c).sent:
			if bytes.Contains(payload, fmt.Appendf(nil, "[FIRING:%d] %s (%s", *group, labels["namespace"], args[0])) {
				posted, err := s.slack.PostAsApp(s.channel, payload)
				c.check(err)
				s.saved[*save] = posted
				return
			}
		case <-c.ctx.Done():
			c.fatalf("Alertmanager has sent nothing about %s", args[0])
		}
	}
}

// CmdSilenced claims that exactly the alerts of these names are silenced.
func (s *script) CmdSilenced(c *call) {
	want := strings.Join(slices.Sorted(slices.Values(c.parse(0, many))), " ")
	server := s.alerts(c)
	s.claim(c, func() error {
		alerts, err := server.Alerts(s.t.Context())
		var names []string
		for _, alert := range alerts {
			if len(alert.Status.SilencedBy) > 0 {
				names = append(names, alert.Labels["alertname"])
			}
		}
		if slices.Sort(names); err == nil && strings.Join(names, " ") != want {
			err = fmt.Errorf("the silenced alerts are %q", names)
		}
		return err
	})
}

// CmdSilences claims that so many silences match, each read as "STATE LENGTH by CREATOR: COMMENT".
func (s *script) CmdSilences(c *call) {
	args := c.parse(1, many)
	want, patterns, server := c.number(args[0]), c.regexps(args[1:]), s.alerts(c)
	s.claim(c, func() error {
		silences, err := server.Silences(s.t.Context())
		var lines []string
		matching := 0
		for _, each := range silences {
			length := each.EndsAt.Sub(each.StartsAt).Round(time.Minute)
			line := fmt.Sprintf("%s %s by %s: %s", each.Status.State, length, each.CreatedBy, each.Comment)
			if lines = append(lines, line); matchesAll(line, patterns) {
				matching++
			}
		}
		if err == nil && matching != want {
			err = fmt.Errorf("%d match of %q", matching, lines)
		}
		return err
	})
}
