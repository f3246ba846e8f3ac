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

// Sheet gathers the blocks of one message or modal.
type Sheet struct {
	Scene
	Blocks []slack.Block
	// Terms go into each button that asks for a change, so that no way there loses the duration or the reason.
	Terms command.Terms
}

// NewSheet starts a message or a modal.
func (s Scene) NewSheet() *Sheet { return &Sheet{Scene: s} }

func (s *Sheet) id() string { return "b" + strconv.Itoa(len(s.Blocks)) }

// Line adds a line of markup, with at most one button beside it.
func (s *Sheet) Line(text Markup, beside ...Button) {
	block := Section(s.id(), mrkdwn(text))
	if elements := s.Elements(beside); len(elements) > 0 {
		block.Accessory = slack.NewAccessory(elements[0])
	}
	s.Blocks = append(s.Blocks, block)
}

// Say adds sentences that may contain anyone's text, one to a line.
func (s *Sheet) Say(sentences ...string) {
	// The first line of a message stands alone, so that the cluster can be added to it.
	for _, text := range paragraphs(sentences, len(s.Blocks) == 0) {
		s.Blocks = append(s.Blocks, Section(s.id(), text))
	}
}

// Aside is say in small print.
func (s *Sheet) Aside(sentences ...string) {
	for _, text := range paragraphs(sentences, false) {
		s.Blocks = append(s.Blocks, slack.NewContextBlock(s.id(), text))
	}
}

// Section is always expanded: Slack may otherwise fold a warning behind "Show more".
func Section(id string, text *slack.TextBlockObject) *slack.SectionBlock {
	return slack.NewSectionBlock(text, nil, nil, slack.SectionBlockOptionBlockID(id), slack.SectionBlockOptionExpand(true))
}

// Note adds markup in small print.
func (s *Sheet) Note(parts ...Markup) {
	if text := words.Join(" · ", parts...); text != "" {
		s.Blocks = append(s.Blocks, slack.NewContextBlock(s.id(), mrkdwn(text)))
	}
}

// Verbatim adds fixed-width text. Rich text has no fence that the text could close.
func (s *Sheet) Verbatim(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	content := slack.NewRichTextSectionTextElement(words.Shorten(text, MaxText), nil)
	s.Blocks = append(s.Blocks, slack.NewRichTextBlock(s.id(), &slack.RichTextPreformatted{
		Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{content},
	}))
}

// Footer says where the target is, and whatever else belongs in the last line.
func (s *Sheet) Footer(target actions.Target, more ...Markup) {
	s.Note(append([]Markup{Escape(words.FullName(target)), s.Where()}, more...)...)
}

// Where names the cluster, or the clusters of a listing.
func (s Scene) Where() Markup {
	switch {
	case s.Cluster != "":
		return "cluster " + Escape(s.Cluster)
	case len(s.Spans) > 0:
		return "clusters " + Escape(strings.Join(s.Spans, ", "))
	}
	return ""
}

// Placed returns the blocks with the cluster in their first line, if there are several that it could be.
func (s *Sheet) Placed() []slack.Block {
	if !s.Several || s.Cluster == "" || len(s.Blocks) == 0 {
		return s.Blocks
	}
	first, ok := s.Blocks[0].(*slack.SectionBlock)
	if !ok {
		return slices.Insert(slices.Clone(s.Blocks), 0, slack.Block(slack.NewContextBlock("cluster", mrkdwn("in "+Bold(s.Cluster)))))
	}
	first = new(*first)
	line, rest, _ := strings.Cut(first.Text.Text, "\n")
	// The cluster continues a heading, and stands apart from a sentence.
	line, isSentence := strings.CutSuffix(line, ".")
	if isSentence || first.Text.Type != slack.MarkdownType {
		line += " ·"
	}
	if first.Text.Type == slack.MarkdownType {
		first.Text = mrkdwn(words.Join("\n", Markup(line)+" in "+Bold(s.Cluster), Markup(rest)))
	} else {
		first.Text = Plain(words.Join("\n", line+" in "+s.Cluster, rest), MaxText)
	}
	return append([]slack.Block{first}, s.Blocks[1:]...)
}

// Button is a request with a label.
type Button struct {
	Label   string
	Request command.Request
	Style   slack.Style
	// Spoken replaces the label for a screen reader.
	Spoken string
	// Agreed goes into the ticket.
	Agreed []ticket.Agreement
}

// Buttons adds rows of buttons. If a phone would cut two labels to the same text, each button stands beside its whole label.
func (s *Sheet) Buttons(row ...Button) {
	if lookAlike(row) {
		for _, each := range row {
			if len(s.Elements([]Button{each})) > 0 {
				s.Line(Escape(each.Label), Button{Label: "Choose", Spoken: words.Shorten(each.Label, MaxLabel), Request: each.Request})
			}
		}
		return
	}
	for elements := range slices.Chunk(s.Elements(row), maxInRow) {
		s.Blocks = append(s.Blocks, slack.NewActionBlock(s.id(), elements...))
	}
}

func lookAlike(row []Button) bool {
	return slices.ContainsFunc(row, func(a Button) bool {
		return slices.ContainsFunc(row, func(b Button) bool {
			return a.Label != b.Label && words.Shorten(a.Label, shownLabel) == words.Shorten(b.Label, shownLabel)
		})
	})
}

// Elements leaves out the buttons that are empty, switched off or too large.
func (s *Sheet) Elements(row []Button) []slack.BlockElement {
	var elements []slack.BlockElement
	for i, each := range row {
		if each.Label == "" {
			continue
		}
		if write, ok := each.Request.(command.Write); ok {
			// A group's names are not resolved yet, so only the tap can be authorized.
			if write.Group == nil && !s.Allowed(write.Change) {
				continue
			}
			write.For, write.Reason = cmp.Or(write.For, s.Terms.For), cmp.Or(write.Reason, s.Terms.Reason)
			write.Replaces, write.When = cmp.Or(write.Replaces, s.Terms.Replaces), cmp.Or(write.When, s.Terms.When)
			if write.When.Ends() {
				write.For = 0
			}
			each.Request = write
		}
		carried := s.Ticket(each.Request)
		carried.Agreed = each.Agreed
		if s.Place.Thread == "" {
			carried.Place = ticket.Place{}
		}
		value, fits := EncodeTicket(carried, maxValue)
		if !fits {
			continue
		}
		element := slack.NewButtonBlockElement(s.id()+"."+strconv.Itoa(i), value, Plain(each.Label, MaxLabel))
		element.Style, element.AccessibilityLabel = each.Style, each.Spoken
		elements = append(elements, element)
	}
	return elements
}

// Ticket keeps a request for later, in the cluster of its target or else of the view. A listing that names none spans them all.
func (s Scene) Ticket(request command.Request) ticket.Ticket {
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

// EncodeTicket reports false if the ticket does not fit the limit.
func EncodeTicket(carried ticket.Ticket, limit int) (string, bool) {
	value, err := carried.Encode()
	return value, err == nil && words.Length(value) <= limit
}

// Allowed reports whether a button for the change is worth showing.
func (s Scene) Allowed(change actions.Change) bool {
	return change.Action == nil || s.Can(change.Right(), change.Target)
}

// Finish finishes the sheet. The summary is what a notification shows.
func (s *Sheet) Finish(summary string) Message {
	return Message{Text: string(Escape(summary)), Blocks: Fit(noteMasked(s.Placed()))}
}
