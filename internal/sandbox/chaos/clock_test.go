package chaos

import (
	"fmt"
	"time"
)

// scheduleScale asks for a timed scale in a few seconds, of a workload that nobody else changes.
func (t *turn) scheduleScale() {
	f, start := t.lent[t.dice.IntN(2)], t.soon()
	q := t.ask(edit{f, "", t.value(f)}, true)
	t.send(q, fmt.Sprintf("scale %s %s at %s", f.name, q.to, start.UTC().Format(time.TimeOnly+" UTC")), false)
	t.confirmLast(1, "Please confirm", start)
}

// park stops the desk's two labelled workloads, at once or in a few seconds.
func (t *turn) park() {
	command, start := fmt.Sprintf("park %s -l lot=%s", t.open.Name, t.parked[0].name), time.Time{}
	if t.chance(50) {
		start = t.soon()
		command += start.UTC().Format(" at " + time.TimeOnly + " UTC")
	}
	t.ask(edit{t.parked[1], "", "0"}, true)
	t.send(t.ask(edit{t.parked[0], "", "0"}, true), command, false)
	t.confirmLast(2, "Please confirm", start)
}

// soon is a start for a schedule. One that has passed when the bot reads it means tomorrow, and is judged as that.
func (t *turn) soon() time.Time {
	t.seconds = 4 + t.dice.IntN(4)
	return time.Now().Add(time.Duration(3+t.dice.IntN(3)) * time.Second).Truncate(time.Second)
}
