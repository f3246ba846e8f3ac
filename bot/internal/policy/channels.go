package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

// A channel pattern, such as "#inc-*", goes by a channel's name. Anyone can name a channel, so only named people get one.

// Slack's names are in lower case, in any script.
var channelPattern = regexp.MustCompile(`^#[\p{Ll}\p{Lo}\p{Lm}\p{M}\p{N}_*?-]+$`)

// longestChannelName is not in the pattern, where a counted repeat of those classes takes 5 MiB to compile.
const longestChannelName = 80

func isPattern(channel string) bool { return strings.HasPrefix(channel, "#") }

func checkChannelOrPattern(value string) (problem, fix string) {
	if isPattern(value) {
		const advice = `use lower-case letters, digits, hyphens, underscores, * and ?, as in "#inc-*"`
		const fault = "is not a channel's name or a pattern"
		if utf8.RuneCountInString(value) > len("#")+longestChannelName {
			return fault, advice
		}
		return strictyaml.Matching(channelPattern, fault, advice)(value)
	}
	if problem, fix = CheckChannel(value); problem != "" {
		fix += `, a name or a pattern in quotes such as "#inc-*"`
	}
	return problem, fix
}

func (g *Grant) appliesIn(asker Asker) bool {
	return asker.Channel != "" && slices.ContainsFunc(g.Channels, asker.isIn)
}

// isIn reports whether one entry in a list of channels stands for the asker's.
func (a Asker) isIn(channel string) bool {
	if isPattern(channel) {
		return a.ChannelName != "" && matchesAny([]string{channel}, "#"+a.ChannelName)
	}
	return channel == AnyChannel || channel == a.Channel
}

// GoesByChannelName reports whether any grant of the asker's has a pattern, so that [Asker.ChannelName] is worth looking up.
func (p *Policy) GoesByChannelName(asker Asker) bool {
	return slices.ContainsFunc(p.grants, func(g Grant) bool { return asker.among(g.People) && slices.ContainsFunc(g.Channels, isPattern) })
}
