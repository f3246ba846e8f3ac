package alert

import (
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func find(name string) (found []actions.Target) {
	for path := range strings.FieldsSeq(`eu/shop/payments eu/shop/web eu/shop/web-api eu/blog/web eu/shop/db eu/shop/nightly eu/shop/app
		eu/monitoring/kube-state-metrics eu/monitoring/grafana eu//node-2 eu/shop/cart us/shop/cart`) {
		if parts := strings.Split(path, "/"); parts[2] == name {
			found = append(found, actions.Target{Cluster: parts[0], Namespace: parts[1], Name: name})
		}
	}
	return found
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ text, want string }{
		{"[FIRING:1] KubePodCrashLooping shop (app kube-state-metrics payments-7d9f8b6c5-x2x4z warning)", "eu/shop/payments"},
		{`Pod shop/web-api-7d9f8b6c5-x2x4z (app) is in waiting state (reason: "CrashLoopBackOff").`, "eu/shop/web-api"},
		{"Labels:\n - job = kube-state-metrics\n - namespace = blog\n - deployment = web\nSource: http://grafana/db", "eu/blog/web"},
		{"• *namespace:* `shop`\n• *pod:* `db-0`\n• *container:* `app`", "eu/shop/db"},
		{`up{namespace="shop",job="grafana",statefulset="db"} == 0`, "eu/shop/db"},
		{"Job shop/nightly-29012345 failed to complete.", "eu/shop/nightly"},
		{"node-2 has been unready for more than 15 minutes. <http://grafana/web|Dashboard>", "eu//node-2"},
		{"Is deploy/payments the reason that the app is slow?", "eu/shop/payments"},
		{"Web is slow", "eu/shop/web eu/blog/web"},
		{"web is slow in blog", "eu/blog/web"},
		{"shop/web-7d9f8b6c5-x2x4z\nshop/web-7d9f8b6c5-b7k2p\nshop/db-1", "eu/shop/web eu/shop/db"},
		{"shop/cart is down", "eu/shop/cart us/shop/cart"},
		{"k8s_cluster_name=db k8s_namespace_name=blog web", "eu/blog/web"},
		{"HighErrorRate namespace=shop service=payments", "eu/shop/payments"},
		{"NodeFilesystemAlmostOutOfSpace instance=node-2 job=grafana", "eu//node-2"},
		{"KubeNodeNotReady node=node-9 job=kube-state-metrics instance=grafana", ""},
		// A namesake is not the subject, though the reader cannot see the real one.
		{"Pod vault/payments-7d9f8b6c5-x2x4z is crash looping", ""},
		{"namespace = vault\npod = payments-7d9f8b6c5-x2x4z", ""},
		{"web-frontend is down, and so is payments2", ""},
		{"", ""},
	} {
		var got []string
		for _, target := range Read(tt.text).Subjects(find) {
			got = append(got, target.Cluster+"/"+target.Namespace+"/"+target.Name)
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%q is about %q, want %q", tt.text, got, tt.want)
		}
	}
}

func TestClusters(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"cluster = asia\nsummary = slower than in eu": "asia",
		"*kube_cluster_name:* `asia`":                 "asia",
		"Pod shop/cart-0 is down on cluster EU.":      "eu",
		"Pod shop/cart-0 is down, says Europe":        "",
		"cart in the cluster <http://eu/x|Graph>":     "",
	} {
		if got := Read(text).Clusters([]string{"eu"}); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
