package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A place is a person in a channel.
type place struct{ userID, channelID string }

// Seat is a person looking at a channel. Each seat has its own stack of modals,
// as a window would. Its actions return once the app has acknowledged them.
type Seat struct {
	server *Server
	place
}

// As seats a person in a channel, both given by ID.
func (s *Server) As(userID, channelID string) Seat {
	return Seat{server: s, place: place{userID: userID, channelID: channelID}}
}

// An Option varies what a person does.
type Option func(*gesture)

type gesture struct {
	raw      bool
	threadTS string
	value    *string
	near     string
	nth      int
	blockID  string
	actionID string
}

func newGesture(options []Option) gesture {
	var g gesture
	for _, option := range options {
		option(&g)
	}
	return g
}

// Raw skips what Slack does first: text reaches the app exactly as given, a
// form is submitted unchecked, and an outsider's command gets through.
func Raw() Option { return func(g *gesture) { g.raw = true } }

// InThread says something in the thread of the message with this TS.
func InThread(ts string) Option { return func(g *gesture) { g.threadTS = ts } }

// WithValue sends this value in place of the button's or option's own.
func WithValue(value string) Option { return func(g *gesture) { g.value = &value } }

// Near picks, among controls with one label, the first at or after this text.
func Near(text string) Option { return func(g *gesture) { g.near = text } }

// Nth picks among controls with one label, counting from 1.
func Nth(n int) Option { return func(g *gesture) { g.nth = n } }

// ByID picks a control by its IDs, whatever its label.
func ByID(blockID, actionID string) Option {
	return func(g *gesture) { g.blockID, g.actionID = blockID, actionID }
}

// locate resolves the seat, under the lock.
func (s Seat) locate() (Person, *channel, error) {
	person, known := s.server.person(s.userID)
	c := s.server.channel(s.channelID)
	switch {
	case !known:
		return person, nil, fmt.Errorf("no person has the ID %q", s.userID)
	case c == nil:
		return person, nil, fmt.Errorf("no channel has the ID %q", s.channelID)
	case !c.includes(s.userID):
		return person, nil, fmt.Errorf("%s is not in #%s", person.Name, c.Name)
	}
	return person, c, nil
}

// Messages returns what the person sees, oldest first: the channel, its
// threads and their own ephemeral messages.
func (s Seat) Messages() []Message {
	return slices.DeleteFunc(s.server.Messages(s.channelID), func(m Message) bool {
		return m.Ephemeral() && m.OnlyFor != s.userID
	})
}

// Thread returns the replies that the person sees under a message.
func (s Seat) Thread(ts string) []Message {
	return slices.DeleteFunc(s.Messages(), func(m Message) bool { return m.ThreadTS != ts })
}

// Modal returns the modal on top, if one is open.
func (s Seat) Modal() (Modal, bool) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if top, err := s.top(); err == nil {
		return *top, true
	}
	return Modal{}, false
}

// Find returns the bot's newest message that shows all the texts.
func (s Seat) Find(texts ...string) (Message, bool) {
	for _, m := range slices.Backward(s.Messages()) {
		if m.User == BotUser && containsAll(m.String(), texts) {
			return m, true
		}
	}
	return Message{}, false
}

// WaitMessage waits until Find succeeds. Its error shows what is there instead.
func (s Seat) WaitMessage(ctx context.Context, texts ...string) (Message, error) {
	return waitFor(ctx, s, "message", texts, func() (Message, bool) { return s.Find(texts...) })
}

// WaitModal waits for a modal that shows all the texts.
func (s Seat) WaitModal(ctx context.Context, texts ...string) (Modal, error) {
	return waitFor(ctx, s, "modal", texts, func() (Modal, bool) {
		m, open := s.Modal()
		return m, open && containsAll(m.String(), texts)
	})
}

func waitFor[T any](ctx context.Context, s Seat, what string, texts []string, find func() (T, bool)) (T, error) {
	var found T
	err := s.server.Wait(ctx, func() (ok bool) {
		found, ok = find()
		return ok
	})
	if err != nil {
		return found, fmt.Errorf("no %s shows %q: %w\n%s\nviolations: %v", what, texts, err, s.Screen(), s.server.Violations())
	}
	return found, nil
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// Screen renders all that the person sees, with no timestamps or IDs.
func (s Seat) Screen() string {
	var b strings.Builder
	for _, m := range s.Messages() {
		b.WriteString("== " + s.server.Name(m.User))
		if m.ThreadTS != "" {
			b.WriteString(" (in thread)")
		}
		if m.Ephemeral() {
			b.WriteString(" (only visible to you)")
		}
		b.WriteString("\n" + m.String() + "\n")
	}
	if m, open := s.Modal(); open {
		b.WriteString("== modal\n" + m.String() + "\n")
	}
	return b.String()
}
