package report

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// A picker's block ID carries what an option's value has no room for: pickerPrefix and the verb and, if the answer is for everyone,
// pickerThread and the thread.
const pickerPrefix, pickerThread = "pick:", "@"

// Picker offers a type-ahead menu for a command that came without a name. Public puts its answer in the scene's thread.
func Picker(s view.Scene, spec command.Spec, public bool) view.Message {
	sheet := s.NewSheet()
	sheet.Line(view.Bold(string(spec.Verb)) + ": which one?")
	drawPicker(sheet, spec, public)
	return sheet.Finish("Pick a workload")
}

// NothingNamed is the picker for a message in which no name was found. Unavailable are the places that were not searched.
func NothingNamed(s view.Scene, spec command.Spec, unavailable []string) view.Message {
	sheet := s.NewSheet()
	sheet.Say(view.MarkAsk+" This message names no workload that you may see here.", "Pick one, and I diagnose it in the message’s thread.")
	drawUnavailable(sheet, unavailable)
	drawPicker(sheet, spec, true)
	return sheet.Finish("Pick a workload")
}

func drawPicker(s *view.Sheet, spec command.Spec, public bool) {
	id := pickerPrefix + string(spec.Verb)
	if public {
		id += pickerThread + s.Place.Thread
	}
	menu := slack.NewOptionsSelectBlockElement(slack.OptTypeExternal, view.Plain("Search workloads", view.MaxLabel), "pick")
	menu.MinQueryLength = new(0)
	s.Blocks = append(s.Blocks, slack.NewActionBlock(id, menu))
}

// PickerSpec returns the command whose picker is in the block, if it has one.
func PickerSpec(blockID string) (command.Spec, bool) {
	rest, ok := strings.CutPrefix(blockID, pickerPrefix)
	if !ok {
		return command.Spec{}, false
	}
	verb, _, _ := strings.Cut(rest, pickerThread)
	return command.Lookup(command.Verb(verb))
}

// PickerThread returns the thread in which a picker's answer is for everyone to read, or "".
func PickerThread(blockID string) string {
	_, thread, _ := strings.Cut(blockID, pickerThread)
	return thread
}

// PickerOptions returns a picker's options. Their values are UIDs, as a name can be too long.
func PickerOptions(s view.Scene, entries []catalog.Entry) []*slack.OptionBlockObject {
	options := make([]*slack.OptionBlockObject, len(entries))
	for i, entry := range entries {
		options[i] = slack.NewOptionBlockObject(string(entry.Target.UID), view.Plain(s.ChoiceLabel(entry.Target), view.MaxLabel), nil)
	}
	return options
}
