package policy

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// The readers here take a nil node for a key that is absent, and then return
// the zero value without a fault.

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func hasKey(mapping *yaml.Node, key string) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if resolve(pair[0]).Value == key {
			return true
		}
	}
	return false
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's pairs, and whether n is a mapping.
func (f *faults) entries(n *yaml.Node, what, example string) ([]entry, bool) {
	if n == nil {
		return nil, false
	}
	if n.Kind != yaml.MappingNode {
		f.add(n.Line, what+" must hold keys and values", "write it like "+example)
		return nil, false
	}
	var entries []entry
	firstLine := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolve(pair[0])
		if line, repeated := firstLine[key.Value]; repeated {
			f.add(key.Line, fmt.Sprintf("%s is already set on line %d", quote(key.Value), line), "keep one, or start a new grant with a dash")
			continue
		}
		firstLine[key.Value] = key.Line
		entries = append(entries, entry{key, resolve(pair[1])})
	}
	return entries, true
}

// shape is the keys that a mapping takes.
type shape struct {
	what, example      string
	required, optional []string
}

// fields returns a mapping's values by key.
func (f *faults) fields(n *yaml.Node, s shape) map[string]*yaml.Node {
	entries, ok := f.entries(n, s.what, s.example)
	if !ok {
		return nil
	}
	known := slices.Concat(s.required, s.optional)
	values := map[string]*yaml.Node{}
	var misspelt []string
	for _, e := range entries {
		if slices.Contains(known, e.key.Value) {
			values[e.key.Value] = e.value
			continue
		}
		f.add(e.key.Line, fmt.Sprintf("%s is not a key of %s", quote(e.key.Value), s.what), didYouMean(e.key.Value, known))
		meant, _ := suggest.Closest(e.key.Value, known)
		misspelt = append(misspelt, meant)
	}
	for _, key := range s.required {
		if values[key] == nil && !slices.Contains(misspelt, key) {
			f.add(n.Line, fmt.Sprintf("%s has no %q", s.what, key), "add it, as in "+s.example)
		}
	}
	return values
}

// rule says what is wrong with a value and how to fix it, or returns two empty strings.
type rule func(value string) (problem, fix string)

// word returns a single value that passes check, or else "".
func (f *faults) word(n *yaml.Node, key string, check rule) string {
	switch {
	case n == nil:
	case n.Kind != yaml.ScalarNode:
		f.add(n.Line, key+" takes a plain value here", "remove the brackets, dash or colon")
	case isEmpty(n) || n.Value == "":
		f.add(n.Line, key+" has an empty value", "give it one, and note that # starts a comment")
	default:
		problem, fix := check(n.Value)
		if problem == "" {
			return n.Value
		}
		f.add(n.Line, fmt.Sprintf("%s: %s %s", key, quote(n.Value), problem), fix)
	}
	return ""
}

// words reads a list that is not empty. One value may stand for a list of one.
func (f *faults) words(n *yaml.Node, key string, check rule) []string {
	if n == nil {
		return nil
	}
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	if len(items) == 0 {
		f.add(n.Line, key+" is an empty list", "name at least one")
	}
	var words []string
	seen := map[string]bool{}
	for _, item := range items {
		item = resolve(item)
		if n.Kind == yaml.ScalarNode && strings.Contains(item.Value, ", ") {
			f.add(n.Line, key+" has several values without brackets", "write a list as [first, second]")
		} else if word := f.word(item, key, check); word != "" && !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}

// didYouMean is the fix for an unknown word: the closest known one, or else all of them.
func didYouMean(word string, known []string) string {
	if guess, ok := suggest.Closest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	return "use one of: " + strings.Join(known, ", ")
}
