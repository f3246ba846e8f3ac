package chat

import (
	"slices"
	"sync"
	"time"
)

// token is one of the app's two tokens. If it has a source, it follows that as the token rotates.
type token struct {
	// read, if set, returns the token as it is now.
	read   func() (string, error)
	timing *timing

	mu     sync.Mutex
	value  string
	readAt time.Time
	// earlier has the values that were replaced. They are still secrets.
	earlier []string
	// accepted is set once Slack has taken any value. refusedAt is its first refusal since the last success.
	accepted  bool
	refusedAt time.Time
}

// current returns the token to send.
func (t *token) current() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.readAt) >= t.timing.reread {
		t.reread()
	}
	return t.value
}

// reread keeps the last value if the source fails: a file can be caught half written.
func (t *token) reread() {
	if t.read == nil {
		return
	}
	t.readAt = time.Now()
	if value, err := t.read(); err == nil && value != "" && value != t.value {
		t.earlier, t.value = append(t.earlier, t.value), value
	}
}

// secrets returns every value that the token has had.
func (t *token) secrets() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append(slices.Clone(t.earlier), t.value)
}

func (t *token) noteAccepted() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.accepted, t.refusedAt = true, time.Time{}
}

// noteRefused records that Slack refused the value sent. It reports whether another value is there to try and, if
// not, whether one may still come. Slack revokes a token at once, and a Secret takes minutes to reach its pods.
func (t *token) noteRefused(sent string) (replaced, awaited bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reread()
	if t.refusedAt.IsZero() {
		t.refusedAt = time.Now()
	}
	return t.value != sent, t.read != nil && t.accepted && time.Since(t.refusedAt) < t.timing.rotation
}
