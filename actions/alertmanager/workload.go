package alertmanager

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// How Kubernetes names pods. A name is at most keptLength characters of its controller's name and a dash, and then a random suffix.
const (
	keptLength   = 58
	randomSuffix = `[bcdfghjklmnpqrstvwxz2456789]{5}`
	// A template's hash is a number of up to ten digits, each written as one of these.
	hashLetter                = `[4-9bcdf]`
	shortestHash, longestHash = 6, 10
	// A CronJob's Job ends in the minutes since 1970.
	minutesLength = 8
)

// looseLabels are where a program's own alerts tend to have its name.
var looseLabels = []string{"service", "job", "app", "app_kubernetes_io_name", "workload"}

// Selectors returns the ways in which an alert can name a workload. Each holds the workload's place, and none picks an alert that names
// another workload's pod. Standard are those of kube-state-metrics and the kubelet, and others those that only some alerts use.
func (c *Client) Selectors(workload actions.Target, autoscalers []string) (standard, others []actions.Selector) {
	at := func(matchers ...actions.Matcher) actions.Selector {
		return append(c.Place(workload.Namespace), matchers...)
	}
	name := workload.Name
	switch workload.Kind {
	case actions.KindJob:
		standard = append(standard, at(actions.Matcher{Name: "job_name", Value: name}))
	case actions.KindCronJob:
		jobs := regexp.QuoteMeta(name) + `-(\d{8,}|manual-` + randomSuffix + ")"
		standard = append(standard, at(actions.Matcher{Name: "job_name", Value: jobs, IsRegex: true}))
		others = append(others, at(actions.Matcher{Name: "cronjob", Value: name}))
	default:
		standard = append(standard, at(actions.Matcher{Name: strings.ToLower(string(workload.Kind)), Value: name}))
	}
	for _, autoscaler := range autoscalers {
		standard = append(standard, at(actions.Matcher{Name: "horizontalpodautoscaler", Value: autoscaler}))
	}
	// An exporter's pod, job and Service are on the alerts about everything that it reports on.
	pods := podPattern(workload)
	if pods == "" || IsExporter(name) {
		return standard, others
	}
	standard = append(standard, at(actions.Matcher{Name: "pod", Value: pods, IsRegex: true}))
	for _, label := range looseLabels {
		// Several workloads can share such a label. Their alerts are told apart by whatever else they name.
		selector := at(actions.Matcher{Name: label, Value: name}, actions.Matcher{Name: "pod", Value: "|" + pods, IsRegex: true})
		for _, kind := range []string{"deployment", "statefulset", "daemonset"} {
			selector = append(selector, actions.Matcher{Name: kind, Value: "|" + regexp.QuoteMeta(name), IsRegex: true})
		}
		others = append(others, selector)
	}
	return standard, others
}

// IsExporter reports whether the name is of a program that reports on others, or of its pod.
func IsExporter(name string) bool {
	return strings.Contains(name, "kube-state-metrics") || strings.Contains(name, "node-exporter")
}

// podPattern matches the names of the workload's pods, present and future. It is empty if they keep too little of its name to be told
// from those of another.
func podPattern(workload actions.Target) string {
	prefix, room := regexp.QuoteMeta(workload.Name)+"-", keptLength-len(workload.Name)-1
	// middle matches a part and its dash, as far as there is room for them.
	middle := func(letter string, least, most int) string {
		var forms []string
		if room > least {
			forms = append(forms, fmt.Sprintf("%s{%d,%d}-", letter, least, min(most, room-1)))
		}
		if room <= most {
			forms = append(forms, fmt.Sprintf("%s{%d}", letter, room))
		}
		return strings.Join(forms, "|")
	}
	switch kind := workload.Kind; {
	case kind.Can(actions.StableIdentity):
		return prefix + `\d+`
	case room < shortestHash:
		return ""
	case kind.Can(actions.UsesReplicaSets):
		return prefix + "(" + middle(hashLetter, shortestHash, longestHash) + ")" + randomSuffix
	case kind.Can(actions.Scheduled):
		return prefix + "(" + middle(`\d`, minutesLength, minutesLength+1) + "|manual-" + randomSuffix + "-)" + randomSuffix
	case kind == actions.KindJob:
		return prefix + `(\d{1,5}-)?` + randomSuffix // An indexed Job numbers its pods.
	}
	return prefix + randomSuffix
}

// Picked returns the alerts that any of the selectors picks, counted by name, in the order of their names.
func Picked(alerts []Alert, selectors ...actions.Selector) []actions.Firing {
	var tests []func(map[string]string) bool
	for _, selector := range selectors {
		tests = append(tests, selector.Compile())
	}
	byName := map[string]actions.Firing{}
	for _, alert := range alerts {
		if !slices.ContainsFunc(tests, func(test func(map[string]string) bool) bool { return test(alert.Labels) }) {
			continue
		}
		const longestName = 80
		name := cmp.Or(phrase.Shorten(alert.Labels["alertname"], longestName), "an alert with no name")
		firing := byName[name]
		firing.Name, firing.Count, firing.Silenced = name, firing.Count+1, firing.Silenced+min(len(alert.Status.SilencedBy), 1)
		byName[name] = firing
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b actions.Firing) int { return cmp.Compare(a.Name, b.Name) })
}

// Describe lists alerts, as in "KubePodCrashLooping ×3, HighLatency (silenced)".
func Describe(alerts []actions.Firing) string {
	const most = 10
	var names []string
	for _, each := range alerts[:min(len(alerts), most)] {
		name := each.Name
		if each.Count > 1 {
			name += fmt.Sprintf(" ×%d", each.Count)
		}
		if each.Silenced == each.Count {
			name += " (silenced)"
		}
		names = append(names, name)
	}
	if more := len(alerts) - most; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
