package catalog

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
)

// mostSuspects bounds the diagnoses that one listing starts in a namespace.
const mostSuspects = 8

var errSuspectsLeft = errors.New("not every suspect was diagnosed")

// lookPastPods diagnoses the workloads of a namespace whose Service, volume or operator may be in trouble, unless another listing just
// has. No watch shows those. A trouble that it finds is followed like any other.
func (c *Catalog) lookPastPods(ctx context.Context, namespace string) error {
	c.mu.Lock()
	s := c.sweepOf(namespace)
	recent := time.Since(s.pastPods) < fresh
	c.mu.Unlock()
	if recent {
		return nil
	}
	began := time.Now()
	suspects, err := c.Examiner.Suspects(ctx, namespace)
	type suspect struct {
		target actions.Target
		code   health.Code
	}
	var due []suspect
	c.mu.RLock()
	for target, code := range suspects {
		r := c.lookUp(target)
		if r == nil {
			continue
		}
		// An operator's object that has only workloads is listed as those.
		for _, each := range append([]*record{r}, c.controlled[r.uid]...) {
			if each.hasPods() && each.kind.Can(actions.KeepsPods) && !c.ownVerdict(each).Level.Unhealthy() {
				due = append(due, suspect{c.targetOf(each), code})
			}
		}
	}
	c.mu.RUnlock()
	var missed atomic.Bool
	missed.Store(len(due) > mostSuspects)
	inParallel(due[:min(len(due), mostSuspects)], func(each suspect) {
		verdict, err := c.Examiner.Look(ctx, each.target, health.Verdict{Level: health.Limited, Code: each.code})
		if err != nil || ctx.Err() != nil {
			missed.Store(true)
			return
		}
		c.Store(each.target, verdict, began)
	})
	if err != nil || missed.Load() {
		return errors.Join(err, errSuspectsLeft)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s.pastPods = began
	return nil
}
