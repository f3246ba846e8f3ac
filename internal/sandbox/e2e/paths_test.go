package e2e

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// submitMove stands for a form's submit button among the labels of its other buttons.
const submitMove = "(submit)"

// edits are what a person changes in a form, by the field's label. They leave every other field as it was pre-filled.
var edits = map[string]func(string) string{
	"Replicas":         func(string) string { return "3" },
	"Maximum replicas": func(string) string { return "7" },
	"CPU limit":        func(string) string { return "300m" },
	"Spec": func(spec string) string {
		return regexp.MustCompile(`maxReplicas: \d+`).ReplaceAllString(spec, "maxReplicas: 7")
	},
}

func (s *script) CmdPrefilled(c *call) {
	ways := map[string]slack.Prefilled{"value": slack.PrefilledValue, "null": slack.PrefilledNull, "absent": slack.PrefilledAbsent}
	way, known := ways[c.parse(1, 1)[0]]
	if !known {
		c.fatalf("a field is submitted as value, null or absent")
	}
	s.slack.SetPrefilled(way)
}

// CmdEveryPath needs a policy that wants an approval, so that no path changes what the next one finds.
func (s *script) CmdEveryPath(c *call) {
	const longest = 5
	least := c.Int("least", 1, "")
	args := c.parse(2, many)
	cards, wanted := 0, c.regexps(args[1:])
	for paths := [][]string{nil}; len(paths) > 0; paths = paths[1:] {
		path := paths[0]
		end := s.walk(c, args[0], path)
		moves := movesOn(end)
		message, isMessage := end.(slack.Message)
		switch {
		case isMessage && !message.Ephemeral():
			cards++
			if !matchesAll(end.String(), wanted) {
				c.fatalf("%q leads to a card that has lost something:\n%s", path, end)
			}
		case len(moves) == 0 && !strings.Contains(end.String(), "❌"):
			c.fatalf("%q leads to neither a card nor a refusal:\n%s", path, end)
		}
		for _, move := range moves {
			if len(path) < longest && (move == submitMove || !slices.Contains(path, move)) {
				paths = append(paths, append(slices.Clone(path), move))
			}
		}
	}
	if cards < *least {
		c.fatalf("only %d paths end in a card", cards)
	}
}

// movesOn lists the ways on from a surface that ask for a change.
func movesOn(surface slack.Surface) (moves []string) {
	for _, block := range blocksOf(surface) {
		for _, element := range block.Elements {
			asks := strings.Contains(element.Value, `"action":`) || strings.Contains(element.Value, `"verb":"offer"`)
			if element.Type == blockkit.Button && asks {
				moves = append(moves, nameOf(element))
			}
		}
	}
	if modal, isModal := surface.(slack.Modal); isModal && modal.Submit != "" {
		moves = append(moves, submitMove)
	}
	return moves
}

func nameOf(button blockkit.Element) string {
	if button.AccessibilityLabel != "" {
		return button.AccessibilityLabel
	}
	return button.Label
}

// walk says the text, makes the moves, and returns where they lead.
func (s *script) walk(c *call, text string, path []string) slack.Surface {
	if _, open := s.seat().Modal(); open {
		_, err := s.seat().CloseModal(c.ctx)
		c.check(err)
	}
	at := s.answerTo(c, func(seat slack.Seat) (err error) {
		if rest, isMention := strings.CutPrefix(text, "@"+slack.BotName+" "); isMention {
			_, err = seat.Mention(c.ctx, rest)
		} else {
			_, err = seat.Command(c.ctx, text)
		}
		return err
	})
	for _, move := range path {
		at = s.answerTo(c, func(seat slack.Seat) error {
			if move == submitMove {
				return editAndSubmit(c, seat, at.(slack.Modal))
			}
			_, err := seat.Click(c.ctx, at, move)
			return err
		})
	}
	return at
}

func editAndSubmit(c *call, seat slack.Seat, form slack.Modal) error {
	for _, block := range form.Blocks {
		if edit := edits[block.Label]; edit != nil {
			c.check(seat.Fill(c.ctx, block.Label, edit(form.Value(block, block.Elements[0]).Text)))
		}
	}
	outcome, err := seat.Submit(c.ctx)
	if len(outcome.Errors) > 0 {
		c.fatalf("the form is refused with %q:\n%s", outcome.Errors, form)
	}
	return err
}

// answerTo acts, and waits for the bot's answer: a new message, or a new view in the modal.
func (s *script) answerTo(c *call, act func(slack.Seat) error) (answer slack.Surface) {
	interim := regexp.MustCompile(
		`One moment|takes it from here|slow to answer|needs your approval|its card says how it stands|chose another way`)
	seat := s.gesture(c)
	before, _ := seat.Modal()
	c.check(act(seat))
	c.eventually(func() error {
		for _, answer = range (filter{seat: seat, since: s.acted, modals: true}).surfaces(s.slack) {
			if modal, isModal := answer.(slack.Modal); !interim.MatchString(answer.String()) && (!isModal || modal.Hash != before.Hash) {
				return nil
			}
		}
		return errors.New("the bot has not answered")
	})
	return answer
}
