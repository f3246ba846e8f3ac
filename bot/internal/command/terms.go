package command

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// readTerms takes the reason and the duration.
func (s Spec) readTerms(w *words) (terms Terms, err error) {
	if _, writes := s.Request().(Write); writes {
		terms.Reason, err = Reason(takeReason(w))
		if err != nil {
			return Terms{}, err
		}
		if terms.When, err = s.readWhen(w); err != nil {
			return Terms{}, err
		}
	}
	if text, ok := w.peekOption("for"); ok && !s.Timed && strings.Contains(text, "/") {
		return terms, nil // kubectl's --for names an object, not a time
	}
	text, timed := takeDuration(w)
	switch {
	case timed && !s.Timed:
		err = &Error{fmt.Sprintf("“%s” cannot be put back after a time.", s.Verb), "Leave out “for …”."}
	case timed && terms.When.Ends():
		err = errTwoEnds
	case timed:
		terms.For, err = Duration(text)
	}
	return terms, err
}

// takeReason takes reason="…", or quoted text that ends the line and is not the name.
func takeReason(w *words) string {
	if reason, ok := w.option("reason"); ok {
		return reason
	}
	last := len(w.plain) - 1
	if last < 1 || !w.plain[last].quoted || looksNumeric(w.plain[last].text) {
		return ""
	}
	if _, afterKind := actions.ParseKind(w.peek(0)); afterKind && last == 1 {
		return ""
	}
	reason := w.plain[last].text
	w.plain = w.plain[:last]
	return reason
}

// takeDuration takes "for" and the words after it.
func takeDuration(w *words) (string, bool) {
	if text, ok := w.option("for"); ok {
		return text, true
	}
	for i := range w.plain {
		if w.peek(i) != "for" {
			continue
		}
		var parts []string
		for _, part := range w.plain[i+1:] {
			parts = append(parts, part.text)
		}
		w.plain = w.plain[:i]
		return strings.Join(parts, " "), true
	}
	return "", false
}
