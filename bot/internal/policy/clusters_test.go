package policy

import (
	"slices"
	"testing"
)

func TestAGrantCoversOnlyTheClustersThatItNames(t *testing.T) {
	t.Parallel()
	p, err := Parse([]byte(`
version: 1
grants:
  - {people: U0HOME, channels: any, namespaces: "*", actions: "*"}
  - {people: U0PROD, channels: any, namespaces: "*", actions: "*", clusters: "prod-*"}
  - {people: U0EVERY, channels: any, namespaces: "*", actions: "*", clusters: ["*", gone]}
defaultClusters: {C0OPS: prod-eu, C0OLD: retired}
`), []string{"scale"})
	if err != nil {
		t.Fatal(err)
	}
	p = p.WithCluster("edge", nil, []string{"U0EDGE"}, nil)
	const home = "arn:aws:eks:cluster/home"
	clusters := []string{home, "prod-eu", "edge"}
	for user, want := range map[string][]string{"U0HOME": {home}, "U0PROD": {"prod-eu"}, "U0EDGE": {"edge"}, "U0EVERY": clusters} {
		got := slices.DeleteFunc(slices.Clone(clusters), func(cluster string) bool {
			_, err := p.In(cluster, cluster == home).Admit(Asker{User: user, Member: true, Channel: "C0OPS"})
			return err != nil
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s is admitted to %q", user, got)
		}
	}
	if unknown := p.UnknownClusters(clusters); p.DefaultCluster("C0OPS") != "prod-eu" || !slices.Equal(unknown, []string{"gone", "retired"}) {
		t.Errorf("the default is %q, and unknown are %q", p.DefaultCluster("C0OPS"), unknown)
	}
}

func TestNodeOperatorsAreForOneCluster(t *testing.T) {
	t.Parallel()
	channels := []string{"C0OPS"}
	p := Simple(channels, nil).WithNodeOperators([]string{"U0HOME"}).WithCluster("edge", channels, []string{"U0APPS"}, []string{"U0EDGE"})
	for cluster, operator := range map[string]string{"home": "U0HOME", "edge": "U0EDGE"} {
		for _, user := range []string{"U0HOME", "U0EDGE", "U0APPS"} {
			scope, err := p.In(cluster, cluster == "home").Admit(Asker{User: user, Member: true, Channel: "C0OPS"})
			if may := scope.MayOnNode("drain", "n1"); err != nil || may != (user == operator) {
				t.Errorf("%s may drain in %s: %t, %v", user, cluster, may, err)
			}
		}
	}
}
