package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

const ticketVersion = 1

// unboundedNumber finds a value such as "1e-999999999", which would stall the quantity parser
// inside json.Unmarshal. No name looks like that after these keys.
var unboundedNumber = regexp.MustCompile(`(?i)"(request|limit|cpu|memory)"\s*:\s*"?\s*[-+.0-9]*e[-+]?[0-9]`)

// Ticket is what a button's value or a modal's metadata holds. It is a stored format, since Slack
// keeps messages for years: within a version, fields are only added.
type Ticket struct {
	Version int `json:"v"`
	// Nonce was drawn when the button or form was rendered, and Issued is when, in Unix seconds.
	Nonce   string          `json:"n,omitempty"`
	Issued  int64           `json:"t,omitempty"`
	Request command.Request `json:"r"`
	// Place is set in modals, whose payloads name no channel, and in threads.
	Place Place `json:"p,omitzero"`
	// Reviewed is the digest of the manifest whose difference the modal shows.
	Reviewed string `json:"reviewed,omitempty"`
}

// Place is where a conversation goes on.
type Place struct {
	Channel string `json:"channel"`
	// Thread takes cards. Slack shows a private reply there only if the thread is Started.
	Thread  string `json:"thread,omitempty"`
	Started bool   `json:"started,omitempty"`
}

// ReadTicket reads a button's value or a modal's metadata.
func ReadTicket(value string) (Ticket, error) {
	if length(value) > maxMetadata {
		return Ticket{}, errors.New("the ticket is too long")
	}
	if unboundedNumber.MatchString(value) {
		return Ticket{}, errors.New("the ticket holds a quantity with an exponent")
	}
	var ticket Ticket
	if err := json.Unmarshal([]byte(value), &ticket); err != nil {
		return Ticket{}, fmt.Errorf("read the ticket: %w", err)
	}
	if ticket.Version != ticketVersion {
		return Ticket{}, fmt.Errorf("the ticket has version %d", ticket.Version)
	}
	return ticket, nil
}

// encode reports false if the ticket does not fit the limit.
func (t Ticket) encode(limit int) (string, bool) {
	t.Version = ticketVersion
	data, err := json.Marshal(t)
	return string(data), err == nil && length(string(data)) <= limit
}
