package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// Bot is one process of the bot.
type Bot struct {
	// URL is where it serves /healthz, /readyz and /metrics.
	URL string

	cmd    *exec.Cmd
	log    lockedBuffer
	exited chan struct{}
	err    error // set before exited is closed
}

// StartBot runs the bot and returns once it is ready. The context bounds only
// the start: end the bot with [Bot.Stop] or [Bot.Kill].
func StartBot(ctx context.Context, binary string, settings Settings) (*Bot, error) {
	for {
		bot, err := Launch(ctx, binary, settings)
		if err != nil {
			return nil, err
		}
		if err = bot.WaitReady(ctx); err == nil {
			return bot, nil
		}
		bot.Kill()
		// Another program can take a free port before the bot does.
		if settings["DECKHAND_LISTEN"] != "" || !strings.Contains(bot.Log(), syscall.EADDRINUSE.Error()) {
			return nil, fmt.Errorf("%w; its log:\n%s", err, bot.Log())
		}
	}
}

// Launch runs the bot without waiting for it, on a free port unless the settings name one.
func Launch(ctx context.Context, binary string, settings Settings) (*Bot, error) {
	settings = maps.Clone(settings)
	if settings["DECKHAND_LISTEN"] == "" {
		port, err := cluster.FreePort(ctx)
		if err != nil {
			return nil, err
		}
		settings["DECKHAND_LISTEN"] = "127.0.0.1:" + port
	}
	b := &Bot{URL: "http://" + settings["DECKHAND_LISTEN"], exited: make(chan struct{})}
	b.cmd = exec.CommandContext(context.WithoutCancel(ctx), binary)
	b.cmd.Env, b.cmd.SysProcAttr = settings.Environ(), tiedToParent()
	b.cmd.Stdout, b.cmd.Stderr = &b.log, &b.log

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := b.cmd.Start()
		if started <- err; err == nil {
			b.err = b.cmd.Wait()
			close(b.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start the bot: %w", err)
	}
	return b, nil
}

// WaitReady waits until /readyz says yes. It fails at once if the bot ends.
func (b *Bot) WaitReady(ctx context.Context) error {
	for {
		_, err := b.Get(ctx, "/readyz")
		if err == nil {
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-b.exited:
			return fmt.Errorf("the bot ended before it was ready (%s)", b.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("the bot is not ready: %w", errors.Join(err, ctx.Err()))
		}
	}
}

// Get returns one of the bot's pages. Any status but 200 is an error.
func (b *Bot) Get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.URL+path, http.NoBody)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s: %s", path, response.Status, strings.TrimSpace(string(body)))
	}
	return string(body), err
}

// Metrics returns the samples of /metrics by series, such as `name{label="value"}`.
func (b *Bot) Metrics(ctx context.Context) (map[string]float64, error) {
	page, err := b.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	samples := map[string]float64{}
	for line := range strings.Lines(page) {
		if i := strings.LastIndexByte(line, ' '); i > 0 && line[0] != '#' {
			if samples[line[:i]], err = strconv.ParseFloat(strings.TrimSpace(line[i:]), 64); err != nil {
				return nil, fmt.Errorf("read /metrics: %w", err)
			}
		}
	}
	return samples, nil
}

// PID is the process ID.
func (b *Bot) PID() int { return b.cmd.Process.Pid }

// Log is all that the bot has written so far, on both of its streams.
func (b *Bot) Log() string { return b.log.String() }

// Exited is closed once the process has ended and its log is complete.
func (b *Bot) Exited() <-chan struct{} { return b.exited }

// Wait waits for the process to end, and returns an error unless its status was 0.
func (b *Bot) Wait() error {
	<-b.exited
	return b.err
}

// Stop sends SIGTERM and waits as [Bot.Wait] does. If ctx ends first, it kills the bot.
func (b *Bot) Stop(ctx context.Context) error {
	if err := b.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		b.Kill()
		return err
	}
	select {
	case <-b.exited:
		return b.err
	case <-ctx.Done():
		b.Kill()
		return fmt.Errorf("the bot did not end after SIGTERM: %w", ctx.Err())
	}
}

// Kill sends SIGKILL and waits for the process to end. It may be called twice.
func (b *Bot) Kill() {
	_ = b.cmd.Process.Kill() // It fails only if the process has ended.
	<-b.exited
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
