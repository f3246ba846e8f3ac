package lookout

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

// outagePatience is how long a cluster may be away before its channels hear of it. An API server's restart takes less.
const outagePatience = 30 * time.Second

// outage is what the channels have been told of the cluster's absence. The cluster cannot store that, so it is in memory, and only the
// replica that was first when the cluster last answered speaks.
type outage struct {
	wasFirst bool
	// began is zero while the cluster answers, and ended is when it last came back.
	began, ended time.Time
	// messages is by channel. They are used again for an outage that follows soon.
	messages map[string]string
	// told has the channels whose message says how things are now, and lasted is how long the last outage that was told of did.
	told   map[string]bool
	lasted time.Duration
}

// outageFlaps is how soon after one outage the next shares its message.
const outageFlaps = 15 * time.Minute

// noteOutage tells each watching channel once that the cluster is away, and later that it is back.
func (l *Lookout) noteOutage(ctx context.Context, watches []watch.Watch) {
	o, now, away := &l.outage, l.Clock.Now(), l.Outage() != nil
	switch {
	case away && o.began.IsZero():
		if o.began, o.told = now, map[string]bool{}; now.Sub(o.ended) > outageFlaps {
			o.messages = map[string]string{}
		}
	case !away && !o.began.IsZero():
		if len(o.told) > 0 {
			o.ended, o.lasted = now, now.Sub(o.began)
		}
		o.began, o.told = time.Time{}, map[string]bool{}
	case !away:
		o.wasFirst = l.Ready() && l.IsFirst()
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if !away {
		for channel := range o.messages {
			l.tellOfOutage(ctx, channel, report.ClusterBack(l.Scene(), o.ended, o.lasted))
		}
		return
	}
	for _, w := range watches {
		if !o.wasFirst || now.Sub(o.began) < outagePatience || o.told[w.Channel] || !w.InForce(now) {
			continue
		}
		if person, known := l.identify(ctx, w); known && l.Gate.Knows(person) == nil {
			l.tellOfOutage(ctx, w.Channel, report.ClusterAway(l.Scene(), o.began))
		}
	}
}

func (l *Lookout) tellOfOutage(ctx context.Context, channel string, message view.Message) {
	o, to := &l.outage, chat.Place{Channel: channel}
	if o.told[channel] {
		return
	}
	var err error
	if posted := o.messages[channel]; posted != "" {
		_, err = l.Slack.Edit(ctx, to, posted, chat.Verdict, func() chat.Public { return l.public(message) })
	} else if posted, err = l.Slack.Post(ctx, to, l.public(message)); err == nil {
		o.messages[channel] = posted
	}
	if o.told[channel] = err == nil || chat.IsPermanent(err); err != nil {
		l.Log.Warn("cannot tell a channel of an outage", "channel", channel, "error", err)
	}
}
