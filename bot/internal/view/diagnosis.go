package view

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Audience is who reads a diagnosis: the channel, at the wish of the person named SharedBy, or else one person.
type Audience struct {
	SharedBy string
	// LastWords is the log of the pod that is unwell. Only one person is shown it.
	LastWords string
}

// PastWrite is a step that the bot has applied, with who asked for it.
type PastWrite struct {
	By   change.Person
	Step change.Step
}

// Why draws a diagnosis, with the button that helps first. Writes are those that may bear on it, newest first.
func (s Scene) Why(target actions.Target, diagnosis actions.Diagnosis, audience Audience, writes ...PastWrite) Message {
	sheet := s.sheet()
	sheet.say(string(health(diagnosis.Healthy)) + " " + diagnosis.Cause)
	if !diagnosis.Since.IsZero() {
		sheet.note("First sign: " + when(diagnosis.Since))
	}
	sheet.aside(diagnosis.Evidence...)
	drawPastWrites(sheet, writes)
	share := button{}
	if audience.SharedBy == "" {
		share = shareDiagnosis(target, DiagnosisSeen(diagnosis))
		drawLastWords(sheet, audience.LastWords)
	}
	row := offerButtons(diagnosis.Offers)
	if len(row) > 0 {
		row[0].style = slack.StylePrimary
		// Its button is left out, and the remedy must not go with it.
		if !s.allowed(diagnosis.Offers[0].Change) {
			sheet.aside(unavailableRemedy(row[0].label))
		}
	}
	if pod := diagnosis.Pod; pod != nil {
		if !diagnosis.NeverRan {
			row = append(row, s.logsButton(*pod, diagnosis.Crashed))
		}
		if pod.UID != target.UID {
			row = append(row, reads("Show pod", command.Pod, *pod))
		}
	}
	sheet.buttons(append(row, reads("Events", command.Events, target), share)...)
	drawLinks(sheet, target)
	sheet.footer(target, sharedNote(audience.SharedBy))
	return sheet.message(diagnosis.Cause)
}

func drawPastWrites(s *sheet, writes []PastWrite) {
	const mostLines = 2
	for _, write := range writes[:min(len(writes), mostLines)] {
		at := when(write.Step.Receipt.At)
		if write.Step.Timer.State == change.Reverted {
			at = "put back " + at
		}
		s.note("Through me: "+escape(words.Title(write.Step.Plan)), byline(write.By), at)
	}
}

func drawLastWords(s *sheet, log string) {
	const mostLines, mostText = 5, 600
	if lines := strings.Split(strings.TrimSpace(log), "\n"); lines[0] != "" {
		s.verbatim(lastLines(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), mostText))
		s.aside("Its last log lines. Share leaves them out.")
	}
}

// unavailableRemedy stands in for a button that is left out.
func unavailableRemedy(label string) string {
	return fmt.Sprintf("“%s” may help, but it is switched off or not granted to you. Ask me “whoami” to see what you may do.", label)
}
