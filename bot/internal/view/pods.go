package view

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Pods draws a page of a workload's pods.
func (s Scene) Pods(request command.Read, pods []actions.Pod) Message {
	sheet, target := s.sheet(), request.Target
	sheet.line(code(target.Name) + " has " + escape(words.Count(len(pods), "pod")))
	shown, pager, position := page(pods, 6, request)
	for _, pod := range shown {
		drawPodRow(sheet, pod)
	}
	sheet.buttons(pager...)
	sheet.footer(target, position)
	return sheet.message("Pods of " + target.Name)
}

func podLine(pod actions.Pod) markup {
	return health(pod.Healthy) + " " + code(pod.Target.Name) + " " + escape(pod.State+", "+words.Count(pod.Restarts, "restart"))
}

// Pod draws one pod and what can be done to it.
func (s Scene) Pod(pod actions.Pod) Message {
	sheet, target := s.sheet(), pod.Target
	sheet.line(podLine(pod))
	sheet.say(pod.Trouble)
	facts := []string{s.whereabouts(pod)}
	for _, container := range pod.Containers {
		facts = append(facts, container.Name+": "+sizes(container.Resources), readings(container))
	}
	sheet.aside(facts...)
	switch {
	case pod.Workload == nil:
		sheet.aside("This pod has no workload to roll")
	case s.allowed(actions.Change{Target: target, Action: actions.Restart{}}):
		sheet.buttons(does("Restart", target, actions.Restart{}))
		sheet.aside(rolls(pod)...)
	}
	why := button{}
	if !pod.Healthy {
		why = reads("Why?", command.Why, target)
	}
	evict := opens("Evict", target, actions.Evict{})
	if pod.Protected != "" {
		evict = button{}
		sheet.aside(pod.Protected + " It cannot be evicted now.")
	}
	resize := opens("Resize", target, actions.Resize{})
	if pod.Ended {
		resize = button{}
	}
	sheet.buttons(why, s.logsButton(target, false), evict, opens("Delete", target, actions.DeletePod{}), resize)
	if pod.Workload != nil {
		drawLinks(sheet, *pod.Workload)
	}
	sheet.footer(target)
	return sheet.message(target.Name + ": " + pod.State)
}

// rolls says what a pod's Restart does. No confirmation follows that could correct it.
func rolls(pod actions.Pod) []string {
	line := fmt.Sprintf("Rolls %s “%s”, ", pod.Workload.Kind, pod.Workload.Name)
	if pod.Spared != "" {
		return []string{line + "but not this pod: " + pod.Spared}
	}
	said := []string{line + "replacing this pod"}
	if pod.Outage {
		said = append(said, markWarning+" All pods stop before any new one starts: the update strategy is Recreate")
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
