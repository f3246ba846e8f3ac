package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// The namespaces, by how many workloads they hold. Commands go to the thousand.
const (
	hundred      = "hundred"
	thousand     = "thousand"
	nineThousand = "nine-thousand"

	people = 200

	// These end a wait for something that will not come.
	partTimeout   = 15 * time.Minute
	answerTimeout = 90 * time.Second
)

var workloadCounts = map[string]int{hundred: 100, thousand: 1000, nineThousand: 9000}

// lab is the control plane and the bot's binary, which every part shares.
type lab struct {
	dir, binary, about string
	kube               *cluster.Cluster
	admin              kubernetes.Interface
	writes             *writes
	sites              int
	closers            []func()
	// filled has the namespaces whose workloads exist. Each part makes only what it needs.
	filled map[string]bool
	// podBytes is the size of a pod as JSON, once there are any.
	podBytes int
}

func openLab(ctx context.Context) (_ *lab, err error) {
	kubectl, err := exec.CommandContext(ctx, "kubectl", "version", "--client").Output()
	if err != nil {
		return nil, errors.New("kubectl is the baseline, and is not on the path; conda-forge has it as kubernetes-client")
	}
	l := &lab{filled: map[string]bool{}}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	l.dir, err = os.MkdirTemp("", "deckhand-bench-")
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = os.RemoveAll(l.dir) })

	progress("Building the bot, stripped")
	l.binary = filepath.Join(l.dir, "deckhand")
	if out, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", l.binary, botPackage).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the bot: %w\n%s", err, out)
	}
	// With no controllers, 10,000 workloads make no pods, and nothing else competes for the cores.
	l.kube, err = cluster.Start(ctx, cluster.Options{Progress: os.Stderr, NoControllers: true})
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.kube.Stop)
	l.admin, err = unthrottled(l.kube.Config)
	if err != nil {
		return nil, err
	}
	server, err := l.admin.Discovery().ServerVersion()
	if err != nil {
		return nil, err
	}
	client, _, _ := strings.Cut(strings.TrimPrefix(string(kubectl), "Client Version: "), "\n")
	l.about = fmt.Sprintf("%d cores, %s, API server %s, kubectl %s.", runtime.NumCPU(), runtime.Version(), server.GitVersion, client)

	for _, addon := range []addons.Addon{addons.Flux, addons.ArgoCD, addons.KEDA, addons.Rollouts} {
		if err := addons.InstallCRDs(ctx, l.kube.Config, addon); err != nil {
			return nil, err
		}
	}
	l.writes, err = watchWrites(ctx, l.admin)
	return l, err
}

// measure runs a part, and then ends whatever it started.
func (l *lab) measure(ctx context.Context, p part) ([]row, error) {
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	defer l.closeFrom(len(l.closers))
	return p.measure(l, ctx)
}

func (l *lab) close() { l.closeFrom(0) }

// closeFrom undoes all that was set up since there were so many closers.
func (l *lab) closeFrom(count int) {
	for _, closer := range slices.Backward(l.closers[count:]) {
		closer()
	}
	l.closers = l.closers[:count]
}

// until polls for a condition.
func until(ctx context.Context, what string, holds wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, answerTimeout, true, holds); err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}

func unthrottled(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	return kubernetes.NewForConfig(config)
}
