package slack

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Message is one version of a message.
type Message struct {
	Channel string
	TS      string
	// ThreadTS is the parent's TS, for a reply.
	ThreadTS string
	// User is the author: BotUser, a person, or another app.
	User string
	// OnlyFor is the one person who sees an ephemeral message.
	OnlyFor string
	Content

	// Version counts from 1, and At is when this version arrived.
	Version int
	At      time.Time
	Deleted bool
	// Pings is who was notified when the message was posted. Edits and
	// ephemeral messages notify nobody; Mentions covers those too.
	Pings blockkit.Mentions
}

// Content is what a message says.
type Content struct {
	// Text is the top-level text as sent. With blocks, only notifications show it.
	Text string
	// Body is Text, parsed.
	Body   blockkit.Text
	Blocks []blockkit.Block
	// Mentions is whom this version names with live markup.
	Mentions blockkit.Mentions
	Metadata json.RawMessage

	rendered string
	// posted is the message as another app sent it.
	posted *AppMessage
}

// String is what a person reads, in the form of blockkit.Render.
func (c Content) String() string { return c.rendered }

// Ephemeral reports whether only one person sees the message.
func (m Message) Ephemeral() bool { return m.OnlyFor != "" }

// FromApp reports whether the bot or another app wrote the message.
func (m Message) FromApp() bool { return m.User == BotUser || m.posted != nil }

func (s *Server) newContent(text string, linkNames bool, blocks []blockkit.Block) Content {
	c := Content{Text: text, Body: blockkit.ParseMrkdwn(text, !linkNames, s.names), Blocks: blocks}
	c.Mentions = blockkit.MentionsIn(c.Body, blocks)
	c.rendered = c.Body.String()
	if len(blocks) > 0 {
		c.rendered = blockkit.Render(blocks, blockkit.Form{})
	}
	return c
}

// post adds a message. Like Slack, it files a reply to a reply under the
// parent, and a reply to nothing in the channel.
func (s *Server) post(c *channel, m Message) Message {
	parent, ok := c.current(m.ThreadTS)
	switch {
	case !ok || parent.Ephemeral():
		m.ThreadTS = ""
	case parent.ThreadTS != "":
		m.ThreadTS = parent.ThreadTS
	}
	m.Channel, m.TS, m.Version, m.At = c.ID, s.timestamp(), 1, time.Now()
	if !m.Ephemeral() {
		m.Pings = m.Mentions
	} else if m.ThreadTS != "" && !c.hasReplies(m.ThreadTS) {
		s.violate(RuleVisibility, "nobody sees an ephemeral message in a thread that has no replies: %.80q", m)
		return m
	}
	c.byTS[m.TS] = len(c.posts)
	c.posts = append(c.posts, []Message{m})
	return m
}

// revise stores m as the next version of its message.
func (c *channel) revise(m Message) Message {
	i := c.byTS[m.TS]
	m.Version, m.At = len(c.posts[i])+1, time.Now()
	c.posts[i] = append(c.posts[i], m)
	return m
}

func (c *channel) current(ts string) (Message, bool) {
	i, ok := c.byTS[ts]
	if !ok {
		return Message{}, false
	}
	m := c.posts[i][len(c.posts[i])-1]
	return m, !m.Deleted
}

func (c *channel) hasReplies(ts string) bool {
	return slices.ContainsFunc(c.posts, func(versions []Message) bool {
		m := versions[len(versions)-1]
		return m.ThreadTS == ts && !m.Ephemeral() && !m.Deleted
	})
}

// Messages returns a channel's messages as they are now, oldest first, with
// thread replies and everybody's ephemeral messages.
func (s *Server) Messages(channelID string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.channel(channelID)
	if c == nil {
		return nil
	}
	messages := make([]Message, 0, len(c.posts))
	for _, versions := range c.posts {
		if m := versions[len(versions)-1]; !m.Deleted {
			messages = append(messages, m)
		}
	}
	return messages
}

// Versions returns every version of a message, oldest first. The last version
// of a deleted message has Deleted set.
func (s *Server) Versions(m Message) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.channel(m.Channel); c != nil {
		if i, ok := c.byTS[m.TS]; ok {
			return slices.Clone(c.posts[i])
		}
	}
	return nil
}

// Latest returns the newest version of a message.
func (s *Server) Latest(m Message) Message {
	if versions := s.Versions(m); len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return m
}
