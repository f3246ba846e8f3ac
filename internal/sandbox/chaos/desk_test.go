package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// attention is how long a person waits for the bot before they move on.
const attention = 3 * time.Second

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: "shop/app:1"}]}
`

const autoscaler = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
`

// desk is a channel and the objects that are operated from it. Its operations begin one after
// another, and none waits for the last to finish.
type desk struct {
	*rig
	channel string
	// web and api are free to change, pay needs approval, and bounds is an autoscaler's.
	web, api, pay, bounds field

	requests    []request
	lostReplies map[*sandbox.Injection]string
}

func newDesk(r *rig, number int) *desk {
	suffix := fmt.Sprintf("-%02d", number)
	d := &desk{
		rig: r, channel: fmt.Sprintf("C07CHAOS0%02d", number), lostReplies: map[*sandbox.Injection]string{},
		web: field{r.open.Name, "web" + suffix, keyReplicas}, api: field{r.open.Name, "api" + suffix, keyReplicas},
		pay: field{r.guarded.Name, "pay" + suffix, keyReplicas}, bounds: field{r.open.Name, "cart" + suffix, keyMax},
	}
	r.slack.SetChannel(slack.Channel{ID: d.channel, Name: "desk" + suffix, HasBot: true})
	r.open.Apply(strings.Join([]string{
		fmt.Sprintf(deployment, d.web.name, 2), fmt.Sprintf(deployment, d.api.name, 2),
		fmt.Sprintf(deployment, d.bounds.name, 1), fmt.Sprintf(autoscaler, d.bounds.name),
	}, "---"))
	r.guarded.Apply(fmt.Sprintf(deployment, d.pay.name, 2))
	r.initial[d.web], r.initial[d.api], r.initial[d.pay], r.initial[d.bounds] = "2", "2", "2", "10"
	r.initial[field{d.bounds.namespace, d.bounds.name, keyCPU}] = "70"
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
	if f.key == keyReplicas {
		return strconv.Itoa(1 + t.dice.IntN(6))
	}
	return strconv.Itoa(10 + t.dice.IntN(80))
}

// ask notes a request that is about to be sent. The pointer is good until the next one.
func (t *turn) ask(e edit, timed bool) *request {
	q := request{edit: e, person: t.person, at: time.Now(), timed: timed}
	if mayWrite := t.person == slack.Alice || t.person == slack.Bob; mayWrite && e.namespace == t.open.Name {
		q.cleared = q.at
	}
	t.requests = append(t.requests, q)
	return &t.requests[len(t.requests)-1]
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

// meddle is a colleague's change with kubectl. The audit log says whether it landed.
func (t *turn) meddle(f field) {
	t.meddling.RLock()
	defer t.meddling.RUnlock()
	patch := fmt.Sprintf(`{"spec":{%q:%s}}`, f.key, t.value(f))
	options := metav1.PatchOptions{FieldManager: "kubectl"}
	if f.key == keyReplicas {
		_ = t.colleague.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(f.namespace).Resource("deployments").Name(f.name).
			SubResource("scale").Param("fieldManager", options.FieldManager).Body([]byte(patch)).Do(t.ctx).Error()
		return
	}
	if t.chance(50) {
		target := `{"type":"Utilization","averageUtilization":` + t.value(f) + `}`
		patch = `{"spec":{"metrics":[{"type":"Resource","resource":{"name":"cpu","target":` + target + `}}]}}`
	}
	_, _ = t.colleague.AutoscalingV2().HorizontalPodAutoscalers(f.namespace).Patch(t.ctx, f.name, types.MergePatchType, []byte(patch), options)
}
