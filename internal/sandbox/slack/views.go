package slack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

const (
	maxViewStack = 3
	maxViewBytes = 250_000
)

// Modal is one version of a view, with what the person has entered in it.
type Modal struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
	blockkit.View
	blockkit.Form

	rootID, previousID string
	// unsent says, by key, how the fields that an update pre-filled are submitted.
	unsent map[string]Prefilled
}

// String is what a person reads: the title, the blocks, then the buttons.
func (m Modal) String() string {
	text := m.Title + "\n" + blockkit.Render(m.Blocks, m.Form) + "\n[" + m.closeLabel() + "]"
	if m.Submit != "" {
		text += " [" + m.Submit + "]"
	}
	return text
}

func (m Modal) closeLabel() string { return cmp.Or(m.Close, "Cancel") }

type trigger struct {
	place
	// fromView is the modal in which the person acted, if any.
	fromView   string
	issued     time.Time
	used       bool
	duplicated bool
	// sentOn lists the connections that it went to.
	sentOn []int
}

func (s *Server) issueTrigger(at place, fromView string) string {
	id := fmt.Sprintf("%d.7000000000001.%s", 9100000000000+int64(s.next()), rand.Text())
	s.triggers[id] = &trigger{place: at, fromView: fromView, issued: s.opts.Now()}
	return id
}

func (s *Server) exchange(req request) (*trigger, *refusal) {
	t := s.triggers[req.args["trigger_id"]]
	switch {
	case t == nil:
		return nil, s.breach(RuleTrigger, "invalid_trigger_id", "%s", req.method)
	case t.used && t.duplicated:
		return nil, refuse("exchanged_trigger_id")
	case t.used:
		return nil, s.breach(RuleTrigger, "exchanged_trigger_id", "%s: a trigger works once", req.method)
	case req.arrived.Sub(t.issued) > s.opts.AckTimeout:
		refused := s.breach(RuleTrigger, "expired_trigger_id", "%s came %s after the trigger", req.method, req.arrived.Sub(t.issued))
		s.noteWait(s.opts.Now().Sub(t.issued), t.sentOn...)
		return nil, refused
	case s.opts.Now().Sub(t.issued) > s.opts.AckTimeout:
		return nil, refuse("expired_trigger_id") // The call was held.
	}
	t.used = true
	return t, nil
}

// view checks a view that is to be shown, in place of the modal replacing if any.
func (s *Server) view(req request, replacing string) (blockkit.View, *refusal) {
	raw := req.args["view"]
	if len(raw) > maxViewBytes {
		return blockkit.View{}, s.breach(RuleMessageSize, "view_too_large", "%s: %d bytes", req.method, len(raw))
	}
	view, report := blockkit.ParseView(json.RawMessage(raw), s.names)
	if refused := s.judge(req.method, "invalid_arguments", report); refused != nil {
		return view, refused
	}
	if other := s.findModal("", view.ExternalID); other != nil && other.ID != replacing {
		return view, s.breach(RuleViewStack, "duplicate_external_id", "%q", view.ExternalID)
	}
	return view, nil
}

func (s *Server) findModal(id, externalID string) *Modal {
	for _, stack := range s.modals {
		for i, m := range stack {
			if m.ID == id || externalID != "" && m.ExternalID == externalID {
				return &stack[i]
			}
		}
	}
	return nil
}

func (s *Server) newHash() string { return fmt.Sprintf("%d.%08d", s.opts.Now().Unix(), s.next()) }

// stack shows a view on top of the given ones.
func (s *Server) stack(at place, under []Modal, req request) (reply, *refusal) {
	if len(under) == maxViewStack {
		return reply{}, s.breach(RuleViewStack, "push_limit_reached", "a stack holds %d views", maxViewStack)
	}
	view, refused := s.view(req, "")
	if refused != nil {
		return reply{}, refused
	}
	m := Modal{ID: fmt.Sprintf("V%010d", s.next()), Hash: s.newHash()}
	m.show(view, PrefilledValue)
	m.rootID = m.ID
	if len(under) > 0 {
		m.rootID, m.previousID = under[0].ID, under[len(under)-1].ID
	}
	s.modals[at] = append(slices.Clone(under), m)
	return reply{View: m.wire()}, nil
}

// show replaces the view. A field that keeps its IDs keeps its value, whatever
// its new initial value.
func (m *Modal) show(view blockkit.View, prefilled Prefilled) {
	values, unsent := map[string]blockkit.Value{}, map[string]Prefilled{}
	for _, c := range controls(view.Blocks) {
		key := c.key()
		value, kept := m.Values[key]
		if !kept {
			value = c.element.Initial
		}
		values[key], unsent[key] = value, m.unsent[key]
		if !kept && !value.IsZero() {
			unsent[key] = prefilled
		}
	}
	m.View, m.Form, m.unsent = view, blockkit.Form{Values: values}, unsent
}

// enter changes a field. It copies the maps, which earlier snapshots share.
func (m *Modal) enter(c control, value blockkit.Value) {
	m.Values, m.Errors, m.unsent = maps.Clone(m.Values), maps.Clone(m.Errors), maps.Clone(m.unsent)
	m.Values[c.key()] = value
	delete(m.Errors, c.block.ID)
	delete(m.unsent, c.key())
}

func (s *Server) openView(req request) (reply, *refusal) {
	t, refused := s.exchange(req)
	if refused != nil {
		return reply{}, refused
	}
	if s.findModal(t.fromView, "") != nil {
		return reply{}, s.breach(RuleViewStack, "invalid_trigger_id", "views.open from inside an open modal; use views.push or views.update")
	}
	return s.stack(t.place, nil, req)
}

func (s *Server) pushView(req request) (reply, *refusal) {
	t, refused := s.exchange(req)
	switch {
	case refused != nil:
		return reply{}, refused
	case t.fromView == "":
		return reply{}, s.breach(RuleViewStack, "not_found", "views.push needs a trigger from inside a modal")
	case len(s.modals[t.place]) == 0:
		return reply{}, refuse("not_found")
	}
	return s.stack(t.place, s.modals[t.place], req)
}

func (s *Server) updateView(req request) (reply, *refusal) {
	m := s.findModal(req.args["view_id"], req.args["external_id"])
	if m == nil {
		return reply{}, refuse("not_found")
	}
	if hash := req.args["hash"]; hash != "" && hash != m.Hash {
		return reply{}, refuse("hash_conflict")
	}
	view, refused := s.view(req, m.ID)
	if refused != nil {
		return reply{}, refused
	}
	m.show(view, s.opts.Prefilled)
	m.Hash = s.newHash()
	return reply{View: m.wire()}, nil
}

// closeModal closes a view and any above it.
func (s *Server) closeModal(at place, id string) {
	if i := slices.IndexFunc(s.modals[at], func(m Modal) bool { return m.ID == id }); i >= 0 {
		s.modals[at] = s.modals[at][:i]
	}
}

// SetPrefilled changes [Options.Prefilled] for the views that are updated from now on.
func (s *Server) SetPrefilled(prefilled Prefilled) {
	defer s.edit()()
	s.opts.Prefilled = prefilled
}
