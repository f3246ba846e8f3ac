package slack

import (
	"encoding/json"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// The payloads below have the shapes in testdata/envelopes. A pointer or raw
// message without omitempty is a field that Slack sends as null.

const verificationToken = "stand-in-verification-token"

type wireCommand struct {
	Token               string `json:"token"`
	TeamID              string `json:"team_id"`
	TeamDomain          string `json:"team_domain"`
	ChannelID           string `json:"channel_id"`
	ChannelName         string `json:"channel_name"`
	UserID              string `json:"user_id"`
	UserName            string `json:"user_name"`
	Command             string `json:"command"`
	Text                string `json:"text"`
	AppID               string `json:"api_app_id"`
	IsEnterpriseInstall string `json:"is_enterprise_install"`
	ResponseURL         string `json:"response_url"`
	TriggerID           string `json:"trigger_id"`
}

type wireInteraction struct {
	Type                string          `json:"type"`
	User                wireActor       `json:"user"`
	AppID               string          `json:"api_app_id"`
	Token               string          `json:"token"`
	Team                wireRef         `json:"team"`
	Enterprise          json.RawMessage `json:"enterprise"`
	IsEnterpriseInstall bool            `json:"is_enterprise_install"`
	Container           wireContainer   `json:"container,omitzero"`
	TriggerID           string          `json:"trigger_id,omitempty"`
	Channel             wireRef         `json:"channel,omitzero"`
	Message             *wireMessage    `json:"message,omitempty"`
	View                *wireView       `json:"view,omitempty"`
	State               *wireState      `json:"state,omitempty"`
	ResponseURL         string          `json:"response_url,omitempty"`
	ResponseURLs        []string        `json:"response_urls,omitzero"`
	Actions             []wireAction    `json:"actions,omitempty"`
	ActionID            string          `json:"action_id,omitempty"`
	BlockID             string          `json:"block_id,omitempty"`
	Value               *string         `json:"value,omitempty"`
	IsCleared           *bool           `json:"is_cleared,omitempty"`
}

type wireActor struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Name     string `json:"name"`
	TeamID   string `json:"team_id"`
}

type wireRef struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Domain string `json:"domain,omitempty"`
}

type wireContainer struct {
	Type        string `json:"type"`
	ViewID      string `json:"view_id,omitempty"`
	MessageTS   string `json:"message_ts,omitempty"`
	ThreadTS    string `json:"thread_ts,omitempty"`
	ChannelID   string `json:"channel_id,omitempty"`
	IsEphemeral *bool  `json:"is_ephemeral,omitempty"`
}

type wireMessage struct {
	Type     string            `json:"type"`
	User     string            `json:"user"`
	BotID    string            `json:"bot_id"`
	AppID    string            `json:"app_id"`
	Team     string            `json:"team"`
	TS       string            `json:"ts"`
	ThreadTS string            `json:"thread_ts,omitempty"`
	Text     string            `json:"text"`
	Blocks   []json.RawMessage `json:"blocks,omitempty"`
}

func (m Message) wire() *wireMessage {
	return &wireMessage{
		Type: "message", User: m.User, BotID: BotID, AppID: AppID, Team: TeamID,
		TS: m.TS, ThreadTS: m.ThreadTS, Text: m.Text, Blocks: rawBlocks(m.Blocks),
	}
}

func rawBlocks(blocks []blockkit.Block) []json.RawMessage {
	raw := make([]json.RawMessage, len(blocks))
	for i, b := range blocks {
		raw[i] = b.Raw
	}
	return raw
}

type wireView struct {
	ID              string            `json:"id"`
	TeamID          string            `json:"team_id"`
	Type            string            `json:"type"`
	Blocks          []json.RawMessage `json:"blocks"`
	PrivateMetadata string            `json:"private_metadata"`
	CallbackID      string            `json:"callback_id"`
	State           *wireState        `json:"state"`
	Hash            string            `json:"hash"`
	Title           *wireText         `json:"title"`
	ClearOnClose    bool              `json:"clear_on_close"`
	NotifyOnClose   bool              `json:"notify_on_close"`
	Close           *wireText         `json:"close"`
	Submit          *wireText         `json:"submit"`
	PreviousViewID  *string           `json:"previous_view_id"`
	RootViewID      string            `json:"root_view_id"`
	AppID           string            `json:"app_id"`
	ExternalID      string            `json:"external_id"`
	InstalledTeamID string            `json:"app_installed_team_id"`
	BotID           string            `json:"bot_id"`
}

func (m Modal) wire() *wireView {
	state := newState()
	for _, c := range controls(m.Blocks) {
		switch m.unsent[c.key()] {
		case PrefilledValue:
			state.set(c, m.Values[c.key()])
		case PrefilledNull:
			state.set(c, blockkit.Value{})
		case PrefilledAbsent:
		}
	}
	return &wireView{
		ID: m.ID, TeamID: TeamID, Type: "modal", Blocks: rawBlocks(m.Blocks), PrivateMetadata: m.PrivateMetadata,
		CallbackID: m.CallbackID, State: state, Hash: m.Hash, ClearOnClose: m.ClearOnClose, NotifyOnClose: m.NotifyOnClose,
		Title: plainText(m.Title), Close: plainText(m.Close), Submit: plainText(m.Submit),
		PreviousViewID: orNull(m.previousID), RootViewID: m.rootID,
		AppID: AppID, ExternalID: m.ExternalID, InstalledTeamID: TeamID, BotID: BotID,
	}
}

type wireText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func plainText(text string) *wireText {
	if text == "" {
		return nil
	}
	return &wireText{Type: blockkit.PlainText, Text: text, Emoji: true}
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

type wireState struct {
	Values map[string]map[string]wireValue `json:"values"`
}

func newState() *wireState { return &wireState{Values: map[string]map[string]wireValue{}} }

func (s *wireState) set(c control, value blockkit.Value) {
	if c.element.Type == blockkit.Button || c.element.Type == blockkit.Overflow {
		return
	}
	if s.Values[c.block.ID] == nil {
		s.Values[c.block.ID] = map[string]wireValue{}
	}
	s.Values[c.block.ID][c.element.ActionID] = newValue(c.element.Type, value)
}

type wireValue struct {
	Type            string            `json:"type"`
	Value           json.RawMessage   `json:"value,omitempty"`
	SelectedOption  json.RawMessage   `json:"selected_option,omitempty"`
	SelectedOptions []json.RawMessage `json:"selected_options,omitzero"`
}

func newValue(elementType string, value blockkit.Value) wireValue {
	w := wireValue{Type: elementType}
	switch elementType {
	case blockkit.Button:
		if value.Text != "" {
			w.Value = encode(value.Text)
		}
	case blockkit.PlainTextInput, blockkit.NumberInput:
		w.Value = encode(orNull(value.Text))
	case blockkit.Checkboxes:
		w.SelectedOptions = []json.RawMessage{}
		for _, option := range value.Options {
			w.SelectedOptions = append(w.SelectedOptions, option.Raw)
		}
	default:
		w.SelectedOption = json.RawMessage("null")
		if len(value.Options) > 0 {
			w.SelectedOption = value.Options[0].Raw
		}
	}
	return w
}

type wireAction struct {
	wireValue
	ActionID string    `json:"action_id"`
	BlockID  string    `json:"block_id"`
	Text     *wireText `json:"text,omitempty"`
	Style    string    `json:"style,omitempty"`
	ActionTS string    `json:"action_ts"`
}

type wireEvent struct {
	Token          string              `json:"token"`
	TeamID         string              `json:"team_id"`
	AppID          string              `json:"api_app_id"`
	Event          wireMention         `json:"event"`
	Type           string              `json:"type"`
	EventID        string              `json:"event_id"`
	EventTime      int64               `json:"event_time"`
	Authorizations []wireAuthorization `json:"authorizations"`
	IsExtShared    bool                `json:"is_ext_shared_channel"`
	EventContext   string              `json:"event_context"`
}

type wireAuthorization struct {
	EnterpriseID        *string `json:"enterprise_id"`
	TeamID              string  `json:"team_id"`
	UserID              string  `json:"user_id"`
	IsBot               bool    `json:"is_bot"`
	IsEnterpriseInstall bool    `json:"is_enterprise_install"`
}

type wireMention struct {
	Type         string         `json:"type"`
	User         string         `json:"user"`
	BotID        string         `json:"bot_id,omitempty"`
	ClientMsgID  string         `json:"client_msg_id"`
	Text         string         `json:"text"`
	Team         string         `json:"team"`
	UserTeam     string         `json:"user_team,omitempty"`
	TS           string         `json:"ts"`
	ThreadTS     string         `json:"thread_ts,omitempty"`
	ParentUserID string         `json:"parent_user_id,omitempty"`
	Edited       *wireEdit      `json:"edited,omitempty"`
	Blocks       []wireRichText `json:"blocks"`
	Channel      string         `json:"channel"`
	EventTS      string         `json:"event_ts"`
}

type wireEdit struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

type wireRichText struct {
	Type     string         `json:"type"`
	BlockID  string         `json:"block_id,omitempty"`
	Elements []wireRichText `json:"elements,omitempty"`
	UserID   string         `json:"user_id,omitempty"`
	URL      string         `json:"url,omitempty"`
	Text     string         `json:"text,omitempty"`
}

func richText(text blockkit.Text) []wireRichText {
	section := wireRichText{Type: "rich_text_section"}
	for _, span := range text {
		element := wireRichText{Type: "text", Text: span.Text}
		switch span.Kind {
		case blockkit.SpanUser:
			element = wireRichText{Type: "user", UserID: span.Target}
		case blockkit.SpanLink:
			element.Type, element.URL = "link", span.Target
		}
		section.Elements = append(section.Elements, element)
	}
	return []wireRichText{{Type: blockkit.RichText, BlockID: "typed", Elements: []wireRichText{section}}}
}
