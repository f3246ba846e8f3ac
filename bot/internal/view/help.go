package view

import (
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// task is a heading of the help. Its key is stored in buttons.
type task struct {
	key, label, heading string
	// verbs are the first words of its commands. The first that the grammar has gives the example.
	verbs []command.Verb
}

// tasks are in the order of a night on call. The last takes the commands that no other names.
var tasks = []task{
	{"diagnose", "Diagnose", "Find what is wrong", []command.Verb{"list", "why", "show", "pods", "pod", "top", "events", "logs"}},
	{"capacity", "Capacity", "Add capacity", []command.Verb{"scale", "hpa", "resize"}},
	{"repair", "Repair", "Restart or roll back", []command.Verb{
		"restart", "rollout", "promote", "abort", "retry", "evict", "delete", "hold", "release",
	}},
	{"upkeep", "Upkeep", "Routine upkeep", []command.Verb{"run", "suspend", "resume", "nodes", "cordon", "uncordon", "drain"}},
	{"track", "Track", "Keep track", []command.Verb{"active", "history", "clusters"}},
}

func firstWord(verb command.Verb) command.Verb {
	word, _, _ := strings.Cut(string(verb), " ")
	return command.Verb(word)
}

// commands returns those of the task that are not off, in its order.
func (t task) commands(off []command.Verb) []command.Spec {
	specs := slices.DeleteFunc(command.Grammar(), func(spec command.Spec) bool {
		return taskOf(spec).key != t.key || slices.Contains(off, spec.Verb)
	})
	place := func(spec command.Spec) int {
		return slices.Index(append(slices.Clone(t.verbs), firstWord(spec.Verb)), firstWord(spec.Verb))
	}
	slices.SortStableFunc(specs, func(a, b command.Spec) int { return place(a) - place(b) })
	return specs
}

func taskOf(spec command.Spec) task {
	if i := slices.IndexFunc(tasks, func(t task) bool { return slices.Contains(t.verbs, firstWord(spec.Verb)) }); i >= 0 {
		return tasks[i]
	}
	return tasks[len(tasks)-1]
}

// Help explains the commands that start with the topic, or those of the task that it names. Otherwise it gives the overview. It leaves out
// the commands that are off.
func (s Scene) Help(topic string, off ...command.Verb) Message {
	sheet, topicIsOff := s.sheet(), false
	for _, spec := range command.Grammar() {
		switch {
		case topic == "" || !strings.HasPrefix(string(spec.Verb)+" ", topic+" "):
		case slices.Contains(off, spec.Verb):
			topicIsOff = true
		default:
			drawUsage(sheet, spec)
		}
	}
	if topicIsOff && len(sheet.blocks) == 0 {
		sheet.say("“" + topic + "” is switched off here.")
	}
	if i := slices.IndexFunc(tasks, func(t task) bool { return t.key == topic }); i >= 0 && len(sheet.blocks) == 0 {
		drawTask(sheet, tasks[i], off)
	}
	if len(sheet.blocks) > 0 {
		return sheet.message("Help for " + topic)
	}
	drawTasks(sheet, off)
	return sheet.message("Deckhand’s commands")
}

func drawUsage(s *sheet, spec command.Spec) {
	s.line(code(spec.Line(s.Prefix, spec.Usage)) + "\n" + escape(spec.Summary))
	var examples []markup
	for _, example := range spec.Examples {
		examples = append(examples, code(spec.Line(s.Prefix, example)))
	}
	s.note(examples...)
}

func drawTask(s *sheet, t task, off []command.Verb) {
	lines := []markup{bold(t.heading)}
	for _, spec := range t.commands(off) {
		lines = append(lines, s.example(spec)+" "+escape(spec.Summary))
	}
	s.line(words.Join("\n", lines...))
	s.buttons(button{label: "All commands", request: command.Read{Verb: command.Help, Redraw: true}})
}

// drawTasks names every command on one phone screen.
func drawTasks(s *sheet, off []command.Verb) {
	var row []button
	for _, each := range tasks {
		specs := each.commands(off)
		if len(specs) == 0 {
			continue
		}
		var others []markup
		for _, spec := range specs[1:] {
			others = append(others, markup(firstWord(spec.Verb)))
		}
		s.line(bold(each.heading) + "\n" + words.Join(" · ", s.example(specs[0]), words.Join(", ", slices.Compact(others)...)))
		row = append(row, button{label: each.label, request: command.Read{Verb: command.Help, Filter: each.key, Redraw: true}})
	}
	s.buttons(row...)
	help, _ := command.Lookup(command.Help)
	s.note(code(help.Line(s.Prefix, "scale"))+" explains one", "In a thread, mention me",
		"On an alert, use the shortcut Investigate", s.where())
}

func (s Scene) example(spec command.Spec) markup { return code(spec.Line(s.Prefix, spec.Examples[0])) }
