package catalog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// filled returns a catalog of Deployments given as "namespace/name". A trailing "!" makes one unhealthy.
func filled(names ...string) *Catalog {
	c := New("test", kubernetes.NewForConfigOrDie(&rest.Config{}), nil, kube.Options{})
	for _, text := range names {
		text, unhealthy := strings.CutSuffix(text, "!")
		namespace, name, _ := strings.Cut(text, "/")
		r := &record{key: key{namespace, name}, kind: actions.KindDeployment}
		if unhealthy {
			r.setStatus(health.Verdict{Level: health.Broken}, true)
		}
		c.put(r)
	}
	return c
}

func namesOf(entries []Entry) string {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Target.Namespace+"/"+entry.Target.Name)
	}
	return strings.Join(names, " ")
}

func TestQueries(t *testing.T) {
	t.Parallel()
	c := filled("shop/web", "blog/web", "shop/web-api", "shop/old-web!", "shop/cobweb", "shop/db", "shop/payments", "secret/web")
	search := func(q Query) []Entry { return c.Search(q, 10) }
	for _, test := range []struct {
		name  string
		ask   func(Query) []Entry
		query Query
		want  string
	}{
		{"exact", c.Find, Query{Text: "WEB"}, "blog/web shop/web"},
		{"exact in a namespace", c.Find, Query{Text: "web", Namespace: "shop"}, "shop/web"},
		{"exact in a hidden namespace", c.Find, Query{Text: "web", Namespace: "secret"}, ""},
		{"exact of another kind", c.Find, Query{Text: "web", Kinds: []actions.Kind{actions.KindStatefulSet}}, ""},
		{"a prefix is not exact", c.Find, Query{Text: "we"}, ""},
		{"transposed", c.Near, Query{Text: "wbe"}, "blog/web shop/web"},
		{"two slips", c.Near, Query{Text: "pyment"}, "shop/payments"},
		{"cut short", c.Near, Query{Text: "pay"}, "shop/payments"},
		{"a pod's name", c.Near, Query{Text: "db-0"}, "shop/db"},
		{"nothing near", c.Near, Query{Text: "xyz"}, ""},
		{"nothing is near nothing", c.Near, Query{}, ""},
		{"type-ahead", search, Query{Text: "web"}, "blog/web shop/web shop/web-api shop/old-web shop/cobweb"},
		{"type-ahead with a namespace", search, Query{Text: "bl/w"}, "blog/web"},
		{"type-ahead of a namespace", search, Query{Text: "blo"}, "blog/web"},
		{"unhealthy first", c.List, Query{Text: "web", Namespace: "shop"}, "shop/old-web shop/cobweb shop/web shop/web-api"},
	} {
		test.query.Visible = func(namespace string) bool { return namespace != "secret" }
		if got := namesOf(test.ask(test.query)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func large() *Catalog {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("api web worker cart search mail report billing auth edge")
	var names []string
	for i := range 10_000 {
		names = append(names, fmt.Sprintf("team-%d/%s-%s-%d", i%50, words[random.IntN(len(words))], words[random.IntN(len(words))], i))
	}
	return filled(append(names, "team-1/web")...)
}

func TestLimitedSearchIsTheStartOfTheWholeOne(t *testing.T) {
	t.Parallel()
	c := large()
	for _, text := range []string{"", "web", "r", "-99"} {
		whole := c.Search(Query{Text: text}, 20_000)
		for _, limit := range []int{0, 1, 7, 100} {
			if diff := cmp.Diff(namesOf(whole[:limit]), namesOf(c.Search(Query{Text: text}, limit))); diff != "" {
				t.Errorf("%q up to %d:\n%s", text, limit, diff)
			}
		}
	}
}

func TestVisibilityIsAskedOncePerNamespace(t *testing.T) {
	t.Parallel()
	var asked []string
	filled("a/x", "a/y", "b/x", "b/y").List(Query{Visible: func(namespace string) bool {
		asked = append(asked, namespace)
		return true
	}})
	if slices.Sort(asked); !slices.Equal(asked, []string{"a", "b"}) {
		t.Errorf("asked about %v", asked)
	}
}

func BenchmarkFind(b *testing.B) {
	c := large()
	for b.Loop() {
		if len(c.Find(Query{Text: "web"})) != 1 {
			b.Fatal("web was not found")
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	c := large()
	for _, text := range []string{"", "w", "billing-ca"} {
		b.Run("text="+text, func(b *testing.B) {
			for b.Loop() {
				if len(c.Search(Query{Text: text, Visible: func(string) bool { return true }}, 100)) == 0 {
					b.Fatal("nothing was found")
				}
			}
		})
	}
}

func BenchmarkNear(b *testing.B) {
	c := large()
	for b.Loop() {
		c.Near(Query{Text: "billing-crat-1234"})
	}
}
