// Package hint words the next step of a refusal from package actions in terms of chat commands and chart values, which actions
// does not know.
package hint

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// Next returns the whole sentence that says what to do about the refusal. Where there is no hint, that is the refusal's own.
func Next(refusal *actions.Refusal) string {
	var examples []string
	for _, resize := range refusal.Examples {
		examples = append(examples, typed(resize))
	}
	example := strings.Join(examples, " or ")
	switch refusal.Code {
	case actions.CodeTemplatesLocked:
		return refusal.Next + " The chart value allowImageRollback opens image tags and sizes, and allowTemplateChanges everything."
	case actions.CodeImagesOnly:
		return refusal.Next + " Undo the rest where it is deployed from. A full rollback takes the chart value allowTemplateChanges."
	case actions.CodeMutated:
		return refusal.Next + " The chart value for that is admissionPolicy.ignoredAnnotationPrefixes."
	case actions.CodeNoApplication:
		return refusal.Next + " The chart values for that are argocdNamespace, applicationNamespaces and argocdDestinations."
	case actions.CodeIntegrationOff:
		return refusal.Next + " The chart value for that is integrations." + string(refusal.Integration) + "."
	case actions.CodeNotRunnable:
		return refusal.Next + " The chart value for that is runnableCronJobs."
	case actions.CodeKindNotListed:
		return refusal.Next + " The chart value for that is scalableKinds."
	case actions.CodeWhichContainer:
		return "Say which, with " + example + "."
	case actions.CodeTooManyPods:
		return "Add " + example + ", or change the workload’s template."
	case actions.CodeRequestAboveLimit:
		return "Raise the limit too. The request comes first, as in " + example + "."
	}
	return refusal.Next
}

// typed gives the values of a resize as a person would type them.
func typed(resize actions.Resize) string {
	var words []string
	if size := resize.CPU; size.Request != nil && size.Limit != nil {
		words = append(words, fmt.Sprintf("cpu=%s/%s", size.Request, size.Limit))
	}
	if size := resize.Memory; size.Request != nil && size.Limit != nil {
		words = append(words, fmt.Sprintf("memory=%s/%s", size.Request, size.Limit))
	}
	if resize.Container != "" {
		words = append(words, "container="+resize.Container)
	}
	if resize.Pods > 0 {
		words = append(words, fmt.Sprintf("pods=%d", resize.Pods))
	}
	return strings.Join(words, " ")
}
