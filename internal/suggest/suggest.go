// Package suggest finds what a mistyped word was probably meant to be.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// MaxTypos is the most typos that any word is allowed.
	MaxTypos = 2
	// shortWord is the longest word that is allowed only one. Two would turn "web" into "why".
	shortWord = 5
)

// Closest returns the known word that typed is the fewest typos away from, if any is close enough
// to suggest. The earlier word wins a tie.
func Closest[Word ~string](typed string, known []Word) (closest Word, ok bool) {
	fewest := MaxTypos + 1
	for _, word := range known {
		if typos, near := Typos(typed, string(word)); near && typos < fewest {
			closest, fewest = word, typos
		}
	}
	return closest, fewest <= MaxTypos
}

// Typos reports whether typed is close enough to word to suggest it and, if so, by how many typos.
// A typo is a letter added, dropped or replaced, or two that changed places. Letter case is ignored.
func Typos(typed, word string) (typos int, near bool) {
	allowed := MaxTypos
	if len(typed) <= shortWord {
		allowed = 1
	}
	// The lengths alone rule out most words, and any input long enough to be slow.
	if max(len(typed)-len(word), len(word)-len(typed)) > allowed {
		return 0, false
	}
	typed, word = strings.ToLower(typed), strings.ToLower(word)
	typos = levenshtein.ComputeDistance(typed, word)
	if typos == 2 && slices.Equal(letters(typed), letters(word)) {
		typos = 1
	}
	return typos, typos <= allowed
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
