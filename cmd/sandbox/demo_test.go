package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestDemoRestartsItsBotAndLeavesNothing(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithTimeout(t.Context(), 8*time.Minute)
	defer interrupt()
	output, out := io.Pipe()
	lines := bufio.NewScanner(output)
	go func() { out.CloseWithError(demo{listen: "127.0.0.1:0", out: out}.run(ctx)) }()
	finish := func() error {
		interrupt()
		_, err := io.Copy(io.Discard, output)
		return err
	}
	t.Cleanup(func() { _ = finish() })
	read := func(pattern string) string {
		for re := regexp.MustCompile(pattern); lines.Scan(); {
			if found := re.FindStringSubmatch(lines.Text()); found != nil {
				return found[1]
			}
		}
		t.Fatalf("the demo ended without printing %q: %v", pattern, lines.Err())
		return ""
	}
	readBot := func() *os.Process {
		pid, _ := strconv.Atoi(read(`pid (\d+)`))
		process, err := os.FindProcess(pid)
		if err != nil {
			t.Fatal(err)
		}
		return process
	}

	first, address, kubeconfig := readBot(), read(`^Open (\S+)`), read(`KUBECONFIG='(.+)'`)
	if _, err := os.Stat(kubeconfig); err != nil {
		t.Error(err)
	}
	if status, err := statusOf(t.Context(), address); status != http.StatusOK {
		t.Errorf("the page answers %d, %v", status, err)
	}
	if err := first.Kill(); err != nil {
		t.Fatal(err)
	}
	second := readBot()

	if err := finish(); err != nil {
		t.Errorf("the demo ended with: %v", err)
	}
	if second.Signal(syscall.Signal(0)) == nil {
		t.Error("the bot is still running")
	}
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Error("the cluster's files are still there")
	}
	if _, err := statusOf(t.Context(), address); err == nil {
		t.Error("the page is still served")
	}
}

func TestDemoListensOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := demo{listen: "0.0.0.0:0", out: io.Discard}.run(ctx)
	if err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("got %v, want a refusal that names loopback", err)
	}
}

func statusOf(ctx context.Context, url string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
