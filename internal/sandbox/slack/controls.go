package slack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Surface is a Message or a Modal. Acting on an old snapshot is acting on a
// screen that has not caught up: its controls still work.
type Surface interface {
	fmt.Stringer
	shown() []blockkit.Block
}

func (m Message) shown() []blockkit.Block { return m.Blocks }

func (m Modal) shown() []blockkit.Block { return m.Blocks }

// A control is an element in its block.
type control struct {
	block   blockkit.Block
	element blockkit.Element
	// position is the block's index.
	position int
}

func controls(blocks []blockkit.Block) []control {
	var all []control
	for i, b := range blocks {
		for _, e := range b.Elements {
			all = append(all, control{block: b, element: e, position: i})
		}
	}
	return all
}

func (c control) key() string { return blockkit.FieldKey(c.block, c.element) }

func (c control) is(types ...string) bool { return slices.Contains(types, c.element.Type) }

func (c control) labelled(label string) bool {
	e := c.element
	return label != "" && slices.Contains([]string{e.Label, e.AccessibilityLabel, c.block.Label, e.Placeholder}, label)
}

func (c control) offers(label string) bool {
	return slices.ContainsFunc(c.element.Options, func(o blockkit.Option) bool { return o.Label == label })
}

// find returns the one control that the person means. It never guesses.
func (s Seat) find(on Surface, label string, g gesture, matches func(control) bool) (control, error) {
	blocks := on.shown()
	found := slices.DeleteFunc(controls(blocks), func(c control) bool {
		if c.element.VisibleTo != nil && !slices.Contains(c.element.VisibleTo, s.userID) && !g.raw {
			return true
		}
		if g.blockID != "" {
			return c.block.ID != g.blockID || c.element.ActionID != g.actionID
		}
		return !matches(c)
	})
	if g.near != "" {
		start := slices.IndexFunc(blocks, func(b blockkit.Block) bool {
			return strings.Contains(blockkit.Render([]blockkit.Block{b}, blockkit.Form{}), g.near)
		})
		found = slices.DeleteFunc(found, func(c control) bool { return start < 0 || c.position < start })
		g.nth = max(g.nth, 1)
	}
	switch {
	case len(found) < max(g.nth, 1):
		return control{}, fmt.Errorf("found no control %q in:\n%s", label, on)
	case len(found) > 1 && g.nth < 1:
		return control{}, fmt.Errorf("found %d controls %q, so pick one with Near or Nth, in:\n%s", len(found), label, on)
	}
	return found[max(g.nth, 1)-1], nil
}

// choose finds options by label or, failing that, by value.
func choose(offered []blockkit.Option, g gesture, wanted ...string) (blockkit.Value, error) {
	var value blockkit.Value
	for _, want := range wanted {
		i := slices.IndexFunc(offered, func(o blockkit.Option) bool { return o.Label == want })
		if i < 0 {
			i = slices.IndexFunc(offered, func(o blockkit.Option) bool { return o.Value == want })
		}
		if i < 0 {
			labels := make([]string, len(offered))
			for j, option := range offered {
				labels[j] = option.Label
			}
			return value, fmt.Errorf("found no option %q among %q", want, labels)
		}
		option := offered[i]
		if g.value != nil {
			option.Value = *g.value
			option.Raw = encode(struct {
				Text  *wireText `json:"text"`
				Value string    `json:"value"`
			}{plainText(option.Label), option.Value})
		}
		value.Options = append(value.Options, option)
	}
	return value, nil
}
