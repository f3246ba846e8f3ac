package report

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// NodeData is what a node's card shows.
type NodeData struct {
	actions.Node
	Load actions.NodeLoad
	// Seen are those of the load's pods that the person may see. The others are only counted.
	Seen   []actions.Pod
	Timers []change.Owed
}

func nodeState(healthy, cordoned bool) string {
	state := "is unwell"
	if healthy {
		state = "is ready"
	}
	if cordoned {
		state += ", and cordoned"
	}
	return state
}

func nodeLine(node actions.Node) view.Markup {
	var faults []string
	for _, fault := range node.Faults {
		faults = append(faults, fault.Name)
	}
	healthy := len(faults) == 0
	return view.HealthMark(healthy) + " " + view.Code(node.Target.Name) + " " +
		view.Escape(words.Join(": ", nodeState(healthy, node.Cordoned), words.Join(", ", faults...)))
}

// Nodes draws a page of nodes. Unavailable are the clusters that did not answer.
func Nodes(s view.Scene, request command.Read, nodes []actions.Node, unavailable []string) view.Message {
	sheet, summary := s.NewSheet(), words.Count(len(nodes), "node")
	sheet.Line(view.Bold(summary))
	shown, pager, position := page(nodes, 8, request)
	for _, node := range shown {
		sheet.Line(nodeLine(node)+view.Escape(inCluster(s, node.Target)), view.ShowRowButton(node.Target))
	}
	drawUnavailable(sheet, unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

// Node draws a node's conditions, how full it is, what can be done to it, and a page of its pods. Shared with the channel, it has
// a button in place of the pods, since each reader may see others.
func Node(s view.Scene, request command.Read, node NodeData, sharedBy string) view.Message {
	sheet, target := s.NewSheet(), node.Target
	if request.Under != "" && len(node.Faults) == 0 {
		well := health.Diagnosis{Verdict: health.Verdict{Level: health.OK}, Cause: "It " + nodeState(true, node.Cordoned) + "."}
		drawCause(sheet, request.Under, target, well)
		sheet.Aside("Checked: the conditions that the node reports.")
	} else {
		sheet.Line(nodeLine(node.Node))
	}
	var causes []string
	for _, fault := range node.Faults {
		causes = append(causes, fault.Cause+" That began "+view.Span(s.Now.Sub(fault.Since))+" ago.")
	}
	sheet.Say(causes...)
	sheet.Aside(append(fullness(node), node.Remarks...)...)
	view.DrawTimers(sheet, node.Timers)
	cordon := view.WriteButton("Cordon", target, actions.Cordon{Cordoned: true})
	if node.Cordoned {
		cordon = view.WriteButton("Uncordon", target, actions.Cordon{})
	}
	drain, position := view.WriteButton("Drain", target, actions.Drain{}), view.Markup("")
	if sharedBy == "" {
		sheet.Buttons(cordon, drain, shareDiagnosis(target, NodeSeen(node.Node), request.Under))
		position = drawPodsOnNode(sheet, request, node)
	} else {
		sheet.Buttons(cordon, drain, view.ReadButton("Pods", command.Pods, target))
	}
	sheet.Footer(target, position, sharedNote(sharedBy))
	return sheet.Finish(target.Name + " " + nodeState(len(node.Faults) == 0, node.Cordoned))
}

func drawPodsOnNode(s *view.Sheet, request command.Read, node NodeData) (position view.Markup) {
	shown, pager, position := page(node.Seen, 4, request)
	for _, pod := range shown {
		s.Line(podRow(pod)+view.Escape(", in "+pod.Target.Namespace), view.ShowRowButton(pod.Target))
	}
	if hidden := len(node.Load.Pods) - len(node.Seen); hidden > 0 {
		s.Aside("It has " + words.Count(hidden, "pod") + " that you may not see.")
	}
	s.Buttons(pager...)
	return position
}

// fullness sets what pods have requested against what the node has to give.
func fullness(node NodeData) []string {
	share := func(g gauge, taken resource.Quantity) string {
		room := node.Allocatable[g.name]
		if room.IsZero() {
			return g.label + " " + g.amount(taken)
		}
		percent := 100 * taken.AsApproximateFloat64() / room.AsApproximateFloat64()
		return fmt.Sprintf("%s %s of %s (%.0f%%)", g.label, g.amount(taken), g.amount(room), percent)
	}
	var parts []string
	for _, each := range gauges {
		parts = append(parts, share(each, node.Load.Requested[each.name]))
	}
	slots := node.Allocatable[corev1.ResourcePods]
	said := []string{"Requested: " + words.Join(", ", parts...), fmt.Sprintf("Pods: %d of %d", len(node.Load.Pods), slots.Value())}
	if !node.Load.Whole {
		said = append(said, "I may not list pods in every namespace, so it may be fuller.")
	}
	return said
}
