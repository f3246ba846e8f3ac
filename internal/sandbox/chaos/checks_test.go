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

func staleCopyWith(released string) func(*evidence) {
	return func(e *evidence) {
		lostReply("In progress", "Scale web 3 → 5")(e)
		e.released = []string{released}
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

func stuckWithRichText(e *evidence) {
	stuck(e)
	e.messages[0].richText = true
}

func unwatchedByReleased(e *evidence) {
	e.released, e.messages[0].status = []string{"b"}, "No longer watching"
	e.messages[0].text += ": it does not allow Deckhand to list"
}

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
	e.records, e.writes = append(e.records, hold), append(e.writes, write{webHold("true", "false"), true, 32, second(32)})
}

func held(e *evidence) { later(e, edit{field{"home", "shop", "git", keyHold}, "false", "true"}, 50) }

// frozen puts Bob's scale in a freeze that began so many seconds earlier.
func frozen(e *evidence, seconds int64) {
	e.records = append(e.records, record{
		id: "freeze", heads: true, plan: edit{field: field{"home", "shop", "", keyFreeze}},
		versions: []version{{revision: 59 - seconds, at: second(59 - seconds), state: "applied", timer: "armed"}},
	})
	later(e, web("3", "4"), 60)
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
		copies
	)
	for name, tc := range map[string]struct {
		spoil func(*evidence)
		fails []int
	}{
		"nothing wrong": {func(*evidence) {}, nil},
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
		"nobody said yes":              {func(e *evidence) { e.requests[0].cleared = time.Time{} }, []int{authorised}},
		"the yes came after":           {func(e *evidence) { e.requests[0].cleared = second(3) }, []int{authorised}},
		"someone else asked":           {func(e *evidence) { e.requests[0].person = "bob" }, []int{authorised}},
		"an untimed change":            {func(e *evidence) { e.requests[0].timed = false }, []int{authorised}},
		"the record came after":        {func(e *evidence) { e.records[0].versions[0].revision = 3 }, []int{recorded, cards}},
		"a change overwrites":          {func(e *evidence) { e.writes[0].from = "9" }, []int{overwrite}},
		"a revert overwrites":          {func(e *evidence) { e.writes[1].from = "9" }, []int{overwrite}},
		"no revert":                    {func(e *evidence) { e.writes = e.writes[:1] }, []int{timed, cards}},
		"left in silence":              {leftAlone, []int{timed}},
		"left aloud":                   {func(e *evidence) { leftAlone(e); tell(e, "I left it as I found it") }, nil},
		"superseded in silence":        {superseded, []int{timed}},
		"superseded aloud":             {func(e *evidence) { superseded(e); tell(e, "a later change has superseded it") }, nil},
		"a card is stuck":              {stuck, []int{cards}},
		"a card denies a write":        {func(e *evidence) { e.messages[0].status = "Not done" }, []int{cards}},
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

		"a copy that still asks":        {lostReply("Please confirm", "Scale web 3 → 5"), []int{copies}},
		"a copy with a button":          {lostReply("", "@alice asked: Scale web 3 → 5\n[Confirm]"), []int{copies}},
		"a copy of nothing":             {lostReply("", "@alice asked: Scale cart 3 → 5"), []int{copies}},
		"a copy by the released binary": {staleCopyWith("a"), nil},
		"a copy that it did not post":   {staleCopyWith("b"), []int{copies}},

		"taken from the living": {func(e *evidence) { e.deaths = nil }, []int{theft}},
		"taken from the paused": {func(e *evidence) { e.deaths, e.pauses = nil, map[string][]span{"a": {{second(5), second(26)}}} }, nil},

		"a revert over the same value":       {awayAndBack, []int{equal}},
		"the same, by the released binary":   {func(e *evidence) { awayAndBack(e); e.released = []string{"b"} }, nil},
		"the same, set by a colleague":       {func(e *evidence) { colleagueAwayAndBack(e); neverDies(e) }, []int{equal}},
		"the same, while nobody could watch": {colleagueAwayAndBack, nil},

		"a stuck card with rich text":         {stuckWithRichText, []int{cards}},
		"the same, of the released binary":    {func(e *evidence) { stuckWithRichText(e); e.released = []string{"b"} }, nil},
		"any other stuck card of that one":    {func(e *evidence) { stuck(e); e.released = []string{"b"} }, []int{cards}},
		"slow after a clock that was ahead":   {slowAfterSkew, []int{takeover}},
		"slow so, for the released binary":    {func(e *evidence) { slowAfterSkew(e); e.released = []string{"b"} }, nil},
		"slow with true clocks, for that one": {func(e *evidence) { e.deaths["a"], e.released = second(-11), []string{"b"} }, []int{takeover}},

		"given up by the released binary": {unwatchedByReleased, nil},
		"given up so, but never made":     {func(e *evidence) { unwatchedByReleased(e); e.writes = nil }, []int{cards}},

		"a revert sent again":            {revertedTwice, []int{twice}},
		"sent so by the released binary": {func(e *evidence) { revertedTwice(e); e.released = []string{"b"} }, nil},

		"a hold that nobody asked for": {bringsHold, []int{authorised}},
		"a hold that was in force": {func(e *evidence) {
			bringsHold(e)
			e.writes = slices.Insert(e.writes, 0, write{webHold("false", "true"), false, 0, second(-1)})
		}, nil},

		"an unlisted hold":          {held, []int{hold}},
		"a listed hold":             {func(e *evidence) { held(e); e.listed = "Scale git\nbob\nI hold Flux off" }, nil},
		"listed, but not as a hold": {func(e *evidence) { held(e); e.listed = "Scale git\nbob\nHold web\nbob\nI hold Flux off" }, []int{hold}},
		"a change in a freeze":      {func(e *evidence) { frozen(e, 3) }, []int{freeze}},
		"a freeze that only began":  {func(e *evidence) { frozen(e, 1) }, nil},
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
