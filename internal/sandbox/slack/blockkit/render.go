package blockkit

import (
	"cmp"
	"slices"
	"strings"
)

// Form is what a person has entered, and the errors shown under it.
type Form struct {
	// Values is keyed by FieldKey. A field that is absent shows its initial value.
	Values map[string]Value `json:"values"`
	// Errors is keyed by block ID.
	Errors map[string]string `json:"errors"`
}

// FieldKey identifies an element within its message or view.
func FieldKey(b Block, e Element) string { return b.ID + "\n" + e.ActionID }

// Value returns what a field holds now.
func (f Form) Value(b Block, e Element) Value {
	if value, ok := f.Values[FieldKey(b, e)]; ok {
		return value
	}
	return e.Initial
}

// Render writes blocks as plain text, without styles:
//
//	a section [Accessory]
//	[Button] [Menu ▾] [⋯ First | Second] ☑ Ticked ☐ Unticked
//	Label: value
//	Empty field: (placeholder)
//	  hint: under a field
//	  error: under a field
func Render(blocks []Block, form Form) string {
	var lines []string
	for _, b := range blocks {
		lines = append(lines, b.lines(form)...)
	}
	return strings.Join(lines, "\n")
}

func (b Block) lines(form Form) []string {
	var texts, elements []string
	for _, text := range slices.Concat(b.Texts, b.Fields) {
		texts = append(texts, text.String())
	}
	for _, e := range b.Elements {
		elements = append(elements, e.render(form.Value(b, e), b.Type == Input))
	}
	switch b.Type {
	case Divider:
		return []string{"---"}
	case Context, Actions:
		return []string{strings.Join(slices.Concat(texts, elements), " ")}
	case Input:
		lines := []string{strings.TrimSpace(b.Label + ": " + elements[0])}
		if b.Hint != "" {
			lines = append(lines, "  hint: "+b.Hint)
		}
		if message := form.Errors[b.ID]; message != "" {
			lines = append(lines, "  error: "+message)
		}
		return lines
	}
	if len(elements) > 0 {
		texts[0] += " " + elements[0]
	}
	return texts
}

func (e Element) render(value Value, inInput bool) string {
	var labels []string
	switch e.Type {
	case Button:
		return "[" + e.Label + "]"
	case Overflow:
		for _, option := range e.Options {
			labels = append(labels, option.Label)
		}
		return "[⋯ " + strings.Join(labels, " | ") + "]"
	case Checkboxes:
		for _, option := range e.Options {
			box := "☐ "
			if slices.ContainsFunc(value.Options, func(o Option) bool { return o.Value == option.Value }) {
				box = "☑ "
			}
			if box += option.Label; option.Description != "" {
				box += " (" + option.Description + ")"
			}
			labels = append(labels, box)
		}
		return strings.Join(labels, " ")
	}
	shown := value.Text
	if len(value.Options) > 0 {
		shown = value.Options[0].Label
	}
	if !inInput {
		return "[" + cmp.Or(shown, e.Placeholder, "Select an item") + " ▾]"
	}
	if shown == "" && e.Placeholder != "" {
		return "(" + e.Placeholder + ")"
	}
	return shown
}
