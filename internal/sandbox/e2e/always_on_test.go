package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// CmdInTime fails if more than a duration has passed since a person last acted.
func (s *script) CmdInTime(c *call) {
	limit, err := time.ParseDuration(c.parse(1, 1)[0])
	c.check(err)
	if took := time.Since(s.acted); took > limit {
		c.fatalf("it took %s", took)
	}
}

// CmdUnderTraffic sends commands without a pause while Slack refreshes each socket, or while each
// replica is replaced as a rolling upgrade would. Every command must be answered, once.
func (s *script) CmdUnderTraffic(c *call) {
	event := c.parse(1, 1)[0]
	seat, sent := s.gesture(c), 0
	before := len(seat.Messages())
	// A command that crosses a replica's last close frame is answered, but cannot be acked.
	mayCross := 0
	if event == "upgrade" {
		mayCross = len(s.running())
	}
	going, stop := context.WithCancel(c.ctx)
	var traffic errgroup.Group
	defer func() { stop(); _ = traffic.Wait() }()
	traffic.Go(func() error {
		for ; going.Err() == nil || sent < 10; sent++ {
			if _, err := seat.Command(c.ctx, "/kube whoami"); errors.Is(err, slack.ErrNoAck) && mayCross > 0 {
				mayCross--
			} else if err != nil {
				return fmt.Errorf("command %d: %w", sent, err)
			}
			time.Sleep(10 * time.Millisecond) // to stay under the limit for one person
		}
		return nil
	})
	switch event {
	case "refresh":
		c.check(s.slack.WaitConnected(c.ctx, 2))
		for _, connection := range s.slack.Connections() {
			s.slack.Disconnect(connection, slack.RefreshRequested)
			c.check(s.slack.WaitConnected(c.ctx, 2))
		}
	case "upgrade":
		for _, old := range s.running() {
			s.start(c, old.name, old.binary, old.settings)
			c.check(old.stop(c.ctx))
		}
	default:
		c.fatalf("under-traffic needs refresh or upgrade, not %q", event)
	}
	stop()
	c.check(traffic.Wait())
	s.claim(c, func() error {
		if answers := len(seat.Messages()) - before; answers != sent {
			return fmt.Errorf("%d commands got %d answers", sent, answers)
		}
		return nil
	})
}

// CmdFlood repeats a slash command until an ack holds the text, and fails if that comes too soon.
func (s *script) CmdFlood(c *call) {
	args := c.parse(3, many)
	least, refusal, seat := c.number(args[0]), args[1], s.gesture(c)
	for taken := 0; ; taken++ {
		delivery, err := seat.Command(c.ctx, strings.Join(args[2:], " "))
		c.check(err)
		if strings.Contains(string(delivery.Payload), refusal) {
			if taken < least {
				c.fatalf("refused after only %d commands", taken)
			}
			return
		}
	}
}

// CmdRevokeTokens uninstalls the Slack app, and waits for every replica to exit with an error.
func (s *script) CmdRevokeTokens(c *call) {
	c.parse(0, 0)
	s.step(c)
	s.slack.RevokeToken()
	for _, r := range s.running() {
		select {
		case <-r.Exited():
		case <-c.ctx.Done():
			c.fatalf("bot %s did not exit", r.name)
		}
		r.ended = true
		if r.Wait() == nil {
			c.fatalf("bot %s exited with status 0", r.name)
		}
	}
}

// CmdTerminate sends SIGTERM to the one replica, and lifts the proxy's faults once it has left Slack.
func (s *script) CmdTerminate(c *call) {
	r := s.named(c, c.parse(1, 1))[0]
	s.step(c)
	var stopping errgroup.Group
	stopping.Go(func() error { return r.stop(c.ctx) })
	left := s.slack.Wait(c.ctx, func() bool { return len(s.slack.Connections()) == 0 })
	s.proxied(c).Clear()
	c.check(errors.Join(left, stopping.Wait()))
}

// CmdIdle waits for a stretch of three lease renewals in which the bot makes no other call to
// Kubernetes but watches, and none to Slack.
func (s *script) CmdIdle(c *call) {
	c.parse(0, 0)
	renewal := regexp.MustCompile(`^PUT .*/leases/`)
	proxy := s.proxied(c)
	since, slackCalls, last := len(proxy.Requests()), s.slack.Calls(), "nothing"
	c.eventually(func() error {
		requests := proxy.Requests()
		recent := slices.DeleteFunc(requests[since:], func(line string) bool { return strings.HasPrefix(line, "WATCH ") })
		others := slices.DeleteFunc(slices.Clone(recent), renewal.MatchString)
		if calls := s.slack.Calls(); len(others) > 0 || !maps.Equal(calls, slackCalls) {
			since, slackCalls, last = len(requests), calls, fmt.Sprint(others, calls)
		} else if len(recent) >= 3 {
			return nil
		}
		return fmt.Errorf("the bot is not idle: its last calls were %s", last)
	})
}
