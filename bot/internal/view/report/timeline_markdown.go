package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// markdownEscaper keeps anyone's text from being read as Markdown or HTML, and a Slack name from notifying a namesake on a code host.
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "|", `\|`, "\n", " ", " @", " ",
)

// markdown returns the lines of the whole timeline. It is a list, so that parts which are pasted one after another still join.
func (t Timeline) markdown(cluster string) []string {
	const layout = "2006-01-02 15:04"
	from, until := t.request.Period.From.In(t.zone), t.request.Period.Until.In(t.zone)
	lines := []string{
		"## Timeline of " + markdownEscaper.Replace(words.FullName(t.request.Target)+" in "+cluster), "",
		markdownEscaper.Replace(fmt.Sprintf("From %s to %s, %s.", from.Format(layout), until.Format(layout), t.zone)), "",
	}
	if len(t.earlier) > 0 {
		lines = append(lines, markdownEscaper.Replace(t.alreadyUnhealthy()), "")
	}
	for _, e := range t.events {
		text := markdownEscaper.Replace(words.Shorten(e.text, view.MaxSentence))
		lines = append(lines, "- **"+e.at.In(t.zone).Format(time.DateTime)+"** "+text)
	}
	return append(lines, "", markdownEscaper.Replace(strings.Join(t.reach(), " ")))
}

// drawMarkdown draws as much of it as one block takes, with buttons to the other parts.
func (t Timeline) drawMarkdown(s *view.Sheet) {
	parts := []string{""}
	for _, line := range t.markdown(s.Cluster) {
		if last := len(parts) - 1; words.Length(parts[last])+words.Length(line) >= view.MaxText {
			parts = append(parts, "")
		}
		parts[len(parts)-1] += line + "\n"
	}
	current, position := min(max(t.request.Page, 0), len(parts)-1), view.Markup("")
	if len(parts) > 1 {
		position = view.Escape(fmt.Sprintf("part %d of %d", current+1, len(parts)))
	}
	s.Line("Timeline of " + view.Code(words.Subject(t.request.Target)) + ", to copy")
	s.Verbatim(strings.TrimSuffix(parts[current], "\n"))
	s.Buttons(turnTo("Previous part", t.request, current-1, len(parts)), turnTo("Next part", t.request, current+1, len(parts)))
	s.Footer(t.request.Target, position)
}
