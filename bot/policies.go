package bot

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// Actions lists, in alphabetical order, the names that a policy or [Config.DisabledActions] may use.
func Actions() []string {
	var names []string
	for _, right := range append(actions.Rights(), view.RightLogs, journal.RightFreeze) {
		names = append(names, string(right))
	}
	slices.Sort(names)
	return names
}

func loadPolicy(config Config) (*policy.Policy, error) {
	if config.PolicyFile == "" {
		return policy.Simple(config.Channels, config.Operators), nil
	}
	data, err := os.ReadFile(config.PolicyFile)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	loaded, err := policy.Parse(data, Actions())
	if err != nil {
		return nil, fmt.Errorf("the policy %s is not valid:\n%w", config.PolicyFile, err)
	}
	return loaded, nil
}

// policies holds the policy in force, and follows its file.
type policies struct {
	file    string
	log     *slog.Logger
	valid   prometheus.Gauge
	current atomic.Pointer[policy.Policy]
}

func newPolicies(config Config, log *slog.Logger, valid prometheus.Gauge) (*policies, error) {
	first, err := loadPolicy(config)
	if err != nil {
		return nil, err
	}
	p := &policies{file: config.PolicyFile, log: log, valid: valid}
	p.current.Store(first)
	valid.Set(1)
	return p, nil
}

// watch reloads the file until ctx ends. It watches the folder, since editors and the kubelet
// replace the file and never write into it.
func (p *policies) watch(ctx context.Context, alarm func(ctx context.Context, what, detail string)) error {
	// settle lets an editor finish, so that half a file raises no alarm.
	const settle = 150 * time.Millisecond
	if p.file == "" {
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch the policy: %w", err)
	}
	defer func() { _ = watcher.Close() }()
	if err := watcher.Add(filepath.Dir(p.file)); err != nil {
		return fmt.Errorf("watch the policy: %w", err)
	}
	var seen []byte
	// The first look catches an edit made before the watch began.
	for due, first := time.After(0), true; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, so look anyway
		case <-due:
			due = nil
			if data, err := os.ReadFile(p.file); first || !bytes.Equal(data, seen) {
				seen = data
				if err := p.reload(data, err); err != nil {
					p.log.Error("the policy is broken; the last good one stays in force", "file", p.file, "error", err)
					alarm(ctx, "The policy file is broken. The last good one stays in force.", err.Error())
				} else if !first {
					p.log.Info("policy reloaded", "file", p.file)
				}
			}
			first = false
			continue
		}
		if due == nil {
			due = time.After(settle)
		}
	}
}

func (p *policies) reload(data []byte, err error) error {
	var next *policy.Policy
	if err == nil {
		next, err = policy.Parse(data, Actions())
	}
	if err != nil {
		p.valid.Set(0)
		return err
	}
	p.current.Store(next)
	p.valid.Set(1)
	return nil
}
