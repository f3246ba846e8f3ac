package blockkit

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	angled      = regexp.MustCompile(`<[^<>\n]+>`)
	bareMention = regexp.MustCompile(`<[^<>\n]+>|\B@\w(?:[\w.-]*\w)?`)
	linkScheme  = regexp.MustCompile(`^(?:[a-z][a-z0-9+.-]*://|mailto:)`)
	unescaper   = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	escaper     = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// Escape encodes the three characters that Slack encodes.
func Escape(s string) string { return escaper.Replace(s) }

// LinkNames turns each bare "@name" that names someone into a live mention.
func (n Names) LinkNames(source string) string {
	return bareMention.ReplaceAllStringFunc(source, func(match string) string {
		if name, ok := strings.CutPrefix(match, "@"); ok {
			if markup, known := n.Markup(name); known {
				return markup
			}
		}
		return match
	})
}

// ParseMrkdwn parses Slack's markup. Unless verbatim, a bare "@name" is live.
// A mention is live inside code too: backticks are no protection.
func ParseMrkdwn(source string, verbatim bool, names Names) Text {
	if !verbatim {
		source = names.LinkNames(source)
	}
	m := markup{names: names}
	for {
		before, rest, _ := strings.Cut(source, "```")
		code, after, closed := strings.Cut(rest, "```")
		if !closed {
			m.lines(source)
			return m.text
		}
		m.lines(strings.TrimSuffix(before, "\n"))
		m.spans(strings.Trim(code, "\n"), Style{Pre: true})
		source = strings.TrimPrefix(after, "\n")
	}
}

type markup struct {
	names Names
	text  Text
}

func (m *markup) lines(source string) {
	for line := range strings.Lines(source) {
		var style Style
		for _, mark := range []string{">", "&gt;"} {
			if rest, ok := strings.CutPrefix(line, mark); ok && !style.Quote {
				line, style.Quote = strings.TrimPrefix(rest, " "), true
			}
		}
		m.styled(line, style)
	}
}

// styled splits a line at pairs of style marks.
func (m *markup) styled(line string, style Style) {
	// Marks between angle brackets, such as the underscores of a date, are not styles.
	masked := angled.ReplaceAllStringFunc(line, func(s string) string { return strings.Repeat("#", len(s)) })
	start := 0
	for i := 0; i < len(line); i++ {
		end := closingMark(masked, i)
		if end < 0 {
			continue
		}
		m.spans(line[start:i], style)
		inner := style
		inner.Bold = style.Bold || line[i] == '*'
		inner.Italic = style.Italic || line[i] == '_'
		inner.Strike = style.Strike || line[i] == '~'
		inner.Code = line[i] == '`'
		if inner.Code {
			m.spans(line[i+1:end], inner)
		} else {
			m.styled(line[i+1:end], inner)
		}
		start, i = end+1, end
	}
	m.spans(line[start:], style)
}

// closingMark returns where the style that opens at open ends, or -1.
func closingMark(line string, open int) int {
	mark := line[open]
	if !strings.ContainsRune("*_~`", rune(mark)) || open+1 == len(line) || line[open+1] == mark {
		return -1
	}
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if mark != '`' && (inWord(utf8.DecodeLastRuneInString(line[:open])) || line[open+1] == ' ') {
		return -1
	}
	for i := open + 2; i < len(line); i++ {
		if line[i] == mark && (mark == '`' || line[i-1] != ' ' && !inWord(utf8.DecodeRuneInString(line[i+1:]))) {
			return i
		}
	}
	return -1
}

// spans splits text of one style at its mentions, links and dates.
func (m *markup) spans(source string, style Style) {
	add := func(span Span) {
		if span.Text != "" {
			span.Text, span.Target, span.Style = unescaper.Replace(span.Text), unescaper.Replace(span.Target), style
			m.text = append(m.text, span)
		}
	}
	start := 0
	for _, match := range angled.FindAllStringIndex(source, -1) {
		add(Span{Text: source[start:match[0]]})
		add(m.control(source[match[0]+1 : match[1]-1]))
		start = match[1]
	}
	add(Span{Text: source[start:]})
}

func (m *markup) control(inner string) Span {
	target, label, _ := strings.Cut(inner, "|")
	parts := strings.Split(target, "^")
	switch {
	case strings.HasPrefix(target, "@"):
		return m.names.mention(SpanUser, target[1:])
	case strings.HasPrefix(target, "#"):
		return m.names.mention(SpanChannel, target[1:])
	case strings.HasPrefix(target, "!") && isBroadcast(target[1:]):
		return broadcast(target[1:])
	case parts[0] == "!subteam" && len(parts) == 2:
		return m.names.mention(SpanGroup, parts[1])
	case parts[0] == "!date" && len(parts) >= 3 && label != "":
		return Span{Kind: SpanDate, Target: parts[1], Format: parts[2], Text: label}
	case linkScheme.MatchString(target):
		return link(target, label)
	}
	return Span{Text: "<" + inner + ">"}
}
