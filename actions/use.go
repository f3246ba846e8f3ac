package actions

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// metricsTimeout bounds the wait for a metrics API, which is an add-on and may be down.
const metricsTimeout = 2 * time.Second

// measure fills in [Container.Use] for pods of one namespace, all of which the selection matches, and marks those that are pinned at
// a CPU limit. It does neither where no metrics API answers.
func measure(ctx context.Context, client kubernetes.Interface, pods []Pod, selection metav1.ListOptions) {
	if len(pods) == 0 {
		return
	}
	use := useOf(ctx, client, pods[0].Target.Namespace, selection)
	for i := range pods {
		pod := &pods[i]
		for j, container := range pod.Containers {
			pod.Containers[j].Use = use[containerKey{pod.Target.Name, container.Name}]
			pod.blame(podhealth.ExamineCPU(container.Name, container.Resources.Limits, pod.Containers[j].Use))
		}
	}
}

type containerKey struct{ pod, container string }

// useOf returns what the containers of the selected pods use now. It is empty where no metrics API answers.
func useOf(
	ctx context.Context, client kubernetes.Interface, namespace string, selection metav1.ListOptions,
) map[containerKey]corev1.ResourceList {
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	request := client.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", namespace, "pods").
		VersionedParams(&selection, scheme.ParameterCodec)
	// The metrics API has no pages, so only what is needed is decoded.
	readings, _ := readOptional[struct {
		Items []struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
			Containers []metricsv1beta1.ContainerMetrics `json:"containers"`
		} `json:"items"`
	}](ctx, request)
	use := map[containerKey]corev1.ResourceList{}
	for _, reading := range readings.Items {
		for _, container := range reading.Containers {
			use[containerKey{reading.Metadata.Name, container.Name}] = container.Usage
		}
	}
	return use
}
