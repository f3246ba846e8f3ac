package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

const maxActionBytes = 64 << 10

// action is something a person did. static/types.js mirrors it.
type action struct {
	Kind    string `json:"kind"`
	User    string `json:"user"`
	Channel string `json:"channel"`
	Thread  string `json:"thread"`
	// TS and Version name the message as it was on screen. Without them, the
	// action is in the open modal.
	TS       string `json:"ts"`
	Version  int    `json:"version"`
	BlockID  string `json:"blockId"`
	ActionID string `json:"actionId"`
	Text     string `json:"text"`
	Query    string `json:"query"`
}

type outcome struct {
	Error   string            `json:"error,omitempty"`
	Options []blockkit.Option `json:"options,omitempty"`
	Next    string            `json:"next,omitempty"`
}

func (p *page) act(w http.ResponseWriter, r *http.Request) {
	var a action
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxActionBytes)).Decode(&a); err != nil {
		http.Error(w, "Send one action as JSON, under 64 KiB.", http.StatusBadRequest)
		return
	}
	result, err := p.perform(r.Context(), a)
	if err != nil {
		result.Error = err.Error()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(result) // The browser may have left.
}

func (p *page) perform(ctx context.Context, a action) (result outcome, err error) {
	seat, control := p.slack.As(a.User, a.Channel), slack.ByID(a.BlockID, a.ActionID)
	switch a.Kind {
	case "say":
		err = p.say(ctx, seat, a)
	case "fill":
		err = seat.Fill(ctx, "", a.Text, control)
	case "enter":
		_, err = seat.PressEnter(ctx, "", control)
	case "submit":
		_, err = seat.Submit(ctx)
	case "close":
		_, err = seat.CloseModal(ctx)
	case "shortcut":
		_, err = seat.Shortcut(ctx, p.slack.Latest(slack.Message{Channel: a.Channel, TS: a.TS}), slack.Investigate)
	case "scenario":
		return p.play(ctx, a.Text)
	case "click", "suggest", "choose":
		return p.operate(ctx, seat, a)
	default:
		err = fmt.Errorf("the page has no action %q", a.Kind)
	}
	return result, err
}

func (p *page) say(ctx context.Context, seat slack.Seat, a action) (err error) {
	switch {
	case a.Text == "/invite @"+slack.BotName:
		p.slack.InviteBot(a.Channel)
	case strings.HasPrefix(a.Text, "/"):
		_, err = seat.Command(ctx, a.Text, slack.InThread(a.Thread))
	default:
		_, err = seat.Say(ctx, a.Text, slack.InThread(a.Thread))
	}
	return err
}

func (p *page) operate(ctx context.Context, seat slack.Seat, a action) (result outcome, err error) {
	on, err := p.surface(seat, a)
	if err != nil {
		return result, err
	}
	control := slack.ByID(a.BlockID, a.ActionID)
	switch a.Kind {
	case "click":
		_, err = seat.Click(ctx, on, a.Text, control)
	case "suggest":
		result.Options, _, err = seat.TypeAhead(ctx, on, "", a.Query, control)
	case "choose":
		_, err = seat.Choose(ctx, on, "", a.Query, a.Text, control)
	}
	return result, err
}

func (p *page) surface(seat slack.Seat, a action) (slack.Surface, error) {
	if a.TS == "" {
		if modal, open := seat.Modal(); open {
			return modal, nil
		}
		return nil, slack.ErrNoModal
	}
	versions := p.slack.Versions(slack.Message{Channel: a.Channel, TS: a.TS})
	if a.Version < 1 || a.Version > len(versions) {
		return nil, errors.New("that message is gone; reload the page")
	}
	return versions[a.Version-1], nil
}

func (p *page) play(ctx context.Context, title string) (outcome, error) {
	i := slices.IndexFunc(p.Scenarios, func(s Scenario) bool { return s.Title == title })
	if i < 0 {
		return outcome{}, fmt.Errorf("there is no scenario %q; reload the page", title)
	}
	if err := p.Scenarios[i].Run(ctx); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", title, err)
	}
	return outcome{Next: p.Scenarios[i].Next}, nil
}
