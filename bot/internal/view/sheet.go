package view

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// Scene is what every view needs to know beside its data.
type Scene struct {
	Cluster string
	// Prefix stands between the slash and a command's name.
	Prefix string
	Place  Place
	// Nonce and Now go into every button.
	Nonce string
	Now   time.Time
	// Can says whether a button that takes this right is worth showing.
	Can func(right actions.Right, namespace string) bool
}

// sheet gathers the blocks of one message or modal.
type sheet struct {
	Scene
	blocks []slack.Block
}

func (s Scene) sheet() *sheet { return &sheet{Scene: s} }

func (s *sheet) id() string { return "b" + strconv.Itoa(len(s.blocks)) }

// line adds a line of markup, with at most one button beside it.
func (s *sheet) line(text markup, beside ...button) {
	block := slack.NewSectionBlock(mrkdwn(text), nil, nil, slack.SectionBlockOptionBlockID(s.id()))
	if elements := s.elements(beside); len(elements) > 0 {
		block.Accessory = slack.NewAccessory(elements[0])
	}
	s.blocks = append(s.blocks, block)
}

// say adds sentences that may hold anyone's text, one to a line.
func (s *sheet) say(sentences ...string) {
	if text := lines(sentences); text != "" {
		s.blocks = append(s.blocks, slack.NewSectionBlock(plain(text, maxText), nil, nil, slack.SectionBlockOptionBlockID(s.id())))
	}
}

// aside is say in small print.
func (s *sheet) aside(sentences ...string) {
	if text := lines(sentences); text != "" {
		s.blocks = append(s.blocks, slack.NewContextBlock(s.id(), plain(text, maxText)))
	}
}

func lines(sentences []string) string {
	short := make([]string, len(sentences))
	for i, sentence := range sentences {
		short[i] = shorten(strings.TrimSpace(sentence), maxSentence)
	}
	return join("\n", short...)
}

// note adds markup in small print.
func (s *sheet) note(parts ...markup) {
	if text := join(" · ", parts...); text != "" {
		s.blocks = append(s.blocks, slack.NewContextBlock(s.id(), mrkdwn(text)))
	}
}

// verbatim adds fixed-width text. Rich text has no fence that the text could close.
func (s *sheet) verbatim(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	content := slack.NewRichTextSectionTextElement(shorten(text, maxText), nil)
	s.blocks = append(s.blocks, slack.NewRichTextBlock(s.id(), &slack.RichTextPreformatted{
		Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{content},
	}))
}

// footer says where the target is, and whatever else belongs in the last line.
func (s *sheet) footer(target actions.Target, more ...markup) {
	s.note(append([]markup{escape(fullName(target)), "cluster " + escape(s.Cluster)}, more...)...)
}

// button is a request with a label.
type button struct {
	label   string
	request command.Stored
	style   slack.Style
	// spoken replaces the label for a screen reader.
	spoken string
}

func (s *sheet) buttons(row ...button) {
	if elements := s.elements(row); len(elements) > 0 {
		s.blocks = append(s.blocks, slack.NewActionBlock(s.id(), elements...))
	}
}

// elements leaves out the buttons that are empty, switched off or too large.
func (s *sheet) elements(row []button) []slack.BlockElement {
	var elements []slack.BlockElement
	for i, each := range row {
		ticket := Ticket{Nonce: s.Nonce, Issued: s.Now.Unix(), Request: each.request}
		if s.Place.Thread != "" {
			ticket.Place = s.Place
		}
		value, fits := ticket.encode(maxValue)
		if each.label == "" || !fits || !s.allowed(each.request.Change) {
			continue
		}
		element := slack.NewButtonBlockElement(s.id()+"."+strconv.Itoa(i), value, plain(each.label, maxLabel))
		element.Style, element.AccessibilityLabel = each.style, each.spoken
		elements = append(elements, element)
	}
	return elements
}

func (s Scene) allowed(change actions.Change) bool {
	return change.Action == nil || s.Can(change.Right(), change.Target.Namespace)
}

// message finishes the sheet. The summary is what a notification shows.
func (s *sheet) message(summary string) chat.Message {
	return chat.Message{Text: string(escape(summary)), Blocks: fit(s.blocks)}
}

var content = regexp.MustCompile(`"(?:text|value)":("(?:[^"\\]|\\.)*")`)

// contentSize counts a block's texts, and its buttons' values in case Slack does too.
func contentSize(block slack.Block) (size int) {
	data, _ := json.Marshal(block) // slack-go's blocks always encode
	for _, match := range content.FindAllSubmatch(data, -1) {
		var text string
		_ = json.Unmarshal(match[1], &text) // it was just encoded
		size += length(text)
	}
	return size
}

// fit drops the largest blocks from a message that Slack would refuse whole. The first line stays,
// and text goes before buttons do.
func fit(blocks []slack.Block) []slack.Block {
	sizes, total := make([]int, len(blocks)), 0
	for i, block := range blocks {
		sizes[i] = contentSize(block)
		total += sizes[i]
	}
	if total <= maxMessage && len(blocks) <= maxBlocks {
		return blocks
	}
	const cutNotice = 200
	for len(blocks) > 1 && (total > maxMessage-cutNotice || len(blocks) >= maxBlocks) {
		largest := 1
		weight := func(i int) int {
			if blocks[i].BlockType() == slack.MBTAction {
				return sizes[i] / 4
			}
			return sizes[i]
		}
		for i := 2; i < len(blocks); i++ {
			if weight(i) >= weight(largest) {
				largest = i
			}
		}
		total -= sizes[largest]
		blocks, sizes = slices.Delete(blocks, largest, largest+1), slices.Delete(sizes, largest, largest+1)
	}
	return append(blocks, slack.NewContextBlock("cut", plain("Some of this did not fit in one Slack message.", maxText)))
}
