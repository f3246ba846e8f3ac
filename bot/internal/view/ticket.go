package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

const ticketVersion = 1

// Ticket is what a button's value or a modal's metadata holds. It is a stored format, since Slack
// keeps messages for years: within a version, fields are only added.
type Ticket struct {
	Version int `json:"v"`
	// Nonce was drawn when the button or form was rendered, and Issued is when, in Unix seconds.
	Nonce   string         `json:"n,omitempty"`
	Issued  int64          `json:"t,omitempty"`
	Request command.Stored `json:"r"`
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
	if holdsExponent(value) {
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

var exponent = regexp.MustCompile(`(^|:)[\s"\pZ\x85]*[-+]?[0-9.]*[eE][-+]?[0-9]+([\s",}\pZ\x85]|$)`)

// holdsExponent finds a quantity such as "1e-999999999", which would stall Kubernetes' parser from
// inside json.Unmarshal. It reads keys as that does: unescaped, in any case, and each repeat.
func holdsExponent(value string) bool {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		key, _ := token.(string)
		isKey := strings.HasPrefix(strings.TrimSpace(value[decoder.InputOffset():]), ":")
		if !isKey || !slices.ContainsFunc([]string{"request", "limit", "requests", "limits", "each"}, func(name string) bool { return strings.EqualFold(name, key) }) {
			continue
		}
		var amounts json.RawMessage
		if decoder.Decode(&amounts) != nil || exponent.Match(amounts) {
			return true
		}
	}
}

// encode reports false if the ticket does not fit the limit.
func (t Ticket) encode(limit int) (string, bool) {
	t.Version = ticketVersion
	data, err := json.Marshal(t)
	return string(data), err == nil && length(string(data)) <= limit
}
