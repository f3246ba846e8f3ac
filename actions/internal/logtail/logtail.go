// Package logtail keeps the newest lines of a container's log as plain text, with its secrets masked. It streams, so its memory does not
// grow with the log, nor with the length of a line.
package logtail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"

	"github.com/deckhand-bot/deckhand/internal/redact"
)

const (
	// MaxLineLength is how many characters of a line are kept. An ellipsis marks each cut.
	MaxLineLength = 500
	// matchLead is how many characters are kept before a match that lies beyond MaxLineLength.
	matchLead = 100
	// pieceSize is how much of a line is in memory at once.
	pieceSize = 32 << 10
)

// Line is one line of a log.
type Line struct {
	At        time.Time
	Text      string
	Shortened bool
}

// Filter chooses the lines to keep.
type Filter struct {
	// Text is what a line must contain once it is masked. Text with no capital letter matches in any case.
	Text string
	// AnyOf, if set, takes the place of Text: a line must contain one of these.
	AnyOf []string
	// From and Until bound the lines' times, unless they are zero.
	From, Until time.Time
	// Keep is how many of the newest matches are kept.
	Keep int
}

// Tail is what was found in a log.
type Tail struct {
	// Lines are the newest matches, oldest first.
	Lines []Line
	// Matched of the Scanned lines passed the filter.
	Matched, Scanned int
}

// Read scans a log whose lines start with the kubelet's timestamps. With an error, it returns what it had found until then.
func Read(log io.Reader, filter Filter) (Tail, error) {
	var tail Tail
	texts := filter.AnyOf
	if len(texts) == 0 {
		texts = []string{filter.Text}
	}
	s := scanner{log: bufio.NewReaderSize(log, pieceSize), pattern: literals(texts), overlap: len(strings.Join(texts, ""))}
	for {
		line, matches, err := s.next()
		if line != nil {
			tail.Scanned++
			if matches && !line.At.Before(filter.From) && (filter.Until.IsZero() || !line.At.After(filter.Until)) {
				tail.Matched++
				tail.Lines = append(tail.Lines, *line)
				tail.Lines = tail.Lines[max(0, len(tail.Lines)-filter.Keep):]
			}
		}
		if errors.Is(err, io.EOF) {
			return tail, nil
		}
		if err != nil {
			return tail, err
		}
	}
}

func literals(texts []string) *regexp.Regexp {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
		if !strings.ContainsFunc(text, unicode.IsUpper) {
			quoted[i] = "(?i:" + quoted[i] + ")"
		}
	}
	return regexp.MustCompile(strings.Join(quoted, "|"))
}

type scanner struct {
	log     *bufio.Reader
	secrets redact.Log
	pattern *regexp.Regexp
	// overlap is how many bytes of a piece are searched again with the next, so that no match hides between the two.
	overlap int
	// at is the latest timestamp, which also stands for a line that has none.
	at time.Time
}

// next reads one line, which is nil if the log has none left. The error is the reader's.
func (s *scanner) next() (line *Line, matches bool, err error) {
	piece, err := s.log.ReadSlice('\n')
	if len(piece) == 0 {
		return nil, false, err
	}
	stamp, rest, _ := bytes.Cut(piece, []byte(" "))
	if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
		s.at, piece = at, rest
	}
	line = &Line{At: s.at}
	// Searched is the end of what has been searched, and unmasked is what has to wait for the next piece.
	var searched, unmasked string
	for {
		more, text := errors.Is(err, bufio.ErrBufferFull), unmasked+plain(piece)
		// A secret that outgrows a piece is masked as far as it has come, and the line ends there.
		last := !more || len(unmasked) > pieceSize
		if last {
			text = searched + s.secrets.Line(text)
		} else {
			text, unmasked = s.secrets.Part(text)
			text = searched + text
		}
		if match := s.pattern.FindStringIndex(text); match != nil && (last || text != "") {
			line.Text, line.Shortened = excerpt(text, match, searched != "", more)
			return line, true, s.skipLine(err)
		}
		if last {
			return line, false, s.skipLine(err)
		}
		searched = text[max(0, len(text)-s.overlap):]
		piece, err = s.log.ReadSlice('\n')
	}
}

// skipLine reads to the end of the line, given the error of the latest read, and returns the error of the last.
func (s *scanner) skipLine(err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = s.log.ReadSlice('\n')
	}
	return err
}

// plain returns valid text with no terminal code, and no control character but the tab.
//
// It goes by the table of package ansi. That package itself would fill 2 MiB with the widths of characters when the bot starts.
func plain(piece []byte) string {
	var text strings.Builder
	text.Grow(len(piece))
	for rest, state := strings.ToValidUTF8(string(piece), "?"), parser.GroundState; rest != ""; {
		next, action := parser.Table.Transition(state, rest[0])
		if next != parser.Utf8State && action != parser.PrintAction && action != parser.ExecuteAction {
			rest, state = rest[1:], next
			continue
		}
		r, size := utf8.DecodeRuneInString(rest)
		if !unicode.IsControl(r) || r == '\t' {
			text.WriteRune(r)
		}
		if rest, state = rest[size:], next; next == parser.Utf8State {
			state = parser.GroundState
		}
	}
	return text.String()
}

// excerpt shortens a piece of a line so that the match stays in it. Before and after say whether the line goes on outside the piece.
func excerpt(text string, match []int, before, after bool) (kept string, shortened bool) {
	if !before && !after && utf8.RuneCountInString(text) <= MaxLineLength {
		return text, false
	}
	characters, start := []rune(text), 0
	if utf8.RuneCountInString(text[:match[1]]) > MaxLineLength {
		start = max(0, utf8.RuneCountInString(text[:match[0]])-matchLead)
	}
	end := min(len(characters), start+MaxLineLength)
	kept = string(characters[start:end])
	if before || start > 0 {
		kept = "…" + kept
	}
	if after || end < len(characters) {
		kept += "…"
	}
	return kept, true
}
