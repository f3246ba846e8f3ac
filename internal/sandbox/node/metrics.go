package node

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const (
	metricsVersion = "metrics.k8s.io/v1beta1"
	metricsPath    = "/apis/" + metricsVersion
)

// An ExternalName Service lets the API server reach this process without a pod network.
const metricsManifest = `
apiVersion: v1
kind: Service
metadata: {name: metrics-server}
spec: {type: ExternalName, externalName: %s}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: kube-system, name: metrics-server, port: %d}
`

func (s *Simulator) registerMetricsAPI(ctx context.Context, config *rest.Config) error {
	if err := cluster.Apply(ctx, config, metav1.NamespaceSystem, fmt.Appendf(nil, metricsManifest, loopback, portOf(s.secure))); err != nil {
		return err
	}
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = s.client.Discovery().RESTClient().Get().AbsPath(metricsPath).Do(ctx).Error()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s: %w: %w", metricsVersion, err, last)
	}
	return nil
}

func serveMetricsDiscovery(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, &metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: metricsVersion,
		APIResources: []metav1.APIResource{{Name: "pods", Namespaced: true, Kind: "PodMetrics", Verbs: []string{"get", "list"}}},
	})
}

func (s *Simulator) listPodMetrics(w http.ResponseWriter, r *http.Request) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		writeError(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	named, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		writeError(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	namespace := r.PathValue("namespace")
	writeJSON(w, http.StatusOK, &metricsv1beta1.PodMetricsList{
		TypeMeta: metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetricsList"},
		Items: s.measure(func(object *corev1.Pod) bool {
			return (namespace == "" || object.Namespace == namespace) && selector.Matches(labels.Set(object.Labels)) &&
				named.Matches(fields.Set{"metadata.name": object.Name, "metadata.namespace": object.Namespace}) // as metrics-server does
		}),
	})
}

func (s *Simulator) getPodMetrics(w http.ResponseWriter, r *http.Request) {
	key := cache.NewObjectName(r.PathValue("namespace"), r.PathValue("pod"))
	found := s.measure(func(object *corev1.Pod) bool { return cache.MetaObjectToName(object) == key })
	if len(found) == 0 {
		writeError(w, apierrors.NewNotFound(metricsv1beta1.Resource("pods"), key.Name))
		return
	}
	writeJSON(w, http.StatusOK, &found[0])
}

// measure returns the usage of the wanted pods that have a running container.
func (s *Simulator) measure(wanted func(*corev1.Pod) bool) []metricsv1beta1.PodMetrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	items := []metricsv1beta1.PodMetrics{}
	for key, p := range s.pods {
		if p.machine.down || !wanted(p.object) {
			continue
		}
		item := metricsv1beta1.PodMetrics{
			TypeMeta:   metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetrics"},
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: p.object.Labels},
			Timestamp:  metav1.Now(),
			Window:     metav1.Duration{Duration: time.Second},
		}
		for _, c := range p.containers {
			if c.state.Running != nil {
				item.Containers = append(item.Containers, metricsv1beta1.ContainerMetrics{Name: c.spec.Name, Usage: corev1.ResourceList{
					corev1.ResourceCPU:    *resource.NewMilliQuantity(s.cpuInUse(p, c), resource.DecimalSI),
					corev1.ResourceMemory: *resource.NewQuantity(c.memoryInUse(), resource.BinarySI),
				}})
			}
		}
		if len(item.Containers) > 0 {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b metricsv1beta1.PodMetrics) int { return strings.Compare(a.Name, b.Name) })
	return items
}

func writeError(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	writeJSON(w, int(status.Code), &status)
}

func writeJSON(w http.ResponseWriter, code int, object runtime.Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object) // fails only if the caller has gone
}
