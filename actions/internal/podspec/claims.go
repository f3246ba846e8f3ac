package podspec

import corev1 "k8s.io/api/core/v1"

// Claims names the PersistentVolumeClaims that a pod needs, those that are made for it included.
func Claims(pod *corev1.Pod) []string { return claims(pod, true) }

// WritableClaims is [Claims] without those that the pod only reads, which do not fill.
func WritableClaims(pod *corev1.Pod) []string { return claims(pod, false) }

func claims(pod *corev1.Pod, readOnlyToo bool) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		switch claim := volume.PersistentVolumeClaim; {
		case claim != nil && (readOnlyToo || !claim.ReadOnly):
			names = append(names, claim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}
