package policy

import (
	"strings"
	"testing"
)

func parseGrant(keys string) (*Policy, error) {
	file := "version: 1\ngrants: [{people: members, channels: " + shopOps + ", " + keys + "}]"
	return Parse([]byte(file), []string{"view", "scale", "cordon", "drain"})
}

func TestOnlyAGrantThatNamesNodesReachesThem(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		`namespaces: "*", actions: "*"`:                       "",
		`namespaces: "*", nodes: "*", actions: "*"`:           "view",
		`nodes: "spare-*", actions: [cordon, drain]`:          "",
		`nodes: "worker-*", actions: cordon`:                  "view cordon",
		`namespaces: shop, nodes: "*", actions: ["*", drain]`: "view drain",
	} {
		p, err := parseGrant(keys)
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		scope := admit(t, p, member("U01BOB", shopOps))
		var got []string
		for _, right := range []string{"view", "scale", "cordon", "drain"} {
			_, err := scope.Authorize(Ask{Right: right, Node: "worker-1.example"})
			if err == nil {
				got = append(got, right)
			}
			if scope.MayOnNode(right, "worker-1.example") != (err == nil) || isNodeRight(right) && scope.May(right, "shop") {
				t.Errorf("%s: the buttons for %s disagree with %v", keys, right, err)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %q", keys, got, want)
		}
	}
}

func TestNodeOperators(t *testing.T) {
	t.Parallel()
	p := Simple([]string{shopOps}, []string{"U01BOB"}).WithNodeOperators([]string{"S01ONCALL"})
	_, err := admit(t, p, member("U01BOB", shopOps)).Authorize(Ask{Right: "cordon", Node: "node-1"})
	if refusal := expectRefusal(t, err, "DECKHAND_NODE_OPERATORS"); len(refusal.Helpers) != 1 {
		t.Errorf("got the helpers %q", refusal.Helpers)
	}
	operator := admit(t, p, member("U01ALICE", incident, "S01ONCALL"))
	if _, err := operator.Authorize(Ask{Right: "drain", Node: "node-1"}); err != nil || operator.Sees("shop") || !operator.SeesNodes() {
		t.Errorf("got %v, and sees shop: %t", err, operator.Sees("shop"))
	}
}

func TestAGrantThatWouldGiveLessThanItSaysIsAFault(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		`namespaces: "*", actions: drain`: "is about nodes, and this grant names none",
		`nodes: "*", actions: "*"`:        "never reaches nodes",
		`nodes: "*", actions: scale`:      "is about namespaces",
		`nodes: Node_1, actions: view`:    "is not a node's name",
		`actions: view`:                   `has no "namespaces"`,
	} {
		if _, err := parseGrant(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
