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

// plainWord strips styling from a word outside quotes, and folds its case and dashes. No
// Kubernetes name starts or ends with a styling mark.
func plainWord(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Pd, r) || r == '−' {
			return '-'
		}
		return r
	}, strings.Trim(word, "`*_~"))
}
