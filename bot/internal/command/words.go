package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// words is a command line in pieces. Parsers take what they know; anything left over is an error.
type words struct {
	plain   []word
	options []option
}

type word struct {
	text   string
	quoted bool
}

type option struct{ key, value string }

var (
	// A quote counts at the start of a word or value only, so that "it's" opens nothing.
	token      = regexp.MustCompile(`([^\s"'=]*=)?(?:"([^"]*)"|'([^']*)')|\S+`)
	optionName = regexp.MustCompile(`^-*([a-zA-Z][a-zA-Z0-9./-]*)=`)
	flagName   = regexp.MustCompile(`^-+([a-zA-Z][a-zA-Z-]*)$`)
)

// flags maps the spellings of options that may take the next word as their value.
var flags = map[string]string{
	"n": "namespace", "ns": "namespace", "namespace": "namespace",
	"c": "container", "container": "container",
	"replicas": "replicas", "current-replicas": "current-replicas",
	"min": "min", "max": "max", "cpu": "cpu", "cpu-percent": "cpu", "memory": "memory", "mem": "memory",
	"to-revision": "revision", "revision": "revision", "reason": "reason",
}

func tokenize(text string) ([]word, error) {
	var all []word
	var open styling
	for _, match := range token.FindAllStringSubmatch(strings.Trim(clean(text), " `"), -1) {
		whole, key, quoted := match[0], match[1], match[2]+match[3]
		switch {
		case quoted != "" || whole == key+`""` || whole == key+`''`:
			all = append(all, word{text: open.strip(key) + quoted, quoted: key == ""})
		case strings.Contains(whole, `"`):
			return nil, &Error{"A quotation mark is not closed.", `Put it on both sides, as in reason="disk is full".`}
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

func split(text string) (*words, error) {
	all, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	// Switches go last, so that in "logs -p web" the name is web.
	var switches []word
	w := &words{}
	for i := 0; i < len(all); i++ {
		next := all[i]
		named, flag := optionName.FindStringSubmatch(next.text), flagName.FindStringSubmatch(next.text)
		switch {
		case !next.quoted && named != nil:
			err = w.add(named[1], next.text[len(named[0]):])
		case !next.quoted && flag != nil && flags[strings.ToLower(flag[1])] != "":
			if i++; i == len(all) {
				return nil, &Error{fmt.Sprintf("“%s” needs a value.", next.text), "Put it after the option, as in -n shop."}
			}
			err = w.add(flag[1], all[i].text)
		case !next.quoted && flag != nil:
			switches = append(switches, next)
		default:
			w.plain = append(w.plain, next)
		}
		if err != nil {
			return nil, err
		}
	}
	w.plain = append(w.plain, switches...)
	return w, nil
}

func (w *words) add(key, value string) error {
	key = strings.ToLower(key)
	if known, ok := flags[key]; ok {
		key = known
	}
	if slices.ContainsFunc(w.options, func(o option) bool { return o.key == key }) {
		return &Error{fmt.Sprintf("“%s” is given twice.", key), "Keep the one you mean."}
	}
	w.options = append(w.options, option{key, value})
	return nil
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

// take removes a word that may stand anywhere, with or without leading dashes.
func (w *words) take(spellings ...string) bool {
	before := len(w.plain)
	w.plain = slices.DeleteFunc(w.plain, func(each word) bool {
		return slices.Contains(spellings, strings.ToLower(strings.TrimLeft(each.text, "-")))
	})
	return len(w.plain) < before
}

func (w *words) option(key string) (string, bool) {
	i := slices.IndexFunc(w.options, func(o option) bool { return o.key == key })
	if i < 0 {
		return "", false
	}
	value := w.options[i].value
	w.options = slices.Delete(w.options, i, i+1)
	return value, true
}

// leftover returns the first thing that no parser took.
func (w *words) leftover() (string, bool) {
	switch {
	case len(w.plain) > 0:
		return w.plain[0].text, true
	case len(w.options) > 0:
		return w.options[0].key + "=" + w.options[0].value, true
	}
	return "", false
}
