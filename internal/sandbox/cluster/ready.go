package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// WaitReady waits until a "deployment", "statefulset" or "daemonset" has all of
// its pods up to date and available, or until a "pod" is ready. The object need
// not exist yet. The kind may be in any case.
func WaitReady(ctx context.Context, client kubernetes.Interface, namespace, kind, name string) error {
	state := "nothing was read"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		ready, seen, err := readiness(ctx, client, namespace, kind, name)
		switch {
		case apierrors.IsNotFound(err):
			state = "it does not exist"
			return false, nil
		case err != nil:
			return false, err
		}
		state = seen
		return ready, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s %s/%s to be ready (%s): %w", kind, namespace, name, state, err)
	}
	return nil
}

func readiness(ctx context.Context, client kubernetes.Interface, namespace, kind, name string) (ready bool, state string, err error) {
	var observed bool
	var wanted, present, updated, available int32
	switch strings.ToLower(kind) {
	case "deployment":
		d, err := client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, "", err
		}
		observed = d.Status.ObservedGeneration >= d.Generation
		wanted, present, updated, available = *d.Spec.Replicas, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas
	case "statefulset":
		s, err := client.AppsV1().StatefulSets(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, "", err
		}
		observed = s.Status.ObservedGeneration >= s.Generation
		wanted, present, updated, available = *s.Spec.Replicas, s.Status.Replicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas
	case "daemonset":
		d, err := client.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, "", err
		}
		observed = d.Status.ObservedGeneration >= d.Generation
		wanted, present = d.Status.DesiredNumberScheduled, d.Status.CurrentNumberScheduled
		updated, available = d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable
	case "pod":
		pod, err := client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, "", err
		}
		return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}), "it is " + string(pod.Status.Phase), nil
	default:
		return false, "", fmt.Errorf("unknown kind %q: use deployment, statefulset, daemonset or pod", kind)
	}
	return observed && present == wanted && updated == wanted && available == wanted,
		fmt.Sprintf("%d wanted, %d present, %d up to date, %d available", wanted, present, updated, available), nil
}
