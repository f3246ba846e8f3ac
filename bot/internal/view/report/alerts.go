package report

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// Alerts is what Alertmanager has on the subject of a diagnosis. It is empty where there is none to ask.
type Alerts struct {
	About  actions.Target
	Firing []actions.Firing
	// Unread is set if it did not answer, and Silenced if a silence of the bot's is in force.
	Unread, Silenced bool
}

// Line lists the alerts that fire, if any do.
func (a Alerts) Line() string {
	if len(a.Firing) == 0 {
		return ""
	}
	return "🔔 Firing: " + alertmanager.Describe(a.Firing)
}

// under returns what a diagnosis stands under. One that finds nothing while an alert fires stands under that, wherever it was asked for.
func (a Audience) under(healthy bool) command.Under {
	if healthy && len(a.Alerts.Firing) > 0 {
		return command.UnderAlert
	}
	return a.Under
}

func drawAlerts(s *view.Sheet, alerts Alerts) {
	s.Say(alerts.Line())
	if alerts.Unread {
		s.Aside("Not checked: its alerts, as Alertmanager did not give them.")
	}
}

// silenceButton is there if an alert notifies someone now or, as the subject is unwell, soon will.
func silenceButton(alerts Alerts, unwell bool) []view.Button {
	notifies := slices.ContainsFunc(alerts.Firing, func(each actions.Firing) bool { return each.Silenced < each.Count })
	if alerts.About.Name == "" || alerts.Unread || alerts.Silenced || !notifies && !unwell {
		return nil
	}
	return view.OfferButtons([]actions.Offer{actions.SilenceOffer(alerts.About)})
}
