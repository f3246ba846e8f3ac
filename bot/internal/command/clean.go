package command

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	labelledLink = regexp.MustCompile(`<(?:https?://|mailto:|tel:)[^<>|]*\|([^<>]*)>`)
	bareLink     = regexp.MustCompile(`<(https?://[^<>|]*)>`)
	entities     = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// clean undoes what Slack and phone keyboards do to typed text. Links are unwrapped before
// entities are decoded, so that a typed "<" can never pass for Slack's markup.
func clean(text string) string {
	text = labelledLink.ReplaceAllString(text, "$1")
	text = bareLink.ReplaceAllString(text, "$1")
	return strings.Map(plainRune, entities.Replace(text))
}

func plainRune(r rune) rune {
	switch {
	case r == '\n': // it ends a comment
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Cc):
		return -1
	case strings.ContainsRune("“”„«»", r):
		return '"'
	case strings.ContainsRune("‘’", r):
		return '\''
	}
	return r
}

// styling holds the marks of bold, italic, struck and code text that a line has opened so far.
type styling string

// strip takes the styling off a word outside quotes, and folds its dashes. A mark that closes
// nothing stays: "web*" is somebody's glob, and must not be read as "web".
func (open *styling) strip(word string) string {
	if body := strings.TrimLeft(word, "`*_~"); body != "" {
		*open += styling(strings.ReplaceAll(strings.TrimSuffix(word, body), "`", ""))
		word = body
	}
	for word != "" {
		last := word[len(word)-1:]
		if last != "`" && !strings.Contains(string(*open), last) {
			break
		}
		*open = styling(strings.Replace(string(*open), last, "", 1))
		word = strings.TrimSuffix(word, last)
	}
	// Keyboards make one long dash of two short ones. Read as one, --context would be -c ontext.
	if body := strings.TrimLeft(word, "—–"); body != word {
		word = "--" + body
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Pd, r) || r == '−' {
			return '-'
		}
		return r
	}, word)
}
