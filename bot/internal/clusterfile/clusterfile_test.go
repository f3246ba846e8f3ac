package clusterfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const file = `version: 1
clusters:
  - name: prod-eu
    kubeconfig: /etc/deckhand/clusters/prod-eu/kubeconfig
    namespaces: [shop]
    stateNamespace: deckhand
    channels: [C012AB3CD]
`

var home = Home{Name: "Staging"}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	full := file + "    context: eu\n    operators: U012AB3CD\n    readOnly: true\n" +
		"    disabledActions: [evict]\n    prometheusURL: http://p:9090\n"
	want := []Cluster{{
		Name: "prod-eu", Kubeconfig: "/etc/deckhand/clusters/prod-eu/kubeconfig", Context: "eu", Namespaces: []string{"shop"},
		StateNamespace: "deckhand", Channels: []string{"C012AB3CD"}, Operators: []string{"U012AB3CD"}, ReadOnly: true,
		DisabledActions: []string{"evict"}, PrometheusURL: "http://p:9090",
	}}
	for _, text := range []string{full, "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"), "---\n" + full + "\t\n# end"} {
		got, err := Parse([]byte(text), home)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
	if got, err := Parse([]byte(strings.Replace(file, "[shop]", `"*"`, 1)), home); err != nil || got[0].Namespaces != nil {
		t.Errorf("all namespaces read as %+v, %v", got, err)
	}
}

func TestAFaultNamesItsLineAndItsFix(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ old, replacement, want string }{
		{"version: 1", "version: 2", `line 1: version: "2" is not a version`},
		{"namespaces:", "namespace:", `line 5: "namespace" is not a key of a cluster; did you mean "namespaces"?`},
		{"name: prod-eu", "name: staging", `line 3: the name "staging" is taken`},
		{"name: prod-eu", "name: Prod_EU", "is not a cluster's name"},
		{"[shop]", `[shop, "*"]`, "* stands beside names"},
		{"[shop]", "[*]", "put it in quotes"},
		{"channels: [C012AB3CD]", "readOnly: true", "nobody may use this cluster"},
		{"channels: [C012AB3CD]", "disabledActions: evcit", `did you mean "evict"?`},
		{"channels: [C012AB3CD]", "prometheusURL: me:secret@host", "is not an http or https address"},
		{"channels: [C012AB3CD]", "nodeOperators: U012AB3CD", "line 7: this cluster has nodeOperators, and nodes are off"},
		{"clusters:\n", "clusters:\n" + strings.Repeat("  - {}\n", maxClusters), "more than 100 clusters"},
	} {
		_, err := Parse([]byte(strings.Replace(file, test.old, test.replacement, 1)), home)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("with %.40q: %v", test.replacement, err)
		}
	}
	if _, err := Parse([]byte(file), Home{HasPolicy: true}); err == nil || !strings.Contains(err.Error(), "there is a policy file") {
		t.Errorf("channels beside a policy: %v", err)
	}
}
