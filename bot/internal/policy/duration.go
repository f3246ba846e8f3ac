package policy

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// outlasts reports whether the change could be timed, and would last longer than the grant allows.
func (g *Grant) outlasts(ask Ask) bool {
	return g.MaxDuration > 0 && ask.CanBeTimed && (ask.For == 0 || ask.For > g.MaxDuration)
}

// MaxDuration returns the longest that any grant lets a change with the right last, or zero if one sets no limit or none gives the right.
func (s Scope) MaxDuration(ask Ask) (longest time.Duration) {
	for _, g := range s.grants {
		if g.judge(ask, s.asker) > otherWorkload {
			if g.MaxDuration == 0 {
				return 0
			}
			longest = max(longest, g.MaxDuration)
		}
	}
	return longest
}

func (s Scope) refuseDuration(r *Denial, what string, ask Ask) {
	for _, g := range slices.DeleteFunc(slices.Clone(s.grants), func(g *Grant) bool { return g.judge(ask, s.asker) != tooLong }) {
		r.MaxDuration = max(r.MaxDuration, g.MaxDuration)
	}
	r.Cause = fmt.Sprintf("The policy limits %s to changes that go back within %s.", what, words.ExactSpan(r.MaxDuration))
	r.Next = "Ask for that long or less, or ask someone whose grant goes further."
}

// To YAML and to Go, "1m" is a minute. Whoever writes "1M" may mean a month.
var ambiguousUnit = regexp.MustCompile(`\dM$|\d M$`)

func (f *reader) duration(n *yaml.Node, key string) (duration time.Duration) {
	f.Word(n, key, func(value string) (problem, fix string) {
		parsed, err := command.Duration(value)
		if err != nil || ambiguousUnit.MatchString(value) {
			return "is not a duration", "write 1 second to 7 days with a unit, such as 90m, 4h or 2d"
		}
		duration = parsed
		return "", ""
	})
	return duration
}
