// Package phrase builds the parts of the sentences that package actions writes for people. Text from the cluster or from a person
// passes through it, so that every sentence has a bounded size and quotes no secret.
package phrase

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/redact"
)

// MaxQuote bounds, in characters, what is quoted from the API server, a webhook or a node.
const MaxQuote = 400

// Shorten masks the secrets in text, and then puts it on one line of at most limit characters.
func Shorten(text string, limit int) string {
	line := []rune(strings.Join(strings.Fields(redact.Text(text)), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// ListSome joins the first few items, and counts the rest.
func ListSome(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// WithDetail ends a sentence with the cluster's own words, if it gave any.
func WithDetail(sentence, detail string) string {
	detail = strings.TrimRight(Shorten(detail, MaxQuote), ".,")
	if detail == "" {
		return sentence + "."
	}
	return sentence + ": " + detail + "."
}

// Count gives a number with its noun, whose plural ends in "s".
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// Quote quotes the start of what a person typed.
func Quote(text string) string {
	quoted := fmt.Sprintf("%.40q", text)
	return "“" + quoted[1:len(quoted)-1] + "”"
}

// Pods lists a few pods by name, and counts the rest.
func Pods(names []string) string {
	const most = 3
	switch {
	case len(names) == 1:
		return "pod “" + names[0] + "”"
	case len(names) > most:
		return fmt.Sprintf("pods “%s” and %d more", strings.Join(names[:most], "”, “"), len(names)-most)
	}
	return "pods “" + strings.Join(names, "”, “") + "”"
}

// EitherOf joins the distinct values with "or", or says "various" if there are many.
func EitherOf(values []string) string {
	const most = 3
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(distinct) > most {
		return "various"
	}
	return strings.Join(distinct, " or ")
}

// ClockTime gives a time in a sentence, which cannot be in its reader's zone.
func ClockTime(t time.Time) string { return t.UTC().Format("2 Jan 15:04 UTC") }
