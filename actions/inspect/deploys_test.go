package inspect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestUsesAreInTheOrderInWhichTheyHappened(t *testing.T) {
	t.Parallel()
	// Each letter is a template, first used in the order of the alphabet. They are given by their present numbers, the lowest first.
	for byNumber, want := range map[string]string{
		"abc": "a b c", "ba": "a b a*", "bac": "a b a* c", "acb": "a b c b*", "cab": "a b c a* b*", "cba": "a b c b* a*",
	} {
		var newestFirst []kube.Revision
		for i, name := range byNumber {
			revision := kube.Revision{Name: string(name), Number: int64(i), Created: time.Unix(int64(name), 0)}
			newestFirst = append([]kube.Revision{revision}, newestFirst...)
		}
		var got []string
		for _, used := range usesOf(newestFirst) {
			got = append(got, fmt.Sprint(used.Name, map[bool]string{true: "*"}[used.again]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", byNumber, got, want)
		}
	}
}
