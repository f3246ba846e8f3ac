package report

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Audience is who reads a diagnosis: the channel, at the wish of the person named SharedBy, or else one person.
type Audience struct {
	SharedBy string
	// LastWords is the log of the pod that is unwell. Only one person is shown it.
	LastWords string
	// Under is what the diagnosis was asked for under, if anything.
	Under command.Under
	// Alerts are those that have reached the audience, or will.
	Alerts Alerts
}

// PastWrite is a step that the bot has applied, with who asked for it.
type PastWrite struct {
	By   change.Person
	Step change.Step
}

// Why draws a diagnosis, with the button that helps first. Writes are those that may bear on it, newest first.
func Why(s view.Scene, target actions.Target, diagnosis health.Diagnosis, audience Audience, writes ...PastWrite) view.Message {
	sheet := s.NewSheet()
	summary := drawCause(sheet, audience.under(diagnosis.Healthy()), target, diagnosis)
	if !diagnosis.Since.IsZero() {
		sheet.Note("First sign: " + view.When(diagnosis.Since))
	}
	sheet.Aside(diagnosis.Evidence...)
	drawAlerts(sheet, audience.Alerts)
	drawPastWrites(sheet, writes)
	share := view.Button{}
	if audience.SharedBy == "" {
		share = shareDiagnosis(target, DiagnosisSeen(diagnosis, audience.Alerts), audience.Under)
		drawLastWords(sheet, audience.LastWords)
	}
	row := remedyButtons(sheet, diagnosis.Offers)
	row = append(row, silenceButton(audience.Alerts, !diagnosis.Healthy())...)
	if pod := diagnosis.Pod; pod != nil {
		if !diagnosis.NeverRan {
			row = append(row, s.LogsButton(*pod, diagnosis.Crashed))
		}
		if pod.UID != target.UID {
			row = append(row, view.ReadButton("Show pod", command.Pod, *pod))
		}
	}
	sheet.Buttons(append(row, view.ReadButton("Events", command.Events, target), share)...)
	view.DrawLinks(sheet, target)
	sheet.Note(s.Where(), sharedNote(audience.SharedBy))
	return sheet.Finish(summary)
}

// remedyButtons returns the buttons of some offers, with the likeliest marked out. If that one is left out, it says so.
func remedyButtons(s *view.Sheet, offers []actions.Offer) []view.Button {
	row := view.OfferButtons(offers)
	if len(row) > 0 {
		row[0].Style = slack.StylePrimary
		if !s.Allowed(offers[0].Change) {
			s.Aside(unavailableRemedy(row[0].Label))
		}
	}
	return row
}

func drawPastWrites(s *view.Sheet, writes []PastWrite) {
	const mostLines = 2
	for _, write := range writes[:min(len(writes), mostLines)] {
		at := view.When(write.Step.Receipt.At)
		if write.Step.Timer.State == change.Reverted {
			at = "put back " + at
		}
		s.Note("Recent change: "+view.Escape(words.Title(write.Step.Plan)), view.Byline(write.By), at)
	}
}

func drawLastWords(s *view.Sheet, log string) {
	const mostLines, mostText = 5, 600
	if lines := strings.Split(strings.TrimSpace(log), "\n"); lines[0] != "" {
		s.Verbatim(view.LastLines(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), mostText))
		s.Aside("Its last log lines. Share leaves them out.")
	}
}

// unavailableRemedy stands in for a button that is left out.
func unavailableRemedy(label string) string {
	return fmt.Sprintf("“%s” may help, but it is switched off or not granted to you. Ask me “whoami” to see what you may do.", label)
}
