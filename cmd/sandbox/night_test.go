package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/browser"
)

var (
	shots   = flag.String("shots", "", "a folder for a screenshot of every step of the night")
	picture = flag.String("picture", "", "where to save the README's picture")
)

// startDemo runs the demo until the test ends, and returns the page's address.
func startDemo(t *testing.T) string {
	t.Helper()
	kubetest.Require(t, "chromium")
	ctx, interrupt := context.WithCancel(context.Background())
	output, out := io.Pipe()
	go func() { out.CloseWithError(demo{listen: "127.0.0.1:0", out: out}.run(ctx)) }()
	t.Cleanup(func() {
		interrupt()
		if _, err := io.Copy(io.Discard, output); err != nil {
			t.Errorf("the demo ended with: %v", err)
		}
	})
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if rest, ok := strings.CutPrefix(lines.Text(), "Open "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return strings.Fields(rest)[0]
		}
	}
	t.Fatalf("the demo printed no address: %v", lines.Err())
	return ""
}

// phone is the page at phone width.
type phone struct {
	*browser.Browser
	t     *testing.T
	steps int
}

// see waits for the texts, and checks that what shows them fits the screen.
func (p *phone) see(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.WaitText(text)
	}
	if p.Overflows() {
		p.t.Errorf("the page scrolls sideways at %q", texts)
	}
	p.steps++
	if *shots != "" {
		p.Screenshot(filepath.Join(*shots, fmt.Sprintf("%02d.png", p.steps)))
	}
}

// page starts an incident and types its first command.
func (p *phone) page(index int) {
	incident := shop.Incidents()[index]
	p.Tap(incident.Title)
	p.Tap(incident.Command)
}

// pageNamed is page for the incident of that name.
func (p *phone) pageNamed(name string) {
	p.page(slices.IndexFunc(shop.Incidents(), func(incident shop.Incident) bool { return incident.Name == name }))
}

func TestANightOnCall(t *testing.T) {
	t.Parallel()
	p := &phone{Browser: browser.Open(t, startDemo(t), browser.Phone), t: t}

	p.Type("/scale web 5")
	p.see("Done · Scale web 3 → 5", "5/5 ready")
	p.Type("/kube list")
	p.see("page 1 of")
	p.Type("/restart web")
	p.see("Restart Deployment?", "at most 7 pods")
	p.Tap("Restart")
	p.see("Done · Restart web")

	// A bad deploy with no alert, which a watch brings and two taps end.
	p.Type("/kube watch shop")
	p.see("Watching shop")
	p.Tap("A bad deploy of web, and no alert: only a watch tells")
	p.see("Trouble · web", "crash loop", "Mute for 1 h")
	p.Tap("Roll back")
	p.see("Please confirm · Roll back web")
	p.Tap("Confirm")
	p.see("Recovered after", "@alice: Roll back web")
	if _, installed := alertmanager.Find(); installed {
		p.Type("/kube silence web for 1h")
		p.see("Please confirm · Silence web")
		p.Tap("Confirm")
		p.see("In force · Silence web")
	}
	p.Type("/kube timeline web since 1h")
	p.see("web became unhealthy", "Copy as Markdown")
	p.Type("/kube handover")
	p.see("Handover from @alice")
	p.Type("/kube unwatch")
	p.see("No longer watching shop")

	// The spike.
	p.page(0)
	p.see("Autoscaler bounds")
	p.Fill("Maximum replicas", "12")
	p.Tap("Save")
	p.see("Done · Set bounds checkout", "4 → 12")

	// The bad deploy, from its alert to the fix with nothing typed.
	p.Tap(shop.Incidents()[1].Title)
	p.see("KubePodCrashLooping")
	p.Tap("/kube")
	p.see("unhealthy")
	p.Tap("Help")
	p.see("Find what is wrong")
	p.Tap("Investigate")
	p.Tap("1 reply")
	p.see("exit code", "shared by @alice")
	p.Tap("Logs")
	p.see("Share with the channel")
	if _, installed := alertmanager.Find(); installed {
		p.Tap("Silence 1 h")
		p.see("Please confirm · Silence payments", "Covers: KubePodCrashLooping")
		p.Tap("Confirm")
		p.see("In force · Silence payments", "End now")
	}
	p.Tap("Roll back")
	p.see("Please confirm · Roll back payments")
	p.Tap("Confirm")
	p.see("Done · Roll back payments")
	p.Tap("Close thread")

	// The stuck pod.
	p.page(2)
	p.see("search has")
	p.Tap("Show " + regexp.MustCompile(`search-\w+-\w+`).FindString(p.Text()))
	p.see("replacing this pod", "It cannot be evicted now")
	p.Tap("Delete")
	p.see("Delete without waiting")
	p.Tap("Delete")
	p.see("Done · Delete search-")

	// The bad deploy under self-heal.
	p.Tap("Git ships a broken reviews, and Argo CD self-heals it")
	p.Tap("/rollout undo reviews")
	p.see("Please confirm · Roll back reviews", "Argo CD sets this from Git")
	p.Tap("Hold and apply")
	p.see("Done · Roll back reviews", "I hold Argo CD off")
	p.Tap("The fix for reviews is merged")
	p.Tap("/kube release reviews")
	p.see("Please confirm · Release reviews")
	p.Tap("Confirm")
	p.see("Done · Release reviews")

	// The failed Job.
	p.pageNamed("failed-job")
	p.see("Run again")
	p.Tap("Logs")
	p.see("the mail relay timed out")
	p.Tap("Run again")
	p.see("Please confirm · Run nightly")
	p.Tap("Confirm")
	p.see("Done · Run nightly")

	// The hunt for errors.
	p.pageNamed("errors")
	p.see("Last lines of web")
	p.Tap("Errors, last 10 min")
	p.see("10 matches in 5 pods")

	// The bad node. The budget of search has no room until that has one more pod.
	p.pageNamed("bad-node")
	p.see("short of disk space")
	p.Tap("Drain")
	p.see("Please confirm · Drain node-2")
	p.Tap("Confirm")
	p.see("Stalled · Drain node-2", "Show search")
	p.Tap("Show search")
	p.see("search 3/3 ready")
	p.Tap("Scale up")
	p.see("Done · Drain node-2")

	// The rotated Secret.
	p.pageNamed("rotated-secret")
	p.see("Please confirm · Restart checkout, web")
	p.Tap("Confirm")
	p.see("Done · Restart checkout, web")

	// The month-end resize.
	p.Type("/resize report-worker")
	p.see("CPU request")
	p.Fill("CPU request", "2")
	p.Fill("Put back after", "2h")
	p.Tap("Resize")
	p.see("Please confirm · Resize report-worker")
	p.Tap("Confirm")
	p.see("Done · Resize report-worker")
	p.Tap("Revert now")
	p.see("Put back · Resize report-worker")

	// The production change.
	p.Type("/scale billing 4")
	p.see("Give a reason")
	p.Tap("Give a reason")
	p.Fill("Reason", "month end")
	p.see("audit trail")
	p.Tap("Go on")
	p.see("Needs approval · Scale billing")
	p.SwitchTo("bob")
	p.Tap("Approve")
	p.see("Done · Scale billing", "approved by @bob")
	p.Type("/kube history")
	p.see("changes on record")
}

func TestPicture(t *testing.T) {
	if *picture == "" {
		t.Skip("“make picture” runs this")
	}
	const width = 1010 // just wide enough for a message beside the side bar
	page := browser.Open(t, startDemo(t), width)
	page.Type("/kube watch shop")
	page.WaitText("Watching shop")
	page.Tap("A bad deploy of web, and no alert: only a watch tells")
	page.WaitText("Trouble · web")
	page.WaitText("crash loop")
	page.Tap("Roll back")
	page.WaitText("Please confirm · Roll back web")
	page.WaitGone("Now try")
	page.ScreenshotOf("#messages > :nth-last-child(-n+2)", *picture)
}
