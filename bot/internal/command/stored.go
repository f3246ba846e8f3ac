package command

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// Stored is the JSON form of every [Request], which buttons and modals hold. Fields are only added.
type Stored struct {
	Verb      Verb           `json:"verb,omitempty"`
	Change    actions.Change `json:"change,omitzero"`
	Form      bool           `json:"form,omitempty"`
	AskReason bool           `json:"askReason,omitempty"`
	For       time.Duration  `json:"for,omitempty"`
	Reason    string         `json:"reason,omitempty"`

	Group *Group `json:"group,omitempty"`

	Step bool    `json:"step,omitempty"`
	From *Stored `json:"from,omitempty"`

	Record   string    `json:"record,omitempty"`
	Offer    string    `json:"offer,omitempty"`
	OfferKey string    `json:"key,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`

	Filter      string              `json:"filter,omitempty"`
	Page        int                 `json:"page,omitempty"`
	Container   string              `json:"container,omitempty"`
	Previous    bool                `json:"previous,omitempty"`
	Selector    string              `json:"selector,omitempty"`
	Search      *Search             `json:"search,omitempty"`
	Surge       *intstr.IntOrString `json:"surge,omitempty"`
	Unavailable *intstr.IntOrString `json:"unavailable,omitempty"`
	Redraw      bool                `json:"redraw,omitempty"`
	Share       bool                `json:"share,omitempty"`
	Rows        string              `json:"rows,omitempty"`
	Warned      bool                `json:"warned,omitempty"`
	Seen        Seen                `json:"seen,omitzero"`

	Replaces string `json:"replaces,omitempty"`
	Under    Under  `json:"under,omitempty"`

	Period   Period `json:"period,omitzero"`
	Markdown bool   `json:"markdown,omitempty"`

	When wallclock.When `json:"when,omitzero"`

	Watching Watching `json:"watching,omitzero"`
}

// Store returns a request's stored form. That of nil is empty.
func Store(request Request) Stored {
	switch r := request.(type) {
	case Read:
		return Stored{
			Verb: r.Verb, Change: actions.Change{Target: r.Target}, Filter: r.Filter, Page: r.Page, Rows: r.Rows, Warned: r.Warned,
			Selector: r.Selector, Search: r.Search, Seen: r.Seen, Period: r.Period, Markdown: r.Markdown, Under: r.Under,
			Container: r.Container, Previous: r.Previous, Surge: r.Surge, Unavailable: r.Unavailable, Redraw: r.Redraw, Share: r.Share,
		}
	case Write:
		stored := Stored{Verb: r.Verb, Change: r.Change, Form: r.Form, AskReason: r.AskReason, For: r.For, Reason: r.Reason, Step: r.Stepper}
		stored.Group, stored.Replaces, stored.When, stored.Selector = r.Group, r.Replaces, r.When, r.Selector
		stored.Watching = r.Watching
		if r.From != nil {
			stored.From = new(Store(*r.From))
		}
		return stored
	case Click:
		return Stored{
			Verb: r.Verb, Change: actions.Change{Target: r.Target}, Form: r.Form, AskReason: r.AskReason, For: r.For, Reason: r.Reason,
			Record: r.Record, Offer: r.Label, OfferKey: r.Offer, Deadline: r.Deadline, Replaces: r.Replaces, When: r.When,
		}
	}
	return Stored{}
}

// Request returns the request that was stored.
func (s Stored) Request() Request {
	terms := Terms{For: s.For, Reason: s.Reason, AskReason: s.AskReason, Replaces: s.Replaces, When: s.When}
	switch {
	case s.Record != "":
		return Click{
			Verb: s.Verb, Record: s.Record, Terms: terms, Offer: s.OfferKey, Label: s.Offer, Form: s.Form,
			Deadline: s.Deadline, Target: s.Change.Target,
		}
	case s.Change.Action != nil, slices.Contains([]Verb{Park, Unpark, Freeze, Unfreeze, Watch, Unwatch}, s.Verb):
		write := Write{Verb: s.Verb, Change: s.Change, Group: s.Group, Terms: terms, Form: s.Form, Stepper: s.Step, Selector: s.Selector}
		write.Watching = s.Watching
		if s.From != nil {
			write.From = new(s.From.read())
		}
		return write
	}
	return s.read()
}

func (s Stored) read() Read {
	return Read{
		Verb: s.Verb, Target: s.Change.Target, Filter: s.Filter, Page: s.Page, Rows: s.Rows, Warned: s.Warned,
		Selector: s.Selector, Search: s.Search, Seen: s.Seen, Period: s.Period, Markdown: s.Markdown, Under: s.Under,
		Container: s.Container, Previous: s.Previous, Surge: s.Surge, Unavailable: s.Unavailable, Redraw: s.Redraw, Share: s.Share,
	}
}
