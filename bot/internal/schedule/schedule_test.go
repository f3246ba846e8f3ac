package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/internal/jsonkeys"
)

// The fixtures stand for what users have stored. Add another beside them; never change one.
func fixture(t *testing.T, name string) ([]byte, Schedule) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	s, err := Decode(data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return data, s
}

func TestStoredSchedulesAreReadWholeAndHoldEveryKey(t *testing.T) {
	t.Parallel()
	var samples []any
	for _, name := range []string{"every-key-v1", "park-v1"} {
		data, s := fixture(t, name)
		saved, err := Encode(s.In("renamed"))
		var before, after any
		if err = errors.Join(err, json.Unmarshal(data, &before), json.Unmarshal(saved, &after)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("saving %s again changes it:\n%s", name, diff)
		}
		samples = append(samples, s)
	}
	for _, key := range jsonkeys.Unused(samples...) {
		if !strings.HasPrefix(key, "actions.") && !strings.HasPrefix(key, "phrase.") { // The journal's fixtures have those.
			t.Errorf("no file in testdata has %s: add one", key)
		}
	}
}

func TestWhatCannotBeRunIsNotRead(t *testing.T) {
	t.Parallel()
	data, _ := fixture(t, "every-key-v1")
	for old, damage := range map[string]string{
		`"version": 1`: `"version": 2`, "Europe/Berlin": "Mars/Gale", `"from": "08:30"`: `"from": "8"`, "2027-05-30": "2099-05-30",
		`"action": "scale", "values": {"to": 0}`: `"action": "delete", "values": {}`, `"settled"`: `"unsettled"`,
	} {
		if _, err := Decode([]byte(strings.Replace(string(data), old, damage, 1))); err == nil {
			t.Errorf("one with %s is read", damage)
		}
	}
}

func TestTheLifeOfASchedule(t *testing.T) {
	t.Parallel()
	_, s := fixture(t, "park-v1")
	bob, monday := change.Person{ID: "U2"}, s.Timetable.First.Start
	expect := func(what string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("%s gives %v, want %v", what, got, want)
		}
	}
	expect("a skip once the run is due", s.Skip(monday, monday, bob), ErrDue)
	expect("a skip", s.Skip(s.Created, monday, bob), nil)
	expect("a second tap", s.Skip(s.Created, monday, bob), ErrDue)
	if _, due := s.Due(monday.Add(time.Hour)); due {
		t.Error("the skipped run is due")
	}

	runs := 0
	for window, found := s.Next(); found; window, found = s.Next() {
		if s.Settle(window.Start); s.EndsSoon(window.Start) != (s.Timetable.Expires.Sub(window.Start) < renewalTime) {
			t.Errorf("on %s it is wrong about its end", window.Start)
		}
		runs++
	}
	if runs != 13*5-1 || len(s.Skipped) != 0 {
		t.Errorf("it ran %d times, and still has the skips %v", runs, s.Skipped)
	}

	// Renewed some days after it ran out, it does not make up for those.
	now, later := s.Timetable.Expires.Add(3*24*time.Hour), s
	if s.Shown = s.Digest(); s.Spent(now) || !s.Spent(now.Add(renewalTime)) {
		t.Error("it is not kept for just a week")
	}
	later.Creator, later.Settled, later.Timetable = bob, now, s.Timetable.Renewed(now)
	expect("a renewal", s.Renew(later), nil)
	if next, _ := s.Next(); next.Start.Before(now) || s.Creator != bob || s.Timetable.Check() != nil {
		t.Errorf("once renewed it is next due %s, as %s", next.Start, s.Creator)
	}
	expect("a cancellation", s.Cancel(bob), nil)
	expect("a renewal after that", s.Renew(later), ErrOver)
}

func TestTheirNumberIsLimited(t *testing.T) {
	t.Parallel()
	_, wanted := fixture(t, "park-v1")
	others := func(count, people int) (all []Schedule) {
		for i := range count {
			other := wanted
			other.ID, other.Creator.ID, other.Wish.Park = fmt.Sprint(i), fmt.Sprint("U", 1+i%people), &change.Park{Selector: fmt.Sprint("n=", i)}
			all = append(all, other)
		}
		return all
	}
	twin := wanted.In("prod")
	twin.ID, twin.Timetable = "twin", wanted.Timetable.Renewed(wanted.Created.AddDate(0, 0, 9))
	for want, all := range map[string][]Schedule{
		"<nil>": append(others(MaxPersonal-1, 1), wanted), "You have 20": others(MaxPersonal, 1),
		"This cluster has 100": others(MaxInCluster, 10), "That is scheduled already": {twin},
	} {
		if got := fmt.Sprint(CheckRoom(wanted, all)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
