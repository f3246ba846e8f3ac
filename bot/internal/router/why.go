package router

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// lastWordsTimeout is how long a diagnosis waits for a log. The node that holds it may be the trouble.
const lastWordsTimeout = 2 * time.Second

func showWhy(ctx context.Context, c *call, r reading) (view.Message, error) {
	diagnosis, err := c.site.Actions.Why(ctx, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	scene, writes := c.scene(), writesBefore(c, r.Target, diagnosis)
	if r.sharedBy == "" {
		return scene.Why(r.Target, diagnosis, view.Audience{LastWords: lastWords(ctx, c, diagnosis)}, writes...), nil
	}
	// Other responders may have rights that the asker lacks, and each tap is judged when it comes.
	scene.Can, scene.Place.Started = c.router.Fleet.Scene(c.site.Cluster).Can, true
	return scene.Why(r.Target, diagnosis, view.Audience{SharedBy: r.sharedBy}, writes...), r.checkSeen(view.DiagnosisSeen(diagnosis))
}

// lastWords returns the log of the pod that is unwell, if the caller may read it and it comes quickly.
func lastWords(ctx context.Context, c *call, diagnosis actions.Diagnosis) string {
	pod := diagnosis.Pod
	if diagnosis.Healthy || diagnosis.NeverRan || pod == nil || !c.site.who.Can(rights.Logs, *pod) {
		return ""
	}
	if _, err := c.authorize(ctx, access.Read{Verb: command.Logs, Target: *pod}); err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, lastWordsTimeout)
	defer cancel()
	log, _ := c.site.Actions.Logs(ctx, *pod, actions.LogQuery{Previous: diagnosis.Crashed}) // the Logs button says why there is none
	return log.Text()
}

// inPublic makes a diagnosis that was asked for in front of others one that they can all read.
func inPublic(request command.Request) command.Request {
	if read, ok := request.(command.Read); ok && read.Verb == command.Why {
		read.Share = true
		return read
	}
	return request
}
