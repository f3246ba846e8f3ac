package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

type operation struct {
	name string
	// percent is its share of a run.
	percent int
	people  []string
	run     func(*turn)
}

func drawOperation(dice *rand.Rand) operation {
	operators, others := []string{slack.Alice, slack.Bob}, []string{slack.Carol, slack.Guest}
	roll := dice.IntN(100)
	for _, op := range []operation{
		{"scale by command", 14, operators, func(t *turn) { t.say(t.workload(), false, false) }},
		{"scale by mention", 9, operators, func(t *turn) { t.say(t.workload(), true, false) }},
		{"scale by stepper", 12, operators, (*turn).step},
		{"scale by form", 9, operators, (*turn).scaleByForm},
		{"scale to zero, confirmed or not", 5, operators, (*turn).scaleToZero},
		{"scale with approval, given or not", 9, operators, func(t *turn) { t.say(t.pay, false, t.chance(25)) }},
		{"timed scale", 10, operators, func(t *turn) { t.say(t.workload(), t.chance(30), true) }},
		{"restart", 5, operators, (*turn).restart},
		{"autoscaler bounds", 7, operators, func(t *turn) { t.say(t.bounds, false, false) }},
		{"timed autoscaler bounds", 6, operators, func(t *turn) { t.say(t.bounds, false, true) }},
		{"command by someone with no right", 4, others, func(t *turn) { t.say(t.workload(), t.chance(50), false) }},
		{"tap by someone with no right", 3, others, (*turn).step},
	} {
		if roll -= op.percent; roll < 0 {
			return op
		}
	}
	return operation{name: "direct change by a colleague", people: others, run: func(t *turn) {
		t.meddle([]field{t.web, t.api, t.pay, t.bounds}[t.dice.IntN(4)])
	}}
}

func (t *turn) workload() field { return []field{t.web, t.api}[t.dice.IntN(2)] }

// say types a change, by slash command or by mention.
func (t *turn) say(f field, mention, timed bool) {
	to := t.value(f)
	text := fmt.Sprintf("scale %s %s", f.name, to)
	if f.key == keyMax {
		text = fmt.Sprintf("hpa %s max=%s", f.name, to)
	}
	if timed {
		text += fmt.Sprintf(" for %ds", 1+t.dice.IntN(6))
	}
	q := t.ask(edit{f, "", to}, timed)
	if mention {
		_, _ = t.seat.Mention(t.ctx, text)
	} else {
		_, _ = t.seat.Command(t.ctx, "/"+text)
	}
	if t.chance(5) {
		t.meddle(f) // while the bot is at work
	}
	t.answer(q)
}

func (t *turn) scaleToZero() {
	q := t.ask(edit{t.workload(), "", "0"}, false)
	q.cleared = time.Time{}
	_, _ = t.seat.Command(t.ctx, "/scale "+q.name+" 0")
	t.answer(q)
}

// answer waits for the bot's first word on a request, and answers whatever it asks.
func (t *turn) answer(q *request) {
	about := regexp.MustCompile(fmt.Sprintf(`(?s)%s.*→ %s\b`, q.name, q.to))
	card, ok := t.await(q.at, func(m slack.Message) bool {
		// An edit of an earlier card is no answer, unless a step has taken that card over.
		fresh := q.from != "" || t.slack.Versions(m)[0].At.After(q.at)
		return m.Ephemeral() || fresh && statusOf(m) != "" && about.MatchString(m.String())
	})
	guarded := q.namespace == t.guarded.Name
	if ok && statusOf(card) == "Please confirm" {
		if t.chance(30) {
			t.meddle(q.field)
		}
		if t.chance(20) {
			q.cleared = time.Time{}
			t.click(t.seat, card, "Cancel")
			return
		}
		if !guarded {
			q.cleared = time.Now()
		}
		t.click(t.seat, card, "Confirm")
		if guarded {
			card, ok = t.await(q.at, func(m slack.Message) bool { return m.TS == card.TS && statusOf(m) == "Needs approval" })
		}
	}
	if ok && statusOf(card) == "Needs approval" {
		t.approve(q, card)
	}
}

func (t *turn) approve(q *request, card slack.Message) {
	approver := t.slack.As(map[string]string{slack.Alice: slack.Bob, slack.Bob: slack.Alice}[t.person], t.channel)
	switch roll := t.dice.IntN(100); {
	case roll < 10:
		t.click(t.seat, card, "Approve")
	case roll < 20:
		t.click(t.slack.As(slack.Carol, t.channel), card, "Approve")
	case roll < 35:
		t.click(approver, card, "Deny")
	default:
		if t.chance(25) {
			t.meddle(q.field)
		}
		q.cleared = time.Now()
		t.click(approver, card, "Approve")
	}
}

var stepperCount = regexp.MustCompile(`\[(\d+)\] \[\+\]`)

// step taps a stepper on the latest card, however stale, or on a private view.
func (t *turn) step() {
	f := t.workload()
	hasSteppers := func(m slack.Message) bool {
		return strings.Contains(m.String(), f.name) && stepperCount.MatchString(m.String())
	}
	cards := slices.DeleteFunc(t.seat.Messages(), func(m slack.Message) bool { return m.Ephemeral() || !hasSteppers(m) })
	if len(cards) == 0 || t.chance(40) && (t.person == slack.Alice || t.person == slack.Bob) {
		_, _ = t.seat.Command(t.ctx, "/kube show "+f.name)
		view, ok := t.await(t.began, hasSteppers)
		if !ok {
			return
		}
		cards = append(cards, view)
	}
	on := cards[len(cards)-1]
	shown, _ := strconv.Atoi(stepperCount.FindStringSubmatch(on.String())[1])
	label, to := "Scale up", shown+1
	if shown > 5 || shown > 1 && t.chance(50) {
		label, to = "Scale down", shown-1
	}
	q := t.ask(edit{f, strconv.Itoa(shown), strconv.Itoa(to)}, false)
	t.click(t.seat, on, label)
	t.answer(q)
}

// form opens a modal with a command, in place of any that an earlier fault left open.
func (t *turn) form(command string, shows ...string) (slack.Modal, bool) {
	for _, open := t.seat.Modal(); open; _, open = t.seat.Modal() {
		_, _ = t.seat.CloseModal(t.ctx)
	}
	_, _ = t.seat.Command(t.ctx, command)
	ctx, cancel := context.WithTimeout(t.ctx, attention)
	defer cancel()
	modal, err := t.seat.WaitModal(ctx, shows...)
	return modal, err == nil
}

func (t *turn) submit() {
	modal, _ := t.seat.Modal()
	t.mishap(t.dice)
	_, _ = t.seat.Submit(t.ctx)
	if t.chance(30) {
		t.faults.add("button or form pressed twice")
		_, _ = t.seat.SubmitAgain(t.ctx, modal)
	}
}

var formCount = regexp.MustCompile(`has (\d+) replica`)

func (t *turn) scaleByForm() {
	f := t.workload()
	modal, ok := t.form("/scale "+f.name, f.name, " has ", "Replicas")
	to := t.value(f)
	if !ok || t.seat.Fill(t.ctx, "Replicas", to) != nil {
		return
	}
	if t.chance(25) {
		t.meddle(f)
	}
	q := t.ask(edit{f, formCount.FindStringSubmatch(modal.String())[1], to}, false)
	t.submit()
	t.answer(q)
}

func (t *turn) restart() {
	f := t.workload()
	if _, ok := t.form("/restart "+f.name, f.name, "[Restart]"); ok {
		t.ask(edit{field: field{f.namespace, f.name, keyStamp}}, false)
		t.submit()
	}
}
