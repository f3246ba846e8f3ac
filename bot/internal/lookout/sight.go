package lookout

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

// strangerPause is how long Slack is not asked again about someone whom it could not identify.
const strangerPause = 10 * time.Second

// answer says whether a watch covers a workload. While that cannot be told, nothing new is posted and no card is closed.
type answer int

const (
	no answer = iota
	cannotTell
	yes
)

// viewer is a watch for the length of one round. It asks who its creator is only once a workload in its scope has come up.
type viewer struct {
	watch.Watch
	lookout *Lookout
	matches func(actions.Target, labels.Labels) bool

	asked    bool
	who      access.Caller
	admitted answer
}

func (l *Lookout) viewersOf(watches []watch.Watch) []*viewer {
	viewers := make([]*viewer, len(watches))
	for i, w := range watches {
		viewers[i] = &viewer{Watch: w, lookout: l, matches: w.Scope.Matcher()}
	}
	return viewers
}

// covers says whether the workload is in the watch's scope, and its creator may still watch it in that channel.
func (v *viewer) covers(ctx context.Context, entry catalog.Entry) answer {
	if !v.matches(entry.Target, entry.Labels) {
		return no
	}
	if !v.asked {
		v.asked, v.admitted = true, cannotTell
		if person, known := v.lookout.identify(ctx, v.Watch); known {
			var err error
			v.who, err = v.lookout.Gate.Admit(ctx, person)
			v.admitted = answerOf(err)
		}
	}
	if v.admitted != yes {
		return v.admitted
	}
	_, err := v.lookout.Gate.Authorize(ctx, v.who, access.Watch{Target: entry.Target})
	return answerOf(err)
}

func answerOf(err error) answer {
	switch {
	case err == nil:
		return yes
	case problem.IsExpected(err):
		return no
	}
	return cannotTell
}

func (l *Lookout) identify(ctx context.Context, w watch.Watch) (access.Person, bool) {
	if l.Clock.Since(l.strangers[w.Creator.ID]) < strangerPause {
		return access.Person{}, false
	}
	person, err := l.People.Identify(ctx, w.Creator.ID, w.Channel)
	if err != nil {
		l.strangers[w.Creator.ID] = l.Clock.Now()
	}
	return person, err == nil
}
