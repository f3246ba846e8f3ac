package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// situation is a row of the table that "verdicts" reads.
type situation struct {
	name string
	// level is unhealthy, progressing or ok. One that is unlisted is ok too, and of a kind that is listed only while it is not.
	level string
	// phrase is in its row and on its card, and cause in its diagnosis.
	phrase, cause *regexp.Regexp
}

// marks are those with which a verdict of each level may open. Under an alert nothing gets a tick.
var marks = map[string][]string{
	"unhealthy": {"⚠️", "❌"}, "progressing": {"⏳"}, "ok": {"✅", "🔎"}, "unlisted": {"✅", "🔎", "⏳", "⏸️"},
}

// CmdVerdicts checks that every surface agrees with a table, whose rows are all that the person can see. The listings are asked first,
// since a diagnosis tells the catalog what it found.
func (s *script) CmdVerdicts(c *call) {
	args := c.parse(2, 2)
	var table []situation
	counts := map[string]int{}
	for line := range strings.Lines(c.ts.ReadFile(args[1])) {
		cells := regexp.MustCompile(`\s{2,}`).Split(strings.TrimSpace(line), -1)
		if len(cells) != 4 || marks[cells[1]] == nil {
			c.fatalf("want a name, a level, a phrase and a cause in %q", line)
		}
		table = append(table, situation{cells[0], cells[1], c.regexp(cells[2]), c.regexp(cells[3])})
		counts[cells[1]]++
	}
	c.eventually(func() error { return s.checkListing(c, table) })

	listed := len(table) - counts["unlisted"]
	inFull := fmt.Sprintf("%d of %d workloads unhealthy", counts["unhealthy"], listed)
	headline := inFull + "\n"
	if counts["unhealthy"] == 0 {
		headline = fmt.Sprintf("Nothing is broken in %d workloads, %d in progress\n", listed, counts["progressing"])
	}
	var faults []error
	more := fmt.Sprintf("And %d more.", counts["unhealthy"]+counts["progressing"]-3)
	if home := s.ask(c, "/kube").String(); !strings.HasPrefix(home, headline) || !strings.Contains(home, more) {
		faults = append(faults, fmt.Errorf("want %q and %q in:\n%s", headline, more, home))
	}
	if clusters := s.ask(c, "/kube clusters").String(); !strings.Contains(clusters, ", "+inFull) || strings.Contains(clusters, "not checked") {
		faults = append(faults, fmt.Errorf("want %q in:\n%s", inFull, clusters))
	}
	for _, each := range table {
		faults = append(faults,
			each.check("show", s.ask(c, "/kube show "+each.name).String(), each.phrase),
			each.check("why", s.ask(c, "/kube why "+each.name).String(), each.cause),
			each.check("Investigate", s.investigateNamed(c, args[0], each.name), each.underAlert()))
	}
	c.check(errors.Join(append(faults, s.checkListing(c, table))...))
}

func (each situation) underAlert() *regexp.Regexp {
	if each.level == "ok" || each.level == "unlisted" {
		return regexp.MustCompile("I cannot check what this alert measures")
	}
	return each.cause
}

func (each situation) check(surface, answer string, wanted *regexp.Regexp) error {
	opens := func(mark string) bool { return strings.HasPrefix(answer, mark) }
	if !slices.ContainsFunc(marks[each.level], opens) || !wanted.MatchString(answer) {
		return fmt.Errorf("%s: want %s to be %s, with %s, in:\n%s", surface, each.name, each.level, wanted, answer)
	}
	return nil
}

// checkListing pages through the list. Its heading must be the same on every page.
func (s *script) checkListing(c *call, table []situation) error {
	page := s.ask(c, "/kube list")
	heading, _, _ := strings.Cut(page.String(), "\n")
	rows := page.String()
	var faults []error
	for strings.Contains(page.String(), "[Next]") {
		before := page.String()
		_, err := s.gesture(c).Click(c.ctx, page, "Next")
		c.check(err)
		c.eventually(func() error {
			if page = s.answer(c, filter{private: true}); page.String() == before {
				return errors.New("the page has not turned")
			}
			return nil
		})
		if rows += "\n" + page.String(); !strings.HasPrefix(page.String(), heading+"\n") {
			faults = append(faults, fmt.Errorf("the first page says %q, and a later one:\n%s", heading, page))
		}
	}
	for _, each := range table {
		row := regexp.MustCompile(`(?m)^\S+ ` + each.name + ` .*`).FindString(rows)
		if each.level != "unlisted" {
			faults = append(faults, each.check("list", row, each.phrase))
		} else if row != "" {
			faults = append(faults, fmt.Errorf("list: want no row, got %s", row))
		}
	}
	return errors.Join(faults...)
}

func (s *script) ask(c *call, command string) slack.Message {
	_, err := s.gesture(c).Command(c.ctx, command)
	c.check(err)
	return s.answer(c, filter{private: true})
}

// answer waits for the bot's first message since the person acted.
func (s *script) answer(c *call, f filter) (message slack.Message) {
	f.seat, f.since = s.seat(), s.acted
	c.eventually(func() error {
		found := f.surfaces(s.slack)
		if len(found) == 0 {
			return errors.New("no answer")
		}
		message = found[0].(slack.Message)
		return nil
	})
	return message
}

func (s *script) investigateNamed(c *call, namespace, name string) string {
	said, err := s.gesture(c).Say(c.ctx, fmt.Sprintf("[FIRING:1] Trouble name=%s namespace=%s", name, namespace))
	c.check(err)
	_, err = s.gesture(c).Shortcut(c.ctx, said.Message, slack.Investigate)
	c.check(err)
	return s.answer(c, filter{}).String()
}
