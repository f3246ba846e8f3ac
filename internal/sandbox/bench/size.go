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
)

// settling is how long a bot gets for what follows the last thing that can be waited for, before its peak is read.
const settling = 3 * time.Second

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

// forgetPeak has the kernel start the process's high-water mark again.
func (in *installation) forgetPeak() error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", in.PID()), []byte("5"), 0o600)
}

// peak returns the most memory that the process has held, once it has settled.
func (in *installation) peak() (float64, error) {
	time.Sleep(settling)
	_, peak, err := in.resident()
	return peak, err
}

// manyWorkloads takes the peak over start-up, type-ahead and twenty changes under watch.
func (l *lab) manyWorkloads(ctx context.Context) ([]row, error) {
	in, err := l.install(ctx, setup{namespaces: []string{thousand, nineThousand}})
	if err != nil {
		return nil, err
	}
	if _, err := in.typeNames(ctx, 200); err != nil {
		return nil, err
	}
	for i := range 20 {
		if _, _, err := l.writes.time(ctx, in.scale, i); err != nil {
			return nil, err
		}
	}
	peak, err := in.peak()
	if err != nil {
		return nil, err
	}
	lists, err := in.peakAfter(ctx, 20, read{"/kube list", "10000 workloads"})
	return []row{under("Memory with 10,000 workloads", peak, 100), under("Memory, `list` of those, 20 people at once", lists, 120)}, err
}

// idle leaves a bot alone while the pods are created in its namespace.
func (l *lab) idle(ctx context.Context) ([]row, error) {
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, proxied: true})
	if err != nil {
		return nil, err
	}
	if err := in.warm(ctx, 10); err != nil {
		return nil, err
	}
	// A lone replica opens a spare socket, as the last step of starting.
	if err := in.slack.WaitConnected(ctx, 2); err != nil {
		return nil, err
	}
	time.Sleep(settling)
	before, _, err := in.resident()
	if err != nil {
		return nil, err
	}
	heard, others, err := in.listen(func() error { return l.createPods(ctx) })
	if err != nil {
		return nil, err
	}
	after, peak, err := in.resident()
	growth := fmt.Sprintf("Growth with 3,000 pods of %.1f KB that nobody follows", float64(l.podBytes)/1000)
	return []row{
		under("Memory with 100 workloads", peak, 50),
		under(growth, max(0, after-before), 1),
		{"Calls while idle", heard, "watches and renewals only", others == 0},
	}, err
}

// listen counts a proxied bot's calls for 30 s, in which meanwhile runs. Others are those that are no watch and no renewal.
func (in *installation) listen(meanwhile func() error) (heard string, others int, err error) {
	requests, calls, began := len(in.proxy.Requests()), in.slackCalls(), time.Now()
	if err := meanwhile(); err != nil {
		return "", 0, err
	}
	time.Sleep(30*time.Second - time.Since(began))
	renewals, others := 0, in.slackCalls()-calls
	for _, line := range in.proxy.Requests()[requests:] {
		if strings.HasPrefix(line, "PUT ") && strings.Contains(line, "/leases/") {
			renewals++
		} else if !strings.HasPrefix(line, "WATCH ") {
			progress("The idle bot sent " + line)
			others++
		}
	}
	return fmt.Sprintf("%d lease renewals in %.0f s, %d other calls", renewals, time.Since(began).Seconds(), others), others, nil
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
