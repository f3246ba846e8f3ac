package blockkit

import (
	"cmp"
	"slices"
	"strings"
)

// SpanKind tells the live parts of a text apart. Ordinary text has none.
type SpanKind string

// The kinds of span.
const (
	SpanUser      SpanKind = "user"
	SpanGroup     SpanKind = "group"
	SpanChannel   SpanKind = "channel"
	SpanBroadcast SpanKind = "broadcast"
	SpanLink      SpanKind = "link"
	SpanDate      SpanKind = "date"
)

// Span is a run of text in one style.
type Span struct {
	Kind SpanKind `json:"kind,omitempty"`
	// Text is what a person reads. For a date it is the fallback.
	Text string `json:"text"`
	// Target is an ID, a URL, a broadcast's range or a date's Unix time.
	Target string `json:"target,omitempty"`
	// Format holds a date's tokens.
	Format string `json:"format,omitempty"`
	Style
}

// Style is how a span is set.
type Style struct {
	Bold   bool `json:"bold,omitempty"`
	Italic bool `json:"italic,omitempty"`
	Strike bool `json:"strike,omitempty"`
	Code   bool `json:"code,omitempty"`
	Pre    bool `json:"pre,omitempty"`
	Quote  bool `json:"quote,omitempty"`
}

// Text is parsed text, whichever way it was written.
type Text []Span

// String returns the words without their styles.
func (t Text) String() string {
	var b strings.Builder
	for i, span := range t {
		// Quotes and code blocks stand on lines of their own.
		if i > 0 && (span.Pre != t[i-1].Pre || span.Quote != t[i-1].Quote) &&
			!strings.HasSuffix(t[i-1].Text, "\n") && !strings.HasPrefix(span.Text, "\n") {
			b.WriteByte('\n')
		}
		b.WriteString(span.Text)
	}
	return b.String()
}

// Names maps the IDs of people, groups and channels to their names.
type Names map[string]string

func (n Names) mention(kind SpanKind, id string) Span {
	sigil := "@"
	if kind == SpanChannel {
		sigil = "#"
	}
	return Span{Kind: kind, Target: id, Text: sigil + cmp.Or(n[id], id)}
}

// Markup returns the mrkdwn that a typed "@name" turns into, if it names anyone.
func (n Names) Markup(name string) (string, bool) {
	if isBroadcast(name) {
		return "<!" + name + ">", true
	}
	for id, known := range n {
		switch {
		case known != name:
		case id[0] == 'S':
			return "<!subteam^" + id + ">", true
		case id[0] == 'U' || id[0] == 'W':
			return "<@" + id + ">", true
		}
	}
	return "", false
}

func isBroadcast(name string) bool { return name == "here" || name == "channel" || name == "everyone" }

func broadcast(name string) Span { return Span{Kind: SpanBroadcast, Target: name, Text: "@" + name} }

func link(url, label string) Span { return Span{Kind: SpanLink, Target: url, Text: cmp.Or(label, url)} }

// Mentions lists whom a message names in a way that Slack acts on.
type Mentions struct {
	Users  []string
	Groups []string
	// Broadcasts holds "here", "channel" or "everyone".
	Broadcasts []string
}

// None reports whether nobody is named.
func (m Mentions) None() bool { return len(m.Users)+len(m.Groups)+len(m.Broadcasts) == 0 }

// MentionsIn collects the mentions of a message's top-level text and blocks.
func MentionsIn(text Text, blocks []Block) Mentions {
	texts := []Text{text}
	for _, b := range blocks {
		texts = append(append(texts, b.Texts...), b.Fields...)
	}
	var m Mentions
	lists := map[SpanKind]*[]string{SpanUser: &m.Users, SpanGroup: &m.Groups, SpanBroadcast: &m.Broadcasts}
	for _, span := range slices.Concat(texts...) {
		if list := lists[span.Kind]; list != nil && !slices.Contains(*list, span.Target) {
			*list = append(*list, span.Target)
		}
	}
	return m
}
