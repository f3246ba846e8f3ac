package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second
	restartPause = time.Second
)

// supervise keeps a bot running until ctx ends, as a Deployment would. It calls
// welcome once the first one is ready.
func (d demo) supervise(ctx context.Context, binary string, settings sandbox.Settings, welcome func()) error {
	for first := true; ; first = false {
		bot, err := startBot(ctx, binary, settings)
		if err != nil {
			return err
		}
		d.say("The bot has pid %d, and metrics at %s/metrics. Kill it, and it comes back.", bot.PID(), bot.URL)
		if first {
			welcome()
		}
		select {
		case <-ctx.Done():
			d.say("\nStopping…")
			stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
			err := bot.Stop(stopping)
			cancel()
			return err
		case <-bot.Exited():
			d.say("\nThe bot ended%s. Starting another…", lastWords(bot))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartPause):
		}
	}
}

func startBot(ctx context.Context, binary string, settings sandbox.Settings) (*sandbox.Bot, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return sandbox.StartBot(ctx, binary, settings)
}

// lastWords says how a bot ended, with its stack trace if it crashed.
func lastWords(bot *sandbox.Bot) string {
	err := bot.Wait()
	if err == nil {
		return ""
	}
	if _, trace, crashed := strings.Cut(bot.Log(), "\npanic: "); crashed {
		return fmt.Sprintf(" (%v) with a panic: %s", err, trace)
	}
	return fmt.Sprintf(" (%v)", err)
}
