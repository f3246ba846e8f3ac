package realnode

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const glance = 250 * time.Millisecond

// person talks to the bot for one test, which logs what they read.
type person struct {
	t     *testing.T
	seat  slack.Seat
	acted time.Time
}

func (s *site) as(t *testing.T, user string) *person {
	return &person{t: t, seat: s.slack.As(user, channel)}
}

func (p *person) say(line string) {
	p.t.Helper()
	p.t.Log(">", line)
	p.act(func() error {
		_, err := p.seat.Command(p.t.Context(), line)
		return err
	})
}

// act tries again when Slack reports that the bot did not answer. A busy host can stall the whole machine for a minute.
func (p *person) act(gesture func() error) {
	p.t.Helper()
	p.acted = time.Now()
	eventually(p.t, time.Second, func() error {
		err := gesture()
		if errors.Is(err, slack.ErrNoAck) || errors.Is(err, slack.ErrNotConnected) {
			p.t.Logf("trying again after %v", err)
			return err
		}
		check(p.t, err)
		return nil
	})
}

// click waits for a message with the button and the texts, and presses it.
func (p *person) click(label string, texts ...string) {
	p.t.Helper()
	message := p.expect(append(texts, "["+label+"]")...)
	p.act(func() error {
		_, err := p.seat.Click(p.t.Context(), message, label)
		return err
	})
}

// submit waits for a modal with the button, and presses it.
func (p *person) submit(label string) {
	p.t.Helper()
	eventually(p.t, glance, func() error {
		if modal, open := p.seat.Modal(); !open || !strings.Contains(modal.String(), "["+label+"]") {
			return fmt.Errorf("no modal has the button %s:\n%s", label, p.seat.Screen())
		}
		return nil
	})
	p.act(func() error {
		_, err := p.seat.Submit(p.t.Context())
		return err
	})
}

// expect waits for a message with all the texts.
func (p *person) expect(texts ...string) slack.Message {
	p.t.Helper()
	return p.await(fmt.Sprintf("shows %q", texts), func(m slack.Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.String(), text) })
	})
}

// await waits for a message that passes, which the bot has posted or edited since the person last acted.
func (p *person) await(what string, passes func(slack.Message) bool) (found slack.Message) {
	p.t.Helper()
	eventually(p.t, glance, func() error {
		fresh := slices.DeleteFunc(p.seat.Messages(), func(m slack.Message) bool { return m.At.Before(p.acted) })
		for _, m := range slices.Backward(fresh) {
			if passes(m) {
				found = m
				return nil
			}
		}
		return fmt.Errorf("no message %s, among:\n%s", what, fresh)
	})
	p.t.Log(found)
	return found
}
