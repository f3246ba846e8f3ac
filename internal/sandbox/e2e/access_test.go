package e2e

import (
	"fmt"
	"os"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// CmdSwapPolicy puts a file in the place of the policy, and returns once every bot has read it.
func (s *script) CmdSwapPolicy(c *call) {
	text := c.ts.ReadFile(c.parse(1, 1)[0])
	s.step(c)
	bots := s.running()
	before := make([]int, len(bots))
	for i, r := range bots {
		before[i] = policyReadings(r.Log())
	}
	c.check(replaceFile(bots[0].settings["DECKHAND_POLICY"], text))
	for i, r := range bots {
		c.eventually(func() error {
			if policyReadings(r.Log()) == before[i] {
				return fmt.Errorf("bot %s has not read the policy", r.name)
			}
			return nil
		})
	}
}

func policyReadings(log string) int {
	return strings.Count(log, "policy reloaded") + strings.Count(log, "the policy is broken")
}

// replaceFile writes in one step, as a mounted volume does.
func replaceFile(path, text string) error {
	if err := os.WriteFile(path+".next", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".next", path)
}

// CmdUnidentified has Slack fail to say who exactly these people are.
func (s *script) CmdUnidentified(c *call) {
	var users []string
	for _, name := range c.parse(0, many) {
		users = append(users, s.id(c, name))
	}
	s.step(c)
	s.slack.FailUsersInfo(users...)
}

// CmdMember adds a full member to the workspace, with an email address or none.
func (s *script) CmdMember(c *call) {
	name := c.parse(1, 2)[0]
	s.slack.SetPerson(slack.Person{ID: "U08" + strings.ToUpper(name), Name: name, Email: c.Arg(1)})
}

// CmdClickTogether has two people press a button at once, each on a replica of their own.
func (s *script) CmdClickTogether(c *call) {
	args := c.parse(3, 3)
	label, people, bots := args[0], args[1:], s.running()
	if len(bots) != len(people) {
		c.fatalf("%d bots are running, want %d", len(bots), len(people))
	}
	card := s.surfaceWith(c, "the button "+label, func(each slack.Surface) bool {
		_, found := findElement(each, "", func(e blockkit.Element) bool { return e.Label == label })
		return found
	})
	s.gesture(c)
	// Neither replica gets to store its answer until both are about to.
	gate := s.proxied(c).Inject(sandbox.Fault{Match: c.regexp(`^PUT .*/configmaps/`), Hold: true})
	defer gate.Lift()
	for i, name := range people {
		before := gate.Hits()
		s.slack.DirectNext(bots[i].connection, 1)
		_, err := s.slack.As(s.id(c, name), s.channel).Click(c.ctx, card, label)
		c.check(err)
		c.eventually(func() error {
			if gate.Hits() == before {
				return fmt.Errorf("bot %s has not tried to store the answer", bots[i].name)
			}
			return nil
		})
	}
}

// CmdAudited claims that so many audit lines, over all bots, match every pattern.
func (s *script) CmdAudited(c *call) {
	args := c.parse(2, many)
	want, patterns := c.number(args[0]), c.regexps(append(args[1:], `"msg":"audit"`))
	s.claim(c, func() error {
		got := 0
		for _, r := range s.replicas {
			for line := range strings.Lines(r.Log()) {
				if matchesAll(line, patterns) {
					got++
				}
			}
		}
		if got != want {
			return fmt.Errorf("%d audit lines match, want %d", got, want)
		}
		return nil
	})
}
