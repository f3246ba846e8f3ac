package access

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// ReadPolicy reads a policy file. Its error gives one fault on each line.
func ReadPolicy(file string) (*policy.Policy, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	loaded, err := policy.Parse(data, rights.Names())
	if err != nil {
		return nil, fmt.Errorf("the policy %s is not valid:\n%w", file, err)
	}
	return loaded, nil
}

// Policies holds the policy in force, and follows its file.
type Policies struct {
	file    string
	log     *slog.Logger
	valid   prometheus.Gauge
	current atomic.Pointer[policy.Policy]
}

// NewPolicies puts the first policy in force. File is where it came from, if anywhere. Valid is zero while that file is broken.
func NewPolicies(first *policy.Policy, file string, log *slog.Logger, valid prometheus.Gauge) *Policies {
	p := &Policies{file: file, log: log, valid: valid}
	p.current.Store(first)
	valid.Set(1)
	return p
}

// Current returns the policy in force.
func (p *Policies) Current() *policy.Policy { return p.current.Load() }

// Watch reloads the file until ctx ends. It watches the folder, since editors and the kubelet
// replace the file and never write into it.
func (p *Policies) Watch(ctx context.Context, alarm func(what, detail string)) error {
	// debounce lets an editor finish, so that half a file raises no alarm.
	const debounce = 150 * time.Millisecond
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
					alarm("The policy file is broken. The last good one stays in force.", err.Error())
				} else if !first {
					p.log.Info("policy reloaded", "file", p.file)
				}
			}
			first = false
			continue
		}
		if due == nil {
			due = time.After(debounce)
		}
	}
}

func (p *Policies) reload(data []byte, err error) error {
	var next *policy.Policy
	if err == nil {
		next, err = policy.Parse(data, rights.Names())
	}
	if err != nil {
		p.valid.Set(0)
		return err
	}
	p.current.Store(next)
	p.valid.Set(1)
	return nil
}
