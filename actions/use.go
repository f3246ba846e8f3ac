package actions

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// metricsTimeout bounds the wait for a metrics API, which is an add-on and may be down.
const metricsTimeout = 2 * time.Second

// measure fills in [Container.Use] for pods of one namespace, all of which the selection matches. It leaves that out where no metrics
// API answers.
func (c *Cluster) measure(ctx context.Context, pods []Pod, selection metav1.ListOptions) {
	if len(pods) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	request := c.client.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", pods[0].Target.Namespace, "pods").
		VersionedParams(&selection, scheme.ParameterCodec)
	readings, _ := readOptional[metricsv1beta1.PodMetricsList](ctx, request)
	byPod := map[string][]metricsv1beta1.ContainerMetrics{}
	for _, reading := range readings.Items {
		byPod[reading.Name] = reading.Containers
	}
	for _, pod := range pods {
		for _, measured := range byPod[pod.Target.Name] {
			for i := range pod.Containers {
				if pod.Containers[i].Name == measured.Name {
					pod.Containers[i].Use = measured.Usage
				}
			}
		}
	}
}
