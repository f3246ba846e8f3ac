package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearestSpec finds the command that a word was probably meant to be. Within is the verb before the
// word, with its space, or nothing; its own subcommands win a tie.
func nearestSpec(typed, within string) (Spec, bool) {
	// Two edits would turn any short name into a verb: "web" into "why".
	allowed := 1
	if len(typed) > 5 {
		allowed = 2
	}
	var best Spec
	for _, prefix := range []string{within, ""} {
		for _, spec := range Grammar() {
			for _, phrase := range spec.phrases() {
				if word, ok := strings.CutPrefix(phrase, prefix); ok && edits(typed, word) <= allowed {
					best, allowed = spec, edits(typed, word)-1
				}
			}
		}
	}
	return best, best.Verb != ""
}

// edits counts the slips between two words. Two letters that changed places are one slip.
func edits(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}

func misspelt(typed, within string, meant Spec) error {
	return &Error{fmt.Sprintf("“%s” is not a %scommand.", typed, within), fmt.Sprintf("Did you mean “%s”?", meant.Synopsis())}
}

func (s Spec) hasSubcommands() bool {
	return slices.ContainsFunc(Grammar(), func(other Spec) bool { return strings.HasPrefix(string(other.Verb), string(s.Verb)+" ") })
}
