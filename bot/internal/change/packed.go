package change

import (
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// Packed is a record in a form that can be kept by the thousand. A [Record] takes over 2 KB however little it says, since it has room for
// everything. This has room for what most records say, and for the rest only where there is any. It loses nothing, and is never changed.
type Packed struct {
	ID, Revision string
	Created      time.Time
	Asker        Person
	Closed       bool
	// WroteNothing is [Record.WroteNothing].
	WroteNothing bool

	reason, replica          string
	channel, thread, message string
	expires                  time.Time
	trail                    []Entry
	posted                   int
	rest                     *Header
	steps                    []packedStep
}

type packedStep struct {
	target               actions.Target
	verb                 string
	edits                []actions.Edit
	right                actions.Right
	inverse              *actions.Change
	state                State
	progress             actions.State
	followed             bool
	written              time.Time
	generation           int64
	template             string
	announced, verdictAt time.Time
	timer                *Timer
	rest                 *Step
}

// Pack returns the record packed. The two share their slices, apart from the steps.
func Pack(record Record) *Packed {
	p := &Packed{Revision: record.Revision, WroteNothing: record.WroteNothing(), steps: make([]packedStep, len(record.Steps))}
	p.swap(&record.Header)
	p.rest = unlessZero(record.Header)
	for i, step := range record.Steps {
		packed := &p.steps[i]
		packed.swap(&step)
		packed.timer, step.Timer = unlessZero(step.Timer), Timer{}
		packed.rest = unlessZero(step)
	}
	return p
}

// Record returns the record that was packed.
func (p *Packed) Record() Record { return p.unpack(nil) }

// Unpack returns the record of each.
func Unpack(packed []*Packed) []Record {
	records := slices.Grow([]Record(nil), len(packed))
	for _, each := range packed {
		records = append(records, each.Record())
	}
	return records
}

// Each yields the record of each. They use the same room for their steps, so clone one to keep it.
func Each(packed []*Packed) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		var record Record
		for _, each := range packed {
			if record = each.unpack(record.Steps); !yield(record) {
				return
			}
		}
	}
}

// Select returns those whose records pass the filter, which gets them as from [Each]. It changes the slice.
func Select(packed []*Packed, keep func(Record) bool) []*Packed {
	var steps []Step
	return slices.DeleteFunc(packed, func(each *Packed) bool {
		record := each.unpack(steps)
		steps = record.Steps
		return !keep(record)
	})
}

// unpack reuses the room of steps.
func (p *Packed) unpack(steps []Step) Record {
	record := Record{Revision: p.Revision, Steps: slices.Grow(steps[:0], len(p.steps))[:len(p.steps)]}
	setFrom(&record.Header, p.rest)
	spent := *p
	spent.swap(&record.Header)
	for i, packed := range p.steps {
		step := &record.Steps[i]
		setFrom(step, packed.rest)
		setFrom(&step.Timer, packed.timer)
		packed.swap(step)
	}
	return record
}

// swap exchanges the fields that both have. One side has them empty, so it serves to pack and to unpack.
func (p *Packed) swap(header *Header) {
	swap(&p.ID, &header.ID)
	swap(&p.Created, &header.Created)
	swap(&p.Asker, &header.Asker)
	swap(&p.Closed, &header.Closed)
	swap(&p.reason, &header.Reason)
	swap(&p.replica, &header.Replica)
	swap(&p.channel, &header.Card.Channel)
	swap(&p.thread, &header.Card.Thread)
	swap(&p.message, &header.Card.Message)
	swap(&p.expires, &header.Expires)
	swap(&p.trail, &header.Trail)
	swap(&p.posted, &header.Posted)
}

func (p *packedStep) swap(step *Step) {
	swap(&p.target, &step.Plan.Change.Target)
	swap(&p.verb, &step.Plan.Verb)
	swap(&p.edits, &step.Plan.Edits)
	swap(&p.right, &step.Plan.Right)
	swap(&p.inverse, &step.Plan.Inverse)
	swap(&p.state, &step.State)
	swap(&p.progress, &step.Progress.State)
	swap(&p.followed, &step.Followed)
	swap(&p.written, &step.Receipt.At)
	swap(&p.generation, &step.Receipt.Generation)
	swap(&p.template, &step.Receipt.Template)
	swap(&p.announced, &step.Announced)
	swap(&p.verdictAt, &step.VerdictAt)
}

func swap[T any](a, b *T) { *a, *b = *b, *a }

func unlessZero[T any](value T) *T {
	if reflect.ValueOf(&value).Elem().IsZero() {
		return nil
	}
	return new(value)
}

// setFrom undoes unlessZero.
func setFrom[T any](to, from *T) {
	if from == nil {
		from = new(T)
	}
	*to = *from
}
