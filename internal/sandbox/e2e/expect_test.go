package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// filter selects among what one person sees of the bot.
type filter struct {
	seat slack.Seat
	// since leaves out messages that have not changed after it.
	since                        time.Time
	modals, onlyModals, ever     bool
	public, private, thread, top bool
	under                        string
	with, without                []*regexp.Regexp
}

// parseFilter reads the filter flags, and returns the arguments after them.
func (s *script) parseFilter(c *call, onlyNew bool) (filter, []string) {
	f := filter{seat: s.seat()}
	for name, value := range map[string]*bool{
		"public": &f.public, "private": &f.private, "thread": &f.thread, "top": &f.top, "modal": &f.onlyModals, "ever": &f.ever,
	} {
		c.BoolVar(value, name, false, "")
	}
	c.BoolVar(&onlyNew, "new", onlyNew, "")
	old, under := c.Bool("old", false, ""), c.String("under", "", "")
	c.Func("not", "", func(pattern string) error {
		f.without = append(f.without, c.regexp(pattern))
		return nil
	})
	args := c.parse(1, many)
	if onlyNew && !*old {
		f.since = s.acted
	}
	if *under != "" {
		f.under, f.thread = s.threadOf(c, *under), true
	}
	f.modals = !f.public && !f.private && !f.thread && !f.top
	return f, args
}

// surfaces returns what passes the filter: the open modal, then messages from the newest.
func (f filter) surfaces(workspace *slack.Server) []slack.Surface {
	var found []slack.Surface
	if modal, open := f.seat.Modal(); open && f.modals && f.reads(modal) {
		found = append(found, modal)
	}
	if f.onlyModals {
		return found
	}
	for _, message := range slices.Backward(f.seat.Messages()) {
		versions := []slack.Message{message}
		if f.ever {
			versions = workspace.Versions(message)
		}
		if i := slices.IndexFunc(versions, f.passes); i >= 0 {
			found = append(found, versions[i])
		}
	}
	return found
}

func (f filter) passes(m slack.Message) bool {
	switch {
	case m.User != slack.BotUser, m.At.Before(f.since),
		f.public && m.Ephemeral(), f.private && !m.Ephemeral(),
		f.thread && m.ThreadTS == "", f.top && m.ThreadTS != "", f.under != "" && m.ThreadTS != f.under:
		return false
	}
	return f.reads(m)
}

func (f filter) reads(surface slack.Surface) bool {
	text := surface.String()
	return matchesAll(text, f.with) && !slices.ContainsFunc(f.without, func(re *regexp.Regexp) bool { return re.MatchString(text) })
}

func (s *script) CmdExpect(c *call) {
	save, absent := c.String("save", "", ""), c.negated()
	f, patterns := s.parseFilter(c, true)
	f.with = c.regexps(patterns)
	if absent {
		s.deny(c, func() string {
			if found := f.surfaces(s.slack); len(found) > 0 {
				return found[0].String()
			}
			return ""
		})
		return
	}
	var found []slack.Surface
	c.eventually(func() error {
		if found = f.surfaces(s.slack); len(found) == 0 {
			return fmt.Errorf("nothing matches, among:\n%v", filter{seat: f.seat, since: s.acted, modals: true}.surfaces(s.slack))
		}
		return nil
	})
	if *save != "" {
		s.saved[*save] = found[0]
	}
	for _, pattern := range f.with {
		groups := pattern.FindStringSubmatch(found[0].String())
		for i, name := range pattern.SubexpNames() {
			if name != "" {
				c.ts.Setenv(name, groups[i])
			}
		}
	}
}

func (s *script) CmdCount(c *call) {
	f, args := s.parseFilter(c, false)
	want := c.number(args[0])
	f.with, f.modals = c.regexps(args[1:]), f.onlyModals
	s.claim(c, func() error {
		if got := len(f.surfaces(s.slack)); got != want {
			return fmt.Errorf("%d match, want %d", got, want)
		}
		return nil
	})
}

func (s *script) CmdPings(c *call) {
	want := slices.Sorted(slices.Values(c.parse(0, many)))
	s.claim(c, func() error {
		var got []string
		for _, channel := range s.slack.Channels() {
			for _, m := range s.slack.Messages(channel.ID) {
				if m.User != slack.BotUser {
					continue
				}
				for _, id := range slices.Concat(m.Pings.Users, m.Pings.Groups) {
					got = append(got, s.slack.Name(id))
				}
				// A live @channel is a fault even where Slack would ring no bell for it.
				for _, version := range s.slack.Versions(m) {
					got = append(got, version.Mentions.Broadcasts...)
				}
			}
		}
		slices.Sort(got)
		if got = slices.Compact(got); !slices.Equal(got, want) {
			return fmt.Errorf("the bot notified %q, want %q", got, want)
		}
		return nil
	})
}
