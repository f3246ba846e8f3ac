// Package blockkit reads Block Kit as strictly as Slack does, and works out
// what a person sees of it and whom it mentions. It shares no code with the
// bot or its Slack library, so it cannot share their mistakes.
package blockkit

import (
	"encoding/json"
	"fmt"
	"unicode/utf16"
)

// The types of block, element and text that the stand-in knows.
const (
	Section  = "section"
	Context  = "context"
	Actions  = "actions"
	Divider  = "divider"
	Header   = "header"
	Input    = "input"
	RichText = "rich_text"

	Button         = "button"
	StaticSelect   = "static_select"
	ExternalSelect = "external_select"
	Overflow       = "overflow"
	Checkboxes     = "checkboxes"
	PlainTextInput = "plain_text_input"
	NumberInput    = "number_input"

	PlainText = "plain_text"
	Mrkdwn    = "mrkdwn"
)

// Block is a checked block. Its JSON form is for the page; Raw is Slack's.
type Block struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Texts holds a section's or header's text, or the parts of a context or rich text.
	Texts  []Text `json:"texts,omitempty"`
	Fields []Text `json:"fields,omitempty"`
	// Elements holds the actions, a section's accessory or an input's element.
	Elements []Element `json:"elements,omitempty"`

	Label    string `json:"label,omitempty"`
	Hint     string `json:"hint,omitempty"`
	Optional bool   `json:"optional,omitempty"`
	Dispatch bool   `json:"dispatch,omitempty"`

	Raw json.RawMessage `json:"-"`
}

// Element is a button, menu or field.
type Element struct {
	Type               string   `json:"type"`
	ActionID           string   `json:"actionId"`
	Label              string   `json:"label,omitempty"`
	AccessibilityLabel string   `json:"accessibilityLabel,omitempty"`
	Value              string   `json:"value,omitempty"`
	URL                string   `json:"url,omitempty"`
	Style              string   `json:"style,omitempty"`
	VisibleTo          []string `json:"visibleTo,omitempty"`
	Confirm            *Confirm `json:"confirm,omitempty"`

	Placeholder    string   `json:"placeholder,omitempty"`
	Options        []Option `json:"options,omitempty"`
	Initial        Value    `json:"initial"`
	Focus          bool     `json:"focus,omitempty"`
	Multiline      bool     `json:"multiline,omitempty"`
	MinQueryLength int      `json:"minQueryLength"`

	MinLength, MaxLength int      `json:"-"`
	Min, Max             string   `json:"-"`
	Decimal              bool     `json:"-"`
	DispatchOn           []string `json:"-"`
}

// Confirm is the dialog that an element shows before it sends a click.
type Confirm struct {
	Title   string `json:"title"`
	Text    Text   `json:"text"`
	Confirm string `json:"confirm"`
	Deny    string `json:"deny"`
}

// Option is one choice of a menu or a set of checkboxes.
type Option struct {
	Label       string          `json:"label"`
	Value       string          `json:"value"`
	Description string          `json:"description,omitempty"`
	Group       string          `json:"group,omitempty"`
	Raw         json.RawMessage `json:"-"`
}

// Value is what a field holds: typed text or chosen options.
type Value struct {
	Text    string   `json:"text,omitempty"`
	Options []Option `json:"options,omitempty"`
}

// IsZero reports whether the field is empty.
func (v Value) IsZero() bool { return v.Text == "" && len(v.Options) == 0 }

// View is a checked modal.
type View struct {
	Title           string  `json:"title"`
	Submit          string  `json:"submit,omitempty"`
	Close           string  `json:"close,omitempty"`
	Blocks          []Block `json:"blocks"`
	CallbackID      string  `json:"-"`
	ExternalID      string  `json:"-"`
	PrivateMetadata string  `json:"-"`
	ClearOnClose    bool    `json:"-"`
	NotifyOnClose   bool    `json:"-"`
}

// Problem is one broken rule, placed by a JSON pointer.
type Problem struct {
	Pointer string
	Reason  string
}

func (p Problem) String() string { return fmt.Sprintf("%s [json-pointer:%s]", p.Reason, p.Pointer) }

// Report is the outcome of a check.
type Report struct {
	// Invalid holds what makes Slack refuse the whole call.
	Invalid []Problem
	// NotVerbatim holds mrkdwn that Slack accepts but scans for bare mentions.
	NotVerbatim []Problem
	// Characters is the length of all the text together.
	Characters int
}

// Length counts UTF-16 units, the stricter of the two ways Slack might count.
func Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
