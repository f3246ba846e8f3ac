package blockkit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type parser struct {
	Report
	names   Names
	inModal bool
	focused bool
}

// An object is a JSON object being read. Reading a property removes it, so
// whatever is left at the end is unknown.
type object struct {
	*parser
	pointer string
	raw     json.RawMessage
	unread  map[string]json.RawMessage
}

func (p *parser) fail(pointer, format string, args ...any) {
	p.Invalid = append(p.Invalid, Problem{Pointer: pointer, Reason: fmt.Sprintf(format, args...)})
}

func (p *parser) object(pointer string, raw json.RawMessage) object {
	o := object{parser: p, pointer: pointer, raw: raw}
	if json.Unmarshal(raw, &o.unread) != nil || o.unread == nil {
		p.fail(pointer, "must provide an object")
	}
	return o
}

func (p *parser) objects(pointer string, raw json.RawMessage, least, most int) []object {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		p.fail(pointer, "must provide an array")
		return nil
	}
	if len(items) < least {
		p.fail(pointer, "must provide at least %d items", least)
	}
	if len(items) > most {
		p.fail(pointer, "no more than %d items allowed", most)
	}
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = p.object(pointer+"/"+strconv.Itoa(i), item)
	}
	return objects
}

func (o object) at(name string) string { return o.pointer + "/" + name }

func (o object) has(name string) bool {
	raw, ok := o.unread[name]
	return ok && string(raw) != "null"
}

func (o object) require(names ...string) {
	for _, name := range names {
		if !o.has(name) {
			o.fail(o.pointer, "missing required field: %s", name)
		}
	}
}

func (o object) take(name string) (json.RawMessage, bool) {
	raw, ok := o.unread[name], o.has(name)
	delete(o.unread, name)
	return raw, ok
}

func (o object) finish() {
	for _, name := range slices.Sorted(maps.Keys(o.unread)) {
		o.fail(o.pointer, "invalid additional property: %s", name)
	}
}

func read[T any](o object, name string) T {
	var value T
	if raw, ok := o.take(name); ok && json.Unmarshal(raw, &value) != nil {
		o.fail(o.at(name), "must provide a %T", value)
	}
	return value
}

func (o object) str(name string, least, most int) string {
	present := o.has(name)
	s := read[string](o, name)
	if n := Length(s); present && (n < least || n > most) {
		o.fail(o.at(name), "must be %d to %d characters, not %d", least, most, n)
	}
	return s
}

func (o object) oneOf(name string, allowed ...string) string {
	present := o.has(name)
	s := read[string](o, name)
	if present && !slices.Contains(allowed, s) {
		o.fail(o.at(name), "must be one of %q, not %q", allowed, s)
	}
	return s
}

func (o object) child(name string) (object, bool) {
	raw, ok := o.take(name)
	if !ok {
		return object{}, false
	}
	return o.object(o.at(name), raw), true
}

func (o object) children(name string, least, most int) []object {
	raw, ok := o.take(name)
	if !ok {
		return nil
	}
	return o.objects(o.at(name), raw, least, most)
}

func (o object) asText(most int, types ...string) Text {
	defer o.finish()
	o.require("type", "text")
	kind, source := o.oneOf("type", types...), o.str("text", 1, most)
	o.Characters += Length(source)
	if kind != Mrkdwn {
		read[bool](o, "emoji")
		// Slack documents line breaks for mrkdwn alone.
		return Text{{Text: strings.ReplaceAll(source, "\n", " ")}}
	}
	verbatim := read[bool](o, "verbatim")
	if !verbatim {
		o.NotVerbatim = append(o.NotVerbatim, Problem{Pointer: o.pointer, Reason: "mrkdwn without verbatim:true"})
	}
	return ParseMrkdwn(source, verbatim, o.names)
}

func (o object) text(name string, most int, types ...string) Text {
	child, ok := o.child(name)
	if !ok {
		return nil
	}
	return child.asText(most, types...)
}

func (o object) plain(name string, most int) string {
	return o.text(name, most, PlainText).String()
}
