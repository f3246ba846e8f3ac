package chat

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standin "github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestALoneReplicaLosesNoCommandToARefresh(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 1e6)
	var replicas atomic.Int32
	cfg.Replicas = func() int { return int(replicas.Load()) }
	c := New(cfg)
	c.timing.spare, c.timing.linger, c.timing.recount = 10*time.Millisecond, time.Millisecond, time.Millisecond
	start(t, c, echo)

	for range 4 {
		must(t, s.WaitConnected(ctx, 2))
		redial := make(chan struct{})
		s.SetHook(func(standin.Call) standin.Fault { return standin.Fault{Hold: redial} })
		s.Disconnect(s.Connections()[0], standin.RefreshRequested)
		_, err := s.As(standin.Alice, standin.Ops).Command(ctx, "/kube")
		close(redial)
		must(t, err)
	}

	replicas.Store(2)
	must(t, s.Wait(ctx, func() bool { return len(s.Connections()) == 1 }))
}

func TestASpareIsGivenUpWhenSlackCountsOthers(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 1e6)
	start(t, New(cfg), echo)
	must(t, s.WaitConnected(ctx, 1))
	var log logBuffer
	cfg.Replicas, cfg.Log = func() int { return 1 }, slog.New(slog.NewTextHandler(&log, nil))
	c := New(cfg)
	c.timing.spare = 10 * time.Millisecond
	start(t, c, echo)

	eventually(t, "the spare has come and gone", func() bool { return strings.Contains(log.String(), "a connection to Slack ended") })
	must(t, s.Wait(ctx, func() bool { return slices.Equal(s.Connections(), []int{1, 2}) }))
}

func TestAsidesLeaveRoomForAPost(t *testing.T) {
	t.Parallel()
	c := New(Config{})
	asides := 0
	for c.takeSpareTurn("C1") {
		asides++
	}
	if delay := c.PostDelay("C1"); asides == 0 || delay > 0 {
		t.Errorf("after %d asides, a post waits %v", asides, delay)
	}
	for range 40 {
		c.pace("C1").Reserve()
	}
	if delay := c.PostDelay("C1"); c.takeSpareTurn("C1") || delay < 10*time.Second {
		t.Errorf("an aside overtook 40 posts, or a post waits only %v behind them", delay)
	}
}
