package watch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

var (
	well     = health.Verdict{Level: health.OK}
	crashing = health.Verdict{Level: health.Broken, Code: health.CrashLoop}
	rolling  = health.Verdict{Level: health.Progressing, Code: health.RollingOut}
	capped   = health.Verdict{Level: health.Limited, Code: health.AtMaximum}
	unknown  = health.Verdict{Level: health.Unknown, Code: health.Away}
)

// world is a channel that watches everything, with a lookout that posts at once.
type world struct {
	t       *testing.T
	now     time.Time
	board   Board
	seen    map[types.UID]Sighting
	since   map[types.UID]time.Time
	deploys []Deploy
	// posts counts the messages at the top of the channel, and notices lists those in threads.
	posts   int
	notices []Notice
}

func newWorld(t *testing.T) *world {
	return &world{t: t, now: time.Unix(1e9, 0), seen: map[types.UID]Sighting{}, since: map[types.UID]time.Time{}}
}

func (w *world) set(name string, verdict health.Verdict) {
	uid := types.UID(name)
	seen := w.seen[uid]
	if seen.Verdict != verdict {
		w.since[uid] = w.now
	}
	seen.Target, seen.Verdict, seen.Settled = actions.Target{Namespace: "shop", Name: name, UID: uid}, verdict, verdict != rolling
	w.seen[uid] = seen
}

// deploy gives a workload a new revision, which is rolling out. With a card, the channel has asked to hear of that.
func (w *world) deploy(name string, card bool, awaited ...Awaiter) {
	w.set(name, rolling)
	seen := w.seen[types.UID(name)]
	seen.Revision += "+"
	if w.seen[types.UID(name)] = seen; card {
		w.deploys = []Deploy{{Target: seen.Target, Revision: seen.Revision, At: w.now, Awaited: awaited}}
	}
}

// pass lets time go by in small steps. At each, the board must have nothing more to say when it is given the same news again.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(max(time.Second, d/20)) {
		news := News{Now: w.now, Sightings: w.seen, Deploys: w.deploys}
		for _, uid := range slices.Sorted(maps.Keys(w.seen)) {
			if wait, serious := Patience(w.seen[uid].Verdict); serious && w.now.Sub(w.since[uid]) >= wait {
				news.Alarms = append(news.Alarms, Alarm{Sighting: w.seen[uid], Began: w.since[uid], Ripe: w.since[uid].Add(wait)})
			}
		}
		w.board.Advance(news)
		again := w.board.Clone()
		if again.Advance(news); !reflect.DeepEqual(again, w.board) {
			w.t.Fatalf("the same news changed\n%+v\nto\n%+v", w.board, again)
		}
		for i := range w.board.Cards {
			if c := &w.board.Cards[i]; c.TakeTurn(w.now, "a") {
				w.posts, c.Message = w.posts+1, "posted"
			}
			w.notices, w.board.Cards[i].Owed = append(w.notices, w.board.Cards[i].Owed...), nil
		}
	}
	w.deploys = nil
}

// become sets a verdict, and lets it stand for long enough to be told.
func (w *world) become(name string, verdict health.Verdict) {
	w.set(name, verdict)
	w.pass(5 * time.Second)
}

func (w *world) live() (names []string) {
	for _, c := range w.board.Cards {
		for _, t := range c.Lasting() {
			names = append(names, t.Target.Name)
		}
	}
	return names
}

func TestWhatIsWorthAMessage(t *testing.T) {
	t.Parallel()
	asker := Awaiter{Watch: "w", User: "U1"}
	for name, test := range map[string]struct {
		story   func(*world)
		posts   int
		notices []Notice
		live    string
	}{
		"a sound deploy": {story: func(w *world) { w.deploy("web", false); w.pass(time.Hour); w.become("web", well) }},
		"one crash":      {story: func(w *world) { w.become("web", health.Verdict{Level: health.Limited, Code: health.Crashed}) }},
		"a slow start": {story: func(w *world) {
			w.set("web", health.Verdict{Level: health.Broken, Code: health.NotReady})
			w.pass(90 * time.Second)
			w.become("web", well)
		}},
		"an autoscaler that has no metric for a minute": {story: func(w *world) {
			w.set("web", health.Verdict{Level: health.Limited, Code: health.AutoscalerFailing})
			w.pass(time.Minute)
		}},
		"a crash loop for a day": {story: func(w *world) { w.set("web", crashing); w.pass(24 * time.Hour) }, posts: 1, live: "web"},
		"an outage ends nothing": {story: func(w *world) { w.become("web", crashing); w.become("web", unknown) }, posts: 1, live: "web"},
		"a fix on its way":       {story: func(w *world) { w.become("web", crashing); w.become("web", rolling) }, posts: 1, live: "web"},
		"flapping": {story: func(w *world) {
			for range 10 {
				w.become("web", crashing)
				w.become("web", well)
			}
		}, posts: 1, notices: []Notice{BrokenAgain}},
		"the same trouble an hour later": {story: func(w *world) {
			w.become("web", crashing)
			w.set("web", well)
			w.pass(time.Hour)
			w.become("web", crashing)
		}, posts: 2, live: "web"},
		"a second bad deploy": {story: func(w *world) {
			w.become("web", crashing)
			w.become("web", well)
			w.deploy("web", false)
			w.become("web", crashing)
		}, posts: 2, live: "web"},
		"a second bad deploy under a mute, which ends": {story: func(w *world) {
			w.become("web", crashing)
			w.board.Cards[0].Mute(w.now, change.Person{ID: "U1"})
			w.set("web", well)
			w.pass(30 * time.Minute)
			w.deploy("web", false)
			w.set("web", crashing)
			w.pass(time.Hour)
		}, posts: 1, notices: []Notice{StillBroken}, live: "web"},
		"a crash loop behind an old card of its autoscaler": {story: func(w *world) {
			w.set("web", capped)
			w.pass(time.Hour)
			w.become("web", crashing)
			w.become("web", capped)
		}, posts: 2, live: "web"},
		"a hundred, one after another": {story: func(w *world) {
			for i := range 100 {
				w.become(fmt.Sprint("web-", i), crashing)
			}
			for i := range 99 {
				w.set(fmt.Sprint("web-", i), well)
			}
			w.pass(time.Second)
		}, posts: 3, live: "web-99"},
		"the next deploy lands": {
			story: func(w *world) { w.deploy("web", true, asker); w.pass(time.Minute); w.become("web", well) },
			posts: 1, notices: []Notice{DeployEnded},
		},
		"the next deploy lands, and then crashes": {story: func(w *world) {
			w.deploy("web", true, asker)
			w.become("web", well)
			w.become("web", crashing)
		}, posts: 1, notices: []Notice{DeployEnded, DeployFailed}, live: "web"},
		"a deploy fails, and is rolled back": {story: func(w *world) {
			w.deploy("web", true, asker)
			w.become("web", crashing)
			w.deploy("web", false)
			w.become("web", well)
		}, posts: 1, notices: []Notice{DeployFailed}},
	} {
		w := newWorld(t)
		test.story(w)
		if live := strings.Join(w.live(), " "); w.posts != test.posts || !slices.Equal(w.notices, test.notices) || live != test.live {
			t.Errorf("%s: got %d posts, the notices %v and live troubles of %q; want %d, %v and %q",
				name, w.posts, w.notices, live, test.posts, test.notices, test.live)
		}
	}
}

// Whatever has happened, each workload that crashes is on exactly one live card, no other is on any, and the board ends empty.
func TestEachTroubleIsOnOneCard(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		w, dice := newWorld(t), rand.New(rand.NewPCG(seed, 1))
		names := strings.Fields("a b c d e f")
		for range 60 {
			switch name := names[dice.IntN(len(names))]; dice.IntN(6) {
			case 0:
				w.deploy(name, dice.IntN(2) == 0)
			case 1:
				if cards := w.board.Cards; len(cards) > 0 {
					cards[dice.IntN(len(cards))].Mute(w.now, change.Person{ID: "U1"})
				}
			default:
				w.set(name, []health.Verdict{well, well, crashing, crashing, unknown}[dice.IntN(5)])
			}
			w.pass([]time.Duration{time.Second, 5 * time.Second, 20 * time.Minute}[dice.IntN(3)])
		}
		var broken []string
		for _, name := range names {
			if w.set(name, well); dice.IntN(2) == 0 {
				w.set(name, crashing)
				broken = append(broken, name)
			}
		}
		w.pass(5 * time.Second)
		if live := slices.Sorted(slices.Values(w.live())); !slices.Equal(live, broken) {
			t.Errorf("seed %d: %v crash, and the live cards have %v", seed, broken, live)
		}
		for _, name := range names {
			w.set(name, well)
		}
		if w.pass(2 * time.Hour); len(w.board.Cards) > 0 {
			t.Errorf("seed %d: the board keeps %+v", seed, w.board.Cards)
		}
	}
}

func TestOneReplicaPostsACard(t *testing.T) {
	t.Parallel()
	var card Card
	now := time.Unix(1e9, 0)
	if !card.TakeTurn(now, "a") || card.TakeTurn(now.Add(time.Second), "b") || !card.TakeTurn(now.Add(time.Minute), "b") {
		t.Error("a claim must keep others out, until it is old")
	}
	if card.Message = "1.1"; card.TakeTurn(now.Add(time.Hour), "a") {
		t.Error("a card that has a message is posted again")
	}
}
