package report

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Pods draws a page of a workload's pods.
func Pods(s view.Scene, request command.Read, pods []actions.Pod) view.Message {
	sheet, target := s.NewSheet(), request.Target
	sheet.Line(view.Code(target.Name) + " has " + view.Escape(words.Count(len(pods), "pod")))
	shown, pager, position := page(pods, 6, request)
	drawPodRows(sheet, shown)
	sheet.Buttons(pager...)
	sheet.Footer(target, position)
	return sheet.Finish("Pods of " + target.Name)
}

func podLine(pod actions.Pod) view.Markup {
	return view.HealthMark(pod.Healthy) + " " + view.Code(pod.Target.Name) + " " +
		view.Escape(words.Join(", ", pod.Role, pod.State, words.Count(pod.Restarts, "restart")))
}

// Pod draws one pod and what can be done to it.
func Pod(s view.Scene, pod actions.Pod) view.Message {
	sheet, target := s.NewSheet(), pod.Target
	sheet.Line(podLine(pod))
	sheet.Say(pod.Trouble)
	facts := []string{whereabouts(s, pod)}
	for _, container := range pod.Containers {
		facts = append(facts, container.Name+": "+sizes(container.Resources), readings(container))
	}
	sheet.Aside(facts...)
	drawVolumes(sheet, pod.Volumes)
	switch {
	case pod.Workload == nil:
		sheet.Aside("This pod has no workload to roll")
	case s.Allowed(actions.Change{Target: target, Action: actions.Restart{}}):
		sheet.Buttons(view.WriteButton("Restart", target, actions.Restart{}))
		sheet.Aside(rolls(pod)...)
	}
	why := view.Button{}
	if !pod.Healthy {
		why = view.ReadButton("Why?", command.Why, target)
	}
	evict := view.FormButton("Evict", target, actions.Evict{})
	if pod.Protected != "" {
		evict = view.Button{}
		sheet.Aside(pod.Protected + " It cannot be evicted now.")
	}
	resize := view.FormButton("Resize", target, actions.Resize{})
	if pod.Ended {
		resize = view.Button{}
	}
	sheet.Buttons(why, s.LogsButton(target, false), evict, view.FormButton("Delete", target, actions.DeletePod{}), resize)
	if pod.Workload != nil {
		view.DrawLinks(sheet, *pod.Workload)
	}
	sheet.Footer(target)
	return sheet.Finish(target.Name + ": " + pod.State)
}

// drawVolumes gives a volume that is filling a line and a button of its own.
func drawVolumes(s *view.Sheet, volumes []actions.Volume) {
	const most = 6
	var facts []string
	for _, volume := range volumes {
		switch name := volume.Claim.Name; {
		case volume.Fill == nil:
			facts = append(facts, "Volume "+name+": no figure from Prometheus on how full it is")
		case volume.Fill.Filling():
			line := view.MarkWarning + " Volume " + view.Code(name) + " is " + view.Escape(volume.Fill.String())
			s.Line(line, view.ReadButton("Show volume", command.Why, volume.Claim))
		default:
			facts = append(facts, "Volume "+name+": "+volume.Fill.String())
		}
	}
	if len(facts) > most {
		facts = append(facts[:most-1], fmt.Sprintf("and %d more volumes", len(facts)-most+1))
	}
	s.Aside(facts...)
}

// rolls says what a pod's Restart does. No confirmation follows that could correct it.
func rolls(pod actions.Pod) []string {
	line := fmt.Sprintf("Rolls %s “%s”, ", pod.Workload.Kind, pod.Workload.Name)
	if pod.Spared != "" {
		return []string{line + "but not this pod: " + pod.Spared}
	}
	said := []string{line + "replacing this pod"}
	if pod.Outage {
		said = append(said, view.MarkWarning+" All pods stop before any new one starts: the update strategy is Recreate")
	}
	return said
}

func sizes(resources corev1.ResourceRequirements) string {
	describe := func(label string, name corev1.ResourceName) string {
		amount := func(list corev1.ResourceList) string {
			if quantity, ok := list[name]; ok {
				return quantity.String()
			}
			return "none"
		}
		return label + " " + amount(resources.Requests) + " (limit " + amount(resources.Limits) + ")"
	}
	return strings.Join([]string{describe("CPU", corev1.ResourceCPU), describe("memory", corev1.ResourceMemory)}, ", ")
}
