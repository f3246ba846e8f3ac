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

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// The namespaces, by how many workloads they hold. Commands go to the thousand.
const (
	hundred      = "hundred"
	thousand     = "thousand"
	nineThousand = "nine-thousand"

	people = 200
)

// lab is the control plane and the bot's binary, which every part shares.
type lab struct {
	dir, binary, about string
	kube               *cluster.Cluster
	admin              kubernetes.Interface
	writes             *writes
	sites              int
	closers            []func()
}

func openLab(ctx context.Context) (_ *lab, err error) {
	kubectl, err := exec.CommandContext(ctx, "kubectl", "version", "--client").Output()
	if err != nil {
		return nil, errors.New("kubectl is the baseline, and is not on the path; conda-forge has it as kubernetes-client")
	}
	l := &lab{}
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

	progress("Creating 10,100 workloads")
	if err := errors.Join(l.fill(ctx, hundred, 100), l.fill(ctx, thousand, 1000), l.fill(ctx, nineThousand, 9000)); err != nil {
		return nil, err
	}
	l.writes, err = watchWrites(ctx, l.admin)
	return l, err
}

func (l *lab) close() {
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

func unthrottled(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	return kubernetes.NewForConfig(config)
}
