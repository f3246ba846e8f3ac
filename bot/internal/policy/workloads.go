package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

// The keys workloads and selector narrow a grant to some workloads. They limit all that it gives in its namespaces but view.

// Workload is what a change or a log is about. The zero value is none, as for a freeze, and no narrowed grant covers that.
type Workload struct {
	Name string
	// Labels are nil if they are not known. No selector matches then, not even one such as tier!=data.
	Labels labels.Labels
	// Any stands for whichever workload would do, and AnyLabels for whichever labels. They ask what could be allowed.
	Any, AnyLabels bool
}

// Named returns the workload of that name. Its labels are not known if the map is nil.
func Named(name string, own map[string]string) Workload {
	if own == nil {
		return Workload{Name: name}
	}
	return Workload{Name: name, Labels: labels.Set(own)}
}

// Narrowed reports whether the grant is for some workloads only.
func (g *Grant) Narrowed() bool { return len(g.Workloads) > 0 || g.Selector != nil }

// goesByNamespace is true of seeing, and so of a watch, which shows no more.
func goesByNamespace(right string) bool { return right == rightView || right == rightWatch }

func (g *Grant) reaches(right string, workload Workload) bool {
	switch {
	case !g.Narrowed() || goesByNamespace(right) || isNodeRight(right):
		return true
	case right == rightFreeze:
		return false
	case workload.Any:
		return true
	case workload.Name == "" || len(g.Workloads) > 0 && !matchesAny(g.Workloads, workload.Name):
		return false
	}
	return g.Selector == nil || workload.AnyLabels || workload.Labels != nil && g.Selector.Matches(workload.Labels)
}

// Narrows reports whether it can matter, for anybody, which workload of the namespace the right is used on.
func (s Scope) Narrows(right, namespace string) bool {
	return s.policy != nil && !goesByNamespace(right) &&
		slices.ContainsFunc(s.policy.grants, func(g Grant) bool { return g.Narrowed() && g.covers(right, namespace) })
}

// IsNarrowed reports whether any of the person's own grants in the namespace is.
func (s Scope) IsNarrowed(namespace string) bool {
	return slices.ContainsFunc(s.grants, func(g *Grant) bool { return g.Narrowed() && g.covers(rightView, namespace) })
}

// Narrowing says which workloads a narrowed grant is for, as in "named web or cart-*, and labelled team=shop".
func (g *Grant) Narrowing() string {
	var parts []string
	if len(g.Workloads) > 0 {
		parts = append(parts, "named "+strings.Join(g.Workloads, " or "))
	}
	if g.Selector != nil {
		parts = append(parts, "labelled "+g.Selector.String())
	}
	return strings.Join(parts, ", and ")
}

// refuseWorkload words the refusal of a workload that none of these narrowings takes in.
func refuseWorkload(r *Denial, what string, narrowings []string, workload Workload) {
	r.Cause = fmt.Sprintf("The policy limits %s to workloads %s.", what, strings.Join(narrowings, "; or "))
	r.Next = "Ask someone whose grant covers it, or ask whoever keeps the policy to add it."
	switch {
	case workload.Name == "":
		r.Cause, r.Next = r.Cause+" This is not about one workload.", "Name one of those, or ask someone whose grant goes further."
	case workload.Labels == nil && !workload.AnyLabels:
		r.Cause += fmt.Sprintf(" This is about “%s”, whose labels are not known.", workload.Name)
	default:
		r.Cause += fmt.Sprintf(" This is about “%s”.", workload.Name)
	}
}

var workloadGlob = regexp.MustCompile(`^[a-z0-9*?]([a-z0-9*?.-]{0,251}[a-z0-9*?])?$`)

func checkWorkloadGlob(value string) (problem, fix string) {
	const advice = `give the name alone, with no kind or namespace: lower-case letters, digits, hyphens, dots, * and ?, as in "cart-*"`
	return strictyaml.Matching(workloadGlob, "is not a workload's name or a glob", advice)(value)
}

// bareLabel matches a selector whose first term is only a label's name, which a "!" would turn into its opposite.
var bareLabel = regexp.MustCompile(`^[\w./-]+\s*(,|$)`)

func (f *reader) selector(n *yaml.Node) labels.Selector {
	const advice = `write it in quotes, as for kubectl -l: "team=shop,tier!=data"`
	if n != nil && n.Kind != yaml.ScalarNode {
		f.Add(n.Line, "selector is one line of text", advice)
		return nil
	}
	var selector labels.Selector
	f.Word(n, "selector", func(value string) (problem, fix string) {
		parsed, err := labels.Parse(value)
		switch {
		case err != nil || parsed.Empty():
			return "is not a label selector", advice
		case n.Style == 0 && bareLabel.MatchString(value):
			return "is not in quotes, and YAML drops a ! that stands before it", advice
		}
		selector = parsed
		return "", ""
	})
	return selector
}

// narrowing reports the keys that narrow a grant in vain, and the actions that they would take from it.
func (f *reader) narrowing(g Grant, keys map[string]*yaml.Node) {
	for _, key := range []string{"exceptNamespaces", "workloads", "selector"} {
		switch n := keys[key]; {
		case n == nil:
		case keys["namespaces"] == nil && keys["nodes"] != nil:
			f.Add(n.Line, key+" is about namespaces, and this grant names none", "remove it, or add the key namespaces")
		case key == "exceptNamespaces":
		case slices.Equal(g.Actions, []string{rightView}):
			f.Add(n.Line, key+" limits changes and logs, and this grant only views, which goes by namespace", "remove it, or add an action")
		case slices.Contains(g.Actions, rightFreeze):
			f.Add(n.Line, key+" cannot narrow freeze, which is about a whole namespace", "give freeze in a grant of its own")
		}
	}
}
