package view

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// Audience is who reads a diagnosis: the channel, on the word of the person named SharedBy, or else one person.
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
		share = button{label: "Share", request: command.Read{Verb: command.Why, Target: target, Share: true}}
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
		s.note("Through me: "+escape(Title(write.Step.Plan)), byline(write.By), at)
	}
}

func drawLastWords(s *sheet, log string) {
	const mostLines, mostText = 5, 600
	if lines := strings.Split(strings.TrimSpace(log), "\n"); lines[0] != "" {
		s.verbatim(lastLines(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), mostText))
		s.aside("Its last log lines. Share leaves them out.")
	}
}

func sharedNote(name string) markup {
	if name == "" {
		return ""
	}
	return "shared by @" + escape(name)
}

// ShareWarning asks before an answer is shown to another company.
func (s Scene) ShareWarning(request command.Read) Message {
	const warning = "People from another company can read this channel, so I have not shared it."
	anyway, private := request, request
	anyway.Warned, private.Share, private.Redraw = true, false, true
	sheet := s.sheet()
	drawWarnings(sheet, []string{warning})
	sheet.say("What the cluster and its programs say can hold secrets or your customers’ data.")
	sheet.buttons(button{label: "Show only me", request: private, style: slack.StylePrimary},
		button{label: "Share anyway", request: anyway, style: slack.StyleDanger})
	sheet.footer(request.Target)
	return sheet.message(warning)
}

// unavailableRemedy stands in for a button that is left out.
func unavailableRemedy(label string) string {
	return fmt.Sprintf("“%s” may help, but it is switched off or not granted to you. Ask me “whoami” to see which.", label)
}

// Events draws the latest events. SharedBy is who asked to show them to the channel, if anyone.
func (s Scene) Events(request command.Read, events []actions.Event, sharedBy string) Message {
	var rows []string
	for _, event := range events {
		mark := ""
		if event.Warning {
			mark = "! "
		}
		rows = append(rows, fmt.Sprintf("%s%s ago, %s, %s: %s", mark, span(s.Now.Sub(event.At)), event.Object, event.Reason, event.Message))
	}
	return s.excerpt("Latest events", request, strings.Join(rows, "\n"), "There are none. Events expire after about an hour.", sharedBy)
}

// Logs draws the end of a log.
func (s Scene) Logs(request command.Read, log actions.Log, sharedBy string) Message {
	title := "Last lines of " + log.Container
	if log.Previous {
		title += ", before its last restart"
	}
	hunt := errorHunt(request.Target)
	// What is shared must be this container's log, not that of whichever pod is picked next.
	request.Target, request.Container, request.Previous = log.Pod, log.Container, log.Previous
	return s.excerpt(title, request, log.Text, "The log is empty.", sharedBy, addendum{log.Omitted, hunt})
}

// addendum says what an excerpt leaves out, and leads to more.
type addendum struct {
	note string
	next button
}

func (s Scene) excerpt(title string, request command.Read, text, ifEmpty, sharedBy string, more ...addendum) Message {
	sheet, target := s.sheet(), request.Target
	sheet.line(bold(title) + " · " + code(target.Name))
	empty := strings.TrimSpace(text) == ""
	if empty {
		sheet.say(ifEmpty)
	}
	shown := lastLines(text, maxText)
	sheet.verbatim(shown)
	if dropped := strings.Count(strings.TrimRight(text, "\n"), "\n") - strings.Count(shown, "\n"); dropped > 0 {
		sheet.aside("Left out for lack of room: " + count(dropped, "earlier line") + ".")
	}
	var row []button
	for _, each := range more {
		sheet.aside(each.note)
		row = append(row, each.next)
	}
	by := markup("")
	switch {
	case sharedBy != "":
		by = sharedNote(sharedBy)
	case empty:
		sheet.buttons(row...)
	default:
		request.Share = true
		sheet.buttons(append(row, button{label: "Share with the channel", request: request})...)
		sheet.aside("Sharing reads it again, so it may show newer lines.")
	}
	sheet.footer(target, by)
	return sheet.message(title + ": " + target.Name)
}
