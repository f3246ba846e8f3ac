package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Investigate is the callback id of the app's message shortcut.
const Investigate = "investigate"

// AppMessage is what another app, such as Alertmanager, sends to an incoming webhook.
type AppMessage struct {
	Username    string            `json:"username"`
	Text        string            `json:"text,omitempty"`
	Blocks      json.RawMessage   `json:"blocks,omitempty"`
	Attachments []json.RawMessage `json:"attachments,omitempty"`
}

// attachment holds the parts of a legacy attachment that a person sees.
type attachment struct {
	Pretext, Title, Text, Footer string
	Fields                       []struct{ Title, Value string }
	Blocks                       json.RawMessage
}

// PostAsApp posts the JSON of an [AppMessage] to a channel. The app under test does not hear of it.
func (s *Server) PostAsApp(channelID string, payload []byte) (Message, error) {
	var posted AppMessage
	if err := json.Unmarshal(payload, &posted); err != nil || posted.Username == "" {
		return Message{}, errors.Join(errors.New("an app's message is a JSON object with a username"), err)
	}
	defer s.edit()()
	c := s.channel(channelID)
	if c == nil {
		return Message{}, fmt.Errorf("no channel has the ID %q", channelID)
	}
	blocks := s.shownBlocks(posted.Text, posted.Blocks)
	for _, raw := range posted.Attachments {
		var a attachment
		if err := json.Unmarshal(raw, &a); err != nil {
			return Message{}, fmt.Errorf("an attachment: %w", err)
		}
		lines := []string{a.Pretext, a.Title, a.Text}
		for _, field := range a.Fields {
			lines = append(lines, field.Title+": "+field.Value)
		}
		lines = slices.DeleteFunc(append(lines, a.Footer), func(line string) bool { return line == "" })
		blocks = append(blocks, s.shownBlocks(strings.Join(lines, "\n"), a.Blocks)...)
	}
	content, author := s.newContent(posted.Text, false, blocks), "B07"+strings.ToUpper(posted.Username)
	content.posted, s.names[author] = &posted, posted.Username
	return s.post(c, Message{User: author, Content: content}), nil
}

// shownBlocks draws another app's blocks, or its text if it has none. It is not held to the stand-in's rules.
func (s *Server) shownBlocks(text string, raw json.RawMessage) []blockkit.Block {
	if raw != nil {
		blocks, _ := blockkit.ParseBlocks(raw, s.names)
		return blocks
	}
	if text == "" {
		return nil
	}
	return []blockkit.Block{{Type: blockkit.Section, Texts: []blockkit.Text{blockkit.ParseMrkdwn(text, true, s.names)}}}
}

type wireShortcut struct {
	Type        string     `json:"type"`
	Token       string     `json:"token"`
	ActionTS    string     `json:"action_ts"`
	Team        wireRef    `json:"team"`
	User        wireActor  `json:"user"`
	Channel     wireRef    `json:"channel"`
	CallbackID  string     `json:"callback_id"`
	TriggerID   string     `json:"trigger_id"`
	ResponseURL string     `json:"response_url"`
	MessageTS   string     `json:"message_ts"`
	Message     wirePicked `json:"message"`
}

// wirePicked is the message of a shortcut. An app's has no user, and may have no text.
type wirePicked struct {
	Type     string `json:"type"`
	User     string `json:"user,omitempty"`
	BotID    string `json:"bot_id,omitempty"`
	TS       string `json:"ts"`
	ThreadTS string `json:"thread_ts,omitempty"`
	AppMessage
}

// Shortcut picks one of the app's shortcuts, by its callback id, from the menu of a message.
func (s Seat) Shortcut(ctx context.Context, on Message, callbackID string) (Delivery, error) {
	server := s.server
	return server.send(ctx, func() (parcel, error) {
		person, c, err := s.locate()
		switch {
		case err != nil:
			return parcel{}, err
		case on.Ephemeral():
			return parcel{}, errors.New("an ephemeral message has no shortcuts")
		case person.TeamID == OtherTeamID:
			return parcel{}, errors.New("shortcuts are not available to people from another organisation")
		}
		picked := wirePicked{Type: "message", User: on.User, TS: on.TS, ThreadTS: on.ThreadTS}
		picked.Text, picked.Blocks = on.Text, encode(rawBlocks(on.Blocks))
		if on.posted != nil {
			picked.User, picked.BotID, picked.AppMessage = "", on.User, *on.posted
		}
		if c.hasReplies(on.TS) {
			picked.ThreadTS = on.TS
		}
		shortcut := wireShortcut{
			Type: "message_action", Token: verificationToken, ActionTS: server.timestamp(), Team: wireRef{ID: TeamID, Domain: teamDomain},
			User:    wireActor{ID: person.ID, Username: person.Name, Name: person.Name, TeamID: person.TeamID},
			Channel: wireRef{ID: c.ID, Name: c.Name}, CallbackID: callbackID, MessageTS: on.TS, Message: picked,
			TriggerID: server.issueTrigger(s.place, ""),
		}
		shortcut.ResponseURL = server.issueResponseURL(s.place, "", shortcut.TriggerID)
		return parcel{kind: "interactive", about: "the shortcut " + callbackID, payload: encode(shortcut), trigger: shortcut.TriggerID}, nil
	})
}
