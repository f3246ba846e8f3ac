package actions

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLogTailIsBoundedPlainText(t *testing.T) {
	t.Parallel()
	if got := logTail([]byte("\x1b[31mred\x1b[0m\r\n\xff\ttab\n")); got != "red\n?\ttab" {
		t.Errorf("got %q", got)
	}
	if got := logTail([]byte(strings.Repeat("é", maxLogBytes) + "end")); len(got) > maxLogBytes || !strings.HasSuffix(got, "éend") || !utf8.ValidString(got) {
		t.Errorf("got %d bytes that start %.10q", len(got), got)
	}
}
