package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// usualLookBack is how far a timeline goes back unless it is told.
const usualLookBack = 6 * time.Hour

// Period is the stretch that a timeline covers. Its JSON is a stored format.
type Period struct {
	// Since is what was typed: a duration, or a time of day in the asker's zone.
	Since string `json:"since,omitempty"`
	// From, Until and Zone are what that came to, so that each button of an answer shows the same stretch.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	Zone  string    `json:"zone,omitempty"`
}

// Resolve returns the period as it is meant now, by someone in that zone. One that was resolved before stays as it is.
func (p Period) Resolve(now time.Time, ownZone string) (Period, error) {
	if !p.Until.IsZero() {
		return p, nil
	}
	// Rounding up keeps in what happened within this second.
	resolved := Period{Until: now.Truncate(time.Second).Add(time.Second).UTC(), Zone: wallclock.Location(ownZone).String()}
	text := strings.TrimSuffix(cmp.Or(p.Since, usualLookBack.String()), " ago")
	back, err := Duration(text)
	if err == nil {
		resolved.From = resolved.Until.Add(-back)
		return resolved, nil
	}
	if part := durationPart.FindStringSubmatch(strings.ToLower(text)); part != nil {
		if _, isUnit := durationUnit(part[2]); isUnit {
			return Period{}, &Error{"“" + text + "” is not a time that I can look back over.", "Use 1 second to 7 days, as in “since 2h”."}
		}
	}
	resolved.From, resolved.Zone, err = wallclock.Since(strings.Fields(text), now, ownZone)
	if refusal, ok := errors.AsType[*wallclock.Error](err); ok {
		return Period{}, &Error{refusal.Cause, "Give a time of day or a duration, as in “since 14:00”, “since yesterday 9pm UTC” or “since 2h”."}
	}
	resolved.From = resolved.From.UTC()
	return resolved, err
}

// parseTimeline takes a namespace or a workload, which only the cluster can tell apart, and what follows "since".
func parseTimeline(w *words, r *Read) error {
	since, given := w.option("since")
	if i := slices.IndexFunc(w.plain, func(each word) bool { return strings.EqualFold(each.text, "since") }); i >= 0 && !given {
		var parts []string
		for _, part := range w.plain[i+1:] {
			parts = append(parts, part.text)
		}
		since, given, w.plain = strings.Join(parts, " "), true, w.plain[:i]
	}
	if given && since == "" {
		return &Error{"That does not say since when.", "Give a time of day or a duration, as in “since 14:00” or “since 2h”."}
	}
	r.Period.Since = since
	return parseOptionalName(w, r)
}

// parseHandover takes a namespace. A handover is for the channel to read.
func parseHandover(w *words, r *Read) error {
	r.Share = true
	return setNamespace(&r.Target, w.next())
}
