package chaos

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func second(n int64) time.Time { return time.Unix(1e9+n, 0) }

func web(from, to string) edit { return edit{field{"home", "shop", "web", keyReplicas}, from, to} }

// sound is a timed scale from 3 to 5, whose replica dies and whose successor puts it back. A
// revision is also its second.
func sound() evidence {
	stored := func(revision int64, state, timer, owner, card string) version {
		return version{revision: revision, at: second(revision), state: state, timer: timer, owner: owner, message: card, back: "3"}
	}
	return evidence{
		requests: []request{{edit: web("", "5"), person: "alice", channel: "ops", at: second(0), cleared: second(0), timed: true}},
		writes:   []write{{web("3", "5"), true, 2, second(2)}, {web("5", "3"), true, 30, second(30)}},
		records: []record{{id: "r", asker: "alice", channel: "ops", heads: true, plan: web("3", "5"), versions: []version{
			stored(1, "applying", "", "a", ""),
			stored(4, "applied", "armed", "a", "1.1"),
			stored(20, "applied", "armed", "b", "1.1"),
			stored(28, "applied", "reverting", "b", "1.1"),
			stored(40, "applied", "reverted", "b", "1.1"),
		}}},
		messages: []message{{channel: "ops", ts: "1.1", status: "Put back", text: "Scale web 3 → 5 in home"}},
		deaths:   map[string]time.Time{"a": second(5)},
	}
}

// leftAlone has a colleague's change stand in the way of the revert.
func leftAlone(e *evidence) {
	e.writes[1] = write{web("5", "9"), false, 10, second(10)}
	e.messages[0].status = "Not put back"
}

// scheduled makes the change the run of a schedule that starts at the given second.
func scheduled(e *evidence, start int64) {
	e.requests[0].start, e.records[0].run = second(start), run{"s", second(start)}
	e.records = append(e.records, record{
		id: "s", asker: "alice", channel: "ops", heads: true, plan: web("3", "5"), booking: booking{second(start)},
		versions: []version{{at: second(0), state: "scheduled", owner: "b", message: "0.1", closed: true}},
	})
	e.messages = append(e.messages, message{channel: "ops", ts: "0.1", status: "Schedule ended", text: "Scale web to 5 in home"})
}

func addStray(e *evidence) {
	e.messages = append(e.messages, message{channel: "ops", ts: "1.0", text: "@alice asked: Scale web 3 → 5"})
}

// lostReply leaves a copy behind that has a known cause.
func lostReply(status, text string) func(*evidence) {
	return func(e *evidence) {
		e.messages = append(e.messages, message{channel: "ops", ts: "1.0", status: status, text: text})
		e.unansweredPosts = map[string]int{"ops": 1}
	}
}

// later adds a request of Bob's that is carried out at once, and whose card has gone on to another.
func later(e *evidence, change edit, revision int64) {
	asked := second(revision - 1)
	e.requests = append(e.requests, request{edit: change, person: "bob", channel: "ops", at: asked, cleared: asked})
	e.records = append(e.records, record{id: change.String(), asker: "bob", channel: "ops", heads: true, plan: change, versions: []version{
		{revision: revision - 1, at: asked, state: "applying", owner: "b"},
		{revision: revision + 1, at: second(revision + 1), state: "applied", owner: "b", successor: "x"},
	}})
	e.writes = append(e.writes, write{change, true, revision, second(revision)})
	slices.SortFunc(e.writes, func(a, b write) int { return int(a.revision - b.revision) })
}

func awayAndBack(e *evidence) {
	later(e, web("5", "6"), 22)
	later(e, web("6", "5"), 25)
}

// superseded has Bob's change end Alice's timer.
func superseded(e *evidence) {
	e.writes, e.messages[0].status = e.writes[:1], "Superseded"
	e.records[0].versions[3].timer, e.records[0].versions[4].timer = "superseded", "superseded"
	later(e, web("5", "6"), 22)
}

func tell(e *evidence, news string) {
	e.messages = append(e.messages, message{channel: "ops", at: second(30), reaches: []string{"alice"}, text: "web 3 → 5: " + news})
}

// takenOverByBob has Bob tap Take over. Cleared is zero if he has no right to.
func takenOverByBob(cleared time.Time) func(*evidence) {
	return func(e *evidence) {
		tap := request{edit: edit{field: field{key: keyAssignee}}, person: "bob", channel: "ops", at: second(10), cleared: cleared}
		e.requests = append(e.requests, tap)
		for i := range e.records[0].versions[2:] {
			e.records[0].versions[2+i].assignee = "bob"
		}
	}
}

func colleagueAwayAndBack(e *evidence) {
	e.writes = slices.Insert(e.writes, 1, write{web("5", "6"), false, 10, second(10)}, write{web("6", "5"), false, 12, second(12)})
}

func neverDies(e *evidence) {
	e.deaths = nil
	for i := range e.records[0].versions {
		e.records[0].versions[i].owner = "a"
	}
}

func stuck(e *evidence) { e.messages[0].status = "In progress" }

func slowAfterSkew(e *evidence) {
	e.deaths["a"], e.clocksAhead = second(-11), map[string]time.Duration{"a": skew}
}

func revertedTwice(e *evidence) {
	e.writes = append(e.writes, write{web("3", "5"), false, 32, second(32)}, write{web("5", "3"), true, 34, second(34)})
}

func webHold(from, to string) edit { return edit{web("", "").with(keyHold), from, to} }

// bringsHold gives the timed scale a hold that it only releases.
func bringsHold(e *evidence) {
	hold := e.records[0]
	hold.heads, hold.plan, hold.versions = false, webHold("false", "true"), slices.Clone(hold.versions)
	for i := range hold.versions {
		hold.versions[i].back = "false"
	}
	hold.settled, hold.step = true, 1
	e.messages[0].text += "\nI released the hold on Flux"
	e.records, e.writes = append(e.records, hold), append(e.writes, write{webHold("true", "false"), true, 32, second(32)})
}

func gitHold(from, to string) edit { return edit{field{"home", "shop", "git", keyHold}, from, to} }

func held(e *evidence) { later(e, gitHold("false", "true"), 50) }

func listedHold(e *evidence) {
	held(e)
	e.listed = "Scale git\nbob\nI hold Flux off"
}

// timedHold is listed, and its timer comes to the given state with the label in place.
func timedHold(timer string) func(*evidence) {
	return func(e *evidence) {
		listedHold(e)
		e.requests[1].timed, e.records[1].versions[1].timer = true, timer
	}
}

// resized has a card say that a resize went with its pod, long after a template was written.
func resized(e *evidence) {
	size := field{"home", "shop", "jvm", keyPodCPU}
	e.writes = slices.Insert(e.writes, 0, write{edit{size.with(keyCPU), "1", "2"}, false, 1, second(1)})
	later(e, edit{size, "2", "3"}, 50)
	r := &e.records[1]
	r.pod, r.versions[1].successor, r.versions[1].message = "pod", "", "2.1"
	e.messages = append(e.messages, message{channel: "ops", ts: "2.1", status: "Deleted", text: "Resize jvm 2 → 3 in home"})
}

// doneByColleague has the card of an untimed scale claim a write that only a colleague made.
func doneByColleague(e *evidence) {
	e.requests[0].timed, e.writes = false, []write{{web("3", "5"), false, 2, second(2)}}
	e.messages[0].status, e.messages[0].text = "Done", "Scale web 3 → 5 in home, 5/5 ready"
}

// grouped adds a member to the scale that was never written, and draws the group's card.
func grouped(heading, webRow, apiRow string) func(*evidence) {
	return func(e *evidence) {
		e.records[0].outlined = true
		api := e.records[0]
		api.heads, api.step, api.plan.name = false, 1, "api"
		api.versions = []version{{revision: 1, at: second(1), state: "failed", owner: "b", message: "1.1"}}
		e.records = append(e.records, api)
		e.messages[0].status, e.messages[0].text = heading, "Scale web, api in home\n"+webRow+"\n"+apiRow
	}
}

const (
	webPutBack = "✅ Scale web 5 → 3: put back, 3/3 ready"
	apiNotDone = "❌ Scale api 3 → 5: not done"
)

// drained adds a drain that evicted one of two pods.
func drained(heading, text string) func(*evidence) {
	return func(e *evidence) {
		later(e, edit{field{"home", "", "node", keyCordon}, "false", "true"}, 50)
		cordon := &e.records[1]
		cordon.outlined, cordon.versions[1].successor, cordon.versions[1].message, e.requests[1].brings = true, "", "2.1", keyUID
		for n, pod := range []string{"one", "two"} {
			step := e.records[1]
			step.heads, step.step, step.plan = false, n+1, edit{field{"home", "shop", pod, keyUID}, pod, gone}
			e.records = append(e.records, step)
		}
		e.writes = append(e.writes, write{e.records[2].plan, true, 50, second(50)})
		e.messages = append(e.messages, message{channel: "ops", ts: "2.1", status: heading, text: "Drain node in home\n" + text})
	}
}

// lent says what the count began as, which the rules for a field that was only borrowed go by.
func lent(e *evidence, initial string) { e.initial = map[field]string{web("", "").field: initial} }

func blamed(e *evidence) {
	lent(e, "3")
	e.messages = append(e.messages, message{channel: "ops", thread: "1.1", text: "Someone has changed it since."})
}

// lateAck has Slack wait in vain on a connection, while the first belongs to a replica that is paused from second 10 to 31.
func lateAck(connection int, from int64) func(*evidence) {
	return func(e *evidence) {
		e.stopped = map[int][]span{1: {{second(10), second(31)}}}
		e.violations = []violation{{"no ack", span{second(from), second(from + 3)}, []int{connection}}}
	}
}

// frozen puts Bob's scale in a freeze of 30 s that began so many seconds earlier.
func frozen(e *evidence, seconds int64) {
	e.records = append(e.records, record{
		id: "freeze", heads: true, plan: edit{field: field{"home", "shop", "", keyFreeze}},
		versions: []version{{revision: 59 - seconds, at: second(59 - seconds), state: "applied", timer: "armed", deadline: second(89 - seconds)}},
	})
	later(e, web("3", "4"), 60)
}

func TestAnUndoUnderAHoldIsFound(t *testing.T) {
	t.Parallel()
	hold, release := write{edit: webHold("false", "true"), byBot: true}, write{edit: webHold("true", "false"), byBot: true}
	scale, undo := write{edit: web("3", "5"), byBot: true}, write{edit: web("5", "3")}
	for name, test := range map[string]struct {
		writes   []write
		breaches int
	}{
		"under the hold":         {[]write{hold, scale, undo}, 1},
		"after its release":      {[]write{hold, scale, release, undo}, 0},
		"of an earlier change":   {[]write{scale, hold, undo}, 0},
		"with no hold to ignore": {[]write{scale, undo}, 0},
	} {
		l := &ledger{evidence: evidence{writes: test.writes, underArgoCD: []field{scale.field}}}
		if found := undoneUnderHold(l); len(found) != test.breaches {
			t.Errorf("%s: got %q", name, found)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	t.Parallel()
	const (
		twice = iota
		authorised
		recorded
		overwrite
		timed
		cards
		strays
		takeover
		theft
		equal
		hold
		freeze
		misfire
		copies
		returned
		blame
		rules
		_ // Silences and Argo CD have tests of their own.
		_
		assigned
	)
	for name, tc := range map[string]struct {
		spoil func(*evidence)
		fails []int
	}{
		"nothing wrong": {func(*evidence) {}, nil},

		"taken over":               {takenOverByBob(second(10)), nil},
		"taken over with no right": {takenOverByBob(time.Time{}), []int{assigned}},
		"taken over unasked":       {func(e *evidence) { e.records[0].versions[2].assignee = "bob" }, []int{assigned}},
		"the asker is told long after a takeover": {func(e *evidence) {
			takenOverByBob(second(10))(e)
			leftAlone(e)
			tell(e, "I left it as I found it")
			e.messages[1].at = second(90)
		}, []int{timed}},

		"a schedule runs once":  {func(e *evidence) { scheduled(e, 1) }, nil},
		"a run begins early":    {func(e *evidence) { scheduled(e, 3) }, []int{authorised, misfire}},
		"a schedule never runs": {func(e *evidence) { scheduled(e, 1); e.records[0].run = run{} }, []int{cards, misfire}},
		"a park's card is true": {func(e *evidence) { e.records[0].parks = true }, nil},
		"a park's card counts wrong": {func(e *evidence) {
			e.records[0].parks, e.messages[0].status = true, "Put back 1 of 2"
		}, []int{cards}},

		"a record writes twice": {func(e *evidence) {
			e.writes = slices.Insert(e.writes, 1, write{web("5", "5"), true, 3, second(3)})
		}, []int{twice}},
		"a request gets two records": {func(e *evidence) {
			twin := record{
				id: "twin", asker: "alice", channel: "ops", heads: true, plan: web("3", "5"),
				versions: []version{{revision: 41, at: second(41), state: "applying", successor: "x"}},
			}
			e.records, e.writes = append(e.records, twin), append(e.writes, write{web("3", "5"), true, 42, second(42)})
		}, []int{twice, timed}},
		"nobody said yes":       {func(e *evidence) { e.requests[0].cleared = time.Time{} }, []int{authorised}},
		"the yes came after":    {func(e *evidence) { e.requests[0].cleared = second(3) }, []int{authorised}},
		"someone else asked":    {func(e *evidence) { e.requests[0].person = "bob" }, []int{authorised}},
		"an untimed change":     {func(e *evidence) { e.requests[0].timed = false }, []int{authorised}},
		"the record came after": {func(e *evidence) { e.records[0].versions[0].revision = 3 }, []int{recorded, cards}},
		"a change overwrites":   {func(e *evidence) { e.writes[0].from = "9" }, []int{overwrite}},
		"a revert overwrites":   {func(e *evidence) { e.writes[1].from = "9" }, []int{overwrite}},
		"no revert":             {func(e *evidence) { e.writes = e.writes[:1] }, []int{timed, cards}},
		"left in silence":       {leftAlone, []int{timed}},
		"left aloud":            {func(e *evidence) { leftAlone(e); tell(e, "I left it as I found it") }, nil},
		"superseded in silence": {superseded, []int{timed}},
		"superseded aloud":      {func(e *evidence) { superseded(e); tell(e, "a later change has superseded it") }, nil},
		"a card is stuck":       {stuck, []int{cards}},
		"a card denies a write": {func(e *evidence) { e.messages[0].status = "Not done" }, []int{cards}},
		"overridden, as the card says": {func(e *evidence) {
			e.writes, e.messages[0].status = append(e.writes, write{web("3", "2"), false, 32, second(32)}), "Put back, but overridden"
		}, nil},
		"overridden by nothing":        {func(e *evidence) { e.messages[0].status = "Put back, but overridden" }, []int{cards}},
		"a card is out of date":        {func(e *evidence) { e.messages[0].status = "Done" }, []int{cards}},
		"a card names another cluster": {func(e *evidence) { e.messages[0].text = "Scale web 3 → 5 in prod" }, []int{cards}},
		"a card misses an overwrite": {func(e *evidence) {
			leftAlone(e)
			e.requests[0].timed, e.messages[0].status, e.messages[0].text = false, "Done", "Scale web 3 → 5 in home, 5/5 ready"
		}, []int{cards}},
		"a card is missing":    {func(e *evidence) { e.messages = nil }, []int{cards}},
		"a stray card":         {addStray, []int{strays}},
		"a stray with a cause": {lostReply("", "@alice asked: Scale web 3 → 5"), nil},
		"a slow takeover":      {func(e *evidence) { e.deaths["a"] = second(-11) }, []int{takeover}},
		"no takeover":          {func(e *evidence) { e.deaths["b"] = second(50) }, []int{takeover}},

		"a copy that still asks": {lostReply("Please confirm", "Scale web 3 → 5"), []int{copies}},
		"a copy with a button":   {lostReply("", "@alice asked: Scale web 3 → 5\n[Confirm]"), []int{copies}},
		"a copy of nothing":      {lostReply("", "@alice asked: Scale cart 3 → 5"), []int{copies}},

		"taken from the living": {func(e *evidence) { e.deaths = nil }, []int{theft}},
		"taken from the paused": {func(e *evidence) { e.deaths, e.pauses = nil, map[string][]span{"a": {{second(5), second(26)}}} }, nil},

		"a revert over the same value":       {awayAndBack, []int{equal}},
		"the same, set by a colleague":       {func(e *evidence) { colleagueAwayAndBack(e); neverDies(e) }, []int{equal}},
		"the same, while nobody could watch": {colleagueAwayAndBack, nil},

		"slow after a clock that was ahead": {slowAfterSkew, []int{takeover}},

		"a revert sent again": {revertedTwice, []int{twice}},

		"a hold that nobody asked for": {bringsHold, []int{authorised}},
		"a hold that was in force": {func(e *evidence) {
			bringsHold(e)
			e.writes = slices.Insert(e.writes, 0, write{webHold("false", "true"), false, 0, second(-1)})
		}, nil},

		"a hold that its card still claims": {func(e *evidence) {
			bringsHold(e)
			e.messages[0].text += "\nI hold Flux off"
		}, []int{authorised, cards}},

		"an unlisted hold": {held, []int{hold}},
		"a listed hold":    {listedHold, nil},
		"listed, but not as a hold": {func(e *evidence) {
			held(e)
			e.listed = "Scale git\nbob\nHold web\nbob\nI hold Flux off"
		}, []int{hold}},
		"a timed hold that is only listed": {timedHold("armed"), []int{hold}},
		"a timed hold that a person had to release": {func(e *evidence) {
			timedHold("merged")(e)
			later(e, gitHold("true", "false"), 70)
		}, []int{hold}},

		"a change in a freeze":              {func(e *evidence) { frozen(e, 3) }, []int{freeze}},
		"a freeze that only began":          {func(e *evidence) { frozen(e, 1) }, []int{freeze}},
		"late in a freeze":                  {func(e *evidence) { frozen(e, 25) }, []int{freeze}},
		"in a freeze, after an outage":      {func(e *evidence) { frozen(e, 3); e.outages = []span{{second(50), second(55)}} }, []int{freeze}},
		"a freeze that came after the turn": {func(e *evidence) { frozen(e, 0) }, nil},
		"a freeze whose time is up":         {func(e *evidence) { frozen(e, 35) }, nil},

		"a resize whose pod is gone":  {resized, nil},
		"a resize whose pod is there": {func(e *evidence) { resized(e); e.pods = []string{"pod"} }, []int{cards}},
		"done, but by a colleague":    {doneByColleague, []int{cards}},
		"done by one of the two, as the card says": {func(e *evidence) {
			doneByColleague(e)
			e.messages[0].text += "\nKubernetes does not say who set it"
		}, nil},
		"kept by a deploy that never was": {func(e *evidence) {
			e.writes, e.messages[0].status = e.writes[:1], "Kept by a deploy"
			tell(e, "A deploy by Flux has kept this change")
		}, []int{timed, cards}},

		"a true group":              {grouped("Put back", webPutBack, apiNotDone), nil},
		"a heading that miscounts":  {grouped("Put back 1 of 2", webPutBack, apiNotDone), []int{cards}},
		"a row that claims a write": {grouped("Put back 1 of 2", webPutBack, "✅ Scale api 3 → 5: 5/5 ready"), []int{cards}},
		"a row that is out of date": {grouped("Failed", "✅ Scale web 3 → 5: 5/5 ready", apiNotDone), []int{cards}},
		"a row that is missing":     {grouped("Put back", webPutBack, ""), []int{cards}},
		"a true drain":              {drained("Stopped", "1 of 2 pods evicted"), nil},
		"a drain that miscounts":    {drained("Stopped", "2 of 2 pods evicted"), []int{cards}},
		"a drain that is not done":  {drained("Done", "1 of 2 pods evicted"), []int{cards}},

		"borrowed and returned":     {func(e *evidence) { lent(e, "3") }, nil},
		"returned to another value": {func(e *evidence) { lent(e, "2") }, []int{returned}},
		"never returned, however loudly": {func(e *evidence) {
			lent(e, "3")
			e.writes = e.writes[:1]
			tell(e, "I cannot put it back")
		}, []int{cards, returned}},
		"changed for good since":     {func(e *evidence) { lent(e, "3"); later(e, web("3", "4"), 60) }, nil},
		"someone is blamed":          {blamed, []int{blame}},
		"someone is blamed, rightly": {func(e *evidence) { blamed(e); leftAlone(e); tell(e, "I left it as I found it") }, nil},

		"a late ack of the paused":         {lateAck(1, 20), nil},
		"a late ack of another, meanwhile": {lateAck(2, 20), []int{rules}},
		"a late ack after the pause":       {lateAck(1, 40), []int{rules}},
		"any other breach":                 {func(e *evidence) { e.violations = []violation{{text: "block-kit"}} }, []int{rules}},
	} {
		e := sound()
		tc.spoil(&e)
		var got, want []string
		for i, each := range checks() {
			if len(each.breaches(newLedger(e))) > 0 {
				got = append(got, each.promise)
			}
			if slices.Contains(tc.fails, i) {
				want = append(want, each.promise)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: broken promises (-want +got):\n%s", name, diff)
		}
	}
}
