package intake_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
)

func (w *world) expectRefusal(request intake.Request, want string) {
	w.t.Helper()
	before := len(w.records)
	if _, err := w.intake.Submit(w.t.Context(), request); !strings.Contains(fmt.Sprint(err), want) || len(w.records) != before {
		w.t.Errorf("got %v and %d new records, want %q and none", err, len(w.records)-before, want)
	}
}

func TestAChangeWaitsForWhoeverHasToAgree(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		user  string
		to    int32
		state change.State
		wait  time.Duration
	}{
		"nobody":                    {alice, 5, change.Applied, 0},
		"the asker, for a warning":  {alice, 0, change.Confirming, time.Minute},
		"an approver":               {bob, 5, change.Approving, time.Hour},
		"the asker before approval": {bob, 0, change.Confirming, time.Minute},
	} {
		w := newWorld(t)
		record := w.submit(w.request(test.user, scale("web", test.to)))
		if record.State() != test.state || test.wait > 0 && !record.Expires.Equal(noon.Add(test.wait)) {
			t.Errorf("%s: it is %s until %s", name, record.State(), record.Expires)
		}
		if record.Asker.ID != test.user || record.Card.Channel != ops || len(w.audited) != 1 {
			t.Errorf("%s: it is recorded as %+v, and audited as %q", name, record.Header, w.audited)
		}
	}
}

func TestWhatIsRefusedLeavesNoRecord(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.expectRefusal(w.request(alice, scale("web", 9)), "ceiling of 8")
	w.expectRefusal(w.request(alice, scale("web", 2)), "already at 2")
	w.submit(w.request(bob, intake.Freeze{Namespace: "shop"}))
	plans := w.plans
	w.expectRefusal(w.request(alice, scale("web", 3)), "shop is frozen")
	if w.plans != plans {
		t.Error("a change that may not be asked for was planned")
	}
}

func TestOneKeyMakesOneChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	tap := w.request(alice, scale("web", 5))
	tap.Key = "button"
	w.failWrites = true
	if first := w.submit(tap); first.State() != change.Failed {
		t.Fatalf("the first attempt is %s", first.State())
	}
	w.failWrites = false
	w.expectRefusal(tap, intake.ErrRedelivered.Error())
	tap.Origin.Delivery = "second tap"
	if second := w.submit(tap); second.State() != change.Applied {
		t.Fatalf("a tap after one that wrote nothing is %s", second.State())
	}
	tap.Origin.Delivery = "third tap"
	w.expectRefusal(tap, "already asked for") // it finds nothing to write
	w.replicas["web"], w.records = 2, w.records[:1]
	w.expectRefusal(tap, "already asked for") // it does, and the attempt that failed has been pruned
}

func TestAFullJournalStillTakesAWayBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.full = true
	request := w.request(alice, scale("web", 5))
	w.expectRefusal(request, "full")
	request.GoesBack = true
	w.submit(request)
}

func TestAnAgreementCoversOnlyWhatWasPinned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	request := w.request(alice, intake.One{Change: actions.Change{Target: workload("web"), Action: actions.Restart{}}})
	preview, err := w.intake.Preview(t.Context(), request)
	if err != nil || len(w.records) > 0 {
		t.Fatalf("the preview gives %v and %d records", err, len(w.records))
	}
	request.Agreed, request.Elsewhere = preview.Pins(), []string{"prod"}
	w.strategy = "Recreate"
	w.expectRefusal(request, "Things have changed")
	w.strategy = ""
	record := w.submit(request)
	if record.State() != change.Applied || len(record.Elsewhere.Unanswered) != 1 {
		t.Errorf("it is %s, with %+v", record.State(), record.Elsewhere)
	}
}

func TestAStepperAsksBeforeItEndsATimer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	timed := w.request(alice, scale("web", 4))
	timed.Terms.For = time.Hour
	w.submit(timed)
	for name, want := range map[string]change.State{"web": change.Confirming, "cart": change.Applied} {
		if got := w.submit(w.request(alice, intake.Stepper{Change: scale(name, 5).Change})).State(); got != want {
			t.Errorf("a tap on %s is %s, want %s", name, got, want)
		}
	}
}

func TestOnlyAQuestionsOwnOfferClosesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	question := w.submit(w.request(alice, scale("web", 0))) // it offers to scale cart instead
	for _, test := range []struct {
		name string
		want change.State
	}{{"mail", change.Confirming}, {"cart", change.Cancelled}} {
		request := w.request(alice, scale(test.name, 3))
		request.Terms.Replaces = question.ID
		w.submit(request)
		if got, _ := w.Known(question.ID); got.State() != test.want {
			t.Errorf("after a change of %s, the question is %s", test.name, got.State())
		}
	}
}

func TestAGroupIsUndoneAsFarAsItCanBe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	request := w.request(alice, intake.Group{
		Verb: command.Scale, Group: command.Group{Names: []string{"web", "cart", "mail"}, Percent: 200},
		Targets: []actions.Target{workload("web"), workload("cart"), workload("mail")},
	})
	preview, err := w.intake.Preview(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	request.Agreed = preview.Pins()
	group := w.submit(request)
	w.replicas["cart"] = 7
	undo := w.submit(w.request(alice, intake.Undo{Record: group}))
	if got := fmt.Sprint(w.replicas); got != "map[cart:7 mail:2 web:2]" || len(undo.Left) != 1 || undo.Left[0].Name != "cart" {
		t.Errorf("the undo leaves %s, and names %+v", got, undo.Left)
	}
	if _, err := w.intake.Submit(t.Context(), w.request(alice, intake.Undo{Record: undo})); !errors.Is(err, intake.ErrNothingToUndo) {
		t.Errorf("to undo the undo gives %v", err)
	}
}

func TestATimerThatOutlastsTheBotsAccessAsksFirst(t *testing.T) {
	t.Parallel()
	for lasts, want := range map[time.Duration]change.State{time.Hour: change.Applied, 23 * time.Hour: change.Confirming} {
		w := newWorld(t) // its access ends in a day, and a change can wait an hour and a minute
		request := w.request(alice, scale("web", 4))
		request.Terms.For = lasts
		if got := w.submit(request).State(); got != want {
			t.Errorf("a change for %s is %s, want %s", lasts, got, want)
		}
	}
}
