package access

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/wholefile"
)

const (
	// pollInterval spaces the looks at the policy's file. Events would miss a change behind a symbolic link or on a network's disk.
	pollInterval = 250 * time.Millisecond
	// patience is how long the file may be unfinished before that raises the alarm.
	patience = 30 * time.Second
)

// ReadPolicy reads a policy file as it is now, for checking it. Its error gives one fault on each line.
func ReadPolicy(file string) (*policy.Policy, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	return parsePolicy(file, data)
}

func parsePolicy(file string, data []byte) (*policy.Policy, error) {
	loaded, err := policy.Parse(data, rights.Names())
	if err != nil {
		return nil, fmt.Errorf("the policy %s is not valid:\n%w", file, err)
	}
	return loaded, nil
}

// Policies holds the policy in force, and follows its file.
type Policies struct {
	current atomic.Pointer[policy.Policy]

	// The rest is unset for a policy that has no file. Seen is what the file held when it was last read whole.
	path  string
	file  *wholefile.File
	seen  []byte
	log   *slog.Logger
	valid prometheus.Gauge
}

// FixedPolicy puts a policy in force that has no file.
func FixedPolicy(rules *policy.Policy) *Policies {
	p := &Policies{}
	p.current.Store(rules)
	return p
}

// OpenPolicy puts a file's policy in force, and waits for that if the file is still being written. While [Policies.Watch] cannot use
// the file, valid is zero.
func OpenPolicy(ctx context.Context, path string, log *slog.Logger, valid prometheus.Gauge) (*Policies, error) {
	p := &Policies{path: path, file: wholefile.Watch(path), log: log, valid: valid}
	data, err := p.file.Read()
	if errors.Is(err, wholefile.ErrUnfinished) {
		log.Info("waiting for the policy's writer to finish", "file", path)
	}
	for errors.Is(err, wholefile.ErrUnfinished) && pause(ctx) {
		data, err = p.file.Read()
	}
	var first *policy.Policy
	if err != nil {
		err = fmt.Errorf("read the policy: %w", err)
	} else {
		first, err = parsePolicy(path, data)
	}
	if err != nil {
		p.file.Close()
		return nil, err
	}
	p.seen = data
	p.current.Store(first)
	return p, nil
}

// Current returns the policy in force.
func (p *Policies) Current() *policy.Policy { return p.current.Load() }

// Watch reloads the file until ctx ends.
func (p *Policies) Watch(ctx context.Context, alarm func(what, detail string)) {
	if p.file == nil {
		return
	}
	defer p.file.Close()
	// failure is why the file could not be read at the last look that counted.
	var failure error
	for lastRead := time.Now(); pause(ctx); {
		data, err := p.file.Read()
		unfinished := errors.Is(err, wholefile.ErrUnfinished)
		if !unfinished {
			lastRead = time.Now()
		}
		switch {
		case unfinished && time.Since(lastRead) < patience:
			continue
		case (err == nil) == (failure == nil) && bytes.Equal(data, p.seen):
			continue
		}
		p.seen, failure = data, err
		if err := p.reload(data, err); err != nil {
			p.log.Error("the policy is broken; the last good one stays in force", "file", p.path, "error", err)
			alarm("The policy file is broken. The last good one stays in force.", err.Error())
		} else {
			p.log.Info("policy reloaded", "file", p.path)
		}
	}
}

// pause waits for the next look, and reports false if ctx ends first.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollInterval):
		return true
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
