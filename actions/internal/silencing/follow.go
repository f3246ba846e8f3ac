package silencing

import (
	"context"
	"reflect"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// Alertmanager has no watch, so a silence is looked at soon after its write, and then ever more seldom.
const firstLook, longestPause = 250 * time.Millisecond, 30 * time.Second

// Follow reports what the silence covers, and whether it is lost or ended in Alertmanager itself.
func (h Handler) Follow(ctx context.Context, s actions.Silence, watch actions.Watch, report func(actions.Progress)) error {
	if s.End {
		report(actions.Progress{State: actions.Done})
		return nil
	}
	last, doubted := watch.Last, false
	for pause := backoff.New(firstLook, longestPause); ; {
		progress, over, err := h.look(ctx, s, watch.Plan.Change.Target)
		switch {
		case err != nil && last.State == actions.Working:
			progress = actions.Progress{State: actions.Done} // Alertmanager did take it.
		case err != nil:
			progress = last
		case progress.State != actions.Done && progress.State != last.State && !doubted:
			// Replicas of Alertmanager learn of a silence by gossip, so one that is missing is looked for once more.
			progress, over, doubted = last, false, true
			pause = backoff.New(landingTimeout/3, longestPause)
		default:
			doubted = false
		}
		if !reflect.DeepEqual(progress, last) {
			last = progress
			report(progress)
		}
		if over || !time.Now().Before(watch.Linger) && last.State != actions.Working {
			return nil
		}
		if err := pause.Wait(ctx); err != nil {
			return err
		}
	}
}

// look reports how the silence stands, and whether that is its end.
func (h Handler) look(ctx context.Context, s actions.Silence, target actions.Target) (_ actions.Progress, over bool, err error) {
	own, err := h.silencesOf(ctx, target, s.Record)
	if err != nil {
		return actions.Progress{}, false, err
	}
	var inForce, lost []actions.Selector
	for _, selector := range s.Selectors {
		switch silence := find(own, selector); {
		case silence == nil || silence.CutShort():
			lost = append(lost, selector)
		case !silence.Expired():
			inForce = append(inForce, selector)
		}
	}
	server := h.Client.Options.Alertmanager
	switch {
	case len(own) == 0:
		const summary = "Alertmanager no longer has it, as after a restart with no storage. Its alerts notify again."
		return actions.Progress{State: actions.PutBack, Summary: summary, Overwritten: true}, true, nil
	case len(lost) == len(s.Selectors):
		const summary = "Someone ended it in Alertmanager. Its alerts notify again."
		return actions.Progress{State: actions.PutBack, Summary: summary, Overwritten: true}, true, nil
	case len(inForce) == 0:
		return actions.Progress{State: actions.Done}, true, nil
	}
	alerts, err := server.Alerts(ctx, inForce[0][:1])
	covered := alertmanager.Picked(alerts, inForce...)
	for i := range covered {
		covered[i].Silenced = 0 // That goes without saying here.
	}
	progress := actions.Progress{State: actions.Done, Summary: "No alert fires for it now."}
	if len(covered) > 0 {
		progress.Summary = "Covers: " + alertmanager.Describe(covered) + "."
	}
	if len(lost) > 0 {
		progress.StallOn("Alertmanager has only a part of it, so alerts that name it by " + labelsOf(server, lost) +
			" still notify. End it, and ask again.")
	}
	return progress, false, err
}
