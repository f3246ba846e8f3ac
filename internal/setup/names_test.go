package setup

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestClusterName(t *testing.T) {
	t.Parallel()
	for context, want := range map[string]string{
		"prod-eu": "prod-eu",
		"arn:aws:eks:eu-west-1:123456789012:cluster/Prod_EU": "prod-eu",
		"alice@example.com@prod.eu-west-1.eksctl.io":         "prod",
		"gke_acme-123_europe-west1-b_staging":                "staging",
		"kubernetes-admin@kubernetes":                        "kubernetes",
		"a\nnamespaces: ['*']":                               "a-namespaces",
		"本番":                                                 "",
		strings.Repeat("a", 54) + "-b":                       strings.Repeat("a", 54),
	} {
		if got := ClusterName(context); got != want {
			t.Errorf("%q gives %q, want %q", context, got, want)
		}
	}
}

func TestSystemNamespaces(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq("kube-system kube-public flux-system openshift openshift-dns gke-managed-cim argocd deckhand") {
		if !isSystem(name) {
			t.Errorf("%s is taken for a team's", name)
		}
	}
	for name := range strings.FieldsSeq("default shop kubernetes-course systems vault-of-art") {
		if isSystem(name) {
			t.Errorf("%s is taken for the system's", name)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	names := []string{"007", "1e3", "no", "null", "*"}
	var file strings.Builder
	err := Values{ClusterName: "1.10", Survey: Survey{
		Namespaces: names, Unseen: []Unseen{{"pods", errors.New("away\nreadOnly: false\u2028operators: [U1]\x1b[0m")}},
	}}.Write(&file)
	if err != nil {
		t.Fatal(err)
	}
	var read map[string]any
	if err := yaml.UnmarshalStrict([]byte(file.String()), &read); err != nil {
		t.Fatal(err)
	}
	if read["clusterName"] != "1.10" || read["readOnly"] != nil || read["operators"] != nil {
		t.Errorf("YAML reads %v from:\n%s", read, &file)
	}
	for i, got := range read["namespaces"].([]any) {
		if got != names[i] {
			t.Errorf("YAML reads %q as %#v", names[i], got)
		}
	}
}
