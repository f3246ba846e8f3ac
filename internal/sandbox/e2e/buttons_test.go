package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

func TestEveryIncidentIsWalked(t *testing.T) {
	t.Parallel()
	for _, incident := range shop.Incidents() {
		if _, err := os.Stat("testdata/defaults/buttons_" + strings.ReplaceAll(incident.Name, "-", "_") + ".txtar"); err != nil {
			t.Errorf("the incident %s has no walk of its buttons: %v", incident.Name, err)
		}
	}
}

// move is a button, or the submission of a form.
type move struct {
	// key is the same wherever a button asks for the same thing.
	key     string
	on      slack.Surface
	block   string
	element blockkit.Element
}

func (m move) submits() bool { return m.element.Type == "" }

func (m move) onlyReads() bool {
	_, inMessage := m.on.(slack.Message)
	return inMessage && !strings.Contains(m.element.Value, `"action":`) && !strings.Contains(m.element.Value, `"record":`)
}

// trail is the way to some of the bot's answers: the incident's command, and then each move's key.
type trail struct {
	from *trail
	key  string
	// answers are good for another move while nothing has been asked for since they were drawn, which age tells.
	answers []slack.Surface
	age     int
}

func (t *trail) String() string {
	if t.from == nil {
		return t.key
	}
	return t.from.String() + " → " + t.key
}

// buttonWalk makes each move on an answer that is up to date. So whatever refuses it was there to be seen.
type buttonWalk struct {
	*script
	line     *call
	incident shop.Incident
	// age counts the moves that may have changed something.
	age int
}

// CmdEveryButton starts an incident, types its command, and then taps each button and submits each form that comes of it. The changes are
// really made, so one may take a later button away, or its pod. A move that is lost or refused is therefore judged in a new shop.
func (s *script) CmdEveryButton(c *call) {
	least, wantsRefusal := c.Int("least", 1, ""), c.negated()
	w := &buttonWalk{script: s, line: c, incident: incidentNamed(c, c.parse(1, 1)[0])}
	made := map[string]bool{}
	for queue := []*trail{{key: w.incident.Command}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if !w.follow(next) || slices.ContainsFunc(next.answers, isRefusal) {
			s.ts.Logf("once more, in a new shop: %s, which came to %v", next, next.answers)
			w.reinstall()
			if !w.follow(next) {
				c.fatalf("the way to this button is lost: %s", next)
			}
		}
		if i := slices.IndexFunc(next.answers, isRefusal); i >= 0 {
			if !wantsRefusal {
				c.fatalf("%s is refused:\n%s", next, next.answers[i])
			}
			return
		}
		s.ts.Logf("%s", next)
		for _, each := range movesAmong(next) {
			if !made[each.key] {
				made[each.key], queue = true, append(queue, &trail{from: next, key: each.key})
			}
		}
	}
	if wantsRefusal || len(made) < *least {
		c.fatalf("none of %d moves was refused, and there should be at least %d", len(made), *least)
	}
}

// isRefusal tells a refusal from the card of a failed Job, which has the same mark, and has a footer.
func isRefusal(answer slack.Surface) bool {
	text := answer.String()
	if _, isModal := answer.(slack.Modal); isModal {
		return strings.Contains(text, "❌")
	}
	return strings.HasPrefix(text, "❌") && (!strings.Contains(text, "cluster sandbox") || strings.Contains(heading(answer), " · "))
}

func heading(surface slack.Surface) string {
	first, _, _ := strings.Cut(surface.String(), "\n")
	return first
}

var (
	// particulars are what differs between two buttons that ask for the same: a pod's random letters, and any number.
	particulars = regexp.MustCompile(`-[b-df-hj-np-tv-xz0-9]{5,10}\b|\d+`)
	asked       = regexp.MustCompile(`"(?:verb|action|kind|name)":"([^"]*)"|"(form|share|step)":true`)
)

// movesAmong lists the ways on from the trail's answers.
func movesAmong(t *trail) (moves []move) {
	for _, answer := range t.answers {
		repeats := map[string]int{}
		for _, block := range blocksOf(answer) {
			for _, element := range block.Elements {
				if element.Type != blockkit.Button {
					continue
				}
				words := []string{"[" + nameOf(element) + "]"}
				for _, match := range asked.FindAllStringSubmatch(element.Value, -1) {
					words = append(words, match[1]+match[2])
				}
				// Pause and Resume lead to each other, and ask for the same on whichever card they stand.
				if strings.Contains(element.Value, `"record":`) && element.Label != "Pause" && element.Label != "Resume" {
					words = append(words, "on", heading(answer))
				}
				key := particulars.ReplaceAllString(strings.Join(words, " "), "")
				repeats[key]++
				moves = append(moves, move{key + strings.Repeat("′", repeats[key]-1), answer, block.ID, element})
			}
		}
		if form, isModal := answer.(slack.Modal); isModal && form.Submit != "" {
			lines := strings.Split(strings.TrimSpace(form.String()), "\n")
			footer := lines[max(len(lines)-2, 0)]
			moves = append(moves, move{key: particulars.ReplaceAllString("submit ["+form.Submit+"] "+heading(form)+" "+footer, ""), on: form})
		}
	}
	return moves
}

// follow brings the trail's answers up to date, and reports false if a button on the way is no longer there.
func (w *buttonWalk) follow(t *trail) bool {
	if t.from == nil {
		return w.begin(t)
	}
	find := func() (move, bool) {
		moves := movesAmong(t.from)
		if i := slices.IndexFunc(moves, func(m move) bool { return m.key == t.key }); i >= 0 {
			return moves[i], true
		}
		return move{}, false
	}
	if (t.from.age != w.age || slices.ContainsFunc(t.from.answers, w.isClosedForm)) && !w.follow(t.from) {
		return false
	}
	m, found := find()
	if !found {
		return false
	}
	if !m.onlyReads() {
		w.age++
	}
	t.age, t.answers = w.age, w.answersTo(m.on, func(c *call, seat slack.Seat) error {
		if m.submits() {
			return nudgeAndSubmit(c, seat, m.on.(slack.Modal))
		}
		_, err := seat.Click(c.ctx, m.on, m.element.Label, slack.ByID(m.block, m.element.ActionID))
		return err
	})
	return true
}

func (w *buttonWalk) isClosedForm(answer slack.Surface) bool {
	form, isModal := answer.(slack.Modal)
	open, _ := w.seat().Modal()
	return isModal && open.Hash != form.Hash
}

// begin sees to it that the incident is under way, and types its command.
func (w *buttonWalk) begin(t *trail) bool {
	c, done := w.stage()
	defer done()
	if w.incident.Start(c.ctx, w.kube.Config, w.kube.Name) != nil {
		return false
	}
	t.age, t.answers = w.age, w.answersTo(nil, func(c *call, seat slack.Seat) error {
		_, err := seat.Command(c.ctx, w.incident.Command)
		return err
	})
	return true
}

// stage gives one stage of the walk the time that a line of a script has.
func (w *buttonWalk) stage() (*call, context.CancelFunc) {
	c := *w.line
	ctx, cancel := context.WithTimeout(w.t.Context(), w.waitTimeout)
	c.ctx = ctx
	return &c, cancel
}

var underWay = regexp.MustCompile(`One moment|takes it from here|slow to answer|its card says how it stands|Scaling to \d|\A⏳`)

// isUnderWay reports whether the bot will edit an answer. It never edits a diagnosis, though one of a pod that is starting has that mark.
func isUnderWay(answer slack.Surface) bool {
	return underWay.MatchString(answer.String()) && !strings.Contains(answer.String(), "[Events]")
}

// answersTo acts on a surface, or on none, and returns what the bot has made of that once nothing is under way any more: the new
// messages, the one that was tapped if it has changed, and the modal.
func (w *buttonWalk) answersTo(on slack.Surface, act func(*call, slack.Seat) error) (answers []slack.Surface) {
	c, done := w.stage()
	defer done()
	seat := w.seat()
	if _, inModal := on.(slack.Modal); !inModal {
		for _, open := seat.Modal(); open; _, open = seat.Modal() {
			_, err := seat.CloseModal(c.ctx)
			c.check(err)
		}
	}
	formBefore, _ := seat.Modal()
	before := map[string]int{}
	for _, m := range seat.Messages() {
		before[m.TS] = m.Version
	}
	tapped, _ := on.(slack.Message)
	c.check(act(c, w.gesture(c)))
	c.eventually(func() error {
		answers = nil
		for _, m := range seat.Messages() {
			version, known := before[m.TS]
			if m.User == slack.BotUser && m.ThreadTS == "" && (!known || m.TS == tapped.TS && m.Version > version) {
				answers = append(answers, m)
			}
		}
		if form, open := seat.Modal(); open && form.Hash != formBefore.Hash {
			answers = append(answers, form)
		}
		answers = slices.DeleteFunc(answers, func(each slack.Surface) bool { return strings.Contains(each.String(), "slow to answer") })
		if len(answers) == 0 || slices.ContainsFunc(answers, isUnderWay) {
			return fmt.Errorf("the bot has not finished its answer: %v", answers)
		}
		return nil
	})
	return answers
}

var nudged = map[string]*regexp.Regexp{
	"Replicas": regexp.MustCompile(`^\d+`), "Maximum replicas": regexp.MustCompile(`^\d+`),
	"CPU request": regexp.MustCompile(`^\d+`), "Spec": regexp.MustCompile(`maxReplicas: \d+`),
}

// nudgeAndSubmit adds one to a form's main number, so that it asks for a change whatever the earlier moves have left.
func nudgeAndSubmit(c *call, seat slack.Seat, form slack.Modal) error {
	for _, block := range form.Blocks {
		if number := nudged[block.Label]; number != nil {
			c.check(seat.Fill(c.ctx, block.Label, number.ReplaceAllStringFunc(form.Value(block, block.Elements[0]).Text, func(found string) string {
				prefix := strings.TrimRight(found, "0123456789")
				return prefix + strconv.Itoa(c.number(found[len(prefix):])+1)
			})))
		}
	}
	outcome, err := seat.Submit(c.ctx)
	if len(outcome.Errors) > 0 {
		c.fatalf("the form is refused with %q:\n%s", outcome.Errors, form)
	}
	return err
}

// reinstall replaces the shop with a new one.
func (w *buttonWalk) reinstall() {
	c, done := w.stage()
	defer done()
	client, namespace, all := w.kube.Client, w.kube.Name, metav1.ListOptions{}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for _, kind := range []interface {
		DeleteCollection(context.Context, metav1.DeleteOptions, metav1.ListOptions) error
	}{
		client.AutoscalingV2().HorizontalPodAutoscalers(namespace), client.BatchV1().CronJobs(namespace), client.BatchV1().Jobs(namespace),
		client.AppsV1().Deployments(namespace), client.AppsV1().StatefulSets(namespace), client.AppsV1().DaemonSets(namespace),
		client.AppsV1().ReplicaSets(namespace),
	} {
		c.check(kind.DeleteCollection(c.ctx, now, all))
	}
	c.eventually(func() error {
		c.check(client.CoreV1().Pods(namespace).DeleteCollection(c.ctx, now, all))
		if left, err := client.CoreV1().Pods(namespace).List(c.ctx, all); err != nil || len(left.Items) > 0 {
			return errors.Join(errors.New("the old pods are still there"), err)
		}
		return nil
	})
	c.check(shop.Install(c.ctx, w.kube.Config, namespace))
	w.age++
}
