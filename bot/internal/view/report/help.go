package report

import (
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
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
	{"capacity", "Capacity", "Add capacity", []command.Verb{"scale", "hpa", "resize", "expand", "quota"}},
	{"repair", "Repair", "Restart or roll back", []command.Verb{
		"restart", "rollout", "promote", "abort", "retry", "evict", "delete", "hold", "release", "silence",
	}},
	{"upkeep", "Upkeep", "Routine upkeep", []command.Verb{
		"run", "suspend", "resume", "park", "unpark", "stop", "clear", "nodes", "cordon", "uncordon", "drain", "freeze", "unfreeze",
	}},
	{"track", "Track", "Keep track", []command.Verb{
		"active", "watch", "unwatch", "schedules", "history", "timeline", "handover", "versions", "clusters",
	}},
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
func Help(s view.Scene, topic string, off ...command.Verb) view.Message {
	sheet, topicIsOff := s.NewSheet(), false
	for _, spec := range command.Grammar() {
		switch {
		case topic == "" || !strings.HasPrefix(string(spec.Verb)+" ", topic+" "):
		case slices.Contains(off, spec.Verb):
			topicIsOff = true
		default:
			drawUsage(sheet, spec)
		}
	}
	if topicIsOff && len(sheet.Blocks) == 0 {
		sheet.Say("“" + topic + "” is switched off here.")
	}
	if i := slices.IndexFunc(tasks, func(t task) bool { return t.key == topic }); i >= 0 && len(sheet.Blocks) == 0 {
		drawTask(sheet, tasks[i], off)
	}
	if len(sheet.Blocks) > 0 {
		return sheet.Finish("Help for " + topic)
	}
	drawTasks(sheet, off)
	return sheet.Finish("Deckhand’s commands")
}

func drawUsage(s *view.Sheet, spec command.Spec) {
	s.Line(view.Code(spec.Line(s.Prefix, spec.Usage)) + "\n" + view.Escape(spec.Summary))
	var examples []view.Markup
	for _, example := range spec.Examples {
		examples = append(examples, view.Code(spec.Line(s.Prefix, example)))
	}
	s.Note(examples...)
}

func drawTask(s *view.Sheet, t task, off []command.Verb) {
	lines := []view.Markup{view.Bold(t.heading)}
	for _, spec := range t.commands(off) {
		lines = append(lines, example(s.Scene, spec)+" "+view.Escape(spec.Summary))
	}
	s.Line(words.Join("\n", lines...))
	s.Buttons(view.Button{Label: "All commands", Request: command.Read{Verb: command.Help, Redraw: true}})
}

// drawTasks names every command on one phone screen.
func drawTasks(s *view.Sheet, off []command.Verb) {
	var row []view.Button
	for _, each := range tasks {
		specs := each.commands(off)
		if len(specs) == 0 {
			continue
		}
		var others []view.Markup
		for _, spec := range specs[1:] {
			others = append(others, view.Markup(firstWord(spec.Verb)))
		}
		s.Line(view.Bold(each.heading) + "\n" + words.Join(" · ", example(s.Scene, specs[0]), words.Join(", ", slices.Compact(others)...)))
		row = append(row, view.Button{Label: each.label, Request: command.Read{Verb: command.Help, Filter: each.key, Redraw: true}})
	}
	s.Buttons(row...)
	help, _ := command.Lookup(command.Help)
	s.Note(view.Code(help.Line(s.Prefix, "scale"))+" explains one", "In a thread, mention me",
		"On an alert, use the shortcut Investigate", s.Where())
}

func example(s view.Scene, spec command.Spec) view.Markup {
	return view.Code(spec.Line(s.Prefix, spec.Examples[0]))
}
