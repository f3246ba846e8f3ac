package chat

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// maxShortcutText bounds what is read of a message, in bytes. Anyone can have written it.
const maxShortcutText = 64 << 10

// textKeys are the keys under which blocks and attachments keep what a person reads.
var textKeys = []string{"text", "title", "pretext", "fallback", "footer", "author_name"}

// pickedMessage is the message that a shortcut was used on. An app's may have no text, and all its words elsewhere.
type pickedMessage struct {
	TS          string          `json:"ts"`
	Thread      string          `json:"thread_ts"`
	Text        string          `json:"text"`
	Blocks      json.RawMessage `json:"blocks"`
	Attachments json.RawMessage `json:"attachments"`
}

// allText returns every text of the message in its order, each on a line of its own.
func (m pickedMessage) allText() string {
	texts := slices.Concat([]string{m.Text}, textsIn(m.Blocks), textsIn(m.Attachments), fieldsIn(m.Attachments))
	all := strings.TrimSpace(strings.Join(texts, "\n"))
	return strings.ToValidUTF8(all[:min(len(all), maxShortcutText)], "")
}

// fieldsIn returns each field of the attachments as "title: value", in whichever order Slack sends the two.
func fieldsIn(raw json.RawMessage) (texts []string) {
	var attachments []struct {
		Fields []struct{ Title, Value string }
	}
	_ = json.Unmarshal(raw, &attachments) // It keeps the fields that it can read.
	for _, attachment := range attachments {
		for _, field := range attachment.Fields {
			texts = append(texts, field.Title+": "+field.Value)
		}
	}
	return texts
}

// textsIn walks tokens and not types, so that it also reads the blocks that Slack adds later.
func textsIn(raw json.RawMessage) (texts []string) {
	decoder, key := json.NewDecoder(bytes.NewReader(raw)), ""
	for {
		token, err := decoder.Token()
		if err != nil {
			return texts
		}
		text, isString := token.(string)
		if isString && bytes.HasPrefix(bytes.TrimSpace(raw[decoder.InputOffset():]), []byte(":")) {
			key = text
			continue
		}
		if isString && slices.Contains(textKeys, key) {
			texts = append(texts, text)
		}
		key = ""
	}
}
