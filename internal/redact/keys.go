package redact

import (
	"regexp"
	"strings"
)

// This file finds the secrets that can be told by their key, in k=v, JSON, YAML, XML, headers and flags.

func keyCues() (cues []cue) {
	for _, word := range []string{"pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "sig"} {
		cues = append(cues, cue{word, keyedValue})
	}
	return cues
}

// maxKey is how far a key may reach to each side of its cue.
const maxKey = 64

var (
	// separator lies between a key and its value. Its first form is that of a container's variable: {"name":"…","value":"…"}.
	separator = regexp.MustCompile(`^(?:\\*"?,?\s+|\\*",)\\*"?[Vv]alue\\*"?: *|` +
		`^(?:\\*["'])?(?: *=> *| +:?= +|=|:[ \t]*|%3[Dd])|^\\*["']? +: *`)
	// looseEquals is a separator only after a password's key. After others it is too often the middle of a sentence or of code.
	looseEquals = regexp.MustCompile(`^ +=|^%22%3[Aa]%22`)
	// spacedValue tells "password= x" from a password that is empty, as in "password= user=bob".
	spacedValue = regexp.MustCompile(`^= [^\s=]+(?:\s|$)`)
	// nextArgument follows a flag in a list of arguments, unless it is another flag.
	nextArgument = regexp.MustCompile(`^(", ?)"[^-]`)
	// scheme stands before the credentials in an Authorization header.
	scheme = regexp.MustCompile(`^(?i:bearer|basic|token|bot|negotiate|ntlm|apikey) +`)
	// longScheme has credentials of several words.
	longScheme  = regexp.MustCompile(`^(?:Digest|OAuth|AWS4-\S+) `)
	jsonLiteral = regexp.MustCompile(`^(?:\d+|true|false|null)(?:,"|})`)
	// noSecret is a value that says that there is none, or that was masked by whoever wrote it, or a version.
	noSecret = regexp.MustCompile(`^(?i:true|false|yes|no|null|none|undefined|\*+|<?(?:nil|redacted|filtered|hidden)>?|v?\d+\.\d+\.\d+)$`)
	// smallNumber is too small for a token. It is a port, as in vault-auth:8200, or a count.
	smallNumber = regexp.MustCompile(`^\d{1,5}(?:/|$)`)
	// word is a value that may be the next word of a sentence.
	word = regexp.MustCompile(`^[A-Za-z][a-z]{0,14}$`)
	// sentenceGoesOn is what follows such a word if it is one.
	sentenceGoesOn = regexp.MustCompile(`^(?::| [a-z]+(?:[ .,:]|$))`)
)

func isKeyByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' }

// field is a key for a secret, with a value: the text before the key, the key, and what lies between it and the value.
type field struct {
	before, key, gap string
	holds            content
}

// keyedValue finds the value of the key that the cue is a part of.
func keyedValue(text string, at int) (secret, bool) {
	f, ok := fieldAt(text, at)
	if !ok {
		return secret{}, false
	}
	from := len(f.before) + len(f.key) + len(f.gap)
	skip, length := f.value(text[from:])
	// The byte before the key counts too, as in <password>.
	found := secret{max(0, len(f.before)-1), from + skip, from + skip + length}
	value := text[found.start:found.end]
	if value == "" || noSecret.MatchString(value) || f.holds == token && smallNumber.MatchString(value) {
		return secret{}, false
	}
	return found, skip > 0 || !f.isProse(value, text[found.end:])
}

func fieldAt(text string, at int) (field, bool) {
	start, end := at, at
	for start > 0 && at-start < maxKey && isKeyByte(text[start-1]) {
		start--
	}
	for end < len(text) && end-at < maxKey && isKeyByte(text[end]) {
		end++
	}
	f, after := field{before: text[:start], key: text[start:end]}, text[end:min(len(text), end+maxKey)]
	if f.holds = contentOf(f.key); f.holds == nothingSecret {
		return f, false
	}
	f.gap = separator.FindString(after)
	switch {
	case f.key == "PASS" && f.gap == ": ": // the verdict of a test
		return f, false
	case f.key == "PWD" && strings.HasPrefix(after, "=/"): // the working directory
		return f, false
	case f.gap == "=" && f.holds == password && spacedValue.MatchString(after):
		f.gap = "= "
	case f.gap != "":
	case f.holds == password && looseEquals.MatchString(after):
		f.gap = looseEquals.FindString(after)
	case strings.HasPrefix(f.key, "-") && strings.HasPrefix(after, `",`) && nextArgument.MatchString(after):
		f.gap = nextArgument.FindStringSubmatch(after)[1]
	case strings.HasPrefix(f.key, "-") && (f.holds == password || f.key[1] == '-') &&
		strings.HasPrefix(after, " ") && !strings.HasPrefix(after, " -"):
		f.gap = " "
	case strings.HasSuffix(f.before, "<") && strings.HasPrefix(after, ">") && strings.Contains(text[end:], "</"):
		f.gap = ">"
	}
	isPath := strings.HasSuffix(f.before, "/") && strings.Contains(f.gap, ":") // or a host, or an image
	return f, f.gap != "" && !isPath
}

// isProse reports whether "key: value" is the middle of a sentence, such as "failed to fetch token: unexpected status". A password can
// be a plain word, so there the sentence has to go on.
func (f field) isProse(value, after string) bool {
	if f.gap != ": " || !word.MatchString(value) {
		return false
	}
	lead, spaced := strings.CutSuffix(f.before, " ")
	followsWord, goesOn := spaced && lead != "" && isLetter(lead[len(lead)-1]), sentenceGoesOn.MatchString(after)
	if f.holds == password {
		return followsWord && goesOn
	}
	return followsWord || goesOn
}

// value returns where the value lies in the text after the gap, without its quotes, brackets or scheme.
func (f field) value(text string) (skip, length int) {
	switch unescaped := strings.TrimLeft(text, `\`); {
	case unescaped == "", text[0] == '{' && f.gap != "=": // An object's keys speak for themselves.
		return 0, 0
	case f.gap == ">":
		return 0, lengthUntil(text, "<")
	case unescaped[0] == '"', unescaped[0] == '\'':
		skip = len(text) - len(unescaped) + 1
		return skip, quotedLength(text[skip:], text[:skip])
	case text[0] == '[':
		return 1, lengthUntil(text[1:], "]\n")
	}
	skip = len(scheme.FindString(text))
	return skip, f.bareLength(text[skip:])
}

// quotedLength is the length up to the closing quote, which is as deeply escaped as the opening one, or else of all the text.
func quotedLength(text, quote string) int {
	escapes := 0
	for i := range len(text) {
		// Each level of quoting doubles the backslashes of the level within.
		if text[i] == quote[len(quote)-1] && escapes%(2*len(quote)) == len(quote)-1 {
			return i - (len(quote) - 1)
		}
		if escapes++; text[i] != '\\' {
			escapes = 0
		}
	}
	return len(text)
}

// bareLength is the length of a value that has no quotes of its own, though it may lie within those of a message.
func (f field) bareLength(text string) int {
	ends := " \t\r\n"
	indent := strings.TrimRight(f.before, " ")
	switch startsLine := indent == "" || strings.HasSuffix(indent, "\n"); {
	case strings.HasSuffix(strings.ToLower(f.key), "cookie"), longScheme.MatchString(text):
		ends = "\r\n"
	case strings.HasPrefix(f.gap, "%22"):
		text, _, _ = strings.Cut(text, "%22")
	case strings.HasSuffix(f.before, "?"), strings.HasSuffix(f.before, "&"):
		ends += "&"
	case strings.HasSuffix(f.before, `"`) && jsonLiteral.MatchString(text):
		ends += ",}"
	case startsLine && f.gap == ": " && f.holds == password:
		ends = "\r\n" // YAML needs no quotes around several words
	}
	value, _, _ := strings.Cut(text[:lengthUntil(text, ends)], `","`)
	return len(strings.TrimRight(value, `.,;:)]}"'\`))
}

func lengthUntil(text, ends string) int {
	if i := strings.IndexAny(text, ends); i >= 0 {
		return i
	}
	return len(text)
}
