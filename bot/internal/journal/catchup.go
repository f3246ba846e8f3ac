package journal

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// highWater holds the latest of the records that it was shown.
type highWater struct {
	mu     sync.Mutex
	latest Record
}

func (h *highWater) raise(record Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if record.NewerThan(h.latest) {
		h.latest = Record{resourceVersion: record.resourceVersion}
	}
}

func (h *highWater) mark() Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

// CatchUp waits until the listings hold all that this replica has written, so that they do not
// contradict its cards. It gives up once its patience is spent, since a stale listing beats none.
func (j *Journal) CatchUp(ctx context.Context, patience time.Duration) {
	written := j.written.mark()
	_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		return !written.NewerThan(j.listed.mark()), nil
	})
}
