package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// words is a command line in pieces. Parsers take what they know; anything left over is an error.
type words struct {
	plain   []word
	options []option
	// unknownFlag, if set, is where reading stopped: the word after it may be its value, or a name.
	unknownFlag string
	// kubectl is set once the line proves to be kubectl's, in which a word before a slash is always a kind.
	kubectl bool
	// afterKind is set once a kind has been taken from such a line, so that every word that is left is a name.
	afterKind bool
}

type word struct {
	text   string
	quoted bool
}

var (
	// A quote counts at the start of a word or value only, so that "it's" opens nothing.
	token       = regexp.MustCompile(`([^\s"']*=)?(?:"([^"]*)"|'([^']*)')|\S+`)
	shellSyntax = regexp.MustCompile(`^(?:\|+|&&|;|2?>+)|^\$\(|;$`)
)

// tokenize cuts text into words. As a shell does, it drops comments and joins continued lines. With an error, it returns those before it.
func tokenize(text string) ([]word, error) {
	var all []word
	var open styling
	rest := strings.Trim(clean(text), " \n`")
	for at := token.FindStringIndex(rest); at != nil; at = token.FindStringIndex(rest) {
		match := token.FindStringSubmatch(rest)
		whole, key, quoted := match[0], match[1], match[2]+match[3]
		rest = rest[at[1]:]
		switch {
		case whole == `\`:
		// Outside a kubectl line, "#2" is more likely a revision or a channel.
		case whole == "#", whole[0] == '#' && slices.Contains(all, word{text: "kubectl"}):
			_, rest, _ = strings.Cut(rest, "\n")
		case quoted != "" || whole == key+`""` || whole == key+`''`:
			all = append(all, word{text: open.strip(key) + quoted, quoted: key == ""})
		case whole[0] == '|':
			grep, err := readPipe(whole[1:] + rest)
			if err != nil {
				return all, err
			}
			all, rest = append(all, grep), ""
		case isUnknownFlag(whole) && !slices.Contains(all, word{text: "grep"}):
			return append(all, word{text: whole}), nil // nothing after it can be read, its own value least of all
		case shellSyntax.MatchString(whole):
			return all, refuseShell(shellSyntax.FindString(whole))
		case strings.Contains(whole, `"`):
			return all, &Error{"A quotation mark is not closed.", `Put it on both sides, as in reason="disk is full".`}
		default:
			if plain := open.strip(whole); plain != "" {
				all = append(all, word{text: plain})
			}
		}
	}
	if open != "" {
		return nil, &Error{fmt.Sprintf("I don’t understand “%s” before a word.", open), "Type whole names, with no wildcards."}
	}
	return all, nil
}

// split parts a line's options, which may stand anywhere, from its other words.
func split(text string) (*words, error) {
	rest, unreadable := tokenize(text)
	w := &words{}
	for len(rest) > 0 {
		if !rest[0].isOption() {
			w.plain, rest = append(w.plain, rest[0]), rest[1:]
			continue
		}
		// To patch, -p is not what it is to logs.
		if flag, isShort := strings.CutPrefix(rest[0].text, "-p"); isShort && slices.Contains(w.plain, word{text: "patch"}) {
			rest[0].text = "--patch" + flag
		}
		given, after, known, err := readOption(rest)
		switch {
		case err != nil:
			return nil, cmp.Or(unreadable, err)
		case !known:
			w.unknownFlag = given.typed
			return w, nil
		case w.has(given.key) && !given.cosmetic:
			return nil, &Error{fmt.Sprintf("“%s” is given twice.", given.key), "Keep the one you mean."}
		}
		w.options, rest = append(w.options, given), after
	}
	if unreadable != nil {
		return nil, unreadable
	}
	return w, nil
}

// peek returns the i-th plain word in lower case, or "" past the end.
func (w *words) peek(i int) string {
	if i >= len(w.plain) {
		return ""
	}
	return strings.ToLower(w.plain[i].text)
}

func (w *words) next() string {
	text := w.peek(0)
	w.plain = w.plain[min(1, len(w.plain)):]
	return text
}

// push puts a word before the others.
func (w *words) push(text string) { w.plain = slices.Insert(w.plain, 0, word{text: text}) }

// accept takes the phrase if the line goes on with it.
func (w *words) accept(phrase string) bool {
	parts := strings.Fields(phrase)
	for i, part := range parts {
		if w.peek(i) != part {
			return false
		}
	}
	w.plain = w.plain[len(parts):]
	return true
}

// take removes a word that may stand anywhere, and reports whether it was there.
func (w *words) take(spellings ...string) bool {
	before := len(w.plain)
	w.plain = slices.DeleteFunc(w.plain, func(each word) bool { return slices.Contains(spellings, strings.ToLower(each.text)) })
	return len(w.plain) < before
}

func (w *words) has(key string) bool {
	_, given := w.peekOption(key)
	return given
}

func (w *words) peekOption(key string) (string, bool) {
	i := slices.IndexFunc(w.options, func(o option) bool { return o.key == key })
	if i < 0 {
		return "", false
	}
	return w.options[i].value, true
}

// option takes an option, and returns its value.
func (w *words) option(key string) (string, bool) {
	value, given := w.peekOption(key)
	w.options = slices.DeleteFunc(w.options, func(o option) bool { return o.key == key })
	return value, given
}

// lastAsOption turns the last plain word into the value of an option.
func (w *words) lastAsOption(key string) {
	last := w.plain[len(w.plain)-1].text
	w.plain, w.options = w.plain[:len(w.plain)-1], append(w.options, option{flag: flag{key: key}, value: last, typed: last})
}

// isOn takes a switch, and reports whether it was given and not set to false.
func (w *words) isOn(key string) bool {
	value, _ := w.option(key)
	return value == "true"
}

// leftover returns the first thing that no parser took, as it was typed.
func (w *words) leftover() (string, bool) {
	switch {
	case len(w.plain) > 0:
		return w.plain[0].text, true
	case len(w.options) > 0:
		return w.options[0].typed, true
	}
	return "", false
}
