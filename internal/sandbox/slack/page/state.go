package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

const (
	shownMessages = 300
	// frameGap folds a burst of changes into one update.
	frameGap = 30 * time.Millisecond
)

// state is all that one person sees in one channel. static/types.js mirrors it.
type state struct {
	User        string       `json:"user"`
	Channel     string       `json:"channel"`
	Connected   bool         `json:"connected"`
	People      []person     `json:"people"`
	Channels    []channel    `json:"channels"`
	Messages    []message    `json:"messages"`
	Modal       *slack.Modal `json:"modal"`
	Suggestions []string     `json:"suggestions"`
	Scenarios   []string     `json:"scenarios"`
}

type person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type channel struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	HasBot bool   `json:"hasBot"`
	Shared bool   `json:"shared"`
}

type message struct {
	TS        string           `json:"ts"`
	ThreadTS  string           `json:"threadTs"`
	Version   int              `json:"version"`
	Author    string           `json:"author"`
	FromApp   bool             `json:"fromApp"`
	Ephemeral bool             `json:"ephemeral"`
	Body      blockkit.Text    `json:"body,omitempty"`
	Blocks    []blockkit.Block `json:"blocks,omitempty"`
}

func (p *page) state(userID, channelID string) state {
	st := state{
		User: userID, Channel: channelID, Connected: len(p.slack.Connections()) > 0,
		Messages: []message{}, Suggestions: append([]string{}, p.Suggestions...), Scenarios: []string{},
	}
	for _, id := range p.People {
		st.People = append(st.People, person{ID: id, Name: p.slack.Name(id)})
	}
	for _, c := range p.slack.Channels() {
		if !c.Direct {
			st.Channels = append(st.Channels, channel{ID: c.ID, Name: c.Name, HasBot: c.HasBot, Shared: c.ExtShared})
		}
	}
	for _, scenario := range p.Scenarios {
		st.Scenarios = append(st.Scenarios, scenario.Title)
	}
	seat := p.slack.As(userID, channelID)
	messages := seat.Messages()
	for _, m := range messages[max(0, len(messages)-shownMessages):] {
		st.Messages = append(st.Messages, message{
			TS: m.TS, ThreadTS: m.ThreadTS, Version: m.Version, Author: p.slack.Name(m.User),
			FromApp: m.FromApp(), Ephemeral: m.Ephemeral(), Body: m.Body, Blocks: m.Blocks,
		})
	}
	if modal, open := seat.Modal(); open {
		st.Modal = &modal
	}
	return st
}

// stream sends the whole state as a server-sent event whenever it differs.
func (p *page) stream(w http.ResponseWriter, r *http.Request) {
	userID, channelID := r.FormValue("user"), r.FormValue("channel")
	if p.slack.Name(userID) == "" {
		userID = p.People[0]
	}
	if p.slack.Name(channelID) == "" {
		channelID = slack.Ops
	}
	w.Header().Set("Content-Type", "text/event-stream")
	var sent []byte
	for {
		changed := p.slack.Changed()
		current, err := json.Marshal(p.state(userID, channelID))
		if err == nil && !bytes.Equal(current, sent) {
			sent = current
			_, err = fmt.Fprintf(w, "data: %s\n\n", current)
		}
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
			time.Sleep(frameGap)
		case <-r.Context().Done():
			return
		}
	}
}
