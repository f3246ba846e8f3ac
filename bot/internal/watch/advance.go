package watch

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const (
	// MuteFor is how long a mute lasts.
	MuteFor = time.Hour
	// Gather is how long a trouble waits for others that come with it, and for a change's own card to tell of it.
	Gather = 2 * time.Second
	// flapWindow is how long after its end a card comes back to life, in place of a new one.
	flapWindow = 15 * time.Minute
	// Troubles that come within burst of each other came together. After soloCards cards of their own, the rest share one.
	burst     = time.Minute
	soloCards = 2
	// claimLife is how long a replica has to post a card before another may.
	claimLife = 20 * time.Second
	// These keep a board well within a ConfigMap. Deploys leave room for troubles.
	mostCards       = 100
	mostDeployCards = 70
	mostTroubles    = 1200
)

// Sighting is how a workload stands now.
type Sighting struct {
	Target   actions.Target
	Verdict  health.Verdict
	Revision string
	// Settled is set if it has all its pods, of that revision.
	Settled       bool
	Ready, Wanted int32
	// Ending is set if it is Deleted or Unwatched, and nothing else is then known.
	Ending Ending
}

// Alarm is a trouble that a watch covers, and that has outlasted its [Patience].
type Alarm struct {
	Sighting
	// Began is its earliest sign, and Ripe is when it became worth a message.
	Began, Ripe time.Time
	// Told is set if the card of a change in this channel has told of it.
	Told bool
}

// News is what a channel's watches see at one moment.
type News struct {
	Now time.Time
	// Sightings has the workloads that are on the board. One that is missing cannot be told about now, and stays as it is.
	Sightings map[types.UID]Sighting
	Alarms    []Alarm
	// Deploys are recent ones, the latest of each workload.
	Deploys []Deploy
}

// Advance brings the board in line with the news. Given the same news again, it changes nothing.
func (b *Board) Advance(news News) {
	for _, deploy := range news.Deploys {
		b.addDeploy(news.Now, deploy)
	}
	for i := range b.Cards {
		b.Cards[i].follow(news)
	}
	b.Cards = slices.DeleteFunc(b.Cards, func(c Card) bool { return c.spent(news.Now) })
	b.raise(news.Now, news.Alarms)
	if len(b.Cards) == 0 {
		b.Cards = nil
	}
}

// spent reports whether there is no more use in keeping a card. A trouble that ended before it was posted is never told.
func (c Card) spent(now time.Time) bool {
	switch {
	case c.Live(), len(c.Owed) > 0 && c.Message != "", c.Muted(now):
		return false
	case c.Deploy == nil && c.Message == "" && (c.Silent || c.Claim.Replica == ""):
		return true
	}
	return now.Sub(c.Ended()) > flapWindow
}

// follow updates what the card already has.
func (c *Card) follow(news News) {
	for i, before := range c.Troubles {
		if seen, known := news.Sightings[before.Target.UID]; known && before.Ending == "" {
			t := &c.Troubles[i]
			// What another card has told of does not cover a further trouble.
			if t.follow(news.Now, seen); c.Silent && t.Code != before.Code {
				t.Ended, t.Ending = news.Now, Replaced
			}
			if *t != before {
				c.Edition++
			}
		}
	}
	if d := c.Deploy; d != nil && d.Ending == "" {
		if seen, known := news.Sightings[d.Target.UID]; known {
			c.followDeploy(news.Now, seen)
		}
	}
	if !c.MutedUntil.IsZero() && !c.Muted(news.Now) {
		c.MutedUntil, c.MutedBy = time.Time{}, change.Person{}
		if c.Edition++; len(c.Lasting()) > 0 {
			c.owe(news.Now, StillBroken)
		}
	}
}

func (t *Trouble) follow(now time.Time, seen Sighting) {
	verdict := seen.Verdict
	_, serious := Patience(verdict)
	// A verdict names only the worst, so that of a workload's pods hides its autoscaler's, and that of its autoscaler clears its pods.
	ofNeighbor, podsAreWell := t.Code.OfNeighbor(), verdict.Level == health.OK || verdict.Code.OfNeighbor()
	switch {
	case seen.Ending != "":
		t.Ended, t.Ending = now, seen.Ending
		return
	case verdict.Level == health.Unknown:
		return
	case serious && verdict.Code.OfNeighbor() == ofNeighbor:
		if verdict.Code != t.Code {
			t.Node = verdict.Node
		}
		t.Code, t.Mending = verdict.Code, false
	case ofNeighbor && verdict.Level.Unhealthy():
		return
	case ofNeighbor, verdict.Level == health.OK, seen.Settled && (podsAreWell || verdict.Level == health.Limited && !lingers(verdict.Code)):
		t.Ended, t.Ending, t.Mending = now, Recovered, false
	case podsAreWell || verdict.Level == health.Progressing:
		t.Mending = true
	}
	t.Revision = seen.Revision
}

// lingers reports whether a verdict that is not serious may be the first sign of the trouble's return.
func lingers(code health.Code) bool {
	return code == health.Crashed || code == health.OutOfMemory || code == health.RunRetrying
}

func (c *Card) followDeploy(now time.Time, seen Sighting) {
	d, verdict := c.Deploy, seen.Verdict
	waits := verdict.Code == health.RolloutWaits || verdict.Code == health.AwaitsDeletion
	switch {
	case seen.Ending != "":
		d.Ending = seen.Ending
	case verdict.Level == health.Unknown:
		return
	case seen.Revision != d.Revision:
		d.Ending = Replaced
	case seen.Settled && (verdict.Level == health.OK || verdict.Code.OfNeighbor()):
		d.Ending, d.Ready, d.Wanted = Recovered, seen.Ready, seen.Wanted
	case waits == d.Waits:
		return
	}
	d.Waits = waits && d.Ending == ""
	c.Edition++
	if d.Ending == "" {
		return
	}
	// Whoever has heard that it failed knows why it was replaced.
	if d.Ended = now; len(d.Awaited) > 0 && d.Ending != Unwatched && (d.Ending == Recovered || len(c.Troubles) == 0) {
		c.owe(now, DeployEnded)
	}
}

func (c *Card) owe(now time.Time, notice Notice) {
	if !c.Silent && !c.Muted(now) && !slices.Contains(c.Owed, notice) {
		c.Owed = append(c.Owed, notice)
	}
}

func (b *Board) addDeploy(now time.Time, deploy Deploy) {
	for _, c := range slices.Backward(b.Cards) {
		if c.Deploy != nil && c.Deploy.Target.UID == deploy.Target.UID {
			if c.Deploy.Revision == deploy.Revision {
				return
			}
			break
		}
	}
	deploy.Awaited = slices.DeleteFunc(slices.Clone(deploy.Awaited), func(awaiter Awaiter) bool { return b.Serves(awaiter.Watch) })
	if b.makeRoom(mostDeployCards) || len(deploy.Awaited) > 0 {
		b.open(now, deploy.Target, Card{Deploy: &deploy})
	}
}

// Serves reports whether the board has the deploy that a watch was waiting for.
func (b *Board) Serves(watch string) bool {
	return slices.ContainsFunc(b.Cards, func(c Card) bool { return c.Awaits(watch) })
}

// Awaits reports whether the card is of the deploy that a watch was waiting for.
func (c Card) Awaits(watch string) bool {
	return c.Deploy != nil && slices.ContainsFunc(c.Deploy.Awaited, func(awaiter Awaiter) bool { return awaiter.Watch == watch })
}

// makeRoom forgets old cards that have ended until there are fewer than so many, and reports whether there are.
func (b *Board) makeRoom(most int) bool {
	for len(b.Cards) >= most {
		i := slices.IndexFunc(b.Cards, func(c Card) bool { return !c.Live() && len(c.Owed) == 0 && c.MutedUntil.IsZero() && c.Message != "" })
		if i < 0 {
			return false
		}
		b.Cards = slices.Delete(b.Cards, i, i+1)
	}
	return true
}

func (b *Board) open(now time.Time, about actions.Target, card Card) *Card {
	card.ID, card.Opened = change.ID(fmt.Sprint(b.Channel, about.UID, now.UnixNano(), len(b.Cards))), now
	b.Cards = append(b.Cards, card)
	return &b.Cards[len(b.Cards)-1]
}
