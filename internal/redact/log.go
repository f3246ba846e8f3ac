package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// holdBack is how much of an unfinished line waits for what follows, since the end of a secret can be what gives it away.
	holdBack = 4 << 10
	// maxKeyLines bounds a private key whose last line never comes. One of 8192 bits has 100.
	maxKeyLines = 120
	// minKeyRun is the shortest run of base64 that is taken for a part of an open key, wherever it stands in its line.
	minKeyRun = 16
)

// keyWidths are the lengths of a full line of a key, as OpenSSL, OpenSSH and base64 write it.
var keyWidths = []int{64, 70, 76}

// Log masks the lines of one log, in their order. A private key has many lines, and the log may be read from the middle of one.
// The zero value is ready for the first line.
type Log struct {
	// keyLines counts down from the first line of a private key, and is zero outside one.
	keyLines int
	// pastKey is set unless the line before may have been of a key whose first line was not seen.
	pastKey bool
}

// Line masks a whole line, or the last part of a long one.
func (l *Log) Line(line string) string {
	open, mayEndKey := l.keyLines > 0, !l.pastKey
	l.keyLines, l.pastKey = max(0, l.keyLines-1), true
	if strings.Contains(line, "PRIVATE KEY") {
		l.keyLines = 0
		if strings.LastIndex(line, "-----BEGIN ") > strings.LastIndex(line, keyFooter) {
			l.keyLines = maxKeyLines
		}
	}
	if open {
		line = maskKeyRuns(line)
	}
	line = Text(line)
	last := line[strings.LastIndexAny(line, " \t")+1:]
	full := slices.Contains(keyWidths, len(last))
	if (full || (open || mayEndKey) && len(last)%4 == 0 && last == strings.TrimSpace(line)) && isKeyText(last) {
		l.pastKey = !full
		return strings.TrimSuffix(line, last) + Mask
	}
	return line
}

// Part masks the start of a line that is too long to hold whole. The rest is not masked yet, and goes before the line's next part.
func (l *Log) Part(part string) (start, rest string) {
	cut, secrets := max(0, len(part)-holdBack), secretsIn(part)
	for len(secrets) > 0 && secrets[len(secrets)-1].end > cut {
		cut, secrets = min(cut, secrets[len(secrets)-1].lead), secrets[:len(secrets)-1]
	}
	for cut > 0 && !utf8.RuneStart(part[cut]) {
		cut--
	}
	return masked(part[:cut], secrets), part[cut:]
}

// maskKeyRuns masks a line of an open key, whatever a logger has put around it.
func maskKeyRuns(line string) string {
	for _, run := range strings.FieldsFunc(line, func(r rune) bool { return !isBase64(r) }) {
		if len(run) >= minKeyRun && isKeyText(run) || len(run) >= 4 && len(run)%4 == 0 && strings.HasSuffix(run, "==") {
			line = strings.Replace(line, run, Mask, 1)
		}
	}
	return line
}

func isBase64(r rune) bool {
	return r < utf8.RuneSelf && isAlphanumeric(byte(r)) || r == '+' || r == '/' || r == '='
}

// isKeyText reports whether the text looks like random bytes in base64. A digest has no capitals, and a path has few.
func isKeyText(text string) bool {
	var upper, lower int
	for _, r := range strings.TrimRight(text, "=") {
		switch {
		case !isBase64(r), r == '=':
			return false
		case unicode.IsUpper(r):
			upper++
		case unicode.IsLower(r):
			lower++
		}
	}
	// Padding marks a short last line.
	return strings.HasSuffix(text, "=") && upper > 0 || upper > 1 && lower > 0 && upper*12 >= len(text) && !isCamelCase(text)
}

// isCamelCase reports whether the text is words, such as NullPointerException.
func isCamelCase(text string) bool {
	for i := range len(text) {
		if startsWord := unicode.IsUpper(rune(text[i])); !isLetter(text[i]) || startsWord && i > 0 && unicode.IsUpper(rune(text[i-1])) {
			return false
		}
	}
	return true
}
