package report

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// A picker's block ID carries what an option's value has no room for: pickerPrefix and the verb and, if the answer is for everyone,
// pickerThread and the thread, then pickerUnder and what the thread is under.
const pickerPrefix, pickerThread, pickerUnder = "pick:", "@", "/"

// Picker offers a type-ahead menu for a command that came without a name. A read that is shared is answered in the scene's thread.
func Picker(s view.Scene, spec command.Spec, read command.Read) view.Message {
	sheet := s.NewSheet()
	sheet.Line(view.Bold(string(spec.Verb)) + ": which one?")
	drawPicker(sheet, spec, read)
	return sheet.Finish("Pick a workload")
}

// NothingNamed is the picker for a message in which no name was found. Unavailable are the places that were not searched.
func NothingNamed(s view.Scene, spec command.Spec, unavailable []string) view.Message {
	sheet := s.NewSheet()
	sheet.Say(view.MarkAsk+" This message names no workload that you may see here.", "Pick one, and I diagnose it in the message’s thread.")
	drawUnavailable(sheet, unavailable)
	drawPicker(sheet, spec, command.Read{Share: true, Under: command.UnderAlert})
	return sheet.Finish("Pick a workload")
}

func drawPicker(s *view.Sheet, spec command.Spec, read command.Read) {
	id := pickerPrefix + string(spec.Verb)
	if read.Share {
		id += pickerThread + s.Place.Thread + pickerUnder + string(read.Under)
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

// PickerThread returns the thread in which a picker's answer is for everyone to read, or "", and what that thread is under.
func PickerThread(blockID string) (string, command.Under) {
	_, place, _ := strings.Cut(blockID, pickerThread)
	thread, under, _ := strings.Cut(place, pickerUnder)
	return thread, command.Under(under)
}

// PickerOptions returns a picker's options. Their values are UIDs, as a name can be too long.
func PickerOptions(s view.Scene, entries []catalog.Entry) []*slack.OptionBlockObject {
	options := make([]*slack.OptionBlockObject, len(entries))
	for i, entry := range entries {
		options[i] = slack.NewOptionBlockObject(string(entry.Target.UID), view.Plain(s.ChoiceLabel(entry.Target), view.MaxLabel), nil)
	}
	return options
}
