package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Message is something to show. Text is its notification.
type Message struct {
	Text   string
	Blocks []slack.Block
}

// Scene is what every view needs to know beside its data.
type Scene struct {
	// Cluster is the one that the view is about. It is empty for a listing that spans several, which Spans then names.
	Cluster string
	Spans   []string
	// Home is the bot's own cluster, and Several is set if it has others.
	Home    string
	Several bool
	// AccessEnds is when the bot's credentials for Cluster end, if that is known.
	AccessEnds time.Time
	// Prefix stands between the slash and a command's name.
	Prefix string
	Place  ticket.Place
	Links  Links
	// Nonce and Now go into every button.
	Nonce string
	Now   time.Time
	// Can says whether a button that takes this right is worth showing.
	Can func(right actions.Right, target actions.Target) bool
	// OverwrittenByOthers says whether a step is no longer in force, and no write of the bot's own explains that. It may be nil.
	OverwrittenByOthers func(change.Step) bool
}

// sheet gathers the blocks of one message or modal.
type sheet struct {
	Scene
	blocks []slack.Block
	// terms go into each button that asks for a change, so that no way there loses the duration or the reason.
	terms command.Terms
}

func (s Scene) sheet() *sheet { return &sheet{Scene: s} }

func (s *sheet) id() string { return "b" + strconv.Itoa(len(s.blocks)) }

// line adds a line of markup, with at most one button beside it.
func (s *sheet) line(text markup, beside ...button) {
	block := section(s.id(), mrkdwn(text))
	if elements := s.elements(beside); len(elements) > 0 {
		block.Accessory = slack.NewAccessory(elements[0])
	}
	s.blocks = append(s.blocks, block)
}

// say adds sentences that may contain anyone's text, one to a line.
func (s *sheet) say(sentences ...string) {
	// The first line of a message stands alone, so that the cluster can be added to it.
	for _, text := range paragraphs(sentences, len(s.blocks) == 0) {
		s.blocks = append(s.blocks, section(s.id(), text))
	}
}

// aside is say in small print.
func (s *sheet) aside(sentences ...string) {
	for _, text := range paragraphs(sentences, false) {
		s.blocks = append(s.blocks, slack.NewContextBlock(s.id(), text))
	}
}

// section is always expanded: Slack may otherwise fold a warning behind "Show more".
func section(id string, text *slack.TextBlockObject) *slack.SectionBlock {
	return slack.NewSectionBlock(text, nil, nil, slack.SectionBlockOptionBlockID(id), slack.SectionBlockOptionExpand(true))
}

// note adds markup in small print.
func (s *sheet) note(parts ...markup) {
	if text := words.Join(" · ", parts...); text != "" {
		s.blocks = append(s.blocks, slack.NewContextBlock(s.id(), mrkdwn(text)))
	}
}

// verbatim adds fixed-width text. Rich text has no fence that the text could close.
func (s *sheet) verbatim(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	content := slack.NewRichTextSectionTextElement(words.Shorten(text, maxText), nil)
	s.blocks = append(s.blocks, slack.NewRichTextBlock(s.id(), &slack.RichTextPreformatted{
		Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{content},
	}))
}

// footer says where the target is, and whatever else belongs in the last line.
func (s *sheet) footer(target actions.Target, more ...markup) {
	s.note(append([]markup{escape(words.FullName(target)), s.where()}, more...)...)
}

// where names the cluster, or the clusters of a listing.
func (s Scene) where() markup {
	switch {
	case s.Cluster != "":
		return "cluster " + escape(s.Cluster)
	case len(s.Spans) > 0:
		return "clusters " + escape(strings.Join(s.Spans, ", "))
	}
	return ""
}

// placed returns the blocks with the cluster in their first line, if there are several that it could be.
func (s *sheet) placed() []slack.Block {
	if !s.Several || s.Cluster == "" || len(s.blocks) == 0 {
		return s.blocks
	}
	first, ok := s.blocks[0].(*slack.SectionBlock)
	if !ok {
		return slices.Insert(slices.Clone(s.blocks), 0, slack.Block(slack.NewContextBlock("cluster", mrkdwn("in "+bold(s.Cluster)))))
	}
	first = new(*first)
	line, rest, _ := strings.Cut(first.Text.Text, "\n")
	// The cluster continues a heading, and stands apart from a sentence.
	line, isSentence := strings.CutSuffix(line, ".")
	if isSentence || first.Text.Type != slack.MarkdownType {
		line += " ·"
	}
	if first.Text.Type == slack.MarkdownType {
		first.Text = mrkdwn(words.Join("\n", markup(line)+" in "+bold(s.Cluster), markup(rest)))
	} else {
		first.Text = plain(words.Join("\n", line+" in "+s.Cluster, rest), maxText)
	}
	return append([]slack.Block{first}, s.blocks[1:]...)
}

// button is a request with a label.
type button struct {
	label   string
	request command.Request
	style   slack.Style
	// spoken replaces the label for a screen reader.
	spoken string
	// agreed goes into the ticket.
	agreed []ticket.Agreement
}

// buttons adds rows of buttons. If a phone would cut two labels to the same text, each button stands beside its whole label.
func (s *sheet) buttons(row ...button) {
	if lookAlike(row) {
		for _, each := range row {
			if len(s.elements([]button{each})) > 0 {
				s.line(escape(each.label), button{label: "Choose", spoken: words.Shorten(each.label, maxLabel), request: each.request})
			}
		}
		return
	}
	for elements := range slices.Chunk(s.elements(row), maxInRow) {
		s.blocks = append(s.blocks, slack.NewActionBlock(s.id(), elements...))
	}
}

func lookAlike(row []button) bool {
	return slices.ContainsFunc(row, func(a button) bool {
		return slices.ContainsFunc(row, func(b button) bool {
			return a.label != b.label && words.Shorten(a.label, shownLabel) == words.Shorten(b.label, shownLabel)
		})
	})
}

// elements leaves out the buttons that are empty, switched off or too large.
func (s *sheet) elements(row []button) []slack.BlockElement {
	var elements []slack.BlockElement
	for i, each := range row {
		if each.label == "" {
			continue
		}
		if write, ok := each.request.(command.Write); ok {
			// A group's names are not resolved yet, so only the tap can be authorized.
			if write.Group == nil && !s.allowed(write.Change) {
				continue
			}
			write.For, write.Reason = cmp.Or(write.For, s.terms.For), cmp.Or(write.Reason, s.terms.Reason)
			write.Replaces = cmp.Or(write.Replaces, s.terms.Replaces)
			each.request = write
		}
		carried := s.ticket(each.request)
		carried.Agreed = each.agreed
		if s.Place.Thread == "" {
			carried.Place = ticket.Place{}
		}
		value, fits := encode(carried, maxValue)
		if !fits {
			continue
		}
		element := slack.NewButtonBlockElement(s.id()+"."+strconv.Itoa(i), value, plain(each.label, maxLabel))
		element.Style, element.AccessibilityLabel = each.style, each.spoken
		elements = append(elements, element)
	}
	return elements
}

// ticket keeps a request for later, in the cluster of its target or else of the view. A listing that names none spans them all.
func (s Scene) ticket(request command.Request) ticket.Ticket {
	carried := ticket.Ticket{Nonce: s.Nonce, Issued: s.Now, Request: request, Place: s.Place, Cluster: s.Cluster}
	if request != nil {
		if _, target := request.Subject(); target.Cluster != "" || command.IsListing(request) {
			carried.Cluster = target.Cluster
		}
	}
	if carried.Cluster == s.Home {
		carried.Cluster = ""
	}
	return carried
}

// encode reports false if the ticket does not fit the limit.
func encode(carried ticket.Ticket, limit int) (string, bool) {
	value, err := carried.Encode()
	return value, err == nil && words.Length(value) <= limit
}

func (s Scene) allowed(change actions.Change) bool {
	return change.Action == nil || s.Can(change.Right(), change.Target)
}

// message finishes the sheet. The summary is what a notification shows.
func (s *sheet) message(summary string) Message {
	return Message{Text: string(escape(summary)), Blocks: fit(noteMasked(s.placed()))}
}
