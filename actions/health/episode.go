package health

import (
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// Episode is one trouble of one object: from when it was found unhealthy until it was OK again, or deleted.
type Episode struct {
	Target actions.Target
	// Verdict is the latest of the worst that it had. Latest is the last before it ended, and may be Progressing while a fix comes in.
	Verdict, Latest Verdict
	// Began goes by the earliest sign that the cluster had, and Noticed is when this process found it. Ended is zero while it lasts.
	Began, Noticed, Ended time.Time
	// Deleted is set if it ended because the object went.
	Deleted bool
}
