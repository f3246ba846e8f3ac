// Package words says what a plan or a target is, in plain text. It is pure, and knows no Slack.
package words

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/deckhand-bot/deckhand/actions"
)

// Title says what a plan does: "Scale web 3 → 5".
func Title(plan actions.Plan) string {
	const mostEdits = 3
	edits := EditLines(plan.Edits)
	if len(edits) > mostEdits {
		edits = append(edits[:mostEdits-1], fmt.Sprintf("and %d more", len(edits)-mostEdits+1))
	}
	detail := Join("; ", edits...)
	if detail != "" && !InHeadline(plan.Edits) {
		detail = "(" + detail + ")"
	}
	before, after := AroundSubject(plan)
	return Join(" ", before, Subject(plan.Change.Target), after, detail)
}

// AroundSubject returns the words that stand before and after a plan's subject in its title.
func AroundSubject(plan actions.Plan) (before, after string) {
	if _, ok := plan.Change.Action.(actions.MakePermanent); ok {
		return "Make the size of", "permanent"
	}
	return plan.Verb, ""
}

// Subject is a target's name, or its namespace if it has none.
func Subject(target actions.Target) string { return cmp.Or(target.Name, target.Namespace) }

// InHeadline reports whether the edits are one short pair, which needs no line of its own.
func InHeadline(edits []actions.Edit) bool { return len(edits) == 1 && edits[0].Field == "" }

// EditLines has a line for each edit: "Maximum replicas: 4 → 6".
func EditLines(edits []actions.Edit) []string {
	all := make([]string, len(edits))
	for i, edit := range edits {
		edit = edit.Brief()
		all[i] = Join(": ", edit.Field, Join(" → ", Shorten(edit.From, 200), Shorten(edit.To, 200)))
	}
	return all
}

// KindName is a kind as it stands in a sentence.
func KindName(kind actions.Kind) string { return cmp.Or(kind.Noun(), string(kind)) }

// WithArticle puts "a" or "an" before a noun.
func WithArticle(noun string) string {
	if noun != "" && strings.ContainsAny(noun[:1], "aeiouAEIOU") {
		return "an " + noun
	}
	return "a " + noun
}

// FullName is as in "Deployment shop/web" or, for a group, "5 workloads in shop".
func FullName(target actions.Target) string {
	if isGroup := target.Kind == "" && strings.Contains(target.Name, " "); isGroup {
		return Join(" in ", target.Name, target.Namespace)
	}
	return Join(" ", KindName(target.Kind), Join("/", target.Namespace, target.Name))
}

// SourceName is as in "Secret “db-creds”".
func SourceName(source actions.Source) string {
	if source.Secret != "" {
		return "Secret “" + source.Secret + "”"
	}
	return "ConfigMap “" + source.ConfigMap + "”"
}

// Count is as in "1 pod" or "2 pods".
func Count[Number int | int32](number Number, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// Join leaves out the empty parts.
func Join[Text ~string](separator string, parts ...Text) Text {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, string(part))
		}
	}
	return Text(strings.Join(kept, separator))
}

// Length counts UTF-16 units, as Slack's limits do.
func Length(text string) int {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// Shorten cuts text to a [Length], the ellipsis included.
func Shorten(text string, limit int) string {
	if Length(text) <= limit {
		return text
	}
	units := 0
	for i, r := range text {
		if units += utf16.RuneLen(r); units >= limit {
			return text[:i] + "…"
		}
	}
	return text
}
