package health

import (
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// Episode is one trouble of one object: from when it was found unhealthy until it was OK again, or deleted.
type Episode struct {
	Target actions.Target
	// Verdict is the latest of the worst that it had.
	Verdict Verdict
	// Began goes by the earliest sign that the cluster had. Ended is zero while it lasts.
	Began, Ended time.Time
	// Deleted is set if it ended because the object went.
	Deleted bool
}
