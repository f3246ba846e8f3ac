package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (l *lab) size(ctx context.Context) ([]row, error) {
	var rows []row
	for _, measure := range []func(context.Context) ([]row, error){l.largeMemory, l.smallMemory, l.binarySize} {
		measured, err := measure(ctx)
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured...)
	}
	return rows, nil
}

// resident reads the process's present and peak resident memory, in bytes. It needs Linux.
func (in *installation) resident() (now, peak float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", in.PID()))
	found := regexp.MustCompile(`VmHWM:\s*(\d+) kB\s*VmRSS:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, 0, fmt.Errorf("read resident memory from /proc: %w", err)
	}
	peak, _ = strconv.ParseFloat(string(found[1]), 64)
	now, _ = strconv.ParseFloat(string(found[2]), 64)
	return now * 1024, peak * 1024, nil
}

// largeMemory takes the peak over start-up, type-ahead and twenty changes under watch.
func (l *lab) largeMemory(ctx context.Context) ([]row, error) {
	in, err := l.install(ctx, setup{namespaces: []string{thousand, nineThousand}})
	if err != nil {
		return nil, err
	}
	defer in.Kill()
	if _, err := in.typeNames(ctx, 200); err != nil {
		return nil, err
	}
	for i := range 20 {
		if _, _, err := l.writes.time(ctx, in.scale, i); err != nil {
			return nil, err
		}
	}
	time.Sleep(3 * time.Second)
	_, peak, err := in.resident()
	return []row{{"Resident memory with 10,000 workloads, peak", mib(peak), "under 100 MiB", peak < 100*mebibyte}}, err
}

func (l *lab) smallMemory(ctx context.Context) ([]row, error) {
	const pods, quiet = 3000, 30 * time.Second
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, proxied: true})
	if err != nil {
		return nil, err
	}
	defer in.Kill()
	if err := in.warm(ctx, 10); err != nil {
		return nil, err
	}
	// A lone replica opens a spare socket, as the last step of starting.
	if err := in.slack.WaitConnected(ctx, 2); err != nil {
		return nil, err
	}
	requests, calls := len(in.proxy.Requests()), in.slackCalls()
	time.Sleep(quiet)
	renewals, others := 0, in.slackCalls()-calls
	for _, line := range in.proxy.Requests()[requests:] {
		if strings.HasPrefix(line, "PUT ") && strings.Contains(line, "/leases/") {
			renewals++
		} else if !strings.HasPrefix(line, "WATCH ") {
			others++
		}
	}
	before, _, err := in.resident()
	if err != nil {
		return nil, err
	}
	err = inParallel(ctx, pods, 8, func(ctx context.Context, i int) error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i), Labels: map[string]string{"app": workloadName(hundred, i%100)}},
			Spec:       podSpec(),
		}
		_, err := l.admin.CoreV1().Pods(hundred).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	after, peak, err := in.resident()
	return []row{
		{"Resident memory with 100 workloads, peak", mib(peak), "under 50 MiB", peak < 50*mebibyte},
		{"Growth with 3,000 pods that nobody follows", mib(after - before), "none (under 1 MiB)", after-before < mebibyte},
		{"Idle for 30 s", fmt.Sprintf("%d lease renewals, %d other calls", renewals, others), "watches and renewals only", others == 0},
	}, err
}

func (in *installation) slackCalls() (total int) {
	for _, count := range in.slack.Calls() {
		total += count
	}
	return total
}

func (l *lab) binarySize(ctx context.Context) ([]row, error) {
	info, err := os.Stat(l.binary)
	if err != nil {
		return nil, err
	}
	packages, err := exec.CommandContext(ctx, "go", "list", "-deps", botPackage).Output()
	strays := regexp.MustCompile(`(?m)^testing$|internal/sandbox|testscript|chromedp|goleak|httptest|/fake$`).FindAll(packages, -1)
	result := fmt.Sprintf("%s; %d sandbox or test packages", mib(float64(info.Size())), len(strays))
	return []row{{"Binary, stripped", result, "under 60 MiB; none", info.Size() < 60*mebibyte && len(strays) == 0}}, err
}
