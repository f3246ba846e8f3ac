package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

// templateFile renders the chart with a file of values, whose numbers Helm reads otherwise than those of --set.
func templateFile(t *testing.T, values string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	required, given := filepath.Join(dir, "required.yaml"), filepath.Join(dir, "given.yaml")
	must(t, os.WriteFile(required, []byte("{namespaces: [shop], channels: [C012AB3CD], slack: {existingSecret: slack}}"), 0o600))
	must(t, os.WriteFile(given, []byte(values), 0o600))
	return helm(t, "template", "deckhand", "chart", "-n", "deckhand", "--kube-version", "1.34.0", "-f", required, "-f", given)
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("0", 64)
	loose := `
namespaces: ["20261225", "shop "]
channels: C012AB3CD, C034EF5GH
operators:
replicas: "3"
allowTemplateChanges: "false"
actions: {evict: "false"}
integrations: {nodes: "false", quotas: "true"}
networkPolicy: {enabled: "false"}
clusterName: "20261225"
stateNamespace: "20261226"
priorityClassName: "20261227"
slack: {existingSecret: "20261228"}
image: {tag: "20261225", digest: "` + digest + `"}
imagePullSecrets: [registry]
podAnnotations: {prometheus.io/scrape: true, prometheus.io/port: "8080"}
podLabels: {release: "20261225"}
nodeSelector: {spot: false}
tolerations: [{key: spot, value: true}]
extraEnv: [{name: GOMAXPROCS, value: "2"}]
serviceMonitor: {enabled: true, labels: {shard: "1"}}
clusters:
  eu: {namespaces: shop, channels: C012AB3CD, stateNamespace: "20261229"}
  gone:`
	strict := `
namespaces: ["20261225", shop]
channels: [C012AB3CD, C034EF5GH]
replicas: 3
actions: {evict: false}
integrations: {quotas: true}
clusterName: "20261225"
stateNamespace: "20261226"
priorityClassName: "20261227"
slack: {existingSecret: "20261228"}
image: {tag: "20261225", digest: "` + digest + `"}
imagePullSecrets: [{name: registry}]
podAnnotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
podLabels: {release: "20261225"}
nodeSelector: {spot: "false"}
tolerations: [{key: spot, value: "true"}]
extraEnv: [{name: GOMAXPROCS, value: "2"}]
serviceMonitor: {enabled: true, labels: {shard: "1"}}
clusters:
  eu: {namespaces: [shop], channels: [C012AB3CD], stateNamespace: "20261229"}`
	got, err := templateFile(t, loose)
	must(t, err)
	want, err := templateFile(t, strict)
	must(t, err)
	if got != want {
		t.Errorf("the loose spelling gives:\n%s\nand the strict one:\n%s", got, want)
	}
	image := objects[appsv1.Deployment](t, got, "Deployment")[0].Spec.Template.Spec.Containers[0].Image
	if want := "deckhand:20261225@" + digest; image != want {
		t.Errorf("the image is %s, want %s", image, want)
	}
}

// YAML reads 1.0 as 1, 007 as 7 and 0123456 as 42798, so no number in a file of values is known to be what was typed.
func TestNumbersAreNotTakenForText(t *testing.T) {
	t.Parallel()
	for _, values := range []string{
		"image: {tag: 1.0}", "image: {tag: 007}", "image: {tag: 1.10}", "image: {tag: 0123456}", "image: {tag: 12345e6}", "image: {tag: 1_0}",
		"namespaces: [007]", "clusterName: 01", "runnableCronJobs: 010", "slack: {existingSecret: 007}", "prometheusTenant: 007",
		"podLabels: {version: 1.0}", "extraEnv: [{name: UMASK, value: 022}]", "clusters: {eu: {stateNamespace: 007}}",
	} {
		if _, err := templateFile(t, values); err == nil || !strings.Contains(err.Error(), "Put it in quotes") {
			t.Errorf("%s: got %v, want to be asked for quotes", values, err)
		}
	}
	for _, tag := range []string{"1.0", "007", "20261225"} {
		manifests, err := template(t, "image.tag="+tag)
		must(t, err)
		if image := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec.Containers[0].Image; image != "deckhand:"+tag {
			t.Errorf("--set image.tag=%s installs %s", tag, image)
		}
	}
}

// TestEveryValueMayBeNull empties every value at once, first at the top level and then one below, since a value that was added
// after an install is as absent in "helm upgrade --reuse-values".
func TestEveryValueMayBeNull(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("chart/values.yaml")
	must(t, err)
	var defaults map[string]any
	must(t, yaml.Unmarshal(text, &defaults))
	top, below := map[string]any{}, map[string]any{}
	for name, value := range defaults {
		top[name] = nil
		if inner, isMap := value.(map[string]any); isMap {
			for key := range inner {
				inner[key] = nil
			}
			below[name] = inner
		}
	}
	// Without these the chart refuses, and says why.
	needed := map[string]any{
		"namespaces": "shop", "channels": "C012AB3CD", "actions": map[string]any{"scale": true},
		"slack":           map[string]any{"existingSecret": "slack", "apiURL": nil},
		"admissionPolicy": map[string]any{"enabled": true, "ignoredAnnotationPrefixes": nil},
	}
	for _, values := range []map[string]any{top, below} {
		maps.Copy(values, needed)
		text, err := yaml.Marshal(values)
		must(t, err)
		manifests, err := templateFile(t, string(text))
		must(t, err)
		bot := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec
		if c := bot.Template.Spec.Containers[0]; *bot.Replicas != 2 || !strings.HasPrefix(c.Image, "deckhand:") || c.ImagePullPolicy == "" ||
			strings.Contains(manifests, "<nil>") || strings.Contains(manifests, "%!") {
			t.Errorf("these values:\n%s\ngive:\n%s", text, manifests)
		}
	}
}

func TestPodTakesAnAssignedUserAndExtraVolumes(t *testing.T) {
	t.Parallel()
	manifests, err := templateFile(t, `
extraVolumes: [{name: ca, configMap: {name: proxy-ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/proxy-ca}]`)
	must(t, err)
	pod := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec
	if ids := pod.SecurityContext; ids.RunAsUser != nil || ids.RunAsGroup != nil || ids.FSGroup != nil || !*ids.RunAsNonRoot {
		t.Errorf("the pod picks its own IDs, or may be root: %v", ids)
	}
	mounts := pod.Containers[0].VolumeMounts
	if pod.Volumes[len(pod.Volumes)-1].ConfigMap.Name != "proxy-ca" || mounts[len(mounts)-1].MountPath != "/etc/proxy-ca" {
		t.Errorf("the pod has the volumes %v, and mounts %v", pod.Volumes, mounts)
	}
}
