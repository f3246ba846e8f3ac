package blockkit

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// ParseBlocks checks the blocks of a message.
func ParseBlocks(raw json.RawMessage, names Names) ([]Block, Report) {
	p := &parser{names: names}
	blocks := p.blocks(p.objects("/blocks", raw, 0, 50))
	return blocks, p.Report
}

// ParseView checks a modal.
func ParseView(raw json.RawMessage, names Names) (View, Report) {
	p := &parser{names: names, inModal: true}
	o := p.object("/view", raw)
	o.require("type", "title", "blocks")
	o.oneOf("type", "modal")
	view := View{
		Title:           o.plain("title", 24),
		Submit:          o.plain("submit", 24),
		Close:           o.plain("close", 24),
		Blocks:          p.blocks(o.children("blocks", 0, 100)),
		CallbackID:      o.str("callback_id", 0, 255),
		ExternalID:      o.str("external_id", 0, 255),
		PrivateMetadata: o.str("private_metadata", 0, 3000),
		ClearOnClose:    read[bool](o, "clear_on_close"),
		NotifyOnClose:   read[bool](o, "notify_on_close"),
	}
	o.finish()
	if view.Submit == "" && slices.ContainsFunc(view.Blocks, func(b Block) bool { return b.Type == Input }) {
		p.fail("/view", "must define submit to use an input block")
	}
	return view, p.Report
}

// ParseOptions checks the answer to a type-ahead.
func ParseOptions(raw json.RawMessage) ([]Option, Report) {
	p := &parser{}
	o := p.object("", raw)
	options := o.menu(0)
	o.finish()
	return options, p.Report
}

func (p *parser) blocks(objects []object) []Block {
	blocks := make([]Block, len(objects))
	seen := map[string]bool{}
	for i, o := range objects {
		if o.unread != nil && !o.has("block_id") {
			// Slack names unnamed blocks, and sends the names back with each click.
			named := maps.Clone(o.unread)
			named["block_id"] = fmt.Appendf(nil, `"auto+%d"`, i)
			o.unread = named
			o.raw, _ = json.Marshal(named) // Every value was decoded from JSON a moment ago.
		}
		blocks[i] = o.asBlock()
		if seen[blocks[i].ID] {
			p.fail(o.at("block_id"), "block_id %q already exists", blocks[i].ID)
		}
		seen[blocks[i].ID] = true
	}
	return blocks
}

func (o object) asBlock() Block {
	b := Block{Type: read[string](o, "type"), ID: o.str("block_id", 1, 255), Raw: o.raw}
	switch b.Type {
	case Divider:
	case Header:
		o.require("text")
		b.Texts = []Text{o.text("text", 150, PlainText)}
	case Section:
		o.readSection(&b)
	case Context:
		o.require("elements")
		for _, part := range o.children("elements", 1, 10) {
			b.Texts = append(b.Texts, part.asText(3000, PlainText, Mrkdwn))
		}
	case Actions:
		o.readActions(&b)
	case Input:
		o.require("label", "element")
		b.Label, b.Hint = o.plain("label", 2000), o.plain("hint", 2000)
		b.Optional, b.Dispatch = read[bool](o, "optional"), read[bool](o, "dispatch_action")
		if e, ok := o.child("element"); ok {
			b.Elements = []Element{e.asElement(StaticSelect, ExternalSelect, Checkboxes, PlainTextInput, NumberInput)}
		}
	case RichText:
		o.require("elements")
		for _, part := range o.children("elements", 1, math.MaxInt) {
			b.Texts = append(b.Texts, part.asRichText())
		}
	default:
		o.fail(o.at("type"), "unsupported type: %q", b.Type)
		return b
	}
	o.finish()
	return b
}

func (o object) readSection(b *Block) {
	if o.has("text") {
		b.Texts = []Text{o.text("text", 3000, PlainText, Mrkdwn)}
	} else {
		o.require("fields")
	}
	for _, field := range o.children("fields", 1, 10) {
		b.Fields = append(b.Fields, field.asText(2000, PlainText, Mrkdwn))
	}
	if e, ok := o.child("accessory"); ok {
		b.Elements = []Element{e.asElement(Button, StaticSelect, ExternalSelect, Overflow, Checkboxes)}
	}
	if expand := read[bool](o, "expand"); !expand && len(b.Texts) > 0 {
		b.Texts[0] = fold(b.Texts[0])
	}
}

// fold hides all but the first lines of a section, as Slack may unless it is expanded.
func fold(text Text) Text {
	breaks := 5
	for i, span := range text {
		lines := strings.SplitAfter(span.Text, "\n")
		if len(lines) > breaks {
			span.Text = strings.Join(lines[:breaks], "")
			return append(text[:i:i], span, Span{Text: "Show more"})
		}
		breaks -= len(lines) - 1
	}
	return text
}

func (o object) readActions(b *Block) {
	o.require("elements")
	seen := map[string]bool{}
	for i, child := range o.children("elements", 1, 25) {
		e := child.asElement(Button, StaticSelect, ExternalSelect, Overflow, Checkboxes)
		if e.ActionID == unnamedAction {
			e.ActionID += fmt.Sprint(i)
		}
		if seen[e.ActionID] {
			o.fail(child.at("action_id"), "action_id %q already exists", e.ActionID)
		}
		seen[e.ActionID] = true
		b.Elements = append(b.Elements, e)
	}
}

func (o object) asRichText() Text {
	defer o.finish()
	o.require("type", "elements")
	kind := o.oneOf("type", "rich_text_section", "rich_text_preformatted", "rich_text_quote")
	if kind != "rich_text_section" {
		read[int](o, "border")
	}
	var text Text
	for _, child := range o.children("elements", 1, math.MaxInt) {
		span := child.asSpan()
		span.Pre, span.Quote = kind == "rich_text_preformatted", kind == "rich_text_quote"
		o.Characters += Length(span.Text)
		text = append(text, span)
	}
	return text
}

func (o object) asSpan() Span {
	defer o.finish()
	needed := func(name string) string {
		o.require(name)
		return o.str(name, 1, math.MaxInt)
	}
	var span Span
	o.require("type")
	switch o.oneOf("type", "text", "link", "user", "usergroup", "channel", "broadcast") {
	case "text":
		span.Text = needed("text")
	case "link":
		span = link(needed("url"), read[string](o, "text"))
	case "user":
		span = o.names.mention(SpanUser, needed("user_id"))
	case "usergroup":
		span = o.names.mention(SpanGroup, needed("usergroup_id"))
	case "channel":
		span = o.names.mention(SpanChannel, needed("channel_id"))
	case "broadcast":
		span = broadcast(needed("range"))
	}
	if style, ok := o.child("style"); ok {
		span.Bold, span.Italic = read[bool](style, "bold"), read[bool](style, "italic")
		span.Strike, span.Code = read[bool](style, "strike"), read[bool](style, "code")
		style.finish()
	}
	return span
}
