package inspect

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// volumesOf lists the claims that the pod writes to, each with its fill where Prometheus has that.
func volumesOf(ctx context.Context, c *kube.Client, pod *corev1.Pod) []actions.Volume {
	claims := podspec.WritableClaims(pod)
	fills, _ := c.FillOf(ctx, pod.Namespace, claims) // A volume without a fill says that it is not known.
	var volumes []actions.Volume
	for _, name := range claims {
		volume := actions.Volume{Claim: actions.Target{Cluster: c.Name, Namespace: pod.Namespace, Kind: actions.KindClaim, Name: name}}
		if fill, known := fills[name]; known {
			volume.Fill = &fill
		}
		volumes = append(volumes, volume)
	}
	return volumes
}
