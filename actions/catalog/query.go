package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/deckhand-bot/deckhand/actions"
)

// maxNear is the most near misses that are worth suggesting.
const maxNear = 5

// Query says what to look for. Its zero value matches every workload.
type Query struct {
	// Visible says which namespaces the asker may see; nil sees all. It is called at most once for
	// each namespace, and must not call the catalog.
	Visible func(namespace string) bool
	// Namespace, if set, is the only one to look in.
	Namespace string
	// Kinds are the kinds to look at. If empty, they are the workloads, without autoscalers.
	Kinds []actions.Kind
	// Text is a name or a part of one, in any letter case. As a filter, it may be "namespace/name".
	Text string
}

// Find returns what has exactly that name. It takes no longer in a large cluster.
func (c *Catalog) Find(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	scope := newScope(q)
	var hits []hit
	for _, r := range c.byName[scope.text] {
		if scope.hasKind(r.kind) && scope.hasNamespace(r.namespace) {
			hits = append(hits, hit{record: r})
		}
	}
	slices.SortFunc(hits, compareHits)
	return c.entries(hits)
}

// Near returns a few entries whose name the text may have been meant to be, the likeliest first.
func (c *Catalog) Near(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	scope := newScope(q)
	return c.entries(c.best(scope, maxNear, func(r *record) (int, bool) { return nearness(scope.text, r.name) }))
}

// Search returns up to limit entries for type-ahead: the exact name, then names that start with the
// text, then those with a word that does, then those that hold it.
func (c *Catalog) Search(q Query, limit int) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	scope := newScope(q)
	return c.entries(c.best(scope, limit, func(r *record) (int, bool) { return scope.match(r.key) }))
}

// List returns every entry that holds the text, unhealthy ones first.
func (c *Catalog) List(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	scope := newScope(q)
	return c.entries(c.best(scope, math.MaxInt, func(r *record) (int, bool) {
		_, ok := scope.match(r.key)
		return healthRank(r), ok
	}))
}

// ListAutoscalers returns every autoscaler whose name, or whose workload's name, holds the text,
// limited ones first. It ignores the query's kinds.
func (c *Catalog) ListAutoscalers(q Query) []actions.Autoscaler {
	c.mu.RLock()
	defer c.mu.RUnlock()
	q.Kinds = []actions.Kind{actions.KindAutoscaler}
	scope := newScope(q)
	var autoscalers []actions.Autoscaler
	for _, h := range c.best(scope, math.MaxInt, func(r *record) (int, bool) {
		_, own := scope.match(r.key)
		_, workload := scope.match(key{r.namespace, r.autoscaler.Workload.Name})
		return healthRank(r), own || workload
	}) {
		autoscalers = append(autoscalers, h.autoscaler.Autoscaler)
	}
	return autoscalers
}

func healthRank(r *record) int {
	if r.healthy {
		return 1
	}
	return 0
}

// hit is a record that matched. A lower rank comes first.
type hit struct {
	*record
	rank int
}

func compareHits(a, b hit) int {
	if a.rank != b.rank {
		return a.rank - b.rank
	}
	if order := strings.Compare(a.name, b.name); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.namespace, b.namespace), cmp.Compare(a.kind, b.kind))
}

// best returns the first limit hits in order. It sorts only those that can still be among them.
func (c *Catalog) best(scope *scope, limit int, rank func(*record) (int, bool)) []hit {
	if limit <= 0 {
		return nil
	}
	var hits []hit
	var cutoff hit
	for _, f := range c.feeds {
		if !scope.hasKind(f.kind) {
			continue
		}
		for _, r := range f.records {
			n, ok := rank(r)
			candidate := hit{r, n}
			if !ok || (cutoff.record != nil && compareHits(candidate, cutoff) > 0) || !scope.hasNamespace(r.namespace) {
				continue
			}
			if hits = append(hits, candidate); len(hits)/2 >= limit {
				slices.SortFunc(hits, compareHits)
				hits, cutoff = hits[:limit], hits[limit-1]
			}
		}
	}
	slices.SortFunc(hits, compareHits)
	return hits[:min(limit, len(hits))]
}

func (c *Catalog) entries(hits []hit) []Entry {
	entries := slices.Grow([]Entry(nil), len(hits))
	for _, h := range hits {
		entries = append(entries, c.entry(h.record))
	}
	return entries
}

// scope is a query made ready for many comparisons.
type scope struct {
	query Query
	text  string
	// namespacePart and namePart are the text on either side of its slash.
	namespacePart, namePart string
	visible                 map[string]bool
}

func newScope(q Query) *scope {
	s := &scope{query: q, text: strings.ToLower(strings.TrimSpace(q.Text)), visible: map[string]bool{}}
	s.namePart = s.text
	if namespace, name, ok := strings.Cut(s.text, "/"); ok {
		s.namespacePart, s.namePart = namespace, name
	}
	return s
}

func (s *scope) hasKind(kind actions.Kind) bool {
	if len(s.query.Kinds) == 0 {
		return kind != actions.KindAutoscaler
	}
	return slices.Contains(s.query.Kinds, kind)
}

func (s *scope) hasNamespace(namespace string) bool {
	if s.query.Namespace != "" && s.query.Namespace != namespace {
		return false
	}
	if s.query.Visible == nil {
		return true
	}
	visible, known := s.visible[namespace]
	if !known {
		visible = s.query.Visible(namespace)
		s.visible[namespace] = visible
	}
	return visible
}

// The ranks of a match.
const (
	wholeName = iota
	startOfName
	startOfWord
	insideName
	startOfNamespace
)

func (s *scope) match(k key) (rank int, ok bool) {
	if !strings.HasPrefix(k.namespace, s.namespacePart) {
		return 0, false
	}
	switch at := strings.Index(k.name, s.namePart); {
	case at < 0:
		return startOfNamespace, strings.HasPrefix(k.namespace, s.text)
	case k.name == s.namePart:
		return wholeName, true
	case at == 0:
		return startOfName, true
	case k.name[at-1] == '-' || k.name[at-1] == '.':
		return startOfWord, true
	default:
		return insideName, true
	}
}

// nearness ranks a name by the slips that would turn it into text. A short text is allowed one.
func nearness(text, name string) (rank int, ok bool) {
	if text == "" || text == name {
		return 0, false
	}
	allowed := 1
	if len(text) > 4 {
		allowed = 2
	}
	if transposed(text, name) {
		return 1, true
	}
	if max(len(text)-len(name), len(name)-len(text)) <= allowed {
		if slips := levenshtein.ComputeDistance(text, name); slips <= allowed {
			return slips, true
		}
	}
	// Last come a name cut short, and a pod's name for its workload's.
	rest, extends := strings.CutPrefix(text, name)
	return allowed + 1, (len(text) > 2 && strings.Contains(name, text)) || (extends && rest[0] == '-')
}

// transposed reports whether a and b differ by two neighbours that have changed places.
func transposed(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
