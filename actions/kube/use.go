package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// metricsTimeout bounds the wait for a metrics API, which is an add-on and may be down.
const metricsTimeout = 2 * time.Second

// ContainerKey names a container within a namespace.
type ContainerKey struct{ Pod, Container string }

// UseOf returns what the containers of the selected pods use now. It is empty where no metrics API answers.
func (c *Client) UseOf(ctx context.Context, namespace string, selection metav1.ListOptions) map[ContainerKey]corev1.ResourceList {
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	request := c.API.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", namespace, "pods").
		VersionedParams(&selection, scheme.ParameterCodec)
	// The metrics API has no pages, so only what is needed is decoded.
	readings, _ := ReadOptional[struct {
		Items []struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
			Containers []metricsv1beta1.ContainerMetrics `json:"containers"`
		} `json:"items"`
	}](ctx, request)
	use := map[ContainerKey]corev1.ResourceList{}
	for _, reading := range readings.Items {
		for _, container := range reading.Containers {
			use[ContainerKey{Pod: reading.Metadata.Name, Container: container.Name}] = container.Usage
		}
	}
	return use
}
