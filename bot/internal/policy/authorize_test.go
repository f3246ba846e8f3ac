package policy

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	shopOps  = "C012AB3CD"
	incident = "C09INCIDENT"
)

func member(user, channel string, groups ...string) Asker {
	return Asker{User: user, Member: true, Channel: channel, Groups: groups}
}

func admit(t *testing.T, p *Policy, asker Asker) Scope {
	t.Helper()
	scope, err := p.Admit(asker)
	if err != nil {
		t.Fatalf("Admit(%+v): %v", asker, err)
	}
	return scope
}

func expectRefusal(t *testing.T, err error, says string) *Denial {
	t.Helper()
	refusal, ok := errors.AsType[*Denial](err)
	if !ok || !strings.Contains(err.Error(), says) || refusal.Next == "" {
		t.Fatalf("got %v, want a refusal with a next step that says %q", err, says)
	}
	return refusal
}

func scale(reason string, replicas ...int32) Ask {
	return Ask{Right: "scale", Namespace: "shop", Replicas: replicas, Reason: reason}
}

func TestAdmit(t *testing.T) {
	t.Parallel()
	file := mustParse(t, documented(t)[0])
	simple := Simple([]string{shopOps}, []string{"U01ALICE", "S01ONCALL"})
	for _, tc := range []struct {
		name    string
		policy  *Policy
		asker   Asker
		refusal string
	}{
		{"member in the channel", simple, member("U01BOB", shopOps), ""},
		{"member elsewhere", simple, member("U01BOB", incident), "DECKHAND_CHANNELS"},
		{"operator elsewhere", simple, member("U01ALICE", incident), ""},
		{"operator by group", simple, member("U01BOB", incident, "S01ONCALL"), ""},
		{"operator in no channel", simple, member("U01ALICE", ""), "not set up"},
		{"named guest", simple, Asker{User: "U01ALICE", Channel: shopOps}, "full members"},
		{"nobody", simple, member("", shopOps), "full members"},
		{"operators only", Simple(nil, []string{"U01ALICE"}), member("U01BOB", shopOps), "DECKHAND_OPERATORS"},
		{"nothing set", Simple(nil, nil), member("U01BOB", shopOps), "DECKHAND_OPERATORS"},
		{"grant for another channel", file, member("U01BOB", incident), "in this channel"},
		{"no grant", mustParse(t, smallest), member("U01BOB", "C01OPS"), "No grant"},
		{"no grants at all", mustParse(t, "version: 1\ngrants: []"), member("U01BOB", shopOps), "No grant"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			scope, err := tc.policy.Admit(tc.asker)
			if tc.refusal != "" {
				expectRefusal(t, err, tc.refusal)
			}
			_, err = scope.Authorize(scale("", 0))
			if want := tc.refusal == ""; (err == nil) != want || scope.Sees("shop") != want {
				t.Errorf("Authorize: %v, Sees: %v; want allowed = %v", err, scope.Sees("shop"), want)
			}
		})
	}
}

func TestAuthorize(t *testing.T) {
	t.Parallel()
	p := mustParse(t, documented(t)[0])
	var (
		anyone    = member("U01CAROL", shopOps)
		developer = member("U01BOB", shopOps, "S01SHOPDEV")
		both      = member("U01BOB", shopOps, "S01SHOPDEV", "S01ONCALL")
		alice     = member("U01ALICE", incident)
		leads     = []string{"S01LEADS"}
		onCall    = []string{"S01ONCALL", "U01ALICE"}
	)
	resize := func(cpu, memory string) Ask {
		return Ask{Right: "resize", Namespace: "shop-eu", CPU: quantity(cpu), Memory: quantity(memory)}
	}
	for _, tc := range []struct {
		name    string
		asker   Asker
		ask     Ask
		want    Decision
		refusal string
		helpers []string
	}{
		{name: "at the limits", asker: developer, ask: scale("", 2, 20)},
		{name: "below the floor", asker: developer, ask: scale("", 1), refusal: "1 is below your floor of 2", helpers: onCall},
		{name: "second count too high", asker: developer, ask: scale("", 2, 21), refusal: "21 is above your ceiling of 20", helpers: onCall},
		{name: "at the ceilings, in other units", asker: developer, ask: resize("2000m", "4096Mi")},
		{name: "CPU", asker: developer, ask: resize("2001m", "1Gi"), refusal: "CPU of 2001m is above your ceiling of 2", helpers: onCall},
		{name: "memory", asker: developer, ask: resize("1", "4.5Gi"), refusal: "above your ceiling of 4Gi", helpers: onCall},
		{
			name: "action missing", asker: anyone, ask: scale("", 5),
			refusal: "has the action scale in shop", helpers: []string{"S01SHOPDEV", "S01ONCALL", "U01ALICE"},
		},
		{name: "grants do not combine", asker: developer, ask: Ask{Right: "logs", Namespace: "shop-eu"}, refusal: "action logs", helpers: onCall},
		{name: "view is implied", asker: developer, ask: Ask{Right: "view", Namespace: "shop-eu"}},
		{name: "the freer grant wins", asker: both, ask: scale("why", 10)},
		{name: "the wider grant takes over", asker: both, ask: scale("sale", 30), want: Decision{Approvers: leads}},
		{name: "and wants its reason", asker: both, ask: scale("", 30), refusal: `reason="..."`},
		{name: "blank reason", asker: both, ask: scale(" \u200b...", 30), refusal: "requires a reason"},
		{name: "emergency", asker: alice, ask: scale("障害", 0), want: Decision{Approvers: leads, Emergency: true}},
		{name: "logs need no approval", asker: alice, ask: Ask{Right: "logs", Namespace: "shop"}},
		{name: "no right", asker: alice, ask: Ask{Namespace: "shop", Reason: "x"}, refusal: "None of your grants"},
		{name: "no namespace", asker: alice, ask: Ask{Right: "scale", Reason: "x"}, refusal: "that namespace", helpers: []string{"S01ONCALL"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			got, err := admit(t, p, tc.asker).Authorize(tc.ask)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("decision (-want +got):\n%s", diff)
			}
			if tc.refusal == "" {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			refusal := expectRefusal(t, err, tc.refusal)
			if !slices.Equal(refusal.Helpers, tc.helpers) || refusal.NeedsReason != strings.Contains(tc.refusal, "reason") {
				t.Errorf("got %+v, want helpers %v", *refusal, tc.helpers)
			}
		})
	}
}

func TestScopeHidesWhatItDoesNotCover(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `version: 1
defaultNamespaces: {C01OPS: payroll}
grants:
  - {people: U01BOB, channels: [C01OPS, C01SECRET], namespaces: shop, actions: scale}
  - {people: U01BOB, channels: C01SECRET, namespaces: shop, actions: evict}
  - {people: U01ALICE, channels: C01OPS, namespaces: payroll, actions: scale, requireReason: true}
`)
	bob, alice := admit(t, p, member("U01BOB", "C01OPS")), admit(t, p, member("U01ALICE", "C01OPS"))
	_, known := bob.Authorize(Ask{Right: "scale", Namespace: "payroll"})
	_, invented := bob.Authorize(Ask{Right: "scale", Namespace: "nothing"})
	if diff := cmp.Diff(expectRefusal(t, known, "that namespace"), expectRefusal(t, invented, "that namespace")); diff != "" {
		t.Errorf("a refusal tells a namespace in the policy from an invented one:\n%s", diff)
	}
	_, err := bob.Authorize(Ask{Right: "evict", Namespace: "shop"})
	if strings.Contains(expectRefusal(t, err, "another channel").Error(), "C01SECRET") {
		t.Errorf("named the other channel: %v", err)
	}
	if bob.DefaultNamespace() != "" || alice.DefaultNamespace() != "payroll" {
		t.Errorf("default namespaces = %q and %q, want it for Alice alone", bob.DefaultNamespace(), alice.DefaultNamespace())
	}
	needs := func(scope Scope, right, namespace string) bool {
		return scope.NeedsReason(Ask{Right: right, Namespace: namespace})
	}
	if !needs(alice, "scale", "payroll") || needs(alice, "view", "payroll") || needs(alice, "scale", "shop") || needs(bob, "scale", "shop") {
		t.Error("only Alice's scaling in payroll should need a reason")
	}
	grants := bob.Grants()
	if len(grants) != 1 || !slices.Equal(grants[0].Channels, []string{"C01OPS"}) {
		t.Fatalf("Grants = %+v, want one, in this channel alone", grants)
	}
	grants[0].Namespaces[0] = "payroll"
	if bob.Sees("payroll") {
		t.Error("changing the result of Grants changed the policy")
	}
}

func TestApproval(t *testing.T) {
	t.Parallel()
	const grant = "  - {people: members, channels: C01OPS, namespaces: shop, actions: scale, approval: {approvers: "
	alone := "version: 1\ngrants:\n" + grant + "U01ALICE}}\n"
	_, err := admit(t, mustParse(t, alone), member("U01ALICE", "C01OPS")).Authorize(scale("", 1))
	expectRefusal(t, err, "only approver")

	decision, err := admit(t, mustParse(t, alone+grant+"S01LEADS}}\n"), member("U01BOB", "C01OPS")).Authorize(scale("", 1))
	if err != nil {
		t.Fatal(err)
	}
	for _, approver := range []Asker{member("U01ALICE", ""), member("U01DAN", "", "S01LEADS")} {
		if err := decision.MayApprove("U01BOB", approver); err != nil {
			t.Errorf("MayApprove(%+v): %v", approver, err)
		}
	}
	expectRefusal(t, decision.MayApprove("U01BOB", member("U01BOB", "", "S01LEADS")), "your own request")
	expectRefusal(t, decision.MayApprove("U01BOB", member("U01DAN", "")), "does not name you")
	expectRefusal(t, decision.MayApprove("U01BOB", Asker{User: "U01ALICE"}), "full members")
	expectRefusal(t, Decision{}.MayApprove("U01BOB", member("U01ALICE", "")), "no longer needs")
}

func TestKubernetesIdentity(t *testing.T) {
	t.Parallel()
	example := documented(t)[2]
	p := mustParse(t, example)
	for _, tc := range []struct {
		user, email string
		want        Identity
	}{
		{"U01ALICE", "", Identity{"oidc:alice", []string{"sre"}}},
		{"U01ALICE", "alice@example.com", Identity{"oidc:alice", []string{"sre"}}},
		{"U01BOB", "bob@example.com", Identity{"bob@example.com", []string{"shop-developers"}}},
		{"U01DAN", "dan@example.com", Identity{Name: "dan@example.com"}},
		{"U01BOB", "", Identity{}},
		{"U01DAN", "system:admin@example.com", Identity{}},
	} {
		got, checked, err := p.KubernetesIdentity(tc.user, tc.email)
		if !cmp.Equal(got, tc.want) || !checked || (err != nil) != (tc.want.Name == "") {
			t.Errorf("KubernetesIdentity(%q, %q) = %+v, %v, %v; want %+v", tc.user, tc.email, got, checked, err, tc.want)
		}
	}
	off := mustParse(t, strings.Replace(example, "enabled: true", "enabled: false", 1))
	if _, checked, err := off.KubernetesIdentity("U01DAN", ""); checked || err != nil {
		t.Errorf("with the check off: checked = %v, err = %v", checked, err)
	}
}

// Whatever the grants and their order, a person can do what the best single one allows.
func TestAPolicyIsAsPermissiveAsItsBestGrant(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) []string { return []string{from[random.IntN(len(from))]} }
	freedom := func(ask Ask, grants ...Grant) int {
		scope, _ := (&Policy{grants: grants}).Admit(member("U01BOB", shopOps, "S01DEV"))
		switch decision, err := scope.Authorize(ask); {
		case err != nil:
			return 0
		case len(decision.Approvers) == 0:
			return 3
		case decision.Emergency:
			return 2
		}
		return 1
	}
	seen := map[int]bool{}
	for range 3000 {
		ask, best := scale(pick("", "why")[0], random.Int32N(10)), 0
		grants := make([]Grant, 4)
		for i := range grants {
			grants[i] = Grant{
				People: pick(Members, "S01DEV", "U01ALICE"), Channels: pick(shopOps, incident, AnyChannel),
				Namespaces: pick("shop", "s*", "other"), Actions: pick("scale", All, "evict"),
				MinReplicas: new(random.Int32N(3)), MaxReplicas: new(5 + random.Int32N(5)), RequireReason: random.IntN(3) == 0,
				Approvers: pick("U01BOB", "S01LEADS")[:random.IntN(2)], Emergency: pick("U01BOB", "U01ALICE"),
			}
			best = max(best, freedom(ask, grants[i]))
		}
		if got := freedom(ask, grants...); got != best {
			t.Fatalf("freedom = %d, want %d, for %+v under %+v", got, best, ask, grants)
		}
		seen[best] = true
	}
	if len(seen) != 4 {
		t.Errorf("the cases reached only the outcomes %v", seen)
	}
}
