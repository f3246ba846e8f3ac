package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/bot"
)

// TestExample renders the two Helm commands of docs/example.md, and questions the policy that the bot's pod would get.
func TestExample(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/example.md")
	must(t, err)
	text := strings.NewReplacer("\\\n", "", "$example", "examples/three-clusters", "deploy/chart", "chart").Replace(string(page))
	var rendered []string
	for _, command := range regexp.MustCompile(`(?m)^ *helm .* upgrade --install (.*)$`).FindAllStringSubmatch(text, -1) {
		manifests, err := helm(t, append([]string{"template", "--kube-version", "1.34.0"}, strings.Fields(command[1])...)...)
		must(t, err)
		rendered = append(rendered, manifests)
	}
	if len(rendered) != 2 {
		t.Fatalf("the page has %d Helm commands, want one for the joining clusters and one for the hub", len(rendered))
	}
	joined, hub := rendered[0], rendered[1]
	if len(objects[appsv1.Deployment](t, joined, "Deployment")) != 0 || len(objects[appsv1.Deployment](t, hub, "Deployment")) != 1 {
		t.Error("the bot must run in the hub, and only there")
	}
	if lacking := missing(rights(t, hub), rights(t, joined)); len(lacking) > 0 {
		t.Errorf("a joined cluster lacks the hub's rights to %q", lacking)
	}
	if !slices.Contains(rights(t, joined), right{"argocd", "patch", "argoproj.io", "applications"}) {
		t.Error("the bot could not hold Argo CD off")
	}

	files := map[string][]byte{}
	for _, secret := range objects[corev1.Secret](t, hub, "Secret") {
		maps.Copy(files, secret.Data)
	}
	for _, name := range []string{"prod-us", "staging"} {
		if !strings.Contains(string(files["clusters.yaml"]), "name: "+name) {
			t.Errorf("the hub does not serve %s:\n%s", name, files["clusters.yaml"])
		}
	}
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	must(t, os.WriteFile(policy, files["policy.yaml"], 0o600))
	const developers, onCall, shopOps, staging = "S01DEVELOP", "S02ONCALL0", "C01SHOPOPS", "C02STAGING"
	for _, tt := range []struct {
		group, channel, cluster string
		replicas                int32
		want                    string
	}{
		{developers, staging, "staging", 0, `^Allowed\.$`},
		{developers, staging, "prod-eu", 5, `^Refused`},
		{developers, shopOps, "prod-us", 5, `^Refused`},
		{onCall, shopOps, "prod-eu", 5, `^Allowed\.$`},
		{onCall, shopOps, "prod-us", 40, `^Allowed\.$`},
		{onCall, shopOps, "prod-us", 0, `needs a reason.*approval from S03LEADS00`},
	} {
		answer, _, err := bot.PolicyQuestion{
			User: "U01ALICE", Groups: []string{tt.group}, Channel: tt.channel, Cluster: tt.cluster, HomeName: "prod-eu",
			Namespace: "shop", Action: "scale", Replicas: []int32{tt.replicas},
		}.Ask(policy)
		if must(t, err); !regexp.MustCompile(tt.want).MatchString(answer) {
			t.Errorf("%+v: %s", tt, answer)
		}
	}
}
