package deploy

import (
	"path"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestMonitoringValuesReachTheBot(t *testing.T) {
	t.Parallel()
	checkServerValues(t, "DECKHAND_PROMETHEUS",
		"prometheusURL=https://metrics.invalid,prometheusTokenSecret=mimir,prometheusTenant=20261225,prometheusClusterLabel=site=eu")
	checkServerValues(t, "DECKHAND_ALERTMANAGER",
		"alertmanager.url=https://metrics.invalid,alertmanager.tokenSecret=mimir,alertmanager.tenant=20261225,alertmanager.clusterLabel=site=eu")
}

func checkServerValues(t *testing.T, prefix, values string) {
	t.Helper()
	manifests, err := template(t, values)
	must(t, err)
	for name, want := range map[string]string{
		prefix + "_URL": "https://metrics.invalid", prefix + "_TENANT": "20261225", prefix + "_CLUSTER_LABEL": "site=eu",
	} {
		if got := setting(t, manifests, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	pod := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec
	file := setting(t, manifests, prefix+"_TOKEN_FILE")
	if !slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool {
		return volume.Secret != nil && volume.Secret.SecretName == "mimir" &&
			slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(mount corev1.VolumeMount) bool {
				return mount.Name == volume.Name && path.Join(mount.MountPath, volume.Secret.Items[0].Path) == file
			})
	}) {
		t.Errorf("the Secret is not mounted at %q", file)
	}
}
