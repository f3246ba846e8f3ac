package command

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// Line is a typed command, with what it says about where it applies. "in prod" may name a cluster or a
// namespace, and which it is depends on the clusters that the person may see, so [Line.Place] decides that later.
type Line struct {
	Request Request
	// In holds the names after each "in". There are several where commas joined them.
	In [][]string
	// Context is the value of kubectl's --context, which always names a cluster.
	Context string
}

// Place returns the request with its namespace, and those of the visible clusters that the line names, in its order.
// A lone name after "in" is a cluster if it is visible, and otherwise a namespace. So a cluster that the person
// may not see is answered exactly as one that does not exist.
func (l Line) Place(visible []string) (request Request, clusters []string, err error) {
	find := func(name string) int {
		return slices.IndexFunc(visible, func(cluster string) bool { return strings.EqualFold(cluster, name) })
	}
	if l.Context != "" {
		if find(l.Context) < 0 {
			return nil, nil, unknownCluster("--context "+l.Context, visible)
		}
		clusters = []string{visible[find(l.Context)]}
	}
	request = l.Request
	for _, names := range l.In {
		if len(names) == 1 && find(names[0]) < 0 {
			if request, err = inNamespace(request, names[0]); err != nil && len(visible) > 0 && isNearAny(names[0], visible) {
				return nil, nil, unknownCluster(names[0], visible)
			} else if err != nil {
				return nil, nil, err
			}
			continue
		}
		var named []string
		for _, name := range names {
			if find(name) < 0 {
				return nil, nil, unknownCluster(name, visible)
			}
			named = append(named, visible[find(name)])
		}
		if clusters != nil && !slices.Equal(clusters, named) {
			return nil, nil, &Error{"Clusters are named twice.", "Keep the one you mean, or join them with a comma."}
		}
		clusters = named
	}
	return request, clusters, nil
}

func inNamespace(request Request, namespace string) (Request, error) {
	_, target := request.Subject()
	if err := setNamespace(&target, namespace); err != nil {
		return nil, err
	}
	return request.At(target), nil
}

func unknownCluster(typed string, visible []string) error {
	return &Error{fmt.Sprintf("“%s” is no cluster that I know.", typed), whichCluster(typed, visible)}
}

// CheckPlaces refuses a lone name after "in" that was taken for a namespace, and is likelier a mistyped cluster. Has reports whether the
// person knows of a namespace, and mayHave whether there could be one that they may use.
func (l Line) CheckPlaces(visible []string, has, mayHave func(namespace string) bool) error {
	for _, names := range l.In {
		name := names[0]
		isCluster := slices.ContainsFunc(visible, func(cluster string) bool { return strings.EqualFold(cluster, name) })
		if !isCluster && (!mayHave(name) || isNearAny(name, visible) && !has(name)) {
			return &Error{fmt.Sprintf("“%s” is not a cluster or a namespace that you may use here.", name), whichCluster(name, visible)}
		}
	}
	return nil
}

func isNearAny(typed string, clusters []string) bool {
	_, near := suggest.Closest(typed, clusters)
	return near
}

func whichCluster(typed string, visible []string) string {
	if closest, near := suggest.Closest(typed, visible); near {
		return "Did you mean “" + closest + "”?"
	}
	if len(visible) == 0 {
		return "Leave it out."
	}
	return "You can name " + strings.Join(visible, ", ") + "."
}

// InClusterText is how a line names a cluster. The home cluster's name can be any text.
func InClusterText(cluster string) string {
	if len(validation.IsDNS1123Subdomain(strings.ToLower(cluster))) > 0 || looksNumeric(cluster) {
		return `--context "` + cluster + `"`
	}
	return "in " + cluster
}

// takePlaces takes --context, and each "in" with the names after it.
func takePlaces(w *words) (line Line, err error) {
	context, given := w.option("context")
	if given && context == "" {
		return Line{}, &Error{"“--context” is empty.", "Name a cluster, or leave it out."}
	}
	line.Context = context
	for i := 0; i < len(w.plain)-1; {
		// In "scale in 5" and "scale in to 5", it is the workload's name.
		if after := w.peek(i + 1); w.peek(i) != "in" || w.plain[i].quoted || looksNumeric(after) || after == "to" || after == "for" {
			i++
			continue
		}
		list, end := w.peek(i+1), i+2
		for ; end < len(w.plain) && (strings.HasSuffix(list, ",") || strings.HasPrefix(w.peek(end), ",")); end++ {
			list += w.peek(end)
		}
		names, err := splitPlaces(list)
		if err != nil {
			return Line{}, err
		}
		line.In, w.plain = append(line.In, names), slices.Delete(w.plain, i, end)
	}
	return line, nil
}

func splitPlaces(list string) (names []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, &Error{fmt.Sprintf("“in %s” names no namespace or cluster.", list), "Type it like “in shop”."}
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
