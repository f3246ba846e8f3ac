package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

func (t *turn) restart() {
	f := t.workload()
	if _, ok := t.form("/restart "+f.name+f.where(), f.name, "[Restart]"); ok {
		t.ask(edit{field: f.with(keyStamp)}, false)
		t.submit()
	}
}

// toggle turns a field on, for a while or for good, or off.
func (t *turn) toggle(f field, on, off string) {
	if t.chance(50) {
		t.command(edit{f, "", "true"}, on, t.chance(60))
	} else {
		t.command(edit{f, "", "false"}, off, false)
	}
}

func (t *turn) command(e edit, verb string, timed bool) {
	q := t.ask(e, timed)
	t.send(q, verb+" "+e.name, false)
	t.answer(q)
}

func (t *turn) runJob() {
	t.command(edit{field: field{home, t.open.Name, runnable, keyJob}}, "run", false)
}

func (t *turn) rollBack() {
	t.meddle(t.image)
	q := t.ask(edit{field: t.image}, false)
	q.cleared = time.Time{}
	t.send(q, "rollout undo "+q.name, false)
	t.answer(q)
}

func (t *turn) drain() {
	q := t.ask(edit{t.node, "", "true"}, false)
	q.brings, q.cleared = keyUID, time.Time{}
	t.send(q, "drain "+q.name, false)
	t.answer(q)
	// The pods fit no other node, so the card is not Done before the uncordon.
	card, ok := t.await(q.at, func(m slack.Message) bool { return q.isSubjectOf(m) && strings.Contains(m.String(), "[Stop]") })
	if ok && t.chance(30) {
		t.click(t.seat, card, "Stop")
	}
	t.await(q.at, func(m slack.Message) bool {
		return q.isSubjectOf(m) && strings.Contains(m.String(), "2 of 2 pods evicted")
	})
	t.command(edit{t.node, "", "false"}, "uncordon", false)
}

func (t *turn) makePermanent() {
	to := t.value(t.permanent)
	t.changeTo(t.permanent, to, false, false)
	resize := t.requests[len(t.requests)-1]
	card, ok := t.await(t.began, func(m slack.Message) bool {
		return resize.isSubjectOf(m) && strings.Contains(m.String(), "[Make permanent]")
	})
	if ok {
		q := t.ask(edit{t.permanent.with(keyCPU), "", to}, false)
		t.click(t.seat, card, "Make permanent")
		t.answer(q)
	}
}

var maxInManifest = regexp.MustCompile(`maxReplicas: \d+`)

func (t *turn) editManifest() {
	if _, ok := t.form("/hpa "+t.bounds.name, t.bounds.name, "[Edit manifest]"); !ok {
		return
	}
	modal, _ := t.seat.Modal()
	_, _ = t.seat.Click(t.ctx, modal, "Edit manifest")
	modal, ok := t.awaitModal("maxReplicas: ")
	i := slices.IndexFunc(modal.Blocks, func(block blockkit.Block) bool { return block.Label == "Spec" })
	if !ok || i < 0 {
		return
	}
	to, spec := t.value(t.bounds), modal.Value(modal.Blocks[i], modal.Blocks[i].Elements[0]).Text
	_ = t.seat.Fill(t.ctx, "Spec", maxInManifest.ReplaceAllString(spec, "maxReplicas: "+to))
	_, _ = t.seat.Submit(t.ctx)
	if _, ok := t.awaitModal("[Save]"); !ok {
		return
	}
	if t.chance(25) {
		t.meddle(t.bounds)
	}
	q := t.ask(edit{t.bounds, "", to}, false)
	t.submit()
	t.answer(q)
}

func (t *turn) removePod(command, button string) {
	pods, err := t.open.Client.CoreV1().Pods(t.pool.namespace).List(t.ctx, metav1.ListOptions{LabelSelector: "app=" + t.pool.name})
	if err != nil || len(pods.Items) == 0 {
		return
	}
	pod := pods.Items[t.dice.IntN(len(pods.Items))]
	if _, ok := t.form(command+pod.Name, pod.Name, button); ok {
		t.ask(edit{field{home, pod.Namespace, pod.Name, keyUID}, string(pod.UID), gone}, false)
		t.submit()
	}
}

// deleteWorkload first makes the workload again, if it is gone.
func (t *turn) deleteWorkload() {
	f := t.scratch
	_ = cluster.Apply(t.ctx, t.open.Config, f.namespace, fmt.Appendf(nil, workload, "Deployment", f.name, 0, ""))
	if _, ok := t.form("/kube delete deploy/"+f.name, f.name, "to delete it"); ok && t.seat.Fill(t.ctx, "Name", f.name) == nil {
		t.ask(edit{f, "", gone}, false)
		t.submit()
	}
}

// freeze stops the namespace that all desks need approval for, and tries a change there before it lifts that.
func (t *turn) freeze() {
	t.seconds = 30
	q := t.ask(edit{field: field{home, t.guarded.Name, "", keyFreeze}}, true)
	t.send(q, "freeze "+q.namespace, false)
	time.Sleep(time.Duration([]int{0, 1, 2, 12}[t.dice.IntN(4)]) * time.Second)
	t.changeTo(t.pay, strconv.Itoa(7+t.dice.IntN(2)), false, false)
	_, _ = t.seat.Command(t.ctx, "/kube unfreeze "+t.guarded.Name)
}
