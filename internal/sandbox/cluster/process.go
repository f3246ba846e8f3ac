package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	startTimeout = 5 * time.Minute // seconds are usual; this allows for a crowded machine
	pollInterval = 100 * time.Millisecond
)

// process is one running program of the control plane.
type process struct {
	cmd     *exec.Cmd
	logPath string
	cancel  context.CancelFunc
	exited  chan struct{}
	err     error // set before exited is closed
}

// startProcess runs the program in the given network, or with nil in this process's own.
func startProcess(network *Network, program string, args []string, logPath string, env ...string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	// The user's environment stays out: etcd takes settings from it, and a
	// proxy has no business here. Rarer collections trade memory for CPU.
	cmd.Env = append([]string{"GOGC=200"}, env...)
	p := &process{cmd: cmd, logPath: logPath, cancel: cancel, exited: make(chan struct{})}
	go func() {
		if run := func() error { return runTied(cmd) }; network == nil {
			p.err = run()
		} else {
			p.err = network.within(run)
		}
		_ = log.Close()
		close(p.exited)
	}()
	return p, nil
}

// runTied runs a command that must not outlive this process.
func runTied(cmd *exec.Cmd) error {
	// Linux sends the parent-death signal when the starting thread ends, so
	// that thread has to stay for as long as the child does.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tieToParent(cmd)
	return cmd.Run()
}

func (p *process) kill() {
	p.cancel()
	<-p.exited
}

// failure is nil while the process runs.
func (p *process) failure() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended (%s); its log ends:\n%s", p.name(), exitText(p.err), p.logTail())
	default:
		return nil
	}
}

// await polls ready until it succeeds, the process ends, or time runs out.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	deadline, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(deadline)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-p.exited:
			return p.failure()
		case <-deadline.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%s is not ready after %s: %w; its log ends:\n%s", p.name(), startTimeout, err, p.logTail())
		}
	}
}

func (p *process) name() string { return filepath.Base(p.cmd.Path) }

func (p *process) logTail() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return lastLines(string(log))
}

func exitText(err error) string {
	if err == nil {
		return "exit status 0"
	}
	return err.Error()
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}
