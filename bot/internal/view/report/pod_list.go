package report

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// PodList draws a page of the pods of whole namespaces. Silent names the clusters that did not answer.
func PodList(s view.Scene, request command.Read, pods []actions.Pod, silent []string) view.Message {
	sheet, title := s.NewSheet(), words.Count(len(pods), "pod")
	if request.Selector != "" {
		title += " labelled " + request.Selector
	}
	if request.Filter != "" {
		title += " with “" + request.Filter + "”"
	}
	sheet.Line(view.Bold(title))
	drawUnavailable(sheet, silent)
	shown, pager, position := page(pods, 6, request)
	for _, pod := range shown {
		sheet.Line(podRow(pod), view.ShowRowButton(pod.Target))
		sheet.Aside(pod.Trouble, "In "+pod.Target.Namespace+inCluster(s, pod.Target)+" · "+shortWhereabouts(s, pod))
	}
	sheet.Buttons(pager...)
	sheet.Footer(request.Target, position)
	return sheet.Finish(title)
}
