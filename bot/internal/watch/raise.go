package watch

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/health"
)

// place is where on the board a workload's latest trouble of one sort is.
type place struct{ card, trouble int }

// sort tells the troubles of a workload's pods from those of its autoscaler or its sync. It can have a card for each.
type sort struct {
	uid        types.UID
	ofNeighbor bool
}

func (b *Board) places() map[sort]place {
	places := map[sort]place{}
	for i, c := range b.Cards {
		for j, t := range c.Troubles {
			key := sort{t.Target.UID, t.Code.OfNeighbor()}
			if earlier, known := places[key]; !known || b.Cards[earlier.card].Troubles[earlier.trouble].Ending != "" {
				places[key] = place{i, j}
			}
		}
	}
	return places
}

// raise finds each alarm a card, with as few new messages as will do.
func (b *Board) raise(now time.Time, alarms []Alarm) {
	places := b.places()
	room := mostTroubles - len(places)
	var fresh []Alarm
	for _, alarm := range alarms {
		if at, known := places[sort{alarm.Target.UID, alarm.Verdict.Code.OfNeighbor()}]; known && b.Cards[at.card].keeps(now, at.trouble, alarm) {
			continue
		}
		if room--; room >= 0 {
			fresh = append(fresh, alarm)
		}
	}
	fresh = slices.DeleteFunc(fresh, func(alarm Alarm) bool { return b.blameDeploy(now, alarm) })
	if !slices.ContainsFunc(fresh, func(alarm Alarm) bool { return now.Sub(alarm.Ripe) >= Gather }) {
		return
	}
	fresh = slices.DeleteFunc(fresh, func(alarm Alarm) bool {
		if alarm.Told && b.makeRoom(mostCards) {
			b.open(now, alarm.Target, Card{Silent: true}).take(now, alarm)
		}
		return alarm.Told
	})
	fresh = slices.DeleteFunc(fresh, func(alarm Alarm) bool { return b.join(now, alarm) })
	if len(fresh) == 0 {
		return
	}
	recent := 0
	for _, c := range b.Cards {
		if c.Deploy == nil && !c.Silent && len(c.Lasting()) > 0 && now.Sub(c.Opened) < burst {
			recent++
		}
	}
	// A board that is full of live cards gets one more, which takes in all that follows for as long as that keeps coming.
	full := !b.makeRoom(mostCards)
	card := b.open(now, fresh[0].Target, Card{Many: len(fresh) > 1 || recent >= soloCards || full})
	for _, alarm := range fresh {
		card.take(now, alarm)
	}
}

// keeps reports whether the alarm belongs to one of the card's troubles: one that lasts, or one that it brings back. A new revision makes
// a new trouble, unless the card is muted.
func (c *Card) keeps(now time.Time, index int, alarm Alarm) bool {
	t := &c.Troubles[index]
	flaps := t.Ending == Recovered && t.Revision == alarm.Revision && now.Sub(t.Ended) < flapWindow && !c.Silent
	if t.Ending == "" || !flaps && !c.Muted(now) {
		return t.Ending == ""
	}
	told := slices.ContainsFunc(c.Troubles, func(other Trouble) bool { return other.Relapses > 0 || other.Ending == "" })
	t.Code, t.Node, t.Revision, t.Ended, t.Ending = alarm.Verdict.Code, alarm.Verdict.Node, alarm.Revision, time.Time{}, ""
	t.Relapses++
	if c.Edition++; !told {
		c.owe(now, BrokenAgain)
	}
	return true
}

func (c *Card) take(now time.Time, alarm Alarm) {
	c.Troubles = append(c.Troubles, Trouble{
		Target: alarm.Target, Code: alarm.Verdict.Code, Node: alarm.Verdict.Node, BrokeAt: alarm.Revision, Revision: alarm.Revision,
		Began: alarm.Began, Joined: now,
	})
	c.Edition++
}

// blameDeploy puts a trouble on the card of the deploy that brought it, if there is one.
func (b *Board) blameDeploy(now time.Time, alarm Alarm) bool {
	for i := len(b.Cards) - 1; i >= 0 && !alarm.Verdict.Code.OfNeighbor(); i-- {
		c := &b.Cards[i]
		d := c.Deploy
		if d == nil || d.Target.UID != alarm.Target.UID || d.Revision != alarm.Revision || len(c.Troubles) > 0 || c.Silent {
			continue
		}
		// A node that fails after a deploy has landed is no failure of the deploy's.
		if d.Ending == "" || d.Ending == Recovered && alarm.Verdict.Code != health.NodeLost {
			d.Ended, d.Ending, d.Waits = time.Time{}, "", false
			c.take(now, alarm)
			c.Owed = slices.DeleteFunc(c.Owed, func(notice Notice) bool { return notice == DeployEnded })
			c.owe(now, DeployFailed)
			return true
		}
	}
	return false
}

// join adds a trouble to the live card of those that it came with, if there is one. A muted card takes in none: nobody has muted that one.
func (b *Board) join(now time.Time, alarm Alarm) bool {
	for i := range b.Cards {
		c := &b.Cards[i]
		together := func(t Trouble) bool {
			lostWith := t.Code == health.NodeLost && t.Node == alarm.Verdict.Node
			return t.Ending == "" && (now.Sub(t.Joined) < burst || t.Began.Sub(alarm.Began).Abs() < burst || lostWith)
		}
		if c.Many && !c.Silent && !c.Muted(now) && slices.ContainsFunc(c.Troubles, together) {
			c.take(now, alarm)
			return true
		}
	}
	return false
}
