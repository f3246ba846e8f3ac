package chat

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// The types here have only the fields that the bot reads. slack-go's decode the
// whole clicked message, and fail on any element that is newer than they are.

// frame is anything that Slack sends on the socket.
type frame struct {
	Type        string          `json:"type"`
	EnvelopeID  string          `json:"envelope_id"`
	Payload     json.RawMessage `json:"payload"`
	Reason      string          `json:"reason"`          // of a disconnect
	Connections int             `json:"num_connections"` // in a hello
	Debug       struct {
		Seconds float64 `json:"approximate_connection_time"` // in a hello
	} `json:"debug_info"`
}

// incoming is an Event, with what only this package needs to know about it.
type incoming struct {
	Event
	eventID    string // shared by Slack's retries of a mention
	viewHash   string // of the modal as it was submitted
	firstInput string // the block of a modal under which a notice can be shown
}

// decode reads an envelope's payload. What is not for the bot has no Kind.
func decode(f frame, botUserID string) (in incoming, err error) {
	switch f.Type {
	case "slash_commands":
		in, err = decodeCommand(f.Payload)
	case "events_api":
		in, err = decodeMention(f.Payload, botUserID)
	case "interactive":
		in, err = decodeInteraction(f.Payload)
	}
	if err != nil || in.User == "" {
		return incoming{}, err
	}
	return in, nil
}

func decodeCommand(payload []byte) (incoming, error) {
	var p struct {
		Command     string `json:"command"`
		Text        string `json:"text"`
		User        string `json:"user_id"`
		Channel     string `json:"channel_id"`
		ResponseURL string `json:"response_url"`
		Trigger     string `json:"trigger_id"`
	}
	err := json.Unmarshal(payload, &p)
	return incoming{Event: Event{
		Kind: Command, Delivery: p.Trigger, User: p.User, Channel: p.Channel,
		ResponseURL: p.ResponseURL, Trigger: p.Trigger, Command: p.Command, Text: p.Text,
	}}, err
}

func decodeMention(payload []byte, botUserID string) (incoming, error) {
	var p struct {
		ID    string `json:"event_id"`
		Time  int64  `json:"event_time"`
		Event struct {
			Type    string    `json:"type"`
			User    string    `json:"user"`
			Bot     string    `json:"bot_id"`
			Edited  *struct{} `json:"edited"`
			Text    string    `json:"text"`
			Channel string    `json:"channel"`
			TS      string    `json:"ts"`
			Thread  string    `json:"thread_ts"`
		} `json:"event"`
	}
	if err := json.Unmarshal(payload, &p); err != nil {
		return incoming{}, err
	}
	e := p.Event
	text, named := withoutMention(e.Text, botUserID)
	if e.Type != "app_mention" || e.Bot != "" || e.Edited != nil || !named {
		return incoming{}, nil
	}
	return incoming{eventID: p.ID, Event: Event{
		Kind: Mention, Delivery: e.Channel + "/" + e.TS, Sent: time.Unix(p.Time, 0),
		User: e.User, Channel: e.Channel, Thread: e.Thread, Message: e.TS, Text: text,
	}}, nil
}

// withoutMention removes the first <@id> or <@id|name> from text.
func withoutMention(text, id string) (rest string, found bool) {
	before, after, found := strings.Cut(text, "<@"+id+">")
	if !found {
		if before, after, found = strings.Cut(text, "<@"+id+"|"); found {
			_, after, found = strings.Cut(after, ">")
		}
	}
	return strings.TrimSpace(before + after), found
}

type reference struct {
	ID string `json:"id"`
}

type choice struct {
	Value string `json:"value"`
}

// element is a clicked element, or the state of an input.
type element struct {
	ActionID string   `json:"action_id"`
	BlockID  string   `json:"block_id"`
	Value    string   `json:"value"`
	Selected choice   `json:"selected_option"`
	Checked  []choice `json:"selected_options"`
}

func (e element) content() string {
	checked := make([]string, len(e.Checked))
	for i, option := range e.Checked {
		checked[i] = option.Value
	}
	return cmp.Or(e.Value, e.Selected.Value, strings.Join(checked, ","))
}

type inputState struct {
	Values map[string]map[string]element `json:"values"` // by block, then by action
}

func (s inputState) fields() []Field {
	var fields []Field
	for _, block := range slices.Sorted(maps.Keys(s.Values)) {
		for _, action := range slices.Sorted(maps.Keys(s.Values[block])) {
			fields = append(fields, Field{Block: block, Value: s.Values[block][action].content()})
		}
	}
	return fields
}

type interaction struct {
	element               // of a block_suggestion
	Type        string    `json:"type"`
	User        reference `json:"user"`
	Channel     reference `json:"channel"`
	Trigger     string    `json:"trigger_id"`
	ResponseURL string    `json:"response_url"`
	Container   struct {
		Channel   string `json:"channel_id"`
		Message   string `json:"message_ts"`
		Thread    string `json:"thread_ts"`
		Ephemeral bool   `json:"is_ephemeral"`
	} `json:"container"`
	CallbackID string        `json:"callback_id"` // of a shortcut
	Message    pickedMessage `json:"message"`
	Actions    []element     `json:"actions"`
	State      inputState    `json:"state"`
	View       struct {
		ID         string     `json:"id"`
		Hash       string     `json:"hash"`
		CallbackID string     `json:"callback_id"`
		Metadata   string     `json:"private_metadata"`
		State      inputState `json:"state"`
		Blocks     []struct {
			Type string `json:"type"`
			ID   string `json:"block_id"`
		} `json:"blocks"`
	} `json:"view"`
}

func decodeInteraction(payload []byte) (incoming, error) {
	var p interaction
	if err := json.Unmarshal(payload, &p); err != nil {
		return incoming{}, err
	}
	in := incoming{viewHash: p.View.Hash, Event: Event{
		Delivery: p.Trigger, Trigger: p.Trigger, ResponseURL: p.ResponseURL,
		User:    p.User.ID,
		Channel: cmp.Or(p.Container.Channel, p.Channel.ID),
		Thread:  cmp.Or(p.Container.Thread, p.Message.Thread),
		Message: p.Container.Message, Ephemeral: p.Container.Ephemeral,
		View: p.View.ID, Metadata: p.View.Metadata,
		Fields: append(p.View.State.fields(), p.State.fields()...),
	}}
	for _, block := range p.View.Blocks {
		if block.Type == "input" {
			in.firstInput = block.ID
			break
		}
	}
	switch {
	case p.Type == "block_actions" && len(p.Actions) > 0:
		action := p.Actions[0]
		in.Kind, in.ActionID, in.BlockID, in.Value = Click, action.ActionID, action.BlockID, action.content()
	case p.Type == "view_submission":
		in.Kind, in.ActionID = Submit, p.View.CallbackID
	case p.Type == "message_action":
		in.Kind, in.ActionID, in.Message, in.Text = Shortcut, p.CallbackID, p.Message.TS, p.Message.allText()
	case p.Type == "block_suggestion":
		in.Kind, in.ActionID, in.BlockID, in.Text = Suggest, p.ActionID, p.BlockID, p.Value
	default:
		return incoming{}, nil
	}
	return in, nil
}
