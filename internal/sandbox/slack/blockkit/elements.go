package blockkit

import (
	"cmp"
	"slices"
	"strconv"
)

const unnamedAction = "auto+"

func (o object) asElement(allowed ...string) Element {
	e := Element{Type: read[string](o, "type"), ActionID: cmp.Or(o.str("action_id", 1, 255), unnamedAction)}
	if !slices.Contains(allowed, e.Type) {
		o.fail(o.at("type"), "unsupported element type here: %q", e.Type)
		return e
	}
	switch e.Type {
	case Button:
		o.require("text")
		e.Label, e.AccessibilityLabel = o.plain("text", 75), o.str("accessibility_label", 1, 75)
		e.Value, e.URL = o.str("value", 1, 2000), o.str("url", 1, 3000)
		e.Style, e.VisibleTo = o.oneOf("style", "primary", "danger"), read[[]string](o, "visible_to_user_ids")
	case Overflow:
		o.require("options")
		e.Options = o.options("options", 1, 5, PlainText)
	case Checkboxes:
		o.require("options")
		e.Options = o.options("options", 1, 10, PlainText, Mrkdwn)
		e.Initial.Options = o.options("initial_options", 1, 10, PlainText, Mrkdwn)
	case StaticSelect, ExternalSelect:
		o.readSelect(&e)
	case PlainTextInput, NumberInput:
		o.readField(&e)
	}
	for _, initial := range e.Initial.Options {
		offered := func(option Option) bool { return option.Value == initial.Value && option.Label == initial.Label }
		if e.Type != ExternalSelect && !slices.ContainsFunc(e.Options, offered) {
			o.fail(o.pointer, "initial option %q must be one of the options", initial.Value)
		}
	}
	if e.Type != Button && e.Type != Overflow {
		e.Focus = read[bool](o, "focus_on_load")
		if e.Focus && o.focused {
			o.fail(o.at("focus_on_load"), "only one element may have focus_on_load")
		}
		o.focused = o.focused || e.Focus
	}
	if e.Type != PlainTextInput && e.Type != NumberInput {
		e.Confirm = o.confirm()
	}
	o.finish()
	return e
}

func (o object) readSelect(e *Element) {
	e.Placeholder = o.plain("placeholder", 150)
	if initial, ok := o.child("initial_option"); ok {
		e.Initial.Options = []Option{initial.asOption(PlainText)}
	}
	switch {
	case e.Type == StaticSelect:
		e.Options = o.menu(1)
	case o.has("min_query_length"):
		e.MinQueryLength = read[int](o, "min_query_length")
	default:
		e.MinQueryLength = 3
	}
}

func (o object) readField(e *Element) {
	e.Placeholder, e.Initial.Text = o.plain("placeholder", 150), o.str("initial_value", 0, 3000)
	if config, ok := o.child("dispatch_action_config"); ok {
		e.DispatchOn = read[[]string](config, "trigger_actions_on")
		config.finish()
	}
	if e.Type == PlainTextInput {
		e.Multiline = read[bool](o, "multiline")
		e.MinLength, e.MaxLength = read[int](o, "min_length"), cmp.Or(read[int](o, "max_length"), 3000)
		if e.MinLength < 0 || e.MinLength > e.MaxLength || e.MaxLength > 3000 {
			o.fail(o.pointer, "min_length and max_length must be in order, from 0 to 3000")
		}
		return
	}
	if !o.inModal {
		o.fail(o.at("type"), "number_input works in modals only")
	}
	o.require("is_decimal_allowed")
	e.Decimal, e.Min, e.Max = read[bool](o, "is_decimal_allowed"), read[string](o, "min_value"), read[string](o, "max_value")
	for _, number := range []string{e.Initial.Text, e.Min, e.Max} {
		if _, err := strconv.ParseFloat(number, 64); number != "" && err != nil {
			o.fail(o.pointer, "%q is not a number", number)
		}
	}
}

// menu reads options or groups of them, as one list.
func (o object) menu(least int) []Option {
	if !o.has("option_groups") {
		o.require("options")
		return o.options("options", least, 100, PlainText)
	}
	var all []Option
	for _, group := range o.children("option_groups", least, 100) {
		group.require("label", "options")
		label := group.plain("label", 75)
		for _, option := range group.options("options", 1, 100, PlainText) {
			option.Group = label
			all = append(all, option)
		}
		group.finish()
	}
	return all
}

func (o object) options(name string, least, most int, textTypes ...string) []Option {
	var options []Option
	seen := map[string]bool{}
	for _, child := range o.children(name, least, most) {
		option := child.asOption(textTypes...)
		if seen[option.Value] {
			o.fail(child.at("value"), "option value %q already exists", option.Value)
		}
		seen[option.Value] = true
		options = append(options, option)
	}
	return options
}

func (o object) asOption(textTypes ...string) Option {
	defer o.finish()
	o.require("text", "value")
	o.str("url", 1, 3000)
	return Option{
		Label:       o.text("text", 75, textTypes...).String(),
		Value:       o.str("value", 1, 75),
		Description: o.text("description", 75, textTypes...).String(),
		Raw:         o.raw,
	}
}

func (o object) confirm() *Confirm {
	dialog, ok := o.child("confirm")
	if !ok {
		return nil
	}
	defer dialog.finish()
	dialog.require("title", "text", "confirm", "deny")
	dialog.oneOf("style", "primary", "danger")
	return &Confirm{
		Title:   dialog.plain("title", 100),
		Text:    dialog.text("text", 300, PlainText, Mrkdwn),
		Confirm: dialog.plain("confirm", 30),
		Deny:    dialog.plain("deny", 30),
	}
}
