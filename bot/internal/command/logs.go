package command

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
)

// takeLogsContainer reads kubectl's "logs POD CONTAINER".
func takeLogsContainer(w *words) {
	_, isKind := actions.ParseKind(w.peek(0))
	if w.kubectl && !isKind && OtherKind(w.peek(0)) == nil && len(w.plain) == 2 && !w.has("container") {
		w.lastAsOption("container")
	}
}

// parseLogs makes the request a search if it has any option but those that choose one log.
func parseLogs(w *words, r *Read) (err error) {
	r.Previous = w.isOn("previous") || w.take("previous", "p")
	r.Container, err = takeContainer(w)
	if err != nil {
		return err
	}
	if err := parseSelector(w, r); err != nil {
		return err
	}
	search := Search{AllContainers: w.isOn("all-containers")}
	if text, given := w.option("since"); given {
		search.Since, err = Duration(text)
		if err != nil {
			return &Error{fmt.Sprintf("“%s” is not a time to look back over.", text), "Use 1 second to 7 days, as in since=10m."}
		}
	}
	if text, given := w.option("tail"); given && text != "-1" { // kubectl's way to ask for no limit
		lines, whole := Whole(text)
		if !whole || lines < 1 {
			return &Error{fmt.Sprintf("“%s” is not a number of lines.", text), "Use a whole number of at least one, as in tail=100."}
		}
		search.Tail = int(lines)
	}
	text, given := w.option("grep")
	search.Grep = text
	if given && strings.TrimSpace(text) == "" {
		return &Error{"There is no text to look for.", `Put it after the sign, as in grep=ERROR or grep="timed out".`}
	}
	if w.isOn("all-pods") || search != (Search{}) || r.Selector != "" {
		r.Search = &search
	}
	return nil
}

var errNameAndSelector = &Error{"That has both a name and a label selector.", "Keep the one you mean."}

// parseSelector reads -l, which takes the place of a name.
func parseSelector(w *words, r *Read) error {
	text, given := w.option("selector")
	if !given {
		return nil
	}
	if selector, err := labels.Parse(text); err != nil || selector.Empty() {
		return &Error{fmt.Sprintf("“%s” is not a label selector.", text), "Write one such as -l app=web."}
	}
	if r.Target.Name != "" {
		return errNameAndSelector
	}
	r.Selector, r.Target.Kind = text, ""
	return nil
}
