package chaos

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// The two faults that any card can have.
const (
	contradicted = "the audit log contradicts its card"
	unfinished   = "its card is not final"
)

func (r *record) isNamedIn(text string) bool {
	return strings.Contains(text, r.plan.name) && strings.Contains(text, r.plan.arrow())
}

// arrow is how a card shows the new value, for the fields whose value it shows.
func (e edit) arrow() string {
	if e.key == keyImage && e.from != "" {
		// A card shows the tags alone, which are numbers here, as those of the revisions are.
		tag := func(image string) string { return image[strings.LastIndex(image, ":")+1:] }
		return "image: " + tag(e.from) + " → " + tag(e.to)
	}
	if slices.Contains([]key{keyReplicas, keyMin, keyMax, keyImage, keyCPU, keyPodCPU}, e.key) {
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

// facts are what the audit log says of a step.
type facts struct {
	// since is the revision of its write, or else of its plan.
	since int64
	// written and reverted are of its own writes. It is made if it was written, or had nothing to write.
	written, reverted, made bool
	// superseded is set if a later write has taken its place.
	superseded bool
}

func (l *ledger) factsOf(r *record) facts {
	f := facts{since: l.plannedAt(r), made: l.needsNoWrite(r), reverted: l.writeOf(r, true) != nil}
	if change := l.writeOf(r, false); change != nil {
		f.since, f.written, f.made = change.revision, true, true
	}
	f.superseded = l.isSuperseded(r, f.since)
	return f
}

// isSuperseded reports whether anything has taken the place of the value that a step's field had at a revision.
func (l *ledger) isSuperseded(r *record, since int64) bool {
	return l.writtenSince(since, r.plan.field, "") ||
		r.plan.key == keyPodCPU && !slices.Contains(l.pods, r.pod) || // A size goes with its pod.
		r.plan.key == keyMax && l.writtenSince(since, r.plan.with(keyTarget), "") // A manifest holds the target too.
}

// needsNoWrite is true of a freeze, of a step that only watches or found its value there, and of a hold that was in place at its turn.
func (l *ledger) needsNoWrite(r *record) bool {
	landing := r.landing()
	joined := r.plan.key == keyHold && r.plan.to == "true" && l.wasHeld(r.plan.field, span{r.turnBefore(landing.revision).at, landing.at})
	return r.settled || r.plan.key == keyFreeze || r.plan.key == keyNone || joined
}

// faultOfCard compares what a card says with what the API server stored.
func (l *ledger) faultOfCard(r *record) string {
	card, f := l.cardOf(r), l.factsOf(r)
	switch {
	case r.last().successor != "":
		return "" // The card is now the next step's, and is judged there.
	case r.plan.key == keySilence:
		return l.faultOfSilence(r, card)
	case card == nil && f.written && (!f.superseded || !l.told(r, hedge)):
		return "its write has no card"
	case card == nil:
		return ""
	case !strings.Contains(card.text, r.plan.cluster):
		return "its card does not name its cluster"
	case r.booking != booking{}:
		return l.faultOfBooking(r, card, f)
	case r.parks:
		return l.faultOfPark(r, card, f)
	case r.plan.key == keyHold && !r.heads:
		return l.faultOfHoldLine(r, card, f)
	case r.outlined:
		return l.faultAmongSteps(r, card, f)
	case !r.isNamedIn(card.text):
		return "its card is about something else"
	}
	return l.faultOfClaim(r, *card, f)
}

// faultOfClaim judges a status and the text that goes with it, which are a card's or those of one of its rows.
func (l *ledger) faultOfClaim(r *record, claim message, f facts) string {
	hedged := f.superseded && strings.Contains(claim.text, hedge)
	// A card may count somebody else's equal write only if it says that it cannot tell whose that was.
	f.made = f.made || strings.Contains(claim.text, "Kubernetes does not say who") && l.writtenSince(f.since, r.plan.field, r.plan.to)
	wentBack := l.writtenSince(f.since, r.plan.field, r.last().back)
	holds := false
	switch claim.status {
	case "Not done", "Cancelled", "Denied", "Expired":
		holds = !f.written || hedged
	case "Done":
		ready := r.plan.key != keyReplicas || strings.Contains(claim.text, r.plan.to+"/"+r.plan.to+" ready")
		// While a step is under watch, its card has to turn when the count does.
		undone := r.plan.key == keyReplicas && !r.last().closed && !r.last().followed && l.valueOf(r.plan.field) != r.plan.to
		holds = f.made && ready && !undone && !f.reverted
	case "In force":
		holds = r.plan.key == keyHold && l.valueOf(r.plan.field) == "true"
	case "Released", "No longer held":
		holds = f.made && l.writtenSince(r.versions[0].revision, r.plan.with(keyHold), "false")
	case "Replaced", "Overridden", "Deleted":
		holds = f.made && f.superseded
	case "Stalled":
		holds = f.made && lacksANode(claim)
	case "Paused":
		holds = f.made && r.plan.key == keyPaused && !f.superseded
	case "Lifted":
		holds = r.plan.key == keyFreeze
	case "Put back":
		holds = f.made && wentBack
	case "Put back, but overridden", "Put back, but replaced", "Put back, but deleted":
		revert := l.writeOf(r, true)
		holds = f.made && revert != nil && l.isSuperseded(r, revert.revision)
	case "Put back, but stalled":
		holds = f.made && wentBack && strings.Contains(claim.text, unschedulable)
	case "Ended":
		holds = f.made && (r.plan.key == keyFreeze || r.plan.key == keyHold || r.last().back == r.plan.to || wentBack)
	case "Not put back", "Superseded":
		holds = f.made && f.superseded && (!f.reverted || hedged)
	case "Kept by a deploy":
		holds = f.made && !f.reverted && l.declared[r.plan.field] == r.plan.to
	default:
		// That includes "Outcome unknown", since the bot may read all that it writes.
		return unfinished
	}
	if !holds {
		return contradicted
	}
	return ""
}

const unschedulable = "The pod is unschedulable"

// lacksANode is true of a change whose pods the scheduler has no node for, as when desks have cordoned theirs. The audit log cannot
// contradict that.
func lacksANode(claim message) bool {
	return claim.status == "Stalled" && strings.Contains(claim.text, unschedulable)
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
		if stale || !slices.ContainsFunc(l.records, wasAsked) {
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
