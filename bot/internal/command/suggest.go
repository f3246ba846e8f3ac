package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// nearestSpec finds the command that a word was probably meant to be. Within is the verb before the
// word, with its space, or nothing; its own subcommands win a tie.
func nearestSpec(typed, within string) (Spec, bool) {
	var known []string
	var specs []Spec
	for _, prefix := range []string{within, ""} {
		for _, spec := range Grammar() {
			for _, phrase := range spec.phrases() {
				if word, ok := strings.CutPrefix(phrase, prefix); ok {
					known, specs = append(known, word), append(specs, spec)
				}
			}
		}
	}
	if meant, ok := suggest.Closest(typed, known); ok {
		return specs[slices.Index(known, meant)], true
	}
	return Spec{}, false
}

func misspelt(typed, within string, meant Spec) error {
	return &Error{fmt.Sprintf("“%s” is not a %scommand.", typed, within), fmt.Sprintf("Did you mean “%s”?", meant.Synopsis())}
}

func (s Spec) hasSubcommands() bool {
	return slices.ContainsFunc(grammar, func(other Spec) bool { return strings.HasPrefix(string(other.Verb), string(s.Verb)+" ") })
}
