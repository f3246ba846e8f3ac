package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deckhand-bot/deckhand/actions"
)

// Umbrella is the slash command that takes every verb.
const Umbrella = "kube"

// status shows what it names. With no name, it asks what a bare umbrella command does.
const status = "status"

var (
	// slashCommand matches a line's first word if that is a slash command, which may be styled as code.
	slashCommand = regexp.MustCompile(`^[\s\pZ\x60]*/([\w-]+)(?:[\s\pZ\x60]|$)`)
	// courtesies matches what people say around a command when they address the bot.
	courtesies = regexp.MustCompile(`(?i)^(?:(?:hey|hi|hello|ok|okay|please)[\s\pZ,:!]+)+|[\s\pZ,]+(?:please|thanks)[.!]?$`)
)

// ParseLine reads the text after a slash command, which is named without its slash and prefix. Every
// error is an [*Error] or an [*actions.Refusal].
func ParseLine(slash, text string) (Line, error) {
	if utf8.RuneCountInString(text) > MaxText {
		return Line{}, &Error{"That is too long for a command.", fmt.Sprintf("Keep it to %d characters.", MaxText)}
	}
	w, err := split(text)
	if err != nil {
		return Line{}, err
	}
	line, err := takePlaces(w)
	if err != nil {
		return Line{}, err
	}
	line.Request, err = readRequest(slash, w)
	return line, err
}

func readRequest(slash string, w *words) (Request, error) {
	w.acceptKubectl(slash)
	if w.kubectl || slash == Umbrella {
		if err := w.translate(); err != nil {
			return nil, err
		}
	}
	switch {
	case w.kubectl && slices.Contains(w.plain, word{text: "kubectl"}):
		return nil, &Error{"That is more than one kubectl line.", "Send them one at a time."}
	case w.kubectl && isGet(w.peek(0)):
		w.next()
		return readGet(w)
	case !w.kubectl && slash != Umbrella:
		w.push(slash)
	case !w.kubectl && len(w.plain)+len(w.options) == 0:
		// It is not in the grammar, so that a workload may still be named "home".
		return Read{Verb: Home}, nil
	}
	asksStatus := w.peek(0) == status
	spec, named := pickSpec(w)
	if w.isOn("help") || len(w.plain) == 1 && w.peek(0) == "help" {
		if !named {
			return Read{Verb: Help}, nil
		}
		return Read{Verb: Help, Filter: string(spec.Verb)}, nil
	}
	if w.kubectl && !named && len(w.plain) > 0 {
		return nil, unknownVerb(w)
	}
	request, err := spec.parse(w, named)
	if read, ok := request.(Read); ok && asksStatus && read.Target.Name == "" {
		return About(Home, actions.Target{Namespace: read.Target.Namespace}), nil
	}
	return request, err
}

// parse reads all that follows the command's verb, or the whole line if it named none. If that fails,
// the word that was read as a name may have been a kind or a misspelt verb, and the error says so.
func (s Spec) parse(w *words, named bool) (Request, error) {
	first, within, usage := w.peek(0), "", "Ask me for “help” to see the commands."
	if named {
		within, usage = string(s.Verb)+" ", "Usage: "+s.Synopsis()
	}
	_, isKind := actions.ParseKind(first)
	mayBeVerb := (!named || s.hasSubcommands()) && !isKind && first != "" && len(w.plain)+len(w.options) > 1
	if err := w.checkFlags(s.Verb, usage); err != nil {
		return nil, err
	}

	request, err := s.read(w)
	extra, hasExtra := w.leftover()
	if err == nil && !hasExtra {
		return request, nil
	}
	if meant, ok := nearestSpec(first, within); ok && mayBeVerb {
		return nil, misspelt(first, within, meant)
	}
	switch {
	case err != nil:
		return nil, err
	case len(s.Kinds) > 0 && len(w.plain) > 0 && OtherKind(first) != nil:
		return nil, OtherKind(first)
	case mayBeVerb && !named:
		return nil, &Error{fmt.Sprintf("“%s” is not a command, and I don’t understand “%s” after a name.", first, extra), usage}
	}
	return nil, notUnderstood(extra, "Usage: "+s.Synopsis())
}

// ParseMentionLine reads what stands beside a mention, as the umbrella command would. People also greet
// the bot, put a colon after its name, and repeat the slash command that Slack refused in their thread.
func ParseMentionLine(prefix, text string) (Line, error) {
	line, err := parseAddressed(prefix, text)
	if err != nil {
		// Only now, since a workload may be named "hello".
		return parseAddressed(prefix, courtesies.ReplaceAllString(strings.TrimLeft(text, ":, "), ""))
	}
	return line, nil
}

func parseAddressed(prefix, text string) (Line, error) {
	text = strings.TrimLeft(text, ":,")
	if match := slashCommand.FindStringSubmatch(text); match != nil {
		slash, ours := strings.CutPrefix(strings.ToLower(match[1]), prefix)
		if spec, _ := Lookup(Verb(slash)); ours && (spec.Slash || slash == Umbrella) {
			return ParseLine(slash, text[len(match[0]):])
		}
	}
	return ParseLine(Umbrella, text)
}

// pickSpec takes the longest verb that the line starts with, and reports whether there was one. A
// line with none names a workload.
func pickSpec(w *words) (Spec, bool) {
	best, longest := Show, ""
	if len(w.plain) == 0 {
		best = Help
	}
	for _, spec := range grammar {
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
	var target actions.Target
	if err := takeNamespace(w, &target); err != nil {
		return nil, err
	}
	given := len(w.options)
	terms, err := s.readTerms(w)
	if err != nil {
		return nil, err
	}
	if request, err := s.readGroup(w, target, terms); request != nil || err != nil {
		return request, err
	}
	if s.beforeName != nil {
		s.beforeName(w)
	}
	if len(s.Kinds) > 0 && len(w.plain) > 0 {
		if err := readName(w, &target); err != nil {
			return nil, err
		}
		if target.Kind != "" && !slices.Contains(s.Kinds, target.Kind) {
			return nil, &Error{fmt.Sprintf("“%s” does not work on a %s.", s.Verb, target.Kind), "Usage: " + s.Synopsis()}
		}
	}
	request, err := s.readArguments(w, target, terms)
	if err != nil {
		return nil, err
	}
	switch read, _ := request.(Read); {
	case len(s.Kinds) == 0 || target.Name != "" || read.SpansNamespace() || read.Verb == PodList:
	case len(w.options) < given || terms != Terms{}:
		// A picker starts afresh, so it would drop whatever else was typed.
		return nil, &Error{"The name is missing.", "Usage: " + s.Synopsis()}
	case s.bare != "":
		return About(s.bare, target), nil
	}
	return suitToKind(request), nil
}

func (s Spec) readArguments(w *words, target actions.Target, terms Terms) (_ Request, err error) {
	if write, writes := s.Request().(Write); writes {
		write.Change.Target, write.Terms = target, terms
		if s.parseWrite != nil {
			err = s.parseWrite(w, &write)
		}
		// A scheduled restart asks on its card, and a review of it now would be a second question.
		if s.Verb == Restart && terms.When.Starts() {
			write.Form = false
		}
		return write, err
	}
	read := About(s.Verb, target)
	if s.parseRead != nil {
		err = s.parseRead(w, &read)
	}
	return read, err
}
