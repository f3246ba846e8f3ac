package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// attention is how long a person waits for the bot before they move on.
const attention = 3 * time.Second

// desk is a channel and the objects that are operated from it. Its operations begin one after
// another, and none waits for the last to finish.
type desk struct {
	*rig
	channel string
	objects
	lookout *lookout

	requests    []request
	lostReplies map[*sandbox.Injection]string
}

func newDesk(r *rig, number int) *desk {
	suffix := fmt.Sprintf("-%02d", number)
	d := &desk{rig: r, channel: fmt.Sprintf("C07CHAOS0%02d", number), lostReplies: map[*sandbox.Injection]string{}}
	d.objects = r.createObjects(suffix)
	r.slack.SetChannel(slack.Channel{ID: d.channel, Name: "desk" + suffix, HasBot: true})
	d.lookout = r.newLookout(fmt.Sprintf("C07WATCH0%02d", number), suffix)
	return d
}

// turn is one operation in progress.
type turn struct {
	*desk
	ctx    context.Context
	dice   *rand.Rand
	person string
	seat   slack.Seat
	began  time.Time
	// seconds is how long its timed changes last. Zero leaves that to the dice.
	seconds int
}

func (d *desk) operate(dice *rand.Rand) {
	ctx, cancel := context.WithTimeout(d.t.Context(), waitTimeout)
	defer cancel()
	op := drawOperation(dice)
	d.operations.add(op.name)
	person := op.people[dice.IntN(len(op.people))]
	t := &turn{desk: d, ctx: ctx, dice: dice, person: person, seat: d.slack.As(person, d.channel), began: time.Now()}
	pause := time.Duration(dice.IntN(1000)) * time.Millisecond
	d.mishap(dice)
	op.run(t)
	time.Sleep(pause)
}

func (t *turn) chance(percent int) bool { return t.dice.IntN(100) < percent }

// value draws a new value for a field.
func (t *turn) value(f field) string {
	switch f.key {
	case keyReplicas:
		return strconv.Itoa(1 + t.dice.IntN(6))
	case keyPodCPU:
		return strconv.Itoa(10+t.dice.IntN(40)) + "m"
	}
	return strconv.Itoa(10 + t.dice.IntN(20))
}

// ask notes a request that is about to be sent. The pointer is good until the next one.
func (t *turn) ask(e edit, timed bool) *request {
	q := request{edit: e, person: t.person, channel: t.channel, at: time.Now(), timed: timed}
	if mayWrite := t.person == slack.Alice || t.person == slack.Bob; mayWrite && e.namespace != t.guarded.Name {
		q.cleared = q.at
	}
	t.requests = append(t.requests, q)
	return &t.requests[len(t.requests)-1]
}

// send types a command, with a reason by which its card and its record are known.
func (t *turn) send(q *request, command string, mention bool) {
	command += q.where()
	if q.timed {
		command += fmt.Sprintf(" for %ds", cmp.Or(t.seconds, 1+t.dice.IntN(6)))
	}
	q.reason = fmt.Sprintf("op%04d", len(t.requests))
	command += " reason=" + q.reason
	if mention {
		_, _ = t.seat.Mention(t.ctx, command)
	} else {
		_, _ = t.seat.Command(t.ctx, "/kube "+command)
	}
}

// await returns the bot's newest message since the given time that passes, if one comes in time.
func (t *turn) await(since time.Time, passes func(slack.Message) bool) (found slack.Message, ok bool) {
	ctx, cancel := context.WithTimeout(t.ctx, attention)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		for _, m := range slices.Backward(t.seat.Messages()) {
			if m.User == slack.BotUser && m.At.After(since) && passes(m) {
				return m, true
			}
		}
	}
	return found, false
}

// click taps a button, sometimes twice. As everywhere here, an error from Slack is one of the
// faults, and the person moves on.
func (t *turn) click(seat slack.Seat, on slack.Message, label string) {
	t.mishap(t.dice)
	_, _ = seat.Click(t.ctx, on, label)
	if t.chance(30) {
		t.faults.add("button or form pressed twice")
		_, _ = seat.Click(t.ctx, on, label)
	}
}

// meddle is a colleague's change with kubectl, where the field is one that colleagues change.
func (t *turn) meddle(f field) {
	if slices.Contains(t.lent[:], f) || slices.Contains(t.parked[:], f) || f.name == t.lentBounds.name {
		return
	}
	if f.key == keyMax && t.chance(50) {
		f.key = keyTarget
	}
	t.set(f, t.value(f))
}

// set patches an object directly. The audit log says whether that landed.
func (t *turn) set(f field, value string) {
	t.meddling.RLock()
	defer t.meddling.RUnlock()
	resource, subresource, spec := "apps/v1/namespaces/%s/deployments/%s", "", fmt.Sprintf(`{%q:%s}`, f.key, value)
	const autoscalers = "autoscaling/v2/namespaces/%s/horizontalpodautoscalers/%s"
	switch f.key {
	case keyReplicas:
		subresource = "scale"
	case keyImage:
		spec = fmt.Sprintf(`{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}`, imageName+value)
	case keyMax:
		resource = autoscalers
	case keyTarget:
		resource = autoscalers
		spec = `{"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":` + value + `}}}]}`
	default:
		return
	}
	kube := t.clusters[slices.IndexFunc(t.clusters, func(p *place) bool { return p.name == f.cluster })]
	_ = kube.Client.Discovery().RESTClient().Patch(types.StrategicMergePatchType).
		AbsPath("apis", fmt.Sprintf(resource, f.namespace, f.name), subresource).
		Param("fieldManager", "kubectl").Body([]byte(`{"spec":` + spec + `}`)).Do(t.ctx).Error()
}
