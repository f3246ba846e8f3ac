package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// maxNear is the most near misses that are worth suggesting.
const maxNear = 5

// Query says what to look for. Its zero value matches every workload.
type Query struct {
	// Visible says which namespaces the asker may see; nil sees all. It is called at most once for
	// each namespace, and must not call the catalog.
	Visible func(namespace string) bool
	// VisibleNode says which nodes the asker may see; nil sees none. It must not call the catalog.
	VisibleNode func(name string) bool
	// Namespace, if set, is the only one to look in.
	Namespace string
	// Kinds are the kinds to look at. If empty, they are the workloads, and those Jobs, CronJobs and nodes that are not healthy.
	Kinds []actions.Kind
	// Custom adds every custom kind to Kinds. It is implied if they are empty.
	Custom bool
	// Text is a name or a part of one, in any letter case. As a filter, it may be "namespace/name".
	Text string
}

// Find returns what has exactly that name. It takes no longer in a large cluster.
func (c *Catalog) Find(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	var hits []hit
	for _, r := range c.byName[m.text] {
		if r = c.current(r); r != nil && m.hasKind(r.kind) && m.sees(r) {
			hits = append(hits, hit{record: r})
		}
	}
	hits = withoutLookalikes(withoutDoubles(hits))
	slices.SortFunc(hits, compareHits)
	return c.entries(hits)
}

// Near returns a few entries whose name the text may have been meant to be, the likeliest first.
func (c *Catalog) Near(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	return c.entries(c.best(m, maxNear, func(r *record) (int, bool) { return nearness(m.text, r.name) }))
}

// Search returns up to limit entries for type-ahead: the exact name, then names that start with the
// text, then those with a word that does, then those that contain it.
func (c *Catalog) Search(q Query, limit int) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	return c.entries(c.best(m, limit, func(r *record) (int, bool) { return m.match(r.key) }))
}

// List returns every entry that contains the text, the worst first.
func (c *Catalog) List(q Query) []Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	return c.entries(c.best(m, math.MaxInt, func(r *record) (int, bool) {
		if _, ok := m.match(r.key); !ok {
			return 0, false
		}
		return -int(c.verdictOf(r).Level), true
	}))
}

// ListAutoscalers returns every autoscaler whose name, or whose workload's name, contains the text,
// limited ones first. A ScaledObject stands for the autoscaler that KEDA made of it. It ignores the query's kinds.
func (c *Catalog) ListAutoscalers(q Query) []actions.Autoscaler {
	c.mu.RLock()
	defer c.mu.RUnlock()
	q.Kinds, q.Custom = actions.Kinds(actions.HasBounds), false
	m := newMatcher(q)
	var autoscalers []actions.Autoscaler
	for _, h := range c.best(m, math.MaxInt, func(r *record) (int, bool) {
		if r.autoscaler == nil || c.isMadeOfListed(r) {
			return 0, false
		}
		_, own := m.match(r.key)
		_, workload := m.match(key{r.namespace, r.autoscaler.Workload.Name})
		return -int(r.statusVerdict().Level), own || workload
	}) {
		autoscalers = append(autoscalers, h.autoscaler.Autoscaler)
	}
	return autoscalers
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
func (c *Catalog) best(m *matcher, limit int, rank func(*record) (int, bool)) []hit {
	if limit <= 0 {
		return nil
	}
	var hits []hit
	var cutoff hit
	for _, namesakes := range c.byName {
		for _, r := range namesakes {
			if !m.hasKind(r.kind) {
				continue
			}
			if r = c.current(r); r == nil || r.unlisted || c.passesOver(m, r) {
				continue
			}
			n, ok := rank(r)
			candidate := hit{r, n}
			if !ok || (cutoff.record != nil && compareHits(candidate, cutoff) > 0) || !m.sees(r) {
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

// matcher is a query made ready for many comparisons.
type matcher struct {
	query Query
	text  string
	// namespacePart and namePart are the text on either side of its slash.
	namespacePart, namePart string
	visible                 map[string]bool
	// anyKind is set if the query named none.
	anyKind bool
}

func newMatcher(q Query) *matcher {
	anyKind := len(q.Kinds) == 0
	if anyKind {
		q.Kinds, q.Custom = slices.Concat(actions.Kinds(actions.KeepsPods), occasionalKinds), true
	}
	m := &matcher{query: q, text: strings.ToLower(strings.TrimSpace(q.Text)), visible: map[string]bool{}, anyKind: anyKind}
	m.namePart = m.text
	if namespace, name, ok := strings.Cut(m.text, "/"); ok {
		m.namespacePart, m.namePart = namespace, name
	}
	return m
}

func (m *matcher) hasKind(kind actions.Kind) bool {
	return slices.Contains(m.query.Kinds, kind) || m.query.Custom && kind.Custom()
}

// occasionalKinds are listed beside the workloads only while they are unhealthy, or their pods cannot be read.
var occasionalKinds = slices.Concat(actions.Kinds(actions.RunsToEnd), actions.Kinds(actions.HostsPods))

// passesOver reports whether the record is found only by its exact name. A CronJob stands for its Jobs wherever it is listed itself.
func (c *Catalog) passesOver(m *matcher, r *record) bool {
	if r.isScheduledRun() && m.hasKind(r.controller.kind) {
		return true
	}
	if !m.anyKind || !slices.Contains(occasionalKinds, r.kind) {
		return false
	}
	verdict := c.judge(r)
	return !verdict.Level.Unhealthy() && verdict.Code != health.Unreadable
}

func (m *matcher) sees(r *record) bool {
	if r.namespace == metav1.NamespaceNone {
		return m.query.Namespace == "" && m.query.VisibleNode != nil && m.query.VisibleNode(r.name)
	}
	return m.hasNamespace(r.namespace)
}

func (m *matcher) hasNamespace(namespace string) bool {
	if m.query.Namespace != "" && m.query.Namespace != namespace {
		return false
	}
	if m.query.Visible == nil {
		return true
	}
	visible, known := m.visible[namespace]
	if !known {
		visible = m.query.Visible(namespace)
		m.visible[namespace] = visible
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

func (m *matcher) match(k key) (rank int, ok bool) {
	if !strings.HasPrefix(k.namespace, m.namespacePart) {
		return 0, false
	}
	switch at := strings.Index(k.name, m.namePart); {
	case at < 0:
		return startOfNamespace, strings.HasPrefix(k.namespace, m.text)
	case k.name == m.namePart:
		return wholeName, true
	case at == 0:
		return startOfName, true
	case k.name[at-1] == '-' || k.name[at-1] == '.':
		return startOfWord, true
	default:
		return insideName, true
	}
}

// nearness ranks a name by the typos that would turn it into text.
func nearness(text, name string) (rank int, ok bool) {
	if text == "" || text == name {
		return 0, false
	}
	if typos, near := suggest.Typos(text, name); near {
		return typos, true
	}
	// Last come a name cut short, and a pod's name for its workload'm.
	rest, extends := strings.CutPrefix(text, name)
	return suggest.MaxTypos + 1, (len(text) > 2 && strings.Contains(name, text)) || (extends && rest[0] == '-')
}
