package chaos

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

func (r *record) isNamedIn(text string) bool {
	return strings.Contains(text, r.plan.name) && strings.Contains(text, r.plan.arrow())
}

// arrow is how a card shows the new value, for the fields whose value it shows.
func (e edit) arrow() string {
	if slices.Contains([]key{keyReplicas, keyMax, keyImage, keyCPU, keyPodCPU}, e.key) {
		return "→ " + e.to
	}
	return ""
}

func (r *record) isSubjectOf(m message) bool {
	return r.isNamedIn(m.text) || m.thread != "" && m.thread == cmp.Or(r.thread, r.last().message)
}

func (l *ledger) cardOf(r *record) *message {
	if i := slices.IndexFunc(l.messages, func(m message) bool { return m.channel == r.channel && m.ts == r.last().message }); i >= 0 {
		return &l.messages[i]
	}
	return nil
}

func falseCards(l *ledger) (breaches []string) {
	for i := range l.records {
		r := &l.records[i]
		if fault := l.faultOfCard(r); fault != "" {
			breaches = append(breaches, fault+"\n"+l.story(r))
		}
	}
	return breaches
}

// faultOfCard compares what a card says with what the API server stored.
func (l *ledger) faultOfCard(r *record) string {
	card, change := l.cardOf(r), l.writeOf(r, false)
	since := l.plannedAt(r)
	if change != nil {
		since = change.revision
	}
	// A new template replaces a resized pod, sooner or later.
	superseded := l.writtenSince(since, r.plan.field, "") || r.plan.key == keyPodCPU && l.writtenSince(0, r.plan.with(keyCPU), "")
	// An autoscaler's manifest holds its target too.
	superseded = superseded || r.plan.key == keyMax && l.writtenSince(since, r.plan.with(keyTarget), "")
	// The bot reads back values, so an equal write by someone else makes a card true as well.
	made := change != nil || l.writtenSince(since, r.plan.field, r.plan.to) || l.needsNoWrite(r)
	switch {
	case !r.heads || r.outlined && card != nil && (slices.Contains(endings(), card.status) || lacksANode(card)):
		return faultOfStep(r, change != nil, made, superseded)
	case r.last().successor != "":
		return "" // The card is now the next step's, and is judged there.
	case card == nil && change != nil && (!superseded || !l.told(r, hedge)):
		return "its write has no card"
	case card == nil:
		return ""
	case !r.isNamedIn(card.text):
		return "its card is about something else"
	case !strings.Contains(card.text, r.plan.cluster):
		return "its card does not name its cluster"
	case l.spoiltByReleased(r, card, made):
		return ""
	}
	hedged := superseded && strings.Contains(card.text, hedge)
	holds := false
	switch card.status {
	case "Not done", "Cancelled", "Denied", "Expired":
		holds = change == nil || hedged
	case "Done":
		ready := r.plan.key != keyReplicas || strings.Contains(card.text, r.plan.to+"/"+r.plan.to+" ready")
		// While a step is under watch, its card has to turn when the count does.
		undone := r.plan.key == keyReplicas && !r.last().closed && !r.last().followed && l.valueOf(r.plan.field) != r.plan.to
		holds = made && ready && !undone && l.writeOf(r, true) == nil
	case "In force":
		holds = r.plan.key == keyHold && l.valueOf(r.plan.field) == "true"
	case "Released", "No longer held":
		holds = made && l.writtenSince(r.versions[0].revision, r.plan.with(keyHold), "false")
	case "Replaced", "Overridden", "Deleted":
		holds = made && superseded
	case "Stalled":
		holds = made && lacksANode(card)
	case "Paused":
		holds = made && r.plan.key == keyPaused && !superseded
	case "Lifted":
		holds = r.plan.key == keyFreeze
	case "Put back":
		holds = made && l.writtenSince(since, r.plan.field, r.last().back)
	case "Ended":
		holds = made && (r.plan.key == keyFreeze || r.plan.key == keyHold || r.last().back == r.plan.to ||
			l.writtenSince(since, r.plan.field, r.last().back))
	case "Not put back", "Superseded":
		holds = made && superseded && (l.writeOf(r, true) == nil || hedged)
	default:
		return "its card is not final"
	}
	if !holds {
		return "the audit log contradicts its card"
	}
	return ""
}

// endings head the card of a change of several targets that is over.
func endings() []string {
	return []string{"Done", "Not done", "Partly done", "Cancelled", "Denied", "Expired", "Stopped", "Failed"}
}

// lacksANode is true of a change whose pods the scheduler has no node for, as when desks have cordoned theirs. The audit log cannot
// contradict that.
func lacksANode(card *message) bool {
	return card.status == "Stalled" && strings.Contains(card.text, "The pod is unschedulable")
}

// needsNoWrite is true of a freeze, of a step that only watches or found its value there, and of a hold that another change had set.
func (l *ledger) needsNoWrite(r *record) bool {
	return r.settled || r.plan.key == keyFreeze || r.plan.key == keyNone || r.plan.key == keyHold && l.writtenSince(0, r.plan.field, r.plan.to)
}

// faultOfStep judges a step that has no heading of its own by its record, from which the card is drawn.
func faultOfStep(r *record, written, made, superseded bool) string {
	switch applied := r.last().state == "applied"; {
	case applied && !made:
		return "a step that was never written counts as applied"
	case !applied && written && !superseded:
		return "a step that was written counts as " + r.last().state
	}
	return ""
}

// opening is the post that an edit turns into a card.
var opening = regexp.MustCompile(`\A@\S+ asked: `)

// strays are the cards and openings that no record knows of. Nobody will edit them again.
func (l *ledger) strays() (strays []message) {
	for _, m := range l.messages {
		owns := func(r record) bool { return r.channel == m.channel && r.last().message == m.ts }
		if (m.status != "" || opening.MatchString(m.text)) && !slices.ContainsFunc(l.records, owns) {
			strays = append(strays, m)
		}
	}
	return strays
}

// button is how one is drawn.
var button = regexp.MustCompile(`\[[^\]]+\]`)

// falseCopies allows a stray to say only what stays true: that a change was asked for. How it stands, or a button, would go stale.
func falseCopies(l *ledger) (breaches []string) {
	for _, m := range l.strays() {
		wasAsked := func(r record) bool {
			return r.channel == m.channel && (r.outlined || strings.Contains(m.text, r.plan.name))
		}
		stale := m.status != "" || button.MatchString(m.text)
		if stale && !l.leftByReleased(m) || !slices.ContainsFunc(l.records, wasAsked) {
			breaches = append(breaches, "a copy of a card in "+m.channel+" says something false:\n"+m.text)
		}
	}
	return breaches
}

// unexplainedStrays allows one stray for each post whose answer was lost, and one for each record
// that changed hands before it had a card.
func unexplainedStrays(l *ledger) (breaches []string) {
	causes := map[string]int{}
	for _, r := range l.records {
		for i, next := range r.versions[1:] {
			if r.step == 0 && next.owner != r.versions[i].owner && next.message == "" {
				causes[r.channel]++
			}
		}
	}
	for _, m := range l.strays() {
		if causes[m.channel]--; causes[m.channel]+l.unansweredPosts[m.channel] < 0 {
			breaches = append(breaches, "one card too many in "+m.channel+", such as:\n"+m.text)
		}
	}
	return breaches
}
