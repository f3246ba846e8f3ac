// Package view has the text and blocks that packages card, form and report draw with, and draws a problem. It is pure, and the only
// place that escapes text or knows Slack's size limits.
//
// Sentences from people or from the cluster travel as plain text, which Slack never interprets.
// Only values of the type Markup reach mrkdwn.
package view

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Slack's limits, in UTF-16 units: https://docs.slack.dev/reference/block-kit
const (
	MaxText     = 3000
	MaxTitle    = 24
	MaxLabel    = 75
	maxValue    = 2000
	MaxMetadata = 3000
	MaxInput    = 3000
	maxBlocks   = 50
	// MaxMessage is undocumented: Slack has refused messages a little above it.
	MaxMessage = 9500

	// MaxSentence is our own: what a person on a phone will read of a server's message.
	MaxSentence = 600
	// shownLabel is about where a phone cuts a button's label, and maxInRow how many buttons it has room for.
	shownLabel = 30
	maxInRow   = 5
)

// Markup is mrkdwn that is safe to send: our own words, and text that went through [Escape].
type Markup string

// Escaper makes text safe for mrkdwn. Slack has no escape for a backtick, so that gives way to a look-alike.
var Escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "ˋ")

// Escape makes anyone's text safe for mrkdwn, and short enough for a line.
func Escape(text string) Markup { return Markup(Escaper.Replace(words.Shorten(text, MaxSentence/2))) }

// Code is text in a fixed-width font.
func Code(text string) Markup { return "`" + Escape(text) + "`" }

// Bold is text in bold.
func Bold(text string) Markup { return "*" + Escape(text) + "*" }

// Byline names a person and notifies nobody. Every mention in a posted message does, so those are for whoever has to act.
func Byline(person change.Person) Markup {
	if person.Name == "" {
		return Mention(person.ID)
	}
	return "@" + Escape(person.Name)
}

// Mention names a user or a user group.
func Mention(id string) Markup {
	if strings.HasPrefix(id, "S") {
		return "<!subteam^" + Escape(id) + ">"
	}
	return "<@" + Escape(id) + ">"
}

// Mentions names and notifies up to 20 users or groups.
func Mentions(ids []string) Markup {
	var all []Markup
	for _, id := range ids[:min(len(ids), 20)] {
		all = append(all, Mention(id))
	}
	return words.Join(", ", all...)
}

// When shows a time in the reader's own zone.
func When(t time.Time) Markup {
	return Markup(fmt.Sprintf("<!date^%d^{date_short_pretty} at {time}|%s>", t.Unix(), t.UTC().Format("2 Jan 15:04 UTC")))
}

// At is [When] with the time first, as in "at 14:05 today", for after a number that a date would run into.
func At(t time.Time) Markup {
	return Markup(fmt.Sprintf("at <!date^%d^{time} {date_short_pretty}|%s>", t.Unix(), t.UTC().Format("15:04 UTC on 2 Jan")))
}

// Link is empty if there is no address.
func Link(url string, label Markup) Markup {
	if url == "" {
		return ""
	}
	return "<" + Markup(Escaper.Replace(url)) + "|" + label + ">"
}

// LastLines keeps as many of the last lines as fit the limit.
func LastLines(text string, limit int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	first, units := len(lines), 0
	for ; first > 0; first-- {
		lines[first-1] = words.Shorten(lines[first-1], limit/4)
		if units += words.Length(lines[first-1]) + 1; units > limit {
			break
		}
	}
	return strings.Join(lines[first:], "\n")
}

// formatting matches whatever mrkdwn could read as more than text.
var formatting = regexp.MustCompile("[*_~`<>&]|:[\\w+'-]+:")

// paragraphs returns texts that show the sentences one to a line. Slack promises to keep line breaks only in mrkdwn, which has no
// escape for its styles. So lines share a text only if mrkdwn would leave them as they are.
func paragraphs(sentences []string, firstAlone bool) []*slack.TextBlockObject {
	var texts []*slack.TextBlockObject
	shared := "" // the last text, if it can take another line
	for _, sentence := range sentences {
		line := words.Shorten(strings.TrimSpace(sentence), MaxSentence)
		switch {
		case line == "":
		case formatting.MatchString(line) || firstAlone && len(texts) == 0:
			texts, shared = append(texts, Plain(line, MaxText)), ""
		case shared == "" || words.Length(shared)+words.Length(line) >= MaxText:
			texts, shared = append(texts, Plain(line, MaxText)), line
		default:
			shared += "\n" + line
			texts[len(texts)-1] = mrkdwn(Markup(shared))
		}
	}
	return texts
}

// Plain is text that Slack does not interpret.
func Plain(text string, limit int) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: words.Shorten(text, limit), Emoji: new(false)}
}

// Without verbatim, Slack would turn a bare "@here" into a ping.
func mrkdwn(text Markup) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.MarkdownType, Text: words.Shorten(string(text), MaxText), Verbatim: true}
}

// Span says a duration as people do: "45 s", "90 min", "2 h", "3 days".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d.Round(day)/day)
	case d >= 3*time.Hour || d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	case d >= 3*time.Minute || d >= time.Minute && d%time.Minute == 0:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	}
	return fmt.Sprintf("%d s", max(d, 0).Round(time.Second)/time.Second)
}
