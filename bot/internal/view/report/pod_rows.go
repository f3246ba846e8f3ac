package report

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// drawPodRows draws pods in a list, each with the button to its card. A trouble stands once for a run of pods that share it, and so
// do requests and limits that all have.
func drawPodRows(s *view.Sheet, pods []actions.Pod) {
	alike := len(pods) > 1 && !slices.ContainsFunc(pods, func(pod actions.Pod) bool { return allowances(pod) != allowances(pods[0]) })
	measured := false
	for i, pod := range pods {
		s.Line(podRow(pod), view.ShowRowButton(pod.Target))
		if i > 0 && pod.Trouble == pods[i-1].Trouble {
			pod.Trouble = ""
		}
		facts := []string{shortWhereabouts(s.Scene, pod)}
		for _, each := range gauges {
			use := each.use(pod.Containers)
			if measured = measured || use != ""; use != "" && !alike {
				use += " (" + each.allowance(pod.Containers) + ")"
			}
			if use != "" {
				facts = append(facts, words.Join(" ", each.label, use, each.warning(pod.Containers)))
			}
		}
		s.Aside(pod.Trouble, words.Join(" · ", facts...))
	}
	if alike && measured {
		s.Aside("For each pod, " + allowances(pods[0]) + ".")
	}
}

// podRow is [podLine] for a list, where only restarts that have happened are worth the room.
func podRow(pod actions.Pod) view.Markup {
	if pod.Restarts > 0 {
		return podLine(pod)
	}
	return view.HealthMark(pod.Healthy) + " " + view.Code(pod.Target.Name) + " " + view.Escape(words.Join(", ", pod.Role, pod.State))
}

// shortWhereabouts is as in "node-1 · 3 min old".
func shortWhereabouts(s view.Scene, pod actions.Pod) string {
	node := pod.Node
	if node == "" {
		node = "no node yet"
	}
	return node + " · " + view.Span(s.Now.Sub(pod.Created)) + " old"
}

// allowances is as in "CPU: request 100m, limit 1; memory: request 64Mi, no limit".
func allowances(pod actions.Pod) string {
	var all []string
	for _, each := range gauges {
		all = append(all, each.label+": "+each.allowance(pod.Containers))
	}
	return words.Join("; ", all...)
}
