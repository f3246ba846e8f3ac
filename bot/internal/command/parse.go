package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Umbrella is the slash command that takes every verb.
const Umbrella = "kube"

// slashCommand matches a line's first word if that is a slash command, which may be styled as code.
var slashCommand = regexp.MustCompile(`^[\s\pZ\x60]*/([\w-]+)(?:[\s\pZ\x60]|$)`)

// Parse reads the text after a slash command, which is named without its slash and prefix. Every
// error is an [*Error] or an [*actions.Refusal].
func Parse(slash, text string) (Request, error) {
	if utf8.RuneCountInString(text) > MaxText {
		return Request{}, &Error{"That is too long for a command.", fmt.Sprintf("Keep it to %d characters.", MaxText)}
	}
	w, err := split(text)
	if err != nil {
		return Request{}, err
	}
	w.accept("$")
	if !w.accept("kubectl") && slash != Umbrella {
		w.plain = slices.Insert(w.plain, 0, word{text: slash})
	}
	spec, named := pickSpec(w)
	if len(w.plain) == 1 && (w.peek(0) == "-h" || strings.TrimLeft(w.peek(0), "-") == "help") {
		if !named {
			return Request{Verb: Help}, nil
		}
		return Request{Verb: Help, Filter: string(spec.Verb)}, nil
	}
	first, within := w.peek(0), ""
	if named {
		within = string(spec.Verb) + " "
	}
	_, isKind := kindOf(first)
	// Where a verb could have stood, the word that is read as a name may be a misspelt one.
	mayBeVerb := (!named || spec.hasSubcommands()) && !isKind && len(w.plain)+len(w.options) > 1

	request, err := spec.read(w)
	extra, hasExtra := w.leftover()
	if err == nil && !hasExtra {
		return request, nil
	}
	if meant, ok := nearestSpec(first, within); ok && mayBeVerb {
		return Request{}, misspelt(first, within, meant)
	}
	switch {
	case err != nil:
		return Request{}, err
	case mayBeVerb && !named && first != "":
		return Request{}, &Error{
			fmt.Sprintf("“%s” is not a command, and I don’t understand “%s” after a name.", first, extra),
			"Ask me for “help” to see the commands.",
		}
	}
	return Request{}, &Error{fmt.Sprintf("I don’t understand “%s” here.", extra), "Usage: " + spec.Synopsis()}
}

// ParseMention reads what stands beside a mention, as the umbrella command would. People also put
// a colon after the name, and repeat the slash command that Slack refused in their thread.
func ParseMention(prefix, text string) (Request, error) {
	text = strings.TrimLeft(text, ":,")
	if match := slashCommand.FindStringSubmatch(text); match != nil {
		slash, ours := strings.CutPrefix(strings.ToLower(match[1]), prefix)
		if spec, _ := Lookup(Verb(slash)); ours && (spec.Slash || slash == Umbrella) {
			return Parse(slash, text[len(match[0]):])
		}
	}
	return Parse(Umbrella, text)
}

// pickSpec takes the longest verb that the line starts with, and reports whether there was one. A
// line with none names a workload.
func pickSpec(w *words) (Spec, bool) {
	best, longest := Show, ""
	if len(w.plain) == 0 {
		best = Help
	}
	for _, spec := range Grammar() {
		for _, phrase := range spec.phrases() {
			if probe := *w; probe.accept(phrase) && len(phrase) > len(longest) {
				best, longest = spec.Verb, phrase
			}
		}
	}
	w.accept(longest)
	spec, _ := Lookup(best)
	return spec, longest != ""
}

// read takes what all commands share, and leaves the rest to the command's own parser.
func (s Spec) read(w *words) (Request, error) {
	r := Request{Verb: s.Verb, Form: s.Form}
	r.Change.Action = s.Action
	if namespace, ok := w.option("namespace"); ok {
		if namespace == "" {
			return r, &Error{"The namespace is empty.", "Name it, as in -n shop."}
		}
		if err := setNamespace(&r.Change.Target, strings.ToLower(namespace)); err != nil {
			return r, err
		}
	}
	given := len(w.options)
	var err error
	if s.Action != nil || s.Verb == Freeze || s.Verb == Unfreeze {
		if r.Reason, err = Reason(takeReason(w)); err != nil {
			return r, err
		}
	}
	if text, ok := takeDuration(w); ok {
		if !s.Timed {
			return r, &Error{fmt.Sprintf("“%s” cannot be put back after a time.", s.Verb), "Leave out “for …”."}
		}
		if r.For, err = Duration(text); err != nil {
			return r, err
		}
	}
	if len(s.Kinds) > 0 && len(w.plain) > 0 {
		if err := readName(w, &r.Change.Target); err != nil {
			return r, err
		}
		if kind := r.Change.Target.Kind; kind != "" && !slices.Contains(s.Kinds, kind) {
			return r, &Error{fmt.Sprintf("“%s” does not work on a %s.", s.Verb, kind), "Usage: " + s.Synopsis()}
		}
	}
	if s.parse != nil {
		if err := s.parse(w, &r); err != nil {
			return r, err
		}
	}
	// A picker starts afresh, so it would drop whatever else was typed.
	if len(s.Kinds) > 0 && r.Change.Target.Name == "" && (len(w.options) < given || r.For != 0 || r.Reason != "") {
		return r, &Error{"The name is missing.", "Usage: " + s.Synopsis()}
	}
	return r.At(r.Change.Target), nil
}

// takeReason takes reason="…", or quoted text that ends the line and is not the name.
func takeReason(w *words) string {
	if reason, ok := w.option("reason"); ok {
		return reason
	}
	last := len(w.plain) - 1
	if last < 1 || !w.plain[last].quoted || looksNumeric(w.plain[last].text) {
		return ""
	}
	if _, afterKind := kindOf(w.peek(0)); afterKind && last == 1 {
		return ""
	}
	reason := w.plain[last].text
	w.plain = w.plain[:last]
	return reason
}

// takeDuration takes "for" and the words after it.
func takeDuration(w *words) (string, bool) {
	if text, ok := w.option("for"); ok {
		return text, true
	}
	for i := range w.plain {
		if w.peek(i) != "for" {
			continue
		}
		var parts []string
		for _, part := range w.plain[i+1:] {
			parts = append(parts, part.text)
		}
		w.plain = w.plain[:i]
		return strings.Join(parts, " "), true
	}
	return "", false
}
