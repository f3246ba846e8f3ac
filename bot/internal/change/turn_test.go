package change

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// This file tries every interleaving of two records that scale one workload from 1. Each is driven as the engine drives it, one request
// at a time, by a replica that may die once, and whose view of the other record is as old as the journal's watch allows.

// stage is how far a replica has come within a task.
type stage int

const (
	unplanned stage = iota
	planned         // has read the count, and is yet to store the record
	idle
	stored  // has stored its turn, and is yet to look for obstacles
	cleared // may send the write
	sent
	revertPlanned
	revertStored
	revertCleared
	revertSent
)

type racer struct {
	To     int32
	Lasts  time.Duration
	Stage  stage
	Record Record
	// Found is the count that it last read, Inverse what it planned its revert from, and Seen the other record as of its last store.
	Found   int32
	Inverse *actions.Change
	Seen    []Record
	Died    bool
	Wrote   bool
}

type race struct {
	Count  int32
	Racers [2]racer
	// Kept is the count that the last write for good left.
	Kept int32
}

// over is after every deadline, and before a change that stands aside is given up.
var over = noon.Add(time.Second)

func (r race) journal() (records []Record) {
	for _, each := range r.Racers {
		if each.Stage >= idle {
			records = append(records, each.Record)
		}
	}
	return records
}

// store moves racer i's record by compare-and-swap, and takes the racer to the next stage.
func (r *race) store(i int, next stage, transition Transition) {
	own := &r.Racers[i]
	own.Record, own.Stage, own.Seen = own.Record.Clone(), next, nil
	if transition(&own.Record) != nil {
		own.Stage = idle
	}
	if own.Stage == stored || own.Stage == revertStored {
		own.Seen = slices.DeleteFunc(r.journal(), func(record Record) bool { return record.ID == own.Record.ID })
	}
}

// write sends a scale, on condition that the count is the one that was read.
func (r *race) write(change actions.Change) bool {
	scale, _ := change.Action.(actions.Scale)
	if r.Count != *scale.From {
		return false
	}
	r.Count = scale.To
	return true
}

// advance makes racer i's next request, and reports whether it has one. With fresh, its watch has delivered all that is stored.
func (r *race) advance(i int, fresh bool) bool {
	own := &r.Racers[i]
	seen := own.Seen
	if fresh {
		seen = r.journal()
	}
	land := func(r *Record) error { return r.Land(0, actions.Receipt{At: noon}, actions.Progress{}) }
	fail := func(r *Record) error { return r.Fail(0, noon, Failure{}) }
	switch own.Stage {
	case unplanned:
		step := NewStep(scale("web", r.Count, own.To), own.Lasts)
		step.Overlay(OwedIn(r.journal(), ""))
		own.Record, own.Stage = New(Header{ID: fmt.Sprint(i), Created: noon}, step), planned
		return r.Count != own.To
	case planned:
		r.store(i, stored, func(*Record) error { return nil })
	case stored:
		if obstacle, found := own.Record.Obstacle(0, seen); found {
			r.store(i, idle, func(r *Record) error { return r.StandAside(0, over, obstacle) })
		} else if rebased := own.Record.Clone(); errors.Is(rebased.Rebase(0, seen), ErrStaleWayBack) {
			r.store(i, idle, fail)
		} else {
			own.Record, own.Stage, own.Seen = rebased, cleared, nil
		}
	case cleared:
		if own.Stage, own.Wrote = sent, r.write(own.Record.Main().Plan.Change); !own.Wrote {
			r.store(i, idle, fail)
		} else if own.Lasts == 0 {
			r.Kept = own.To
		}
	case sent:
		r.store(i, idle, land)
	case idle:
		return r.startTask(i, land, fail)
	default:
		r.advanceRevert(i, seen)
	}
	return true
}

func (r *race) startTask(i int, land, fail Transition) bool {
	own, other := &r.Racers[i], &r.Racers[1-i]
	if resumed := own.Record.Clone(); resumed.Resume(noon, r.journal()) == nil {
		own.Record = resumed
		return true
	}
	switch step := own.Record.Main(); own.Record.Next(over).Kind {
	case Begin:
		r.store(i, stored, func(r *Record) error { return r.Begin(0, noon) })
	case Write:
		if r.Count == own.To && !own.Record.WrittenByAnother(0, slices.Values(r.journal())) {
			r.store(i, idle, land)
		} else {
			r.store(i, idle, fail)
		}
	case HandOver:
		told, taken := other.Record.Clone(), step.Plan.Change.Fields()
		if len(step.Timer.Absorbs) > 0 && told.Merge(0, taken, noon) == nil || len(step.Supersedes) > 0 &&
			told.Supersede(0, taken, noon, bob) == nil {
			other.Record = told
		} else {
			r.store(i, idle, func(r *Record) error { return r.HandOver(0) })
		}
	case Announce:
		r.store(i, idle, func(r *Record) error { return r.Announce(0) })
	case Revert:
		own.Found, own.Inverse, own.Stage = r.Count, step.Plan.Inverse, revertPlanned
	default:
		return false
	}
	return true
}

func (r *race) advanceRevert(i int, seen []Record) {
	own := &r.Racers[i]
	back, _ := own.Inverse.Action.(actions.Scale)
	var write *actions.Plan
	if own.Found == *back.From && own.Found != back.To {
		write = &actions.Plan{Change: *own.Inverse}
	}
	land := func(r *Record) error { return r.LandRevert(0, actions.Receipt{At: over}, actions.Progress{}) }
	leave := func(r *Record) error { return r.Leave(0, over, "") }
	lapse := func(r *Record) error { return r.Lapse(0, over, "") }
	switch own.Stage {
	case revertPlanned:
		r.store(i, revertStored, func(r *Record) error { return r.BeginRevert(0, over, *own.Inverse, write) })
	case revertStored:
		switch obstacle, found := own.Record.Obstacle(0, seen); {
		case found:
			r.store(i, idle, func(r *Record) error { return r.StandAside(0, over, obstacle) })
		case own.Record.Timer().State != Reverting:
			own.Stage = idle
		case write != nil:
			own.Stage, own.Seen = revertCleared, nil
		case own.Found != back.To:
			r.store(i, idle, leave)
		case own.Record.Timer().MayHaveReverted():
			r.store(i, idle, land)
		default:
			r.store(i, idle, lapse)
		}
	case revertCleared:
		switch own.Stage = revertSent; {
		case r.write(*own.Inverse):
		case r.Count == back.To:
			r.store(i, idle, lapse)
		default:
			r.store(i, idle, leave)
		}
	default:
		r.store(i, idle, land)
	}
}

// next returns every state that one request, or one death, leads to.
func (r race) next() (states []race) {
	for i, racer := range r.Racers {
		for _, fresh := range []bool{false, true} {
			if moved := r; moved.advance(i, fresh) {
				states = append(states, moved)
			}
		}
		if died := r; racer.Stage > idle && !racer.Died {
			died.Racers[i].Stage, died.Racers[i].Seen, died.Racers[i].Died = idle, nil, true
			states = append(states, died)
		}
	}
	return states
}

// fault says what is wrong with a state in which nothing more can happen.
func (r race) fault() string {
	for _, racer := range r.Racers {
		if racer.Stage < idle {
			continue
		}
		switch step := racer.Record.Main(); {
		case racer.Record.StandsAside() || racer.Record.Unfinished() || racer.Record.InForce():
			return "a record is stuck"
		case step.Timer.State == Left:
			return "a timer blames someone"
		case racer.Wrote != (step.State == Applied) && !r.isAmbiguous():
			return "a record is wrong about its write"
		}
	}
	if r.Count != r.Kept && (!r.isAmbiguous() || r.Racers[0].Lasts == r.Racers[1].Lasts) {
		return fmt.Sprintf("the count ends at %d, not %d", r.Count, r.Kept)
	}
	return ""
}

// isAmbiguous reports whether a replica died while two records meant to write the same count. Nothing then tells whose write it was,
// and the first to be read back takes it. The same goes for a change to 1 and the other's revert.
func (r race) isAmbiguous() bool {
	a, b := r.Racers[0], r.Racers[1]
	return (b.To == a.To || b.To == 1) && (a.Died || b.Died)
}

func TestEveryInterleavingOfTwoRecordsEndsRight(t *testing.T) {
	t.Parallel()
	const timed = time.Millisecond
	for _, racers := range [][2]racer{
		{{To: 2, Lasts: timed}, {To: 3, Lasts: timed}},
		{{To: 2, Lasts: timed}, {To: 3}},
		{{To: 2}, {To: 3, Lasts: timed}},
		{{To: 2, Lasts: timed}, {To: 1, Lasts: timed}},
		{{To: 2, Lasts: timed}, {To: 2, Lasts: timed}},
		{{To: 2, Lasts: timed}, {To: 2}},
	} {
		type visit struct {
			state race
			from  *visit
		}
		ends, visited := 0, map[string]bool{}
		for queue := []*visit{{state: race{Count: 1, Kept: 1, Racers: racers}}}; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			following := at.state.next()
			for _, state := range following {
				if key := state.String(); !visited[key] {
					visited[key], queue = true, append(queue, &visit{state, at})
				}
			}
			if len(following) > 0 {
				continue
			}
			if ends++; at.state.fault() != "" {
				var path []string
				for step := at; step != nil; step = step.from {
					path = append(path, step.state.String())
				}
				slices.Reverse(path)
				t.Fatalf("%s, after:\n%s", at.state.fault(), path)
			}
		}
		if t.Logf("%d states, %d ends", len(visited), ends); ends < 2 {
			t.Errorf("the race has %d ends", ends)
		}
	}
}

// String has all that tells one state from another.
func (r race) String() string {
	back := func(inverse *actions.Change) any {
		if inverse == nil {
			return nil
		}
		scale, _ := inverse.Action.(actions.Scale)
		return [2]int32{*scale.From, scale.To}
	}
	text := fmt.Sprint("count ", r.Count, ", kept ", r.Kept)
	for _, racer := range r.Racers {
		text += fmt.Sprintln("\n  to", racer.To, "for", racer.Lasts, "stage", racer.Stage, "died", racer.Died, "wrote", racer.Wrote)
		if racer.Stage >= revertPlanned {
			text += fmt.Sprintln("    found", racer.Found, "for", back(racer.Inverse))
		}
		for _, record := range append([]Record{racer.Record}, racer.Seen...) {
			for _, step := range record.Steps {
				text += fmt.Sprintln("   ", record.ID, step.State, step.Timer.State, back(&step.Plan.Change), back(step.Plan.Inverse),
					len(step.Timer.Absorbs), len(step.Supersedes), step.HandedOver, step.WaitsFor != nil, step.Timer.Revert != nil,
					step.Timer.InDoubt, step.Announced.Equal(step.Receipt.At))
			}
		}
	}
	return text
}
