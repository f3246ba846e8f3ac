package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Sources names the Secrets and the ConfigMaps that a pod's containers read, from their environment or from a volume. A Secret that
// only pulls images or opens a volume is not among them, since no restart is needed for a new one to count.
func Sources(spec *corev1.PodSpec) (secrets, configMaps []string) {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				secrets = append(secrets, from.SecretRef.Name)
			}
			if from.ConfigMapRef != nil {
				configMaps = append(configMaps, from.ConfigMapRef.Name)
			}
		}
		for _, variable := range container.Env {
			from := variable.ValueFrom
			if from != nil && from.SecretKeyRef != nil {
				secrets = append(secrets, from.SecretKeyRef.Name)
			}
			if from != nil && from.ConfigMapKeyRef != nil {
				configMaps = append(configMaps, from.ConfigMapKeyRef.Name)
			}
		}
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.Secret != nil:
			secrets = append(secrets, volume.Secret.SecretName)
		case volume.ConfigMap != nil:
			configMaps = append(configMaps, volume.ConfigMap.Name)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					secrets = append(secrets, source.Secret.Name)
				}
				if source.ConfigMap != nil {
					configMaps = append(configMaps, source.ConfigMap.Name)
				}
			}
		}
	}
	return secrets, configMaps
}
