package chat

import (
	"context"
	"time"

	"github.com/slack-go/slack"
)

// Kind is the way in which a person reached the bot.
type Kind string

// The kinds of Event.
const (
	Command  Kind = "command"  // a slash command
	Mention  Kind = "mention"  // a message that names the bot
	Click    Kind = "click"    // a button or menu, in a message or a modal
	Submit   Kind = "submit"   // a modal's submit button
	Suggest  Kind = "suggest"  // a keystroke in a type-ahead menu
	Shortcut Kind = "shortcut" // an entry in the menu of any message
)

// Event is one thing that a person did. Fields that do not apply are empty.
type Event struct {
	Kind Kind
	// Delivery is what a repeat of this event would share: the trigger id, or
	// the channel and ts of a mention.
	Delivery string
	// Sent is when a mention was written. Slack can deliver one hours late.
	Sent time.Time

	User string
	// Channel is empty for whatever happens in a modal.
	Channel string
	// Thread is the thread that has the message, if any.
	Thread string
	// Message is the ts of the mention, of the clicked message, or of a shortcut's.
	Message string
	// Ephemeral is true when only User can see the clicked message.
	Ephemeral bool

	ResponseURL string
	Trigger     string

	// Command is a slash command's name, with its slash.
	Command string
	// Text is as Slack sent it, entities and links included: a command's
	// arguments, a mention without the bot's name, or what was typed in a menu.
	// For a Shortcut it is every text of the message, its blocks and its attachments.
	Text string

	// ActionID names the element that was used; for a Submit or a Shortcut, its callback_id.
	ActionID string
	BlockID  string
	// Value is a button's value, or the chosen option's.
	Value string

	// View is the id of the modal that the event came from, and Metadata its
	// private_metadata.
	View     string
	Metadata string
	// Fields is what the inputs of the modal or message hold, ordered by block id.
	Fields []Field
}

// Field is the content of one input: text, a number, the value of the selected
// option, or the checked values joined by commas.
type Field struct {
	Block, Value string
}

// Field returns the content of the input in a block, or "" if there is none.
func (e Event) Field(block string) string {
	for _, field := range e.Fields {
		if field.Block == block {
			return field.Value
		}
	}
	return ""
}

// Handler decides how to acknowledge an event. Each call has its own goroutine.
// Slack is waiting, so it must return at once, or for a Suggest within about a
// second. Anything slower belongs in Answer.Then.
type Handler func(context.Context, Event) Answer

// Answer is an acknowledgement, and the work that follows it. The zero value
// acknowledges and does no more, which closes a submitted modal.
type Answer struct {
	// Text is a short reply that only the person sees. A Command's travels in the
	// acknowledgement. Others follow it, or show in the modal they came from.
	Text string
	// FieldErrors keep a submitted modal open, with text under its inputs.
	FieldErrors []FieldError
	// Update replaces a submitted modal.
	Update *slack.ModalViewRequest
	// Options answer a Suggest. Those that do not fit are dropped from the end.
	Options []*slack.OptionBlockObject
	// Then runs after the acknowledgement, even one that could not be sent. Its
	// context outlives Run's by 20 seconds.
	Then func(context.Context)
}

// FieldError is plain text to show under one input block.
type FieldError struct {
	Block, Text string
}
