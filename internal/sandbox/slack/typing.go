package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Slack links whatever looks like an address. It knows every top-level domain;
// these are the ones likely in the name of a workload or an image.
const hostPattern = `(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|app|co|ai|sh|cloud|info|us|uk|de)\b`

var linkable = regexp.MustCompile(`(?i)\b(?:(https?://\S+)|([\w.+-]+@` + hostPattern + `)|` + hostPattern + `(?:/\S*)?)`)

// Command runs a slash command, such as "/scale web 5".
func (s Seat) Command(ctx context.Context, line string, options ...Option) (Delivery, error) {
	g, server := newGesture(options), s.server
	name, text := line, ""
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		name, text = line[:i], strings.TrimLeftFunc(line[i:], unicode.IsSpace)
	}
	if !g.raw {
		text = blockkit.Escape(text)
	}
	return server.send(ctx, func() (parcel, error) {
		person, c, err := s.locate()
		switch {
		case err != nil:
			return parcel{}, err
		case !strings.HasPrefix(name, "/") || !server.hasScope("commands"),
			server.opts.Commands != nil && !slices.Contains(server.opts.Commands, name):
			return parcel{}, fmt.Errorf("%s is not a valid command", name)
		case g.threadTS != "":
			return parcel{}, fmt.Errorf("%s is not supported in threads; mention @%s instead", name, BotName)
		case person.TeamID != TeamID && !g.raw:
			return parcel{}, fmt.Errorf("%s is not available to people from another organisation", name)
		}
		command := wireCommand{
			Token: verificationToken, TeamID: person.TeamID, TeamDomain: teamDomain, ChannelID: c.ID, ChannelName: c.Name,
			UserID: person.ID, UserName: person.Name, Command: name, Text: text, AppID: AppID, IsEnterpriseInstall: "false",
			TriggerID: server.issueTrigger(s.place, ""),
		}
		command.ResponseURL = server.issueResponseURL(s.place, "", command.TriggerID)
		return parcel{
			kind: "slash_commands", about: line, payload: encode(command), trigger: command.TriggerID,
			onAck: func(payload json.RawMessage) bool { return payload == nil || s.showAck(c, name+" "+text, payload) },
		}, nil
	})
}

// showAck posts the message in a command's ack.
func (s Seat) showAck(c *channel, typed string, payload json.RawMessage) bool {
	args, err := jsonArguments(payload)
	if err != nil {
		s.server.violate(RuleAckContent, "the ack for %s: %v", typed, err)
		return false
	}
	if args["response_type"] == "in_channel" {
		s.server.post(c, Message{User: s.userID, Content: s.server.newContent(typed, false, nil)})
		if args["text"] == "" && args["blocks"] == "" {
			return true
		}
	}
	return s.server.respond(&responseURL{place: s.place}, request{method: "the ack for " + typed, args: args}) == nil
}

// Said is a person's message, and the first delivery of the event it raised.
type Said struct {
	Message
	Delivery Delivery

	event parcel
}

// Mention says "@deckhand " and then text.
func (s Seat) Mention(ctx context.Context, text string, options ...Option) (Said, error) {
	return s.Say(ctx, mentionPrefix(options)+text, options...)
}

func mentionPrefix(options []Option) string {
	if newGesture(options).raw {
		return "<@" + BotUser + "> "
	}
	return "@" + BotName + " "
}

// Say posts a message. The app hears of it only if it mentions the bot in a
// channel that the bot is in. After an error the event is still retried.
func (s Seat) Say(ctx context.Context, text string, options ...Option) (Said, error) {
	g := newGesture(options)
	return s.publish(ctx, func(c *channel) (Message, error) {
		return s.server.post(c, Message{User: s.userID, ThreadTS: g.threadTS, Content: s.typed(text, g)}), nil
	})
}

// Edit rewrites a mention to "@deckhand " and then text. The app gets a new
// event for the same message.
func (s Seat) Edit(ctx context.Context, said Said, text string, options ...Option) (Said, error) {
	return s.publish(ctx, func(c *channel) (Message, error) {
		m, ok := c.current(said.TS)
		if !ok || m.User != s.userID {
			return m, errors.New("people can edit only their own messages")
		}
		m.Content = s.typed(mentionPrefix(options)+text, newGesture(options))
		return c.revise(m), nil
	})
}

// Redeliver sends a mention's event again, as a retry.
func (s Seat) Redeliver(ctx context.Context, said Said) (Delivery, error) {
	return s.server.send(ctx, func() (parcel, error) {
		if said.event.retry == nil {
			return parcel{}, errors.New("the message raised no event")
		}
		said.event.retry = &retry{Attempt: 1, Reason: "timeout"}
		return said.event, nil
	})
}

func (s Seat) publish(ctx context.Context, write func(*channel) (Message, error)) (Said, error) {
	var said Said
	delivery, err := s.server.send(ctx, func() (parcel, error) {
		person, c, err := s.locate()
		if err != nil {
			return parcel{}, err
		}
		said.Message, err = write(c)
		if err != nil {
			return parcel{}, err
		}
		if c.HasBot && s.server.hasScope("app_mentions:read") && slices.Contains(said.Mentions.Users, BotUser) {
			said.event = s.server.mentionEvent(person, c, said.Message)
		}
		return said.event, nil
	})
	said.Delivery = delivery
	return said, err
}

// typed turns what a person types into what Slack stores.
func (s Seat) typed(text string, g gesture) Content {
	if !g.raw {
		text = s.server.names.LinkNames(linkify(blockkit.Escape(text)))
	}
	return s.server.newContent(text, false, nil)
}

func linkify(text string) string {
	return linkable.ReplaceAllStringFunc(text, func(match string) string {
		switch parts := linkable.FindStringSubmatch(match); {
		case parts[1] != "":
			return "<" + match + ">"
		case parts[2] != "":
			return "<mailto:" + match + "|" + match + ">"
		}
		return "<http://" + match + "|" + match + ">"
	})
}

func (s *Server) mentionEvent(author Person, c *channel, m Message) parcel {
	parent, _ := c.current(m.ThreadTS)
	mention := wireMention{
		Type: "app_mention", User: author.ID, ClientMsgID: "typed-" + m.TS, Text: m.Text, Team: author.TeamID,
		TS: m.TS, ThreadTS: m.ThreadTS, ParentUserID: parent.User, Blocks: richText(m.Body), Channel: c.ID, EventTS: m.TS,
	}
	if c.ExtShared {
		mention.UserTeam = author.TeamID
	}
	if author.IsBot {
		mention.BotID = "B" + author.ID[1:]
	}
	if m.Version > 1 {
		mention.Edited = &wireEdit{User: author.ID, TS: s.timestamp()}
	}
	return parcel{kind: "events_api", about: m.String(), retry: &retry{}, payload: encode(wireEvent{
		Token: verificationToken, TeamID: TeamID, AppID: AppID, Event: mention, Type: "event_callback",
		EventID: fmt.Sprintf("Ev%010d", s.next()), EventTime: s.opts.Now().Unix(),
		Authorizations: []wireAuthorization{{TeamID: TeamID, UserID: BotUser, IsBot: true}},
		IsExtShared:    c.ExtShared, EventContext: "4-stand-in",
	})}
}
