package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// remoteShare is the percentage of scales and restarts that go to the remote cluster, if there is one.
const remoteShare = 30

func (t *turn) workload() field { return t.somewhere([]field{t.web, t.api}[t.dice.IntN(2)]) }

// somewhere draws the cluster, for an object that each has.
func (t *turn) somewhere(f field) field {
	if *whole && t.chance(remoteShare) {
		return f.in(remote)
	}
	return f
}

// change types a new count, maximum or size, by slash command or by mention.
func (t *turn) change(f field, mention, timed bool) { t.changeTo(f, t.value(f), mention, timed) }

func (t *turn) changeTo(f field, to string, mention, timed bool) {
	command := map[key]string{
		keyReplicas: "scale %s %s", keyMin: "hpa %s min=%s", keyMax: "hpa %s max=%s", keyPodCPU: "resize %s cpu=%s",
	}[f.key]
	q := t.ask(edit{f, "", to}, timed)
	if to == "0" || f.key == keyPodCPU {
		q.cleared = time.Time{} // These must be confirmed.
	}
	t.send(q, fmt.Sprintf(command, f.name, to), mention)
	if t.chance(5) {
		t.meddle(f) // while the bot is at work
	}
	t.answer(q)
}

func (t *turn) scaleToZero() { t.changeTo(t.workload(), "0", false, false) }

func (t *turn) scaleUnderGitOps() { t.change(t.git, false, t.chance(60)) }

// scaleInBoth gives one yes to a scale in each cluster.
func (t *turn) scaleInBoth() {
	f, timed := t.workload().in(home), t.chance(40)
	to := t.value(f)
	t.ask(edit{f.in(remote), "", to}, timed)
	t.send(t.ask(edit{f, "", to}, timed), fmt.Sprintf("scale %s %s in %s,%s", f.name, to, home, remote), false)
	t.confirmBoth("Please confirm, in ")
}

// scaleGroup gives one yes to a scale of two workloads.
func (t *turn) scaleGroup(members [2]field, timed bool) {
	to := t.value(members[0])
	t.ask(edit{members[1], "", to}, timed)
	t.send(t.ask(edit{members[0], "", to}, timed), fmt.Sprintf("scale %s,%s %s", members[0].name, members[1].name, to), false)
	t.confirmBoth("Please confirm")
}

// confirmBoth answers the one question of the last two requests.
func (t *turn) confirmBoth(heading string) { t.confirmLast(2, heading, time.Time{}) }

// confirmLast answers the one question of so many requests, which must not be written before start.
func (t *turn) confirmLast(count int, heading string, start time.Time) {
	asked := t.requests[len(t.requests)-count:]
	reason := asked[count-1].reason
	for i := range asked {
		asked[i].reason, asked[i].cleared, asked[i].start = reason, time.Time{}, start
	}
	// An earlier operation's question can come this late.
	question, ok := t.await(t.began, func(m slack.Message) bool {
		return strings.Contains(m.String(), heading) && strings.Contains(m.String(), reason)
	})
	if !ok {
		return
	}
	if t.chance(30) {
		t.meddle(asked[t.dice.IntN(count)].field)
	}
	if t.chance(20) {
		t.click(t.seat, question, "Cancel")
		return
	}
	for i := range asked {
		asked[i].cleared = time.Now()
	}
	t.click(t.seat, question, "Confirm")
}

// awayAndBack leaves a timer with the very value that it set, which is no longer its to put back.
func (t *turn) awayAndBack() {
	f, byBot := t.workload(), t.chance(70)
	t.seconds = 7
	t.changeTo(f, "7", false, true)
	for _, to := range []string{"8", "7"} {
		if byBot {
			t.changeTo(f, to, false, false)
			continue
		}
		time.Sleep(watchLag)
		t.set(f, to)
	}
	// Another change to it would hide the revert.
	time.Sleep(time.Until(t.began.Add(8 * time.Second)))
}

var stepperCount = regexp.MustCompile(`\[(\d+)\] \[\+\]`)

// step taps a stepper on the latest card, however stale, or on a private view.
func (t *turn) step() {
	f := t.workload()
	hasSteppers := func(m slack.Message) bool {
		return strings.Contains(m.String(), f.name) && f.isClusterOf(m) && stepperCount.MatchString(m.String())
	}
	cards := slices.DeleteFunc(t.seat.Messages(), func(m slack.Message) bool { return m.Ephemeral() || !hasSteppers(m) })
	if len(cards) == 0 || t.chance(40) && (t.person == slack.Alice || t.person == slack.Bob) {
		_, _ = t.seat.Command(t.ctx, "/kube show "+f.name+f.where())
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

var formCount = regexp.MustCompile(`has (\d+) replica`)

func (t *turn) scaleByForm() {
	f := t.workload()
	modal, ok := t.form("/scale "+f.name+f.where(), f.name, " has ", "Replicas")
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
