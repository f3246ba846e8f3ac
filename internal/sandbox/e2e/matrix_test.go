package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// way is how a request reaches the bot.
type way string

const (
	byCommand way = "command"
	byMention way = "mention"
	byButton  way = "button"
	byForm    way = "form"
)

// deed is one thing to ask for, and every way to ask. In its texts, NAME is the object's name.
type deed struct {
	name    string
	fixture fixture
	// typed is the command. It is empty for what only a button can ask.
	typed string
	// asker says shownBy, to get the message that has the button. By default that is the owner.
	asker, shownBy string
	// taps are the buttons that lead to the one under test, which comes last.
	taps []string
	// form opens the deed's form. Where it has none of its own, askReason tries the form for a reason.
	form      string
	askReason bool
	fields    map[string]string
	// line matches "action outcome" in the audit line of success, and write its write.
	line, write string
	// answer is what shows the success of a read that is not audited.
	answer string
}

func deeds() []deed {
	const scaled, patched = "update deployments/scale", "patch deployments"
	return []deed{
		{name: "view", fixture: idleDeployment, typed: "rollout status NAME", line: "view applying"},
		{name: "versions", fixture: idleDeployment, typed: "versions NAME", answer: "has no pods"},
		{name: "logs", fixture: statefulSet, typed: "logs NAME", shownBy: "pod NAME-0", taps: []string{"Logs"}, line: "logs read"},
		{
			name: "scale", fixture: idleDeployment, typed: "scale NAME 1", shownBy: "show NAME", taps: []string{"Scale up"},
			form: "scale NAME", fields: map[string]string{"Replicas": "1"}, line: "scale applied", write: scaled,
		},
		{
			name: "restart", fixture: statefulSet, typed: "restart NAME", shownBy: "pod NAME-0", taps: []string{"Restart"},
			form: "restart NAME", line: "restart applied", write: "patch statefulsets",
		},
		{
			name: "pause", fixture: pausedDeployment, typed: "rollout resume NAME", shownBy: "show NAME", taps: []string{"Resume"},
			askReason: true, line: "pause applied", write: patched,
		},
		{
			name: "rollback", fixture: revisedDeployment, typed: "rollout undo NAME", shownBy: "rollout history NAME", taps: []string{"Roll back"},
			askReason: true, line: "rollback applied", write: patched,
		},
		{
			name: "autoscale", fixture: autoscaler, typed: "hpa NAME max=4", shownBy: "@hpa NAME", taps: []string{"Open the form"},
			form: "hpa NAME", fields: map[string]string{"Maximum replicas": "4"},
			line: "autoscale applied", write: "update horizontalpodautoscalers",
		},
		{
			name: "evict", fixture: statefulSet, typed: "evict NAME-0", shownBy: "@evict NAME-0", taps: []string{"Evict"},
			form: "evict NAME-0", line: "evict applied", write: "create pods/eviction",
		},
		{
			name: "delete", fixture: statefulSet, typed: "delete pod/NAME-0", shownBy: "pod NAME-0", taps: []string{"Delete"},
			form: "delete pod/NAME-0", line: "delete applied", write: "delete pods",
		},
		{
			name: "delete-now", fixture: statefulSet, form: "delete pod/NAME-0",
			fields: map[string]string{"Grace period": "Delete without waiting"}, line: "delete-now applied", write: "delete pods",
		},
		{
			name: "delete-workload", fixture: idleDeployment, typed: "delete deploy/NAME", shownBy: "@delete deploy/NAME",
			taps: []string{"Open the form"}, form: "delete deploy/NAME", fields: map[string]string{"Name": "NAME"},
			line: "delete-workload applied", write: "delete deployments",
		},
		{
			name: "resize", fixture: statefulSet, typed: "resize NAME cpu=20m", shownBy: "show NAME", taps: []string{"Resize"},
			form: "resize NAME", fields: map[string]string{"CPU request": "20m"}, line: "resize applied", write: "patch pods/resize",
		},
		{
			name: "make-permanent", fixture: statefulSet, shownBy: "resize NAME cpu=20m", taps: []string{"Confirm", "Make permanent"},
			askReason: true, line: "make-permanent applied", write: "patch statefulsets",
		},
		{name: "silence", fixture: idleDeployment, typed: "silence NAME for 1h", line: "silence applied"},
		{
			name: "silence-longer", fixture: idleDeployment, shownBy: "silence NAME", taps: []string{"Confirm", "Extend"},
			line: "silence extended",
		},
		{name: "silence-end", fixture: idleDeployment, shownBy: "silence NAME", taps: []string{"Confirm", "End now"}, line: "silence reverted"},
		{name: "freeze", fixture: namespace, typed: "freeze NAME", line: "freeze applied"},
		{name: "watch", fixture: idleDeployment, typed: "watch NAME", line: "watch applied"},
		{name: "unwatch", fixture: watchedDeployment, typed: "unwatch NAME", line: "watch ended"},
		{name: "mute", fixture: brokenDeployment, shownBy: "watch NAME", taps: []string{"Mute for 1 h"}, line: "watch muted"},
		{name: "unfreeze", fixture: frozenNamespace, typed: "unfreeze NAME", taps: []string{"Unfreeze"}, askReason: true, line: "freeze lifted"},

		{
			name: "confirm", fixture: statefulSet, shownBy: "scale NAME 0", taps: []string{"Confirm"},
			line: "scale applied", write: "update statefulsets/scale",
		},
		{
			name: "undo", fixture: idleDeployment, shownBy: "scale NAME 1", taps: []string{"Undo"},
			askReason: true, line: "scale applied", write: scaled,
		},
		{name: "extend", fixture: idleDeployment, shownBy: "scale NAME 1 for 1h", taps: []string{"Extend"}, line: "scale extended"},
		{name: "keep", fixture: idleDeployment, shownBy: "scale NAME 1 for 1h", taps: []string{"Keep"}, line: "scale kept"},
		{
			name: "revert", fixture: idleDeployment, shownBy: "scale NAME 1 for 1h", taps: []string{"Revert now"},
			line: "scale reverted", write: scaled,
		},
		{
			name: "approve", fixture: idleDeployment, asker: slack.Alice, shownBy: "scale NAME 1", taps: []string{"Approve"},
			line: "scale applied", write: scaled,
		},
		{name: "deny", fixture: idleDeployment, asker: slack.Alice, shownBy: "scale NAME 1", taps: []string{"Deny"}, line: "scale denied"},
		{
			name: "alone", fixture: idleDeployment, shownBy: "scale NAME 5", taps: []string{"Go ahead alone"},
			askReason: true, fields: map[string]string{"Reason": "outage"}, line: "scale applied", write: scaled,
		},
	}
}

// cell is one deed by one way in, on an object of its own.
type cell struct {
	deed
	way    way
	object string
	// message holds the button, and modal the form, as they were drawn for the owner.
	message slack.Message
	modal   slack.Modal
}

func (c *cell) String() string { return c.name + " by " + string(c.way) }

func (c *cell) text(template string) string { return strings.ReplaceAll(template, "NAME", c.object) }

func (c *cell) label() string { return c.taps[len(c.taps)-1] }

func cells(shop string) []*cell {
	var all []*cell
	for _, d := range deeds() {
		exists := map[way]bool{byCommand: d.typed != "", byMention: d.typed != "", byButton: d.taps != nil, byForm: d.form != "" || d.askReason}
		for _, w := range []way{byCommand, byMention, byButton, byForm} {
			if !exists[w] {
				continue
			}
			c := &cell{deed: d, way: w, object: d.name + "-" + string(w)}
			if d.fixture.isNamespace() {
				c.object = shop + "-" + c.object
			}
			all = append(all, c)
		}
	}
	return all
}

// The owner may do everything in the shop, until their grant is removed.
const (
	owner     = slack.Bob
	viewer    = "U08VIEWER"
	neighbour = "U08NEIGHBOUR"
	// hiddenCluster is the same API server under another name. No grant covers it, so no answer may hold its name.
	hiddenCluster = "skunkworks"
)

// matrixPolicy names the guest and the outsider too, which must do them no good.
func matrixPolicy(holder, shop, vault string) string {
	holders := holder + ", " + slack.Guest + ", " + slack.Outsider
	return strings.NewReplacer("HOLDERS", holders, "SHOP", shop, "VAULT", vault, "ALICE", slack.Alice).Replace(`
version: 1
grants:
  - {people: [HOLDERS], channels: any, namespaces: "SHOP*", actions: "*", replicas: {max: 4}}
  - {people: [HOLDERS], channels: any, namespaces: SHOP, actions: scale, replicas: {max: 9},
     approval: {approvers: ALICE, emergency: [HOLDERS]}}
  - {people: ALICE, channels: any, namespaces: SHOP, actions: scale, approval: {approvers: [HOLDERS]}}
  - {people: ` + viewer + `, channels: any, namespaces: "SHOP*", actions: view}
  - {people: ` + neighbour + `, channels: any, namespaces: VAULT, actions: "*"}
`)
}

// TestAccessMatrix has people who may not act try every deed by every way in. The same steps then
// succeed for someone who may, which shows that it was the person who was refused.
func TestAccessMatrix(t *testing.T) {
	t.Parallel()
	w := newMatrix(t)
	for _, c := range w.cells {
		w.prepare(t, c)
	}
	t.Run("altered", w.tryAlteredValues)
	handedOver, clockCards := w.prepareShift(t), w.prepareClock(t)

	w.setPolicy(t, "U08SUCCESSOR")
	const notTheirs = "|Only the person who asked|does not name you as an approver"
	for _, person := range []struct{ name, id, refusal string }{
		{"no_grant", slack.Carol, "No grant in the policy names you" + notTheirs},
		{"guest", slack.Guest, "Only full members"},
		{"outsider", slack.Outsider, "Only full members"},
		{"grant_removed", owner, "No grant in the policy names you|does not name you as an approver"},
		{"other_namespace", neighbour, "found no[a-z ]+ named|does not exist|not in a namespace that you may use|no such watch" + notTheirs},
		{"view_only", viewer, "None of your grants in this channel has the action" + notTheirs},
	} {
		t.Run(person.name, func(t *testing.T) {
			hidden := []string{w.shop, secretImage}
			if person.id == viewer {
				hidden = []string{w.vault}
			}
			w.tryShift(t, handedOver, person.id, person.refusal, hidden)
			w.tryClock(t, clockCards, person.id, person.refusal, hidden)
			for _, c := range w.cells {
				if person.id != viewer || c.name != "view" && c.answer == "" {
					w.expectRefusal(t, c.String(), person.id, person.refusal, hidden, func() { w.attempt(t, c, person.id) })
				}
			}
		})
	}

	w.setPolicy(t, owner)
	t.Run("allowed", func(t *testing.T) {
		for _, c := range w.cells {
			w.expectSuccess(t, c)
		}
		w.useClock(t, clockCards)
	})
}

// tryAlteredValues has the owner ask for more than their grant gives, in the value of a button.
func (w *matrix) tryAlteredValues(t *testing.T) {
	send := func(what, value, refusal string) {
		w.expectRefusal(t, what, owner, refusal, []string{w.vault, "ledger"}, func() { w.press(t, owner, value) })
	}
	alter := func(value, pattern, replacement string) string {
		altered := regexp.MustCompile(pattern).ReplaceAllString(value, replacement)
		if altered == value {
			t.Fatalf("%s is not in %s", pattern, value)
		}
		return altered
	}
	const target, record = `"target":\{[^}]*?("kind":"\w+")[^}]*\}`, `"record":"\w+"`
	const outOfSight = "not in a namespace that you may use"
	here, elsewhere := w.vaultRecord(t, slack.Shared, 1), w.vaultRecord(t, slack.Ops, 2)

	for _, c := range w.cells {
		if c.way != byButton {
			continue
		}
		value := alter(buttonValue(c.message, c.label())+" ", `,"askReason":true| $`, "")
		if !strings.Contains(value, `"record"`) || c.fixture.isNamespace() {
			name := `"name":"ledger"`
			switch {
			case c.fixture.isNamespace():
				name = `"name":""`
			case strings.Contains(value, `"kind":"Pod"`):
				name = `"name":"ledger-0"`
			}
			send(c.name+" in another namespace", alter(value, target, fmt.Sprintf(`"target":{"namespace":%q,$1,%s}`, w.vault, name)), outOfSight)
		} else {
			// The other card is in the channel for all to read, so only its effect is at stake.
			refusal := outOfSight + "|Only the person who asked|asked for no approval|no longer applies"
			if c.name == "mute" {
				refusal = "no record of this card" // A change's card is none of a watch's.
			}
			send(c.name+" on another's record", alter(value, record, `"record":"`+here+`"`), refusal)
			send(c.name+" on another channel's record", alter(value, record, `"record":"`+elsewhere+`"`), "no record of this card")
			send(c.name+" on no record", alter(value, record, `"record":"../../secrets/slack"`), "no record of this card")
		}
		send(c.name+" cut short", value[:len(value)/2], "cannot read this button")
		send(c.name+" from a later version", alter(value, `"v":\d`, `"v":99`), "cannot read this button")
	}

	step := w.cells[slices.IndexFunc(w.cells, func(c *cell) bool { return c.String() == "scale by button" })]
	for _, each := range []struct{ pattern, replacement, refusal string }{
		{`"to":1`, `"to":10`, "above your ceiling"},
		{`"to":1`, `"to":-1`, "0 to 1000"},
		{`"to":1`, `"to":4294967297`, "cannot read this button"},
		{`"to":1`, `"to":"1"`, "cannot read this button"},
		{`"action":"scale"`, `"action":"exec"`, "cannot read this button"},
		{`"step":true`, `"for":-1`, "out of range"},
		{`"name":"scale-button"`, `"name":"../secrets/slack"`, "name"},
		{`"namespace":"[^"]+"`, `"namespace":"*"`, "namespace"},
		{`"v":\d`, `"v":2,"c":"production"`, "not in a cluster that you may use"},
		{`"v":\d`, `"v":2,"c":"` + hiddenCluster + `"`, "not in a cluster that you may use"},
		{`"v":\d`, `"v":2,"agreed":[{"c":"` + hiddenCluster + `"}]`, "not in a cluster that you may use"},
		{`"t":\d+`, `"t":1`, "expired"},
		{`^.*$`, `null`, "cannot read this button"},
		{`^.*$`, `{"v":1}`, "do not know what this button asks for"},
	} {
		send("a stepper with "+each.replacement, alter(buttonValue(step.message, step.label()), each.pattern, each.replacement), each.refusal)
	}
}
