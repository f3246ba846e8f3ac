package inspect

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// OwnerOf returns the workload, the Job or the operator's object that runs a pod. A pod that none of those runs stands for itself.
func OwnerOf(ctx context.Context, c *kube.Client, target actions.Target) (actions.Target, error) {
	return kube.Read(c, target, func() (actions.Target, error) {
		pod, err := c.GetPod(ctx, target)
		if err != nil {
			return target, err
		}
		ref := metav1.GetControllerOf(pod)
		if ref != nil && ref.Kind == "ReplicaSet" && kube.InAppsGroup(ref.APIVersion) {
			set, err := c.API.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
			if err != nil {
				return target, err
			}
			ref = metav1.GetControllerOf(set)
		}
		if ref == nil {
			return target, nil
		}
		owner := actions.Target{Cluster: c.Name, Namespace: pod.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name}
		if owner.Kind.Can(actions.KeepsPods) || owner.Kind.Can(actions.RunsToEnd) {
			return owner, nil
		}
		return target, nil
	})
}
