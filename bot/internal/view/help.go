package view

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// Help explains the commands that start with the topic, or lists them all.
func (s Scene) Help(topic string) Message {
	sheet := s.sheet()
	for _, spec := range command.Grammar() {
		if topic == "" || !strings.HasPrefix(string(spec.Verb)+" ", topic+" ") {
			continue
		}
		sheet.line(code(spec.Line(s.Prefix, spec.Usage)) + "\n" + escape(spec.Summary))
		var examples []markup
		for _, example := range spec.Examples {
			examples = append(examples, code(spec.Line(s.Prefix, example)))
		}
		sheet.note(examples...)
	}
	if len(sheet.blocks) > 0 {
		return sheet.message("Help for " + topic)
	}
	var changes, others []markup
	for _, spec := range command.Grammar() {
		line := code(spec.Line(s.Prefix, spec.Examples[0])) + " " + escape(spec.Summary)
		if spec.Action != nil {
			changes = append(changes, line)
		} else {
			others = append(others, line)
		}
	}
	sheet.line("*Change and follow*\n" + join("\n", changes...))
	sheet.line("*Look around*\n" + join("\n", others...))
	sheet.note("Leave the name out to pick it from a list", "In a thread, mention me instead of typing a slash", s.where())
	return sheet.message("Deckhand’s commands")
}

// pickerPrefix starts a picker's block ID. The verb follows: an option's value has no room for it.
const pickerPrefix = "pick:"

// Picker offers a type-ahead menu for a command that came without a name.
func (s Scene) Picker(spec command.Spec) Message {
	sheet := s.sheet()
	sheet.line(bold(string(spec.Verb)) + ": which one?")
	menu := slack.NewOptionsSelectBlockElement(slack.OptTypeExternal, plain("Search workloads", maxLabel), "pick")
	menu.MinQueryLength = new(0)
	sheet.blocks = append(sheet.blocks, slack.NewActionBlock(pickerPrefix+string(spec.Verb), menu))
	return sheet.message("Pick a workload")
}

// PickerSpec returns the command whose picker is in the block, if it holds one.
func PickerSpec(blockID string) (command.Spec, bool) {
	verb, ok := strings.CutPrefix(blockID, pickerPrefix)
	if !ok {
		return command.Spec{}, false
	}
	return command.Lookup(command.Verb(verb))
}

// PickerOptions returns a picker's options. Their values are UIDs, as a name can be too long.
func (s Scene) PickerOptions(entries []catalog.Entry) []*slack.OptionBlockObject {
	options := make([]*slack.OptionBlockObject, len(entries))
	for i, entry := range entries {
		options[i] = slack.NewOptionBlockObject(string(entry.Target.UID), plain(s.choiceLabel(entry.Target), maxLabel), nil)
	}
	return options
}
