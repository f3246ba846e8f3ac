// Package redact masks what looks like a secret in free text: credentials in URLs, the values of keys such as password and token,
// private keys, and tokens of a well-known shape. Digests, UIDs and trace IDs stay, so it never goes by how random a word looks.
//
// Mask text before it is searched or shortened. A search would reveal a secret by guessing, and a cut can take away what marks one.
package redact

import (
	"log/slog"
	"strings"
)

// Mask stands in for a secret, whatever its length.
const Mask = "‹masked›"

// Text returns the text with each secret masked.
func Text(text string) string { return masked(text, secretsIn(text)) }

// Masked reports whether something in the text has been masked.
func Masked(text string) bool { return strings.Contains(text, Mask) }

// Attr masks the texts and errors of a log line. It is a ReplaceAttr of [slog.HandlerOptions].
func Attr(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case string:
		return slog.String(attr.Key, Text(value))
	case error:
		return slog.String(attr.Key, Text(value.Error()))
	}
	return attr
}

// secret is the bytes from start to end. What marks it as one, such as its key, begins at lead.
type secret struct{ lead, start, end int }

// A finder looks for a secret around the cue that stands at text[at:].
type finder func(text string, at int) (secret, bool)

// cue is a few characters, in lower case, that every secret of some kind has in it or before it.
type cue struct {
	text string
	find finder
}

// cueIndex is the prefilter. It knows cues by their first two bytes, so that most of a text costs one look-up for each byte.
type cueIndex struct {
	// group is an index of groups, whose first is empty.
	group  [1 << 16]uint8
	groups [][]cue
}

var index = newCueIndex(append(keyCues(), shapeCues()...))

func newCueIndex(cues []cue) *cueIndex {
	x := &cueIndex{groups: [][]cue{nil}}
	for _, each := range cues {
		group := &x.group[pairAt(each.text, 0)]
		if *group == 0 {
			*group, x.groups = uint8(len(x.groups)), append(x.groups, nil)
		}
		x.groups[*group] = append(x.groups[*group], each)
	}
	return x
}

// pairAt returns two bytes as a number that is the same in upper and lower case.
func pairAt(text string, at int) uint16 { return uint16(text[at])<<8 | uint16(text[at+1]) | 0x2020 }

// secretsIn returns the secrets in order. None overlaps another.
func secretsIn(text string) (secrets []secret) {
	covered := 0
	for at := 0; at < len(text)-1; at++ {
		for _, cue := range index.groups[index.group[pairAt(text, at)]] {
			if end := at + len(cue.text); end > len(text) || !strings.EqualFold(text[at:end], cue.text) {
				continue
			}
			found, ok := cue.find(text, at)
			if !ok || found.end <= covered {
				continue
			}
			// The search goes on inside a secret, which may hold the start of a longer one.
			for len(secrets) > 0 && found.start <= secrets[len(secrets)-1].end {
				last := secrets[len(secrets)-1]
				found.lead, found.start, secrets = min(found.lead, last.lead), min(found.start, last.start), secrets[:len(secrets)-1]
			}
			secrets, covered = append(secrets, found), found.end
			at = max(at, found.end-overlap)
			break
		}
	}
	return secrets
}

// overlap is how much of the end of a secret is searched for the start of another. To search all of it could take quadratic time.
const overlap = 64

func masked(text string, secrets []secret) string {
	if len(secrets) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, each := range secrets {
		out.WriteString(text[done:each.start])
		out.WriteString(Mask)
		done = each.end
	}
	out.WriteString(text[done:])
	return out.String()
}
