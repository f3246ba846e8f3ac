package words

import "testing"

func TestShortenCountsAsSlackDoes(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"abcd": "abcd", "abcde": "abc…", "😀😀": "😀😀", "😀😀a": "😀…"} {
		if got := Shorten(text, 4); got != want {
			t.Errorf("Shorten(%q) = %q, want %q", text, got, want)
		}
	}
}
