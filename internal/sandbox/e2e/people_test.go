package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

func (s *script) CmdAs(c *call) {
	args := c.parse(1, 2)
	s.person = s.id(c, args[0])
	if len(args) > 1 {
		s.channel = s.id(c, args[1])
	}
}

func (s *script) id(c *call, name string) string {
	id, known := s.slack.ID(name)
	if !known {
		c.fatalf("nothing in the workspace is named %q", name)
	}
	return id
}

func (s *script) CmdInvite(c *call) {
	c.parse(0, 0)
	s.step(c)
	s.slack.InviteBot(s.channel)
}

func (s *script) CmdSay(c *call) {
	raw, thread, save := c.Bool("raw", false, ""), c.String("thread", "", ""), c.String("save", "", "")
	until := c.String("until", "", "")
	text := strings.Join(c.parse(1, many), " ")
	if *until != "" {
		s.askUntil(c, text, c.regexp(*until))
		return
	}
	var options []slack.Option
	if *raw {
		options = append(options, slack.Raw())
	}
	if *thread != "" {
		options = append(options, slack.InThread(s.threadOf(c, *thread)))
	}
	seat := s.gesture(c)
	if strings.HasPrefix(text, "/") {
		_, err := seat.Command(c.ctx, text, options...)
		c.check(err)
		return
	}
	say := seat.Say
	if rest, isMention := strings.CutPrefix(text, "@"+slack.BotName+" "); isMention {
		say, text = seat.Mention, rest
	}
	said, err := say(c.ctx, text, options...)
	c.check(err)
	if *save != "" {
		s.said[*save], s.saved[*save] = said, said.Message
	}
}

// askUntil repeats a slash command that only reads. Its answer is drawn once, from caches and statuses that trail the cluster.
func (s *script) askUntil(c *call, command string, wanted *regexp.Regexp) {
	pace := rate.NewLimiter(1, 3) // well under the bot's limit for one person
	for routed := s.routed; ; {
		_, err := s.gesture(c).Command(c.ctx, command)
		c.check(err)
		var answers []slack.Surface
		c.eventually(func() error {
			if answers = (filter{seat: s.seat(), since: s.acted, private: true}).surfaces(s.slack); len(answers) == 0 {
				return errors.New("no answer")
			}
			return nil
		})
		if wanted.MatchString(answers[0].String()) {
			return
		}
		if pace.Wait(c.ctx) != nil {
			c.fatalf("timed out: the answer is still:\n%s", answers[0])
		}
		if routed != nil {
			s.slack.DirectNext(routed.connection, 1)
		}
	}
}

func (s *script) CmdRedeliver(c *call) {
	said := s.said[c.parse(1, 1)[0]]
	_, err := s.gesture(c).Redeliver(c.ctx, said)
	c.check(err)
}

func (s *script) CmdEdit(c *call) {
	args := c.parse(2, many)
	_, err := s.gesture(c).Edit(c.ctx, s.said[args[0]], strings.Join(args[1:], " "))
	c.check(err)
}

// snapshot returns what -save kept under a name.
func snapshot[T slack.Surface](s *script, c *call, name string) T {
	surface, ok := s.saved[name].(T)
	if !ok {
		c.fatalf("nothing of the right kind was saved as %q", name)
	}
	return surface
}

func (s *script) threadOf(c *call, name string) string {
	message := snapshot[slack.Message](s, c, name)
	return cmp.Or(message.ThreadTS, message.TS)
}

func blocksOf(surface slack.Surface) []blockkit.Block {
	if modal, ok := surface.(slack.Modal); ok {
		return modal.Blocks
	}
	return surface.(slack.Message).Blocks
}

// findElement returns the first wanted element at or after the text near.
func findElement(surface slack.Surface, near string, wanted func(blockkit.Element) bool) (blockkit.Element, bool) {
	reached := false
	for _, block := range blocksOf(surface) {
		reached = reached || strings.Contains(blockkit.Render([]blockkit.Block{block}, blockkit.Form{}), near)
		if i := slices.IndexFunc(block.Elements, wanted); reached && i >= 0 {
			return block.Elements[i], true
		}
	}
	return blockkit.Element{}, false
}

// surfaceWith waits for a surface that suits: the open modal, or else the newest message.
func (s *script) surfaceWith(c *call, what string, suits func(slack.Surface) bool) (found slack.Surface) {
	c.eventually(func() error {
		surfaces := filter{seat: s.seat(), modals: true}.surfaces(s.slack)
		i := slices.IndexFunc(surfaces, suits)
		if i < 0 {
			return fmt.Errorf("nothing shows %s", what)
		}
		found = surfaces[i]
		return nil
	})
	return found
}

func (s *script) CmdClick(c *call) {
	in, near, on := c.String("in", "", ""), c.String("near", "", ""), c.String("on", "", "")
	twice, value, alter := c.Bool("twice", false, ""), c.String("value", "", ""), c.String("alter", "", "")
	label := strings.Join(c.parse(1, many), " ")
	labelled := func(e blockkit.Element) bool {
		return e.Label == label || e.AccessibilityLabel == label ||
			slices.ContainsFunc(e.Options, func(o blockkit.Option) bool { return o.Label == label })
	}
	var surface slack.Surface
	if *on != "" {
		surface = snapshot[slack.Surface](s, c, *on)
	} else {
		text := c.regexp(*in)
		surface = s.surfaceWith(c, "the button "+label, func(each slack.Surface) bool {
			_, found := findElement(each, *near, labelled)
			return found && text.MatchString(each.String())
		})
	}
	if *alter != "" {
		button, _ := findElement(surface, *near, labelled)
		pattern, replacement, _ := strings.Cut(*alter, "=>")
		if *value = c.regexp(pattern).ReplaceAllString(button.Value, replacement); *value == button.Value {
			c.fatalf("-alter changes nothing in %s", button.Value)
		}
	}
	options := []slack.Option{slack.Near(*near)}
	if *value != "" {
		options = append(options, slack.WithValue(*value))
	}
	seat := s.gesture(c)
	var presses errgroup.Group
	press := func() error {
		_, err := seat.Click(c.ctx, surface, label, options...)
		return err
	}
	if presses.Go(press); *twice {
		presses.Go(press)
	}
	c.check(presses.Wait())
}

// typeAhead types into the newest menu, and returns it with the labels that it offers.
func (s *script) typeAhead(c *call, menu, query string) (slack.Surface, []string) {
	surface := s.surfaceWith(c, "a type-ahead menu", func(each slack.Surface) bool {
		_, found := findElement(each, "", func(e blockkit.Element) bool { return e.Type == blockkit.ExternalSelect })
		return found
	})
	offered, _, err := s.seat().TypeAhead(c.ctx, surface, menu, query)
	c.check(err)
	labels := make([]string, len(offered))
	for i, option := range offered {
		labels[i] = option.Label
	}
	return surface, labels
}

func (s *script) CmdPick(c *call) {
	menu := c.String("menu", "", "")
	args := c.parse(2, 2)
	surface, labels := s.typeAhead(c, *menu, args[0])
	wanted := c.regexp(args[1])
	matching := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !wanted.MatchString(label) })
	if len(matching) != 1 {
		c.fatalf("%d options match, among %q", len(matching), labels)
	}
	_, err := s.gesture(c).Choose(c.ctx, surface, *menu, args[0], matching[0])
	c.check(err)
}

func (s *script) CmdOffers(c *call) {
	menu, absent := c.String("menu", "", ""), c.negated()
	args := c.parse(2, 2)
	if _, labels := s.typeAhead(c, *menu, args[0]); c.regexp(args[1]).MatchString(strings.Join(labels, "\n")) == absent {
		c.fatalf("the menu offers %q", labels)
	}
}

func (s *script) CmdFocused(c *call) {
	label := c.parse(1, 1)[0]
	if !slices.ContainsFunc(s.openForm(c).Blocks, func(b blockkit.Block) bool { return b.Label == label && b.Elements[0].Focus }) {
		c.fatalf("the field %q does not have the focus", label)
	}
}

func (s *script) CmdFill(c *call) { s.fill(c, c.parse(1, many)) }

func (s *script) fill(c *call, entries []string) {
	for _, entry := range entries {
		label, value, ok := strings.Cut(entry, "=")
		if !ok {
			c.fatalf("%q is not LABEL=VALUE", entry)
		}
		c.eventually(func() error {
			if modal, open := s.seat().Modal(); !open || !strings.Contains(modal.String(), label) {
				return fmt.Errorf("no open modal has the field %q", label)
			}
			return nil
		})
		c.check(s.gesture(c).Fill(c.ctx, label, value))
	}
}

func (s *script) CmdSubmit(c *call) {
	raw, twice, mustFail := c.Bool("raw", false, ""), c.Bool("twice", false, ""), c.negated()
	enter, on := c.String("enter", "", ""), c.String("on", "", "")
	s.fill(c, c.parse(0, many))
	var options []slack.Option
	if *raw {
		options = append(options, slack.Raw())
	}
	var form slack.Modal
	if *on != "" {
		form = snapshot[slack.Modal](s, c, *on)
	} else {
		form = s.openForm(c)
	}
	var outcome slack.Submission
	var err error
	seat := s.gesture(c)
	switch {
	case *on != "":
		outcome, err = seat.SubmitAgain(c.ctx, form, options...)
	case *enter != "":
		outcome, err = seat.PressEnter(c.ctx, *enter, options...)
	default:
		outcome, err = seat.Submit(c.ctx, options...)
	}
	c.check(err)
	if refused := len(outcome.Errors) > 0; refused != mustFail {
		c.fatalf("the form's errors are %q", outcome.Errors)
	}
	if *twice {
		_, err = seat.SubmitAgain(c.ctx, form, options...)
		c.check(err)
	}
}

func (s *script) openForm(c *call) (form slack.Modal) {
	c.eventually(func() error {
		if form, _ = s.seat().Modal(); form.Submit == "" {
			return errors.New("no modal with a submit button is open")
		}
		return nil
	})
	return form
}

func (s *script) CmdClose(c *call) {
	c.parse(0, 0)
	_, err := s.gesture(c).CloseModal(c.ctx)
	c.check(err)
}
