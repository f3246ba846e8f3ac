package change_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

var (
	holdTime = time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC)
	heldWeb  = actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "web"}
	fluxHold = actions.Hold{Owner: actions.Target{Kind: "Kustomization", Name: "shop"}}
)

func holdStep(duration time.Duration, was *string) change.Step {
	release := actions.Hold{Release: true, Owner: fluxHold.Owner, Was: was}
	return change.NewStep(actions.Plan{
		Change: actions.Change{Target: heldWeb, Action: fluxHold}, Right: "hold", Inverse: &actions.Change{Target: heldWeb, Action: release},
	}, duration)
}

// contestedScale waits for its asker's yes, with a hold on offer.
func contestedScale(duration time.Duration, to int32) change.Record {
	const warning = "Flux will put it back."
	step := change.NewStep(actions.Plan{
		Change: actions.Change{Target: heldWeb, Action: actions.Scale{To: to}}, Right: "scale",
		Inverse: &actions.Change{Target: heldWeb, Action: actions.Scale{To: 1}}, Hold: &actions.Change{Target: heldWeb, Action: fluxHold},
		Contested: true, Owners: []actions.Owner{{Name: "Flux", Undoes: true, Note: warning}},
	}, duration)
	header := change.Header{ID: "a", Created: holdTime, HoldOffer: change.HoldOffer{Plans: []actions.Plan{holdStep(duration, nil).Plan}}}
	return change.NewConfirming(header, holdTime.Add(time.Minute), step)
}

// heldScale has been confirmed with its hold, and both are written.
func heldScale(t *testing.T, duration time.Duration, to int32) change.Record {
	t.Helper()
	r := contestedScale(duration, to)
	errs := []error{r.HoldFirst(holdTime, []change.Step{holdStep(duration, new("enabled"))}, ""), r.Confirm(holdTime)}
	for i := range r.Steps {
		done := actions.Progress{State: actions.Done}
		errs = append(errs, r.Begin(i, holdTime), r.Land(i, actions.Receipt{At: holdTime}, done), r.Announce(i))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestHoldFirstWorksOnceAndInTime(t *testing.T) {
	t.Parallel()
	holds := []change.Step{holdStep(0, nil)}
	for name, tt := range map[string]struct {
		before change.Transition
		at     time.Time
		want   error
	}{
		"waiting":   {func(*change.Record) error { return nil }, holdTime, nil},
		"too late":  {func(*change.Record) error { return nil }, holdTime.Add(time.Hour), change.ErrExpired},
		"twice":     {func(r *change.Record) error { return r.HoldFirst(holdTime, holds, "") }, holdTime, change.ErrAnswered},
		"confirmed": {func(r *change.Record) error { return r.Confirm(holdTime) }, holdTime, change.ErrAnswered},
		"cancelled": {func(r *change.Record) error { return r.Cancel(holdTime, change.Person{}) }, holdTime, change.ErrAnswered},
		"no offer":  {func(r *change.Record) error { r.HoldOffer = change.HoldOffer{}; return nil }, holdTime, change.ErrAnswered},
	} {
		record := contestedScale(0, 2)
		if err := tt.before(&record); err != nil {
			t.Fatal(name, err)
		}
		steps := len(record.Steps)
		err := record.HoldFirst(tt.at, holds, "")
		switch plan := record.Main().Plan; {
		case !errors.Is(err, tt.want):
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		case err != nil && len(record.Steps) != steps:
			t.Errorf("%s: a refused transition changed the steps", name)
		case err == nil && (record.MainIndex() != 1 || record.State() != change.Confirming || plan.Contested || len(plan.AllWarnings()) > 0):
			t.Errorf("%s: got %+v", name, record.Steps)
		}
	}
}

func TestWhenAHoldIsReleased(t *testing.T) {
	t.Parallel()
	due, someone := holdTime.Add(time.Hour), change.Person{ID: "U1"}
	hurry := func(r *change.Record) error { return r.Hurry(due, someone) }
	keep := func(r *change.Record) error { return r.Keep(due, someone) }
	lapse := func(r *change.Record) error { return r.Lapse(1, due, "") }
	fail := func(i int) change.Transition {
		return func(r *change.Record) error { return r.FailRevert(i, due, 1, "refused", false) }
	}
	for name, tt := range map[string]struct {
		duration time.Duration
		moves    []change.Transition
		// reverts is the step that is put back next, or -1 if the hold stands.
		reverts int
	}{
		"for good":                       {0, nil, -1},
		"timed":                          {time.Hour, nil, 1},
		"after the revert":               {time.Hour, []change.Transition{lapse}, 0},
		"while the revert fails":         {time.Hour, []change.Transition{fail(1)}, 1},
		"kept":                           {time.Hour, []change.Transition{keep}, -1},
		"kept after a hurried revert":    {time.Hour, []change.Transition{hurry, fail(1), keep}, -1},
		"kept while the release refuses": {time.Hour, []change.Transition{lapse, fail(0), keep}, -1},
	} {
		record := heldScale(t, tt.duration, 2)
		for _, move := range tt.moves {
			if err := move(&record); err != nil {
				t.Fatal(name, err)
			}
		}
		data, err := change.Encode(record)
		if err == nil {
			record, err = change.Decode(data)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		want := change.Task{Kind: change.Revert, Step: tt.reverts}
		if tt.reverts < 0 {
			want = change.Task{Kind: change.Remind}
		}
		if got := record.Next(holdTime.Add(30 * 24 * time.Hour)); got != want || !record.MayHold() || record.Over() {
			t.Errorf("%s: next is %+v, want %+v; listed: %t", name, got, want, record.MayHold())
		}
	}
}

func TestUndoLeavesAHoldInPlace(t *testing.T) {
	t.Parallel()
	if inverses := heldScale(t, 0, 2).Inverses(); len(inverses) != 1 || inverses[0].Right() != "scale" {
		t.Errorf("got %+v", inverses)
	}
}

func TestASharedHoldRestoresWhatTheFirstFound(t *testing.T) {
	t.Parallel()
	second := holdStep(time.Hour, nil)
	second.Overlay(change.OwedIn([]change.Record{heldScale(t, time.Hour, 2)}, ""))
	release, _ := second.Plan.Inverse.Action.(actions.Hold)
	if release.Was == nil || *release.Was != "enabled" || len(second.Supersedes)+len(second.Timer.Absorbs) > 0 {
		t.Errorf("got %+v", second)
	}
}

func TestClosedRecordsStillSayWhatIsIdleAndWhatIsCovered(t *testing.T) {
	t.Parallel()
	zero, two := heldScale(t, 0, 0).Summary(), heldScale(t, 0, 2).Summary()
	release := *holdStep(0, nil).Plan.Inverse
	for name, tt := range map[string]struct {
		newestFirst []change.Record
		idle        int
	}{"left at zero": {[]change.Record{zero, two}, 1}, "scaled up since": {[]change.Record{two, zero}, 0}} {
		if got := change.LeftIdle(slices.Values(tt.newestFirst)); len(got) != tt.idle {
			t.Errorf("%s: %d are idle, want %d", name, len(got), tt.idle)
		}
		if got := change.CoveredBy(slices.Values(tt.newestFirst), release, holdTime); len(got) != 1 {
			t.Errorf("%s: %d are covered, want the latest", name, len(got))
		}
	}
}
