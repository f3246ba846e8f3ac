package chaos

import (
	"strconv"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// These operations make timed changes that overlap, by two people, on objects that nobody else changes.

func (t *turn) borrowCounts() {
	for range 2 + t.dice.IntN(2) {
		if f := t.lent[t.dice.IntN(2)]; t.chance(25) {
			t.scaleGroup(t.lent, true)
		} else {
			t.borrow(f, t.value(f))
		}
		t.changePerson()
	}
}

// borrowBounds raises a minimum above the maximum that the autoscaler is to get back.
func (t *turn) borrowBounds() {
	t.borrow(t.lentBounds, strconv.Itoa(4+t.dice.IntN(3)))
	for range 1 + t.dice.IntN(2) {
		if t.changePerson(); t.chance(70) {
			t.borrow(t.lentBounds.with(keyMin), strconv.Itoa(2+t.dice.IntN(3)))
		} else {
			t.borrow(t.lentBounds, strconv.Itoa(3+t.dice.IntN(4)))
		}
	}
}

// borrow makes a timed change, and sometimes ends it early.
func (t *turn) borrow(f field, to string) {
	t.changeTo(f, to, t.chance(30), true)
	if q := t.requests[len(t.requests)-1]; t.chance(20) {
		card, ok := t.await(q.at, func(m slack.Message) bool { return q.isSubjectOf(m) && strings.Contains(m.String(), "[Revert now]") })
		if ok {
			t.click(t.seat, card, "Revert now")
		}
	}
}

func (t *turn) changePerson() {
	t.person = otherThan(t.person)
	t.seat = t.slack.As(t.person, t.channel)
}

// otherThan returns the other of the two people who may make changes.
func otherThan(person string) string {
	return map[string]string{slack.Alice: slack.Bob, slack.Bob: slack.Alice}[person]
}
