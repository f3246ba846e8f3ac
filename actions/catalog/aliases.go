package catalog

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	// aliasesAnnotation gives an object the names by which other tools know it, with commas between them.
	aliasesAnnotation = "deckhand.dev/aliases"
	// maxAliasBytes bounds what is kept of them.
	maxAliasBytes = 512
)

// aliasesOf returns the annotation's names and, for a node, its addresses.
func aliasesOf(object metav1.Object) string {
	aliases := object.GetAnnotations()[aliasesAnnotation]
	if len(aliases) > maxAliasBytes {
		aliases = strings.Clone(aliases[:max(0, strings.LastIndex(aliases[:maxAliasBytes+1], ","))])
	}
	if node, ok := object.(*corev1.Node); ok {
		for _, address := range node.Status.Addresses {
			aliases += "," + address.Address
		}
	}
	return aliases
}

// Named is an object with its other names.
type Named struct {
	Target  actions.Target
	Aliases []string
	// Scales is an autoscaler's workload.
	Scales *actions.Target
}

// Recognized returns what the query's asker may see, of the query's kinds, and what recognize accepts by its name or its aliases. It goes
// through the catalog once, however many names the caller is looking for. Recognize must not call the catalog.
func (c *Catalog) Recognized(q Query, recognize func(name string, aliases []string) bool) []Named {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	var found []Named
	for name, namesakes := range c.byName {
		byName := recognize(name, nil)
		var hits []hit
		for _, r := range namesakes {
			if !byName && (r.aliases == "" || !recognize(name, splitAliases(r.aliases))) {
				continue
			}
			if r = c.current(r); r != nil && m.hasKind(r.kind) && m.sees(r) {
				hits = append(hits, hit{record: r})
			}
		}
		for _, h := range withoutLookalikes(withoutDoubles(hits)) {
			named := Named{Target: c.entry(h.record).Target, Aliases: splitAliases(h.aliases)}
			if h.autoscaler != nil {
				named.Scales = new(h.autoscaler.Workload)
			}
			found = append(found, named)
		}
	}
	return found
}

func splitAliases(aliases string) []string {
	return slices.Collect(strings.FieldsFuncSeq(aliases, func(r rune) bool { return r == ',' || r == '\n' }))
}
