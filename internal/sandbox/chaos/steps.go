package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A step that has no heading of its own is judged by what its card says of it: a hold by its line, a member of a group by its row, and
// an eviction by the drain's count.

func (l *ledger) faultOfHoldLine(r *record, card *message, f facts) string {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(each string) bool { return strings.Contains(card.text, each) })
	}
	holds := !f.written || f.superseded && says(hedge)
	switch {
	case says("I hold "):
		holds = l.valueOf(r.plan.field) == "true"
	case says("released the hold on", "was gone when its time ended", "I no longer hold"):
		holds = f.made && l.writtenSince(f.since, r.plan.field, "false")
	case says("I left the hold on"):
		holds = f.made && !f.reverted
	case says("about to release", "cannot release"):
		return unfinished
	}
	if !holds {
		return "the audit log contradicts what its card says of its hold"
	}
	return ""
}

func (l *ledger) faultAmongSteps(r *record, card *message, f facts) string {
	switch {
	case slices.Contains([]string{"Not done", "Cancelled", "Denied", "Expired"}, card.status):
		return l.faultOfClaim(r, *card, f)
	case r.plan.key != keyReplicas:
		return l.faultOfDrain(r, card, f)
	}
	claim, found := rowOf(r, card)
	if !found {
		return "its card has no row for it"
	}
	if fault := l.faultOfClaim(r, claim, f); fault != "" || !r.heads {
		return fault
	}
	return l.faultOfHeading(r, card)
}

// stepsOf returns the steps of a record.
func (l *ledger) stepsOf(id string) (steps []*record) {
	for i := range l.records {
		if l.records[i].id == id {
			steps = append(steps, &l.records[i])
		}
	}
	return steps
}

// rowOf reads a member's row as if it were a card.
func rowOf(r *record, card *message) (claim message, found bool) {
	row := regexp.MustCompile(`(?m)^(\S+) Scale ` + regexp.QuoteMeta(r.plan.name) + ` \d+ → (\d+): (.*)$`).FindStringSubmatch(card.text)
	if row == nil {
		return message{}, false
	}
	mark, to, detail := row[1], row[2], row[3]
	claim = message{text: detail, status: map[string]string{"✅": "Done", "◻️": "Replaced", "⚠️": "Overridden"}[mark]}
	switch {
	case strings.HasPrefix(detail, "put back,"):
		if claim.status != "" {
			claim.status = "Put back"
		}
		return claim, to == r.last().back
	case strings.HasPrefix(detail, "not done"):
		claim.status = "Not done"
	case strings.HasPrefix(detail, "left as found"):
		claim.status = "Not put back"
	case strings.Contains(detail, "nothing to write"):
		claim.status = "Ended"
	}
	return claim, to == r.plan.to
}

// faultOfHeading compares a group's heading with its rows.
func (l *ledger) faultOfHeading(head *record, card *message) string {
	rows, members := map[string]int{}, l.stepsOf(head.id)
	for _, member := range members {
		claim, _ := rowOf(member, card)
		rows[claim.status]++
	}
	// A member that was never changed has nothing to put back.
	back, changed, holds := rows["Put back"]+rows["Ended"], len(members)-rows["Not done"], false
	switch status, _, _ := strings.Cut(card.status, ", but "); status {
	case "Done":
		holds = rows["Done"] == len(members)
	case "Put back":
		holds = back > 0 && back == changed
	case fmt.Sprintf("Put back %d of %d", back, changed):
		holds = back > 0
	case "Failed", "Stopped":
		holds = rows["Not done"] > 0
	case "Replaced", "Partly replaced", "Superseded":
		holds = rows["Replaced"]+rows["Not put back"] > 0 && rows["Put back"] == 0
	case "Not put back", "Overridden", "Ended":
		holds = rows[status] > 0 && rows["Put back"] == 0
	}
	if !holds {
		return "its rows contradict its heading"
	}
	return ""
}

var evictedCount = regexp.MustCompile(`(\d+) of (\d+) pods? evicted(?:, (\d+) gone already)?`)

// faultOfDrain judges the whole card along with the cordon, which heads it.
func (l *ledger) faultOfDrain(r *record, card *message, f facts) string {
	if !r.heads {
		return ""
	}
	if !slices.Contains([]string{"Done", "Stopped", "Failed", "Replaced"}, card.status) && !lacksANode(*card) {
		return unfinished
	}
	var planned, evicted int
	for _, step := range l.stepsOf(r.id) {
		if step.plan.key == keyUID {
			planned++
			if l.writeOf(step, false) != nil {
				evicted++
			}
		}
	}
	count := evictedCount.FindStringSubmatch(card.text)
	if !f.made || count == nil || count[1] != fmt.Sprint(evicted) || count[2] != fmt.Sprint(planned) {
		return contradicted
	}
	if card.status == "Done" && evicted < planned && count[3] != fmt.Sprint(planned-evicted) {
		return contradicted
	}
	return ""
}
