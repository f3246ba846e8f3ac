package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// replica is one process of the bot. One that has ended is kept for its log.
type replica struct {
	*sandbox.Bot
	name     string
	binary   string
	settings sandbox.Settings
	// connection is its first with the stand-in.
	connection int
	ended      bool
}

func (r *replica) stop(ctx context.Context) error {
	if r.ended {
		return nil
	}
	r.ended = true
	if err := r.Stop(ctx); err != nil {
		return fmt.Errorf("bot %s did not end cleanly: %w", r.name, err)
	}
	return nil
}

func (s *script) CmdBot(c *call) {
	if len(c.words) == 0 {
		c.fatalf("bot needs start, stop, kill or restart")
	}
	verb := c.words[0]
	c.words = c.words[1:]
	if verb == "start" {
		s.startBots(c)
		return
	}
	chosen := s.named(c, c.parse(0, many))
	for _, r := range chosen {
		switch verb {
		case "stop", "restart":
			c.check(r.stop(c.ctx))
		case "kill":
			r.Kill()
			r.ended = true
			c.check(s.slack.RollCall(c.ctx))
		default:
			c.fatalf("bot needs start, stop, kill or restart, not %q", verb)
		}
	}
	s.step(c)
	if verb == "restart" {
		for _, r := range chosen {
			s.start(c, r.name, r.binary, r.settings)
		}
	}
}

func (s *script) startBots(c *call) {
	proxied, noWait, mustFail := c.Bool("proxy", false, ""), c.Bool("nowait", false, ""), c.negated()
	old := c.Bool("released", false, "")
	args := c.parse(0, many)
	binary, err := botBinary()
	c.check(err)
	if *old {
		binary = s.release.Binary(s.t)
	}
	s.step(c)
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "DECKHAND_INTEGRATIONS=") }) {
		s.integrate(c)
	}
	settings := s.installed(c).Settings()
	maps.Copy(settings, s.chartSettings)
	settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = strconv.Itoa(rateMultiplier)
	settings["DECKHAND_LOG_LEVEL"] = "debug" // so that the search for tokens covers every line
	if *proxied {
		s.proxied(c)
		settings["KUBECONFIG"] = s.proxyKubeconfig()
	}
	var names []string
	given := sandbox.Settings{}
	for _, arg := range args {
		if key, value, isSetting := strings.Cut(arg, "="); isSetting {
			given[key] = value
		} else {
			names = append(names, arg)
		}
	}
	if policy := given["DECKHAND_POLICY"]; policy != "" {
		settings.UsePolicy(policy)
	}
	maps.Copy(settings, given)
	if len(names) == 0 {
		names = []string{"a"}
	}
	for _, name := range names {
		switch {
		case slices.ContainsFunc(s.running(), func(r *replica) bool { return r.name == name }):
			c.fatalf("bot %s is running already", name)
		case mustFail:
			s.launch(c, name, binary, settings).awaitFailure(c)
		case *noWait:
			s.launch(c, name, binary, settings)
		default:
			s.start(c, name, binary, settings)
		}
	}
}

func (s *script) launch(c *call, name, binary string, settings sandbox.Settings) *replica {
	bot, err := sandbox.Launch(c.ctx, binary, settings)
	c.check(err)
	r := &replica{Bot: bot, name: name, binary: binary, settings: settings}
	s.replicas = append(s.replicas, r)
	return r
}

func (r *replica) awaitFailure(c *call) {
	if r.WaitReady(c.ctx) == nil || c.ctx.Err() != nil {
		c.fatalf("bot %s did not exit", r.name)
	}
	r.ended = true
	if r.Wait() == nil {
		c.fatalf("bot %s exited with status 0", r.name)
	}
}

func (s *script) start(c *call, name, binary string, settings sandbox.Settings) {
	before := slices.Max(append(s.slack.Connections(), 0))
	bot, err := sandbox.StartBot(c.ctx, binary, settings)
	c.check(err)
	r := &replica{Bot: bot, name: name, binary: binary, settings: settings}
	s.replicas = append(s.replicas, r)
	c.check(s.slack.Wait(c.ctx, func() bool {
		r.connection = slices.Max(append(s.slack.Connections(), 0))
		return r.connection > before
	}))
}

// installed gives the bot its rights, the first time it is called.
func (s *script) installed(c *call) *sandbox.Site {
	if s.site == nil {
		site, err := sandbox.InstallWith(c.ctx, s.rights, s.kube.Config, s.slack, s.dir, s.state, s.namespaces...)
		c.check(err)
		s.deleteAfterwards("namespaces/" + s.state)
		s.site = site
		s.audit, err = sandbox.NewAuditReader(s.kube.Cluster.AuditLogPath, site.User)
		c.check(err)
	}
	return s.site
}

// named returns the latest process of each name, or of all names.
func (s *script) named(c *call, names []string) []*replica {
	latest := map[string]*replica{}
	for _, r := range s.replicas {
		latest[r.name] = r
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(latest))
	}
	chosen := make([]*replica, len(names))
	for i, name := range names {
		chosen[i] = latest[name]
		if chosen[i] == nil {
			c.fatalf("no bot is named %q", name)
		}
	}
	return chosen
}

func (s *script) running() []*replica {
	return slices.DeleteFunc(slices.Clone(s.replicas), func(r *replica) bool { return r.ended })
}

func (s *script) CmdRoute(c *call) {
	s.routed = s.named(c, c.parse(1, 1))[0]
	s.slack.DirectNext(s.routed.connection, 1)
}

func (s *script) CmdLog(c *call) {
	absent := c.negated()
	patterns := c.regexps(c.parse(1, many))
	find := func() string {
		for _, r := range s.replicas {
			for line := range strings.Lines(r.Log()) {
				if matchesAll(line, patterns) {
					return line
				}
			}
		}
		return ""
	}
	if absent {
		s.deny(c, find)
		return
	}
	c.eventually(func() error {
		if find() == "" {
			return errors.New("no line of the log matches")
		}
		return nil
	})
}

// deny claims that find has nothing to show.
func (s *script) deny(c *call, find func() string) {
	absent := func() error {
		if found := find(); found != "" {
			return fmt.Errorf("found what must not be there:\n%s", found)
		}
		return nil
	}
	c.check(absent())
	s.claim(c, absent)
}

func (s *script) CmdMetric(c *call) {
	args := c.parse(2, 2)
	series, want := c.regexp(args[0]), float64(c.number(args[1]))
	c.eventually(func() error {
		sum, matched := 0.0, 0
		for _, r := range s.running() {
			samples, err := r.Metrics(c.ctx)
			if err != nil {
				return err
			}
			for name, value := range samples {
				if series.MatchString(name) {
					sum, matched = sum+value, matched+1
				}
			}
		}
		if matched == 0 || sum != want {
			return fmt.Errorf("%d series match, and add up to %v", matched, sum)
		}
		return nil
	})
}

func (s *script) CmdProbe(c *call) {
	mustFail := c.negated()
	path := c.parse(1, 1)[0]
	if len(s.running()) == 0 {
		c.fatalf("no bot is running")
	}
	for _, r := range s.running() {
		c.eventually(func() error {
			_, err := r.Get(c.ctx, path)
			switch {
			case !mustFail || c.ctx.Err() != nil:
				return err
			case err == nil:
				return fmt.Errorf("bot %s still answers 200", r.name)
			}
			return nil
		})
	}
}

func (s *script) proxyKubeconfig() string { return filepath.Join(s.dir, "proxy.kubeconfig") }

func (s *script) proxied(c *call) *sandbox.Proxy {
	if s.proxy == nil {
		var err error
		s.proxy, err = sandbox.StartProxy(s.installed(c).Config, s.proxyKubeconfig())
		c.check(err)
	}
	return s.proxy
}

func (s *script) CmdProxy(c *call) {
	var fault sandbox.Fault
	c.IntVar(&fault.Times, "times", 0, "")
	verb, patternAt := c.parse(1, 3)[0], 1
	if verb == "caught" {
		c.eventually(func() error {
			if s.fault == nil || s.fault.Hits() == 0 {
				return errors.New("the last fault has caught no request")
			}
			return nil
		})
		return
	}
	s.step(c)
	switch verb {
	case "cut":
		s.proxied(c).CutWatches()
		return
	case "clear":
		s.proxied(c).Clear()
		return
	case "delay":
		delay, err := time.ParseDuration(c.Arg(1))
		c.check(err)
		fault.Delay, patternAt = delay, 2
	case "refuse":
		fault.Refuse, patternAt = c.number(c.Arg(1)), 2
	case "hold":
		fault.Hold = true
	case "hold-reply":
		fault.HoldReply = true
	case "lose":
		fault.LoseReply = true
	default:
		c.fatalf("proxy has no verb %q", verb)
	}
	fault.Match = c.regexp(c.Arg(patternAt))
	s.fault = s.proxied(c).Inject(fault)
}
