package deploy

import (
	"path"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestPrometheusValuesReachTheBot(t *testing.T) {
	t.Parallel()
	manifests, err := template(t,
		"prometheusURL=https://metrics.invalid,prometheusTokenSecret=mimir,prometheusTenant=20261225,prometheusClusterLabel=site=eu")
	must(t, err)
	for name, want := range map[string]string{"DECKHAND_PROMETHEUS_TENANT": "20261225", "DECKHAND_PROMETHEUS_CLUSTER_LABEL": "site=eu"} {
		if got := setting(t, manifests, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	pod := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec
	file := setting(t, manifests, "DECKHAND_PROMETHEUS_TOKEN_FILE")
	if !slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool {
		return volume.Secret != nil && volume.Secret.SecretName == "mimir" &&
			slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(mount corev1.VolumeMount) bool {
				return mount.Name == volume.Name && path.Join(mount.MountPath, volume.Secret.Items[0].Path) == file
			})
	}) {
		t.Errorf("the Secret is not mounted at %q", file)
	}
}
