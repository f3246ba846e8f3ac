package alert

import (
	"net/netip"
	"regexp"
	"slices"

	"github.com/deckhand-bot/deckhand/actions/alertmanager"
)

// titleLine matches the default title of Alertmanager and of Grafana. It has the values of the group's labels and then, in brackets, those
// of the other labels that its alerts share. Each list is in the order of the keys, which are left out, with the alert's name first.
var titleLine = regexp.MustCompile(`(?m)\[(?:firing(?::\d+)?|resolved)\]([^(\n]*)(?:\((.*)\))?(.*)$`)

// title has the values of a default title.
type title struct{ group, others []string }

// cluster returns the value that stands where a standard alert has its cluster: before its namespace among the group's labels, or else
// first among the others. Explained are the values that are known to be something else.
func (t title) cluster(standard rule, explained set) string {
	job := slices.Index(t.others, stateMetrics)
	if standard.kind == "" || job < 0 {
		return ""
	}
	spare := func(values []string) []string {
		return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
			_, isRule := ruleOf(value)
			_, notAddress := netip.ParseAddrPort(value)
			return isRule || notAddress == nil || value == "http" || value == "https" || alertmanager.IsExporter(value)
		})
	}
	first := spare(t.others[:job])
	if standard.hasContainer && len(first) > 0 {
		first = first[:len(first)-1]
	}
	group := spare(t.group)
	beforeNamespace := max(0, slices.IndexFunc(group, func(value string) bool { return explained[value] }))
	for _, value := range slices.Concat(group[:beforeNamespace], first[:min(1, len(first))]) {
		if !explained[value] {
			return value
		}
	}
	return ""
}
