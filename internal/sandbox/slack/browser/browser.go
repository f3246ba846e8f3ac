// Package browser drives the stand-in's page in a real Chromium, with the mouse
// and keys as a person would. Each step waits until it can be taken, and fails
// the test if it never can.
//
//	b := browser.Open(t, s.URL(), browser.Phone)
//	b.Type("/scale web")
//	b.Fill("Replicas", "5")
//	b.Tap("Scale")
//	b.WaitText("5/5 ready")
package browser

import (
	"context"
	_ "embed" // For finder.
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// The widths to test at, in CSS pixels.
const (
	Phone   = 390
	Desktop = 1280
)

// TimeZone is the browser's. It is far from UTC, so that a mistake shows.
const TimeZone = "Asia/Tokyo"

const (
	height      = 844
	tapAttempts = 10
	stepTimeout = 90 * time.Second
	pollEvery   = 50 * time.Millisecond
)

//go:embed finder.js
var finder string

// Browser is one window on the page.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Open starts Chromium at a width and loads the page, until the test ends.
// Without Chromium the test is skipped, or fails if CI is set.
func Open(t testing.TB, url string, width int) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.Env("TZ="+TimeZone),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("lang", "en-US"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		stop()
		stopAllocator()
	})
	// The first action starts Chromium, which lives as long as that action's context.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(int64(width), height)); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	b := &Browser{t: t, ctx: ctx}
	b.do(chromedp.Navigate(url))
	b.WaitText("# ")
	return b
}

func findChromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI needs chromium on the PATH")
	}
	t.Skip("install Chromium to run this test")
	return ""
}

// SwitchTo becomes another person, such as "bob".
func (b *Browser) SwitchTo(name string) {
	b.t.Helper()
	b.Tap(name)
	b.wait("isChosen", name)
}

// OpenChannel goes to a channel, such as "incident".
func (b *Browser) OpenChannel(name string) {
	b.t.Helper()
	b.SwitchTo("# " + name)
}

// Type sends a message or command to the channel.
func (b *Browser) Type(text string) {
	b.t.Helper()
	b.Fill("Message", text)
	b.PressEnter()
}

// Reply sends a message to the open thread.
func (b *Browser) Reply(text string) {
	b.t.Helper()
	b.Fill("Reply", text)
	b.PressEnter()
}

// Tap clicks the last button, option or checkbox with this text or
// accessibility label. An open menu or modal is searched alone.
func (b *Browser) Tap(label string) {
	b.t.Helper()
	for range tapAttempts {
		at := b.wait("button", label)
		b.do(chromedp.MouseClickXY(at.X, at.Y))
		if b.ask("tapped", "").Found {
			return
		}
	}
	b.t.Fatalf("%q moved away from %d clicks; the page shows:\n%s", label, tapAttempts, b.Text())
}

// Fill replaces the text of a field. An open type-ahead's field is "Search".
func (b *Browser) Fill(label, text string) {
	b.t.Helper()
	b.wait("field", label)
	b.Keys(kb.Backspace + text)
}

// Keys types into whatever has the focus.
func (b *Browser) Keys(text string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(text))
}

// PressEnter presses Enter in whatever has the focus.
func (b *Browser) PressEnter() {
	b.t.Helper()
	b.Keys(kb.Enter)
}

// WaitText waits until the page shows a text. Any run of spaces matches any other.
func (b *Browser) WaitText(text string) {
	b.t.Helper()
	b.wait("shows", text)
}

// WaitGone waits until the page no longer shows a text.
func (b *Browser) WaitGone(text string) {
	b.t.Helper()
	b.wait("lacks", text)
}

// WaitFocus waits until the field with this label has the focus.
func (b *Browser) WaitFocus(label string) {
	b.t.Helper()
	b.wait("hasFocus", label)
}

// Text returns all that the page shows.
func (b *Browser) Text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.body.innerText"))
}

// Count returns how many elements match a CSS selector.
func (b *Browser) Count(selector string) int {
	b.t.Helper()
	return run(b, chromedp.Evaluate[int](b.call("count", selector)))
}

// Overflows reports whether the page, a list of messages or a modal scrolls sideways.
func (b *Browser) Overflows() bool {
	b.t.Helper()
	return run(b, chromedp.Evaluate[bool](b.call("overflows", "")))
}

// Screenshot saves the window as a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	b.save(path, run(b, chromedp.CaptureScreenshot()))
}

// ScreenshotOf saves a picture of the elements that the CSS selector matches, at twice their size.
func (b *Browser) ScreenshotOf(selector, path string) {
	b.t.Helper()
	b.save(path, run(b, chromedp.ScreenshotScale(chromedp.CSSAll(selector), 2)))
}

func (b *Browser) save(path string, png []byte) {
	b.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(path, png, 0o600); err != nil {
		b.t.Fatal(err)
	}
}

// A finding is the answer of one of finder.js's questions.
type finding struct {
	Found bool    `json:"found"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
}

func (b *Browser) call(question, argument string) string {
	b.t.Helper()
	quoted, err := json.Marshal(argument)
	if err != nil {
		b.t.Fatal(err)
	}
	return fmt.Sprintf("{%s\nfinder.%s(%s)}", finder, question, quoted)
}

func (b *Browser) ask(question, argument string) finding {
	b.t.Helper()
	return run(b, chromedp.Evaluate[finding](b.call(question, argument)))
}

func (b *Browser) wait(question, argument string) finding {
	b.t.Helper()
	for deadline := time.Now().Add(stepTimeout); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if answer := b.ask(question, argument); answer.Found {
			return answer
		}
	}
	b.t.Fatalf("waited %s for %s(%q); the page shows:\n%s", stepTimeout, question, argument, b.Text())
	return finding{}
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

func run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("driving Chromium: %v", err)
	}
	return result
}
