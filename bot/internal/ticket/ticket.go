// Package ticket is the format of what a button's value or a modal's metadata holds. It is a stored format, since Slack keeps messages
// for years: within a version, fields are only added.
package ticket

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

const (
	// version is the one that is written. Version 1 has some of the same keys, and reads the same.
	version = 2
	// maxBytes is the most that Slack's longest field, of 3,000 characters, can hold.
	maxBytes = 3 * 3000
)

// Ticket is a request that waits for a tap. It says what is wanted, and grants nothing.
type Ticket struct {
	// Nonce was drawn when the button or form was rendered, and Issued is when.
	Nonce   string
	Issued  time.Time
	Request command.Request
	// Cluster is empty for the home cluster, so that its buttons outlive a change of its name.
	Cluster string
	// Place is set in modals, whose payloads name no channel, and in threads.
	Place Place
	// Reviewed is the digest of the manifest whose difference the modal shows.
	Reviewed string
	// Agreed is set in the one confirmation of a write in several clusters.
	Agreed []Agreement
}

// Agreement is the digest of what the plan for one cluster has pinned.
type Agreement struct {
	Cluster string `json:"c"`
	Plan    string `json:"plan"`
}

// Place is where a conversation goes on.
type Place struct {
	Channel string `json:"channel"`
	// Thread takes cards. Slack shows a private reply there only if the thread is Started.
	Thread  string `json:"thread,omitempty"`
	Started bool   `json:"started,omitempty"`
}

type stored struct {
	Version  int            `json:"v"`
	Nonce    string         `json:"n,omitempty"`
	Issued   int64          `json:"t,omitempty"`
	Request  command.Stored `json:"r"`
	Cluster  string         `json:"c,omitempty"`
	Place    Place          `json:"p,omitzero"`
	Reviewed string         `json:"reviewed,omitempty"`
	Agreed   []Agreement    `json:"agreed,omitempty"`
}

// Read reads a button's value or a modal's metadata.
func Read(value string) (Ticket, error) {
	if len(value) > maxBytes {
		return Ticket{}, errors.New("the ticket is too long")
	}
	if holdsExponent(value) {
		return Ticket{}, errors.New("the ticket holds a quantity with an exponent")
	}
	var s stored
	if err := json.Unmarshal([]byte(value), &s); err != nil {
		return Ticket{}, fmt.Errorf("read the ticket: %w", err)
	}
	if s.Version < 1 || s.Version > version {
		return Ticket{}, fmt.Errorf("the ticket has version %d", s.Version)
	}
	return Ticket{
		Nonce: s.Nonce, Issued: time.Unix(s.Issued, 0), Request: s.Request.Request(), Cluster: s.Cluster, Place: s.Place,
		Reviewed: s.Reviewed, Agreed: s.Agreed,
	}, nil
}

// Encode returns the ticket as a button's value or a modal's metadata.
func (t Ticket) Encode() (string, error) {
	s := stored{
		Version: version, Nonce: t.Nonce, Request: command.Store(t.Request), Cluster: t.Cluster, Place: t.Place,
		Reviewed: t.Reviewed, Agreed: t.Agreed,
	}
	if !t.Issued.IsZero() {
		s.Issued = t.Issued.Unix()
	}
	data, err := json.Marshal(s)
	return string(data), err
}
