package strictyaml

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// The readers here take a nil node for a key that is absent, and then return
// the zero value without a fault.

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// HasKey reports whether a mapping has the key.
func HasKey(mapping *yaml.Node, key string) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if Resolve(pair[0]).Value == key {
			return true
		}
	}
	return false
}

// Entry is one pair of a mapping.
type Entry struct{ Key, Value *yaml.Node }

// Entries returns a mapping's pairs, and whether n is a mapping.
func (f *Reader) Entries(n *yaml.Node, what, example string) ([]Entry, bool) {
	if n == nil {
		return nil, false
	}
	if n.Kind != yaml.MappingNode {
		f.Add(n.Line, what+" must hold keys and values", "write it like "+example)
		return nil, false
	}
	var entries []Entry
	firstLine := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := Resolve(pair[0])
		if line, repeated := firstLine[key.Value]; repeated {
			f.Add(key.Line, fmt.Sprintf("%s is already set on line %d", Quote(key.Value), line), "keep one, or start a new "+f.Item+" with a dash")
			continue
		}
		firstLine[key.Value] = key.Line
		entries = append(entries, Entry{key, Resolve(pair[1])})
	}
	return entries, true
}

// Shape is the keys that a mapping takes.
type Shape struct {
	What, Example      string
	Required, Optional []string
}

// Fields returns a mapping's values by key.
func (f *Reader) Fields(n *yaml.Node, s Shape) map[string]*yaml.Node {
	entries, ok := f.Entries(n, s.What, s.Example)
	if !ok {
		return nil
	}
	known := slices.Concat(s.Required, s.Optional)
	values := map[string]*yaml.Node{}
	var misspelt []string
	for _, e := range entries {
		if slices.Contains(known, e.Key.Value) {
			values[e.Key.Value] = e.Value
			continue
		}
		f.Add(e.Key.Line, fmt.Sprintf("%s is not a key of %s", Quote(e.Key.Value), s.What), DidYouMean(e.Key.Value, known))
		meant, _ := suggest.Closest(e.Key.Value, known)
		misspelt = append(misspelt, meant)
	}
	for _, key := range s.Required {
		if values[key] == nil && !slices.Contains(misspelt, key) {
			f.Add(n.Line, fmt.Sprintf("%s has no %q", s.What, key), "add it, as in "+s.Example)
		}
	}
	return values
}

// Rule says what is wrong with a value and how to fix it, or returns two empty strings.
type Rule func(value string) (problem, fix string)

// Word returns a single value that passes check, or else "".
func (f *Reader) Word(n *yaml.Node, key string, check Rule) string {
	switch {
	case n == nil:
	case n.Kind != yaml.ScalarNode:
		f.Add(n.Line, key+" takes a plain value here", "remove the brackets, dash or colon")
	case isEmpty(n) || n.Value == "":
		f.Add(n.Line, key+" has an empty value", "give it one, and note that # starts a comment")
	default:
		problem, fix := check(n.Value)
		if problem == "" {
			return n.Value
		}
		f.Add(n.Line, fmt.Sprintf("%s: %s %s", key, Quote(n.Value), problem), fix)
	}
	return ""
}

// Words reads a list that is not empty. One value may stand for a list of one.
func (f *Reader) Words(n *yaml.Node, key string, check Rule) []string {
	if n == nil {
		return nil
	}
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	if len(items) == 0 {
		f.Add(n.Line, key+" is an empty list", "name at least one")
	}
	var words []string
	seen := map[string]bool{}
	for _, item := range items {
		item = Resolve(item)
		if n.Kind == yaml.ScalarNode && strings.Contains(item.Value, ", ") {
			f.Add(n.Line, key+" has several values without brackets", "write a list as [first, second]")
		} else if word := f.Word(item, key, check); word != "" && !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}

// DidYouMean is the fix for an unknown word: the closest known one, or else all of them.
func DidYouMean(word string, known []string) string {
	if guess, ok := suggest.Closest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	return "use one of: " + strings.Join(known, ", ")
}

// Flag reads true or false.
func (f *Reader) Flag(n *yaml.Node, key string) bool {
	return strings.EqualFold("true", f.Word(n, key, func(value string) (problem, fix string) {
		if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
			return "", ""
		}
		return "is neither true nor false", "write one of the two"
	}))
}
