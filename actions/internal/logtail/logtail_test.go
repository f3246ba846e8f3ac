package logtail

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

var start = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// stamped gives each line the timestamp of a second after the one before.
func stamped(lines ...string) io.Reader {
	var log strings.Builder
	for i, line := range lines {
		log.WriteString(start.Add(time.Duration(i)*time.Second).Format(time.RFC3339Nano) + " " + line + "\n")
	}
	return strings.NewReader(log.String())
}

func texts(tail Tail) []string {
	var all []string
	for _, line := range tail.Lines {
		all = append(all, line.Text)
	}
	return all
}

func TestRead(t *testing.T) {
	t.Parallel()
	dots := func(n int) string { return strings.Repeat(".", n) }
	for name, test := range map[string]struct {
		log, want []string
		filter    Filter
	}{
		"terminal codes": {
			log:  []string{"\x1b[31mred\x1b[0m\r", "\x1b(B\x1b[mreset", "\x1b[38:2::200:0:0mdeep", "\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\"},
			want: []string{"red", "reset", "deep", "link"},
		},
		"broken text": {log: []string{"\xff\ttab\x00\u009b", ""}, want: []string{"?\ttab", ""}},
		"the newest":  {log: []string{"a", "b", "c"}, filter: Filter{Keep: 2}, want: []string{"b", "c"}},
		"a window": {
			log: []string{"a", "b", "c"}, filter: Filter{From: start.Add(time.Second), Until: start.Add(time.Second)}, want: []string{"b"},
		},
		"no expressions": {log: []string{"a.*b(", "axb"}, filter: Filter{Text: ".*b("}, want: []string{"a.*b("}},
		"any case":       {log: []string{"ERROR", "Error", "ok"}, filter: Filter{Text: "error"}, want: []string{"ERROR", "Error"}},
		"exact case":     {log: []string{"ERROR", "error=nil"}, filter: Filter{Text: "ERROR"}, want: []string{"ERROR"}},
		"across a code":  {log: []string{"\x1b[1mERROR\x1b[0m db"}, filter: Filter{Text: "ERROR db"}, want: []string{"ERROR db"}},
		"a secret":       {log: []string{"\x1b[2mtoken=\x1b[0mhunter2 sent"}, want: []string{"token=‹masked› sent"}},
		"no guessing":    {log: []string{"password=hunter2"}, filter: Filter{Text: "password=h"}},
		"masked, then cut": {
			log: []string{dots(480) + " db://a:hunter2hunter2@db"}, want: []string{dots(480) + " db://a:‹masked›@db"},
		},
		"a secret without end": {log: []string{"token=" + strings.Repeat("a1", 1<<20), "after"}, want: []string{"token=‹masked›…", "after"}},
		"not the stamp":        {log: []string{"a"}, filter: Filter{Text: "2026"}},
		"a long line": {
			log:  []string{"before", strings.Repeat("é", 3<<20), "after"},
			want: []string{"before", strings.Repeat("é", MaxLineLength) + "…", "after"},
		},
		"a late match": {
			log: []string{dots(9000) + "ERROR" + dots(9000)}, filter: Filter{Text: "ERROR"},
			want: []string{"…" + dots(matchLead) + "ERROR" + dots(MaxLineLength-matchLead-len("ERROR")) + "…"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.filter.Keep == 0 {
				test.filter.Keep = len(test.log)
			}
			tail, err := Read(stamped(test.log...), test.filter)
			if got := texts(tail); err != nil || !slices.Equal(got, test.want) || tail.Scanned != len(test.log) {
				t.Errorf("got %q of %d lines, %v; want %q", got, tail.Scanned, err, test.want)
			}
		})
	}
}

func TestAMatchBetweenTwoPiecesIsFound(t *testing.T) {
	t.Parallel()
	for lead := pieceSize - 40; lead < pieceSize; lead++ {
		tail, _ := Read(stamped(strings.Repeat(".", lead)+"ERROR"), Filter{Text: "ERROR", Keep: 1})
		if tail.Matched != 1 || !strings.Contains(tail.Lines[0].Text, "ERROR") || !tail.Lines[0].Shortened {
			t.Fatalf("after %d bytes: got %+v", lead, tail)
		}
	}
}

func TestASecretBetweenTwoPiecesIsMasked(t *testing.T) {
	t.Parallel()
	for _, secret := range []string{" password=hunter2 ", " db://a:hunter2@db "} {
		for lead := pieceSize - 60; lead < pieceSize; lead++ {
			line := strings.Repeat(".", lead) + secret + strings.Repeat(".", pieceSize)
			guessed, _ := Read(stamped(line), Filter{Text: "hu", Keep: 1})
			found, _ := Read(stamped(line), Filter{Text: "masked", Keep: 1})
			if guessed.Matched != 0 || found.Matched != 1 || strings.Contains(found.Lines[0].Text, "r2") {
				t.Fatalf("after %d bytes: got %+v and %+v", lead, guessed, found)
			}
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	const line = `2026-03-01T03:12:45.120Z {"level":"info","msg":"request served","url":"https://shop.example.com/cart?id=4711",` +
		`"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736","cache_key":"cart:4711","status":200}` + "\n"
	log := strings.Repeat(line, 20_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if tail, err := Read(strings.NewReader(log), Filter{Text: "error", Keep: 200}); err != nil || tail.Scanned != 20_000 {
			b.Fatal(tail.Scanned, err)
		}
	}
}

func TestABrokenLogKeepsWhatWasRead(t *testing.T) {
	t.Parallel()
	tail, err := Read(io.MultiReader(stamped("a", "b"), iotest.ErrReader(io.ErrUnexpectedEOF)), Filter{Keep: 5})
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(texts(tail), []string{"a", "b"}) {
		t.Errorf("got %q, %v", texts(tail), err)
	}
}
