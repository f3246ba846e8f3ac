package command

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestGroupSpellings(t *testing.T) {
	t.Parallel()
	var none actions.Target
	two, shop := []string{"web", "cart"}, actions.Target{Namespace: "shop"}
	of := func(verb Verb, shared actions.Target, group Group) Write {
		spec, _ := Lookup(verb)
		return change(verb, shared, spec.Action).with(func(w *Write) { w.Group = &group })
	}
	for _, each := range []spelling{
		{of(Scale, none, Group{Names: two, Percent: 200}), []string{
			"/scale web,cart 2x", "/scale web, cart 2X", "/scale web , cart to 2×", "/scale web and cart 2x", "/scale web,cart, 2x",
			"/scale `web,cart` 2.0x", "/scale web,cart --replicas=2x", "@deckhand please scale Web, Cart 2x",
		}},
		{of(Scale, none, Group{Names: two, Count: 5}), []string{"/scale web,cart 5", "/scale web, cart to 5 replicas"}},
		{of(Scale, none, Group{Names: []string{"deploy"}, Percent: 50}), []string{"/scale deploy 0.5x"}},
		{of(Scale, shop, Group{Names: two, Percent: 115}).with(func(w *Write) { w.For, w.Reason = 3*time.Hour, "sale" }), []string{
			`/scale web,cart 1.15x in shop for 3h "sale"`, "/scale -n shop web,cart 1.15x reason=sale for 3 hours",
		}},
		{of(Restart, actions.Target{Kind: actions.KindDeployment}, Group{Names: two}), []string{"/restart deploy web,cart"}},
		{of(Restart, shop, Group{Using: actions.Source{Secret: "db"}}), []string{
			"/restart using shop/secret/db", "/restart using secret/db in shop", "/rollout restart using secret db -n shop",
		}},
		{of(Restart, none, Group{Using: actions.Source{ConfigMap: "app"}}), []string{"/restart using configmap/app", "/restart using cm/app"}},
		{form(Restart, actions.Target{Name: "using"}, actions.Restart{}), []string{"/restart using"}},
	} {
		for _, line := range each.lines {
			got, err := parseLine(line)
			if err != nil {
				t.Errorf("%q: %v", line, err)
			} else if diff := cmp.Diff(each.want, Store(got).Request()); diff != "" {
				t.Errorf("%q (-want +got):\n%s", line, diff)
			}
		}
	}
}

func TestBadGroupsAreRefused(t *testing.T) {
	t.Parallel()
	many := "web"
	for i := range MaxTargets {
		many += fmt.Sprint(",web-", i)
	}
	for line, want := range map[string]string{
		"/scale web,cart":                        "The count is missing",
		"/scale web,cart 0x":                     "not a factor",
		"/scale web,cart 101x":                   "not a factor",
		"/scale web,cart -2x":                    "-2x",
		"/scale web,cart many":                   "not a replica count",
		"/scale web,cart 2x now":                 "“now”",
		"/scale web,cart 5 --current-replicas=3": "current-replicas",
		"/scale web,ca_rt 2x":                    "not a Kubernetes name",
		"/scale blog/web,cart 2x -n shop":        "Two namespaces",
		"/restart web,pod/db-0":                  "Name only workloads",
		"/restart web,cart for 1h":               "cannot be put back",
		"/restart using db-creds":                "names no Secret",
		"/restart using service/db":              "names no Secret",
		"/restart using secret/a,secret/b":       "names no Secret",
		"/restart deploy using secret/db-creds":  "every kind",
		"/restart " + many:                       "26 workloads",
	} {
		_, err := parseLine(line)
		if got := explanation(t, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestFactorRoundsUp(t *testing.T) {
	t.Parallel()
	for _, each := range []struct{ percent, now, want int32 }{
		{200, 3, 6}, {150, 3, 5}, {1, 1, 1}, {200, 0, 0}, {110, 10, 11}, {10000, 1 << 30, 1<<31 - 1},
	} {
		if got := (Group{Percent: each.percent}).Replicas(each.now); got != each.want {
			t.Errorf("%d%% of %d is %d, want %d", each.percent, each.now, got, each.want)
		}
	}
}
