package alert

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	long    = "warehouse-inventory-reconciliation-worker-eu-north"
	longest = "warehouse-inventory-reconciliation-worker-eu-north-second-shift"
	// reporter is what kube-prometheus-stack adds to a series of kube-state-metrics, around its "job".
	reporter = "http 10.2.3.9:8080 kube-state-metrics kps-kube-state-metrics-5d6f7b8c9d-q7w2z monitoring/kps-prometheus kps-kube-state-metrics"
)

func object(kind actions.Kind, path string, aliases ...string) Object {
	parts := strings.Split(path, "/")
	return Object{Target: actions.Target{Cluster: parts[0], Namespace: parts[1], Kind: kind, Name: parts[2]}, Aliases: aliases}
}

func world() []Object {
	objects := []Object{
		object(actions.KindStatefulSet, "eu/shop/db"), object(actions.KindCronJob, "eu/shop/nightly"),
		object(actions.KindNode, "eu//node-2", "10.0.1.5"), object(actions.KindDaemonSet, "eu/monitoring/kps-prometheus-node-exporter"),
		object(actions.KindDeployment, "eu/shop/till", "Checkout API", " pos"), object(actions.KindAutoscaler, "eu/shop/scaler"),
	}
	objects[5].Scales = &objects[4].Target
	objects = append(objects, object(actions.KindClaim, "eu/shop/data-0"))
	for path := range strings.FieldsSeq(`eu/shop/payments eu/shop/web eu/shop/web-api eu/blog/web eu/shop/app eu/shop/checkout eu/shop/node
		eu/monitoring/kps-kube-state-metrics eu/monitoring/kube-state-metrics eu/monitoring/grafana eu/monitoring/kps-prometheus
		eu/shop/cart us/shop/cart eu/store/basket eu/store/store eu/shop/` + long + " eu/shop/" + longest) {
		objects = append(objects, object(actions.KindDeployment, path))
	}
	return objects
}

// subjectsOf does as the router does, and marks with "?" an answer that the reader has to confirm.
func subjectsOf(t testing.TB, msg Message, objects []Object, owners map[string][]actions.Target) string {
	known := Known{Owners: owners, Objects: slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
		return !msg.Recognizes(o.Target.Name, o.Aliases)
	})}
	subjects, sure, err := msg.Subjects(t.Context(), known)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, target := range subjects {
		got = append(got, target.Cluster+"/"+target.Namespace+"/"+target.Name)
	}
	if len(got) > 0 && !sure {
		got = append(got, "?")
	}
	return strings.Join(got, " ")
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	const exporter = "job = kube-state-metrics\npod = kps-kube-state-metrics-5d6f7b8c9d-q7w2z\nservice = kps-kube-state-metrics\n"
	for _, tt := range []struct{ text, want string }{
		// Alertmanager's default title.
		{"[FIRING:1] KubePodCrashLooping shop (app kube-state-metrics payments-7d9f8b6c5-x2x4z warning)", "eu/shop/payments"},
		{"[FIRING:1] store (KubeDeploymentReplicasMismatch kube-state-metrics basket " + reporter + " warning)", "eu/store/basket"},
		{"[RESOLVED] store (KubeDeploymentReplicasMismatch kube-state-metrics store " + reporter + " warning)", "eu/store/store"},
		{"[FIRING:1] monitoring (KubeDeploymentReplicasMismatch kube-state-metrics grafana " + reporter + ")", "eu/monitoring/grafana"},
		{"[FIRING:1] monitoring (KubeDeploymentReplicasMismatch kube-state-metrics gone " + reporter + ")", ""},
		{"[FIRING:1] vault (KubeDeploymentReplicasMismatch kube-state-metrics basket " + reporter + " warning)", ""},
		{"[FIRING:3] store (KubeDeploymentReplicasMismatch kube-state-metrics " + reporter + " warning)", ""},
		{"[FIRING:1] shop (KubeStatefulSetReplicasMismatch kube-state-metrics " + reporter + " warning db)", "eu/shop/db"},
		{"[FIRING:1] shop (KubeJobFailed kube-state-metrics true nightly-29012345 " + reporter + ")", "eu/shop/nightly"},
		{"[FIRING:1] shop (KubeHpaMaxedOut kube-state-metrics scaler " + reporter + ")", "eu/shop/till"},
		{"[FIRING:1] monitoring (KubeNodeNotReady Ready kube-state-metrics node-2 " + reporter + " true)", "eu//node-2"},
		{"[FIRING:1] monitoring (NodeSystemSaturation node-exporter 10.0.1.5:9100 kps-prometheus-node-exporter-x2x4z)", "eu//node-2"},
		{"[FIRING:1] monitoring (NodeSystemSaturation node-exporter 10.0.1.6:9100 kps-prometheus-node-exporter-x2x4z)", ""},
		{"[FIRING:1] vault (KubePersistentVolumeFillingUp 10.0.1.5:10250 kubelet node-2 data-0 kps-kubelet)", ""},
		{"[FIRING:1] shop (KubePersistentVolumeFillingUp 10.0.1.5:10250 kubelet node-2 data-0 kps-kubelet)", "eu/shop/data-0"},
		{"The PersistentVolume claimed by data-0 in Namespace shop is only 2% free.", "eu/shop/data-0"},
		{"namespace=shop persistentvolumeclaim=data-0 node=node-2", "eu/shop/data-0"},
		{"Service/blog/web has no endpoints", "eu/blog/web"},
		{"[FIRING:1] vault (CPUThrottlingHigh app 10.0.1.5:10250 node-2 web-7d9f8b6c5-x2x4z)", ""},
		{"[FIRING:1] monitoring (KubePodCrashLooping kube-state-metrics kps-kube-state-metrics-5d6f7b8c9d-q7w2z)",
			"eu/monitoring/kps-kube-state-metrics"},
		{"[FIRING:1] shop (HighLatency checkout critical)", "eu/shop/checkout"},
		{"[FIRING:1] vault (HighLatency checkout critical)", "eu/shop/checkout ?"},
		// Labels with their keys.
		{"Labels:\n - namespace = blog\n - deployment = web\n" + exporter + "Source: http://grafana/db", "eu/blog/web"},
		{"namespace = monitoring\nnode = node-2\n" + exporter, "eu//node-2"},
		{"namespace = monitoring\nexported_namespace = blog\nexported_pod = web-7d9f8b6c5-x2x4z\n" + exporter, "eu/blog/web"},
		{"Labels: namespace=blog deployment=web", "eu/blog/web"},
		{"• *namespace:* `shop`\n• *pod:* `db-0`\n• *container:* `app`\n• *node:* `node-2`", "eu/shop/db"},
		{`up{namespace="shop",job="grafana",statefulset="db"} == 0`, "eu/shop/db"},
		{"HighErrorRate namespace=shop service=payments", "eu/shop/payments"},
		{"NodeFilesystemAlmostOutOfSpace instance=node-2 job=grafana", "eu//node-2"},
		{"KubeNodeNotReady node=node-9 job=kube-state-metrics instance=grafana", ""},
		{"namespace=shop deployment=gone summary=cart is slow too", "eu/shop/cart us/shop/cart ?"},
		{"namespace=shop statefulset=web", ""},
		// Grafana, Flux, Datadog, OpenTelemetry, fields and pagers.
		{"Disk is slow\nGrafana v12.1.0", ""},
		{"Slow\nSilence: <http://grafana/alerting/silence/new?alertmanager=grafana&amp;matcher=deployment%3Dweb&amp;matcher=namespace%3Dblog>",
			"eu/blog/web"},
		{"kustomization/apps.flux-system\nhealth check failed: [Deployment/blog/web status: 'InProgress']", "eu/blog/web"},
		{"helmrelease/web.blog\nHelm upgrade failed", "eu/blog/web"},
		{"Triggered: restarts on kube_deployment:web,kube_namespace:blog", "eu/blog/web"},
		{"Triggered: errors on env:prod,service:payments", "eu/shop/payments"},
		{"k8s.namespace.name=blog k8s.deployment.name=web", "eu/blog/web"},
		{"k8s_cluster_name=db k8s_namespace_name=blog web", "eu/blog/web"},
		{"*Workload*\nweb\n*Namespace:*\nblog", "eu/blog/web"},
		{"Triggered #4711: p99 is high\nService: Checkout API", "eu/shop/till"},
		{"POS is down", "eu/shop/till"},
		{"the API of checkout", "eu/shop/checkout"},
		// Prose.
		{`Pod shop/web-api-7d9f8b6c5-x2x4z (app) is in waiting state (reason: "CrashLoopBackOff").`, "eu/shop/web-api"},
		{"Job shop/nightly-29012345 failed to complete.", "eu/shop/nightly"},
		{"node-2 has been unready for more than 15 minutes. <http://grafana/web|Dashboard>", "eu//node-2"},
		{"node-3 is gone", ""},
		{"Is deploy/payments the reason that the app is slow?", "eu/shop/payments"},
		{"payments: 500s", "eu/shop/payments"},
		{"Web is slow", "eu/shop/web eu/blog/web"},
		{"web is slow in blog", "eu/blog/web"},
		{"cannot reach web.blog.svc.cluster.local", "eu/blog/web"},
		{"payments and the rest, in the same namespace", "eu/shop/payments"},
		{"shop/web-7d9f8b6c5-x2x4z\nshop/web-7d9f8b6c5-b7k2p\nshop/db-1", "eu/shop/web eu/shop/db"},
		{"shop/cart is down", "eu/shop/cart us/shop/cart"},
		{"Pod shop/" + long + "-7d9f8b6x2x4z", "eu/shop/" + long},
		{"Pod shop/" + longest[:58] + "x2x4z", "eu/shop/" + longest},
		{"web-frontend is down, and so is payments2", ""},
		{"", ""},
	} {
		if got := subjectsOf(t, Read(tt.text), world(), nil); got != tt.want {
			t.Errorf("%q is about %q, want %q", tt.text, got, tt.want)
		}
	}
}

// However a message gives the namespace, a namesake in another is never taken for its subject, and the one in that namespace always is.
func TestAPlaceRulesOutItsNamesakes(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{
		"Pod NS/POD (payments) is crash looping", "namespace = NS\npod = POD", "POD keeps restarting in namespace NS", "Deployment/NS/payments",
		"payments is down in the NS namespace", "payments is down in NS namespace.", "payments, namespace `NS`", "Pod: POD\nNamespace: NS",
		"*Namespace*\nNS\n*Pod*\nPOD", "k8s.namespace.name=NS k8s.pod.name=POD", "kube_namespace:NS service:payments", "NS/payments: payments",
		"helmrelease/payments.NS", "Namespace name: NS, payments", "[FIRING:1] NS (KubePodNotReady kube-state-metrics POD)",
		"[FIRING:1] KubePodNotReady\nPod NS/POD is not ready", "[FIRING:1] payments\nnamespace=NS",
	} {
		for namespace, want := range map[string]string{"shop": "eu/shop/payments", "vault": ""} {
			text := strings.NewReplacer("NS", namespace, "POD", "payments-7d9f8b6c5-x2x4z").Replace(shape)
			if got := subjectsOf(t, Read(text), world(), nil); got != want {
				t.Errorf("%q is about %q, want %q", text, got, want)
			}
		}
	}
}

func TestAPodsOwnerCountsForMoreThanItsShape(t *testing.T) {
	t.Parallel()
	msg := Read("pod=db-0 namespace=shop, as web-7d9f8b6c5-x2x4z was")
	if got := fmt.Sprint(msg.Pods()); got != "[{db-0 [shop]} {web-7d9f8b6c5-x2x4z [shop]}]" {
		t.Errorf("the pods to look up are %s", got)
	}
	owner := []actions.Target{object(actions.KindDeployment, "eu/shop/app").Target}
	if got := subjectsOf(t, msg, world(), map[string][]actions.Target{"db-0": owner, "web-7d9f8b6c5-x2x4z": owner}); got != "eu/shop/app" {
		t.Errorf("it is about %q", got)
	}
}

// Pods are named as the API server does it, for a Deployment's name of every length.
func TestEveryPodLeadsToItsDeployment(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	hash := func(length int) (text string) {
		for range length {
			text += string(hashLetters[random.IntN(len(hashLetters))])
		}
		return text
	}
	for length := 1; length <= 80; length++ {
		for _, name := range []string{strings.Repeat("a", length), strings.TrimSuffix(strings.Repeat("ab-", 30)[:length], "-")} {
			prefix := name + "-" + hash(8+random.IntN(3)) + "-"
			pod := prefix[:min(len(prefix), keptLength)] + hash(randomLength)
			if got := subjectsOf(t, Read("Pod shop/"+pod), []Object{object(actions.KindDeployment, "eu/shop/"+name)}, nil); got != "eu/shop/"+name {
				t.Errorf("%s leads to %q, want %s", pod, got, name)
			}
		}
	}
}

func TestClusters(t *testing.T) {
	t.Parallel()
	basket := []actions.Target{object(actions.KindDeployment, "eu/store/basket").Target}
	for text, want := range map[string]string{
		"cluster = asia\nsummary = slower than in eu": "asia",
		"*kube_cluster_name:* `asia`":                 "asia",
		"Pod shop/cart-0 is down on cluster EU.":      "eu",
		"Pod shop/cart-0 is down on cluster asia_1.":  "asia_1",
		"Pod shop/cart-0 is down on cluster .":        "",
		"Pod shop/cart-0 is down, says Europe":        "",
		"cart in the cluster <http://eu/x|Graph>":     "",
		"Cluster:\nNamespace: shop":                   "",

		"[FIRING:1] store (KubeDeploymentReplicasMismatch kube-state-metrics basket " + reporter + ")":      "",
		"[FIRING:1] store (KubeDeploymentReplicasMismatch basket kube-state-metrics)":                       "",
		"[FIRING:1] store (KubeDeploymentReplicasMismatch asia kube-state-metrics basket " + reporter + ")": "asia",
		"[FIRING:1] asia store (KubeDeploymentReplicasMismatch kube-state-metrics basket " + reporter + ")": "asia",
		"[FIRING:1] store (KubeDeploymentReplicasMismatch eu kube-state-metrics basket " + reporter + ")":   "eu",
		"[FIRING:1] store (KubePodCrashLooping app http 10.2.3.9:8080 kube-state-metrics basket-0)":         "",
		"[FIRING:1] store (KubePodCrashLooping asia app http 10.2.3.9:8080 kube-state-metrics basket-0)":    "asia",
	} {
		if got := Read(text).Clusters([]string{"eu"}, basket); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSubjectsEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Read("web").Subjects(ctx, Known{Objects: world()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"[FIRING:1] a (b", "[resolved]()", "in the", "pod a/", "helmrelease/.", "a name", "-x2x4z", "?matcher=%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		msg := Read(text)
		subjectsOf(t, msg, world(), nil)
		msg.Pods()
		msg.Clusters(nil, nil)
	})
}

// BenchmarkSubjects reads a message that names so many pods, each of which could be of any of as many namesakes.
func BenchmarkSubjects(b *testing.B) {
	for _, size := range []int{200, 2000, 20000} {
		var text strings.Builder
		var namesakes []Object
		for i := range size {
			n := len(hashLetters)
			fmt.Fprintf(&text, "web-7d9f8b6c5-x%c%c%c%c\n", hashLetters[i%n], hashLetters[i/n%n], hashLetters[i/n/n%n], hashLetters[i/n/n/n%n])
			namesakes = append(namesakes, object(actions.KindDeployment, fmt.Sprintf("eu/team-%d/web", i)))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if got := strings.Count(subjectsOf(b, Read(text.String()), namesakes, nil), "/web"); got != size {
					b.Fatalf("found %d of %d", got, size)
				}
			}
		})
	}
}

func TestDescribes(t *testing.T) {
	t.Parallel()
	labels := map[string]string{"alertname": "High latency", "namespace": "shop", "service": "web", "severity": "page"}
	const description = "The 99th percentile of shop/web is over a second."
	for text, want := range map[string]bool{
		"[FIRING:1] shop (High latency web page)": true,
		"[FIRING:4] shop (page)":                  true,
		"Slow\n" + description:                    true,
		"[FIRING:1] blog (High latency web page)": false,
		"[FIRING:1] shop (High latency web info)": false,
		"[FIRING:1] High latency":                 false,
		"[FIRING:1] shop":                         false,
		"High latency in shop":                    false,
	} {
		if got := Read(text).Describes(labels, description); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}
