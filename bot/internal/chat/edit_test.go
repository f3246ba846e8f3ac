package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// wire stands in for the network, so that these tests can run on synctest's clock.
type wire struct {
	mu   sync.Mutex
	sent []sent
	// answer, if set, gives the status of the nth request.
	answer func(n int) int
}

type sent struct {
	text string
	at   time.Duration
}

func (w *wire) client(cfg Config) *Client {
	cfg.APIURL = "http://wire.test/"
	c, began := New(cfg), time.Now()
	c.http.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		w.mu.Lock()
		w.sent = append(w.sent, sent{r.FormValue("text"), time.Since(began)})
		n, code := len(w.sent), http.StatusOK
		w.mu.Unlock()
		if w.answer != nil {
			code = w.answer(n)
		}
		return &http.Response{
			StatusCode: code, Request: r,
			Header: http.Header{"Retry-After": {"30"}, "Content-Type": {"application/json"}},
			Body:   io.NopCloser(strings.NewReader(`{"ok":true,"ts":"1.1"}`)),
		}, r.Context().Err()
	})
	return c
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *wire) find(t *testing.T, text string) (place int, at time.Duration) {
	t.Helper()
	place = slices.IndexFunc(w.sent, func(s sent) bool { return s.text == text })
	if place < 0 {
		t.Fatalf("%q was never sent: %v", text, w.sent)
	}
	return place, w.sent[place].at
}

func showing(text string) func() Message { return func() Message { return Message{Text: text} } }

func TestEditsShareOneBudget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var w wire
		c, began := w.client(Config{Replicas: func() int { return 2 }}), time.Now()
		var edits sync.WaitGroup
		edit := func(priority Priority, render func() Message) {
			edits.Go(func() {
				if err := c.edit(t.Context(), "C1", "1.1", priority, render); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		for i := range 40 {
			edit(Progress, showing(fmt.Sprint(i)))
		}
		edit(Progress, func() Message { return Message{Text: fmt.Sprint("rendered late: ", time.Since(began) > time.Minute)} })
		edit(Verdict, showing("final 1"))
		edit(Verdict, showing("final 2"))
		if _, err := c.postInTurn(t.Context(), "C1", "", Message{Text: "first reply"}); err != nil {
			t.Fatal(err)
		}
		edits.Wait()

		const burst = editBurst / 2
		for text, want := range map[string]int{
			"first reply": burst, "final 1": burst + 1, "final 2": burst + 2, "5": burst + 3, "39": 42, "rendered late: true": 43,
		} {
			if got, _ := w.find(t, text); got != want {
				t.Errorf("%q was sent in place %d, want %d", text, got, want)
			}
		}
		if _, at := w.find(t, "first reply"); at != 0 {
			t.Errorf("a first reply waited %v behind edits", at)
		}
		if got, want := time.Since(began).Round(100*time.Millisecond), (43-burst)*time.Minute/(editsPerMinute/2); got != want {
			t.Errorf("43 edits took %v, want %v", got, want)
		}
	})
}

func TestAFirstEditWaitsBehindNoOther(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var w wire
		c, began := w.client(Config{}), time.Now()
		var edits sync.WaitGroup
		const verdicts, firsts = 40, editBurst + 1
		for i := range verdicts + firsts {
			priority := Verdict
			if i >= verdicts {
				priority = First
			}
			edits.Go(func() {
				if err := c.edit(t.Context(), "C1", "1.1", priority, showing(fmt.Sprint(i))); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		edits.Wait()
		if _, at := w.find(t, fmt.Sprint(verdicts+editBurst-1)); at != 0 {
			t.Errorf("a burst of first edits waited %v", at)
		}
		if place, at := w.find(t, fmt.Sprint(verdicts+editBurst)); place != 2*editBurst || at == 0 {
			t.Errorf("the first edit after that burst went in place %d, after %v", place, at)
		}
		if got, want := time.Since(began).Round(100*time.Millisecond), (verdicts+firsts-editBurst)*time.Minute/editsPerMinute; got != want {
			t.Errorf("all edits took %v, and the budget allows no less than %v", got, want)
		}
	})
}

func TestTheOnlyEditorHasTheWholeBudget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var w wire
		c, began := w.client(Config{Replicas: func() int { return 3 }, OtherEditors: func() int { return 0 }}), time.Now()
		for range editBurst + editsPerMinute {
			must(t, c.edit(t.Context(), "C1", "1.1", Progress, showing("a")))
		}
		if took := time.Since(began).Round(time.Second); took != time.Minute {
			t.Errorf("a minute's edits took %v", took)
		}
	})
}

func TestRetryAfterPausesEveryEdit(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := wire{answer: func(n int) int { return []int{429, 500, 200, 200}[n-1] }}
		c := w.client(Config{})
		var edits sync.WaitGroup
		for _, text := range []string{"limited", "other"} {
			edits.Go(func() {
				if err := c.edit(t.Context(), "C1", "1.1", Verdict, showing(text)); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		edits.Wait()
		if len(w.sent) != 4 || w.sent[1].at < 30*time.Second {
			t.Errorf("sent %v, want three more requests, after 30 s", w.sent)
		}
	})
}

func TestEditAwaitsARequestThatHasLeft(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w := wire{answer: func(int) int {
			cancel()
			time.Sleep(time.Second)
			return http.StatusOK
		}}
		if err := w.client(Config{}).edit(ctx, "C1", "1.1", Progress, showing("a")); err != nil {
			t.Errorf("the request was abandoned: %v", err)
		}
	})
}

func TestEditSendsNothingThatWasDrawnAfterItsEnd(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var w wire
		err := w.client(Config{}).edit(ctx, "C1", "1.1", Progress, func() Message {
			cancel()
			return Message{Text: "a"}
		})
		if !errors.Is(err, context.Canceled) || len(w.sent) > 0 {
			t.Errorf("%v, after %d requests", err, len(w.sent))
		}
	})
}

func TestEditGivesUp(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusBadGateway} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
			defer cancel()
			w := wire{answer: func(int) int { return code }}
			c := w.client(Config{})
			err := c.edit(ctx, "C1", "1.1", Verdict, showing("a"))
			refused := code == http.StatusBadRequest
			if IsPermanent(err) != refused || errors.Is(err, context.DeadlineExceeded) == refused ||
				(len(w.sent) == 1) != refused || len(c.edits.waiting) > 0 {
				t.Errorf("status %d: %v, after %d requests, with %d waiting", code, err, len(w.sent), len(c.edits.waiting))
			}
		})
	}
}

func TestPostsArePacedInEachChannel(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var w wire
		c := w.client(Config{})
		for _, channel := range append(slices.Repeat([]string{"C1"}, postBurst+3), "C2") {
			if _, err := c.postInTurn(t.Context(), channel, "", Message{Text: channel}); err != nil {
				t.Fatal(err)
			}
		}
		if _, at := w.find(t, "C2"); at != 3*time.Second {
			t.Errorf("sent %v, want three waits of a second, all in the first channel", w.sent)
		}
	})
}
