package catalog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// bulkyPage makes Deployments of about 12 KiB, with so many ready pods of the one that they want. As the API server does, it
// ignores the limit at resourceVersion 0.
func bulkyPage(request *http.Request, total int, ready int32) *appsv1.DeploymentList {
	query := request.URL.Query()
	first, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	list := &appsv1.DeploymentList{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DeploymentList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "1"},
	}
	if limit > 0 && query.Get("resourceVersion") != "0" && first+limit < total {
		total, list.Continue = first+limit, strconv.Itoa(first+limit)
	}
	var bulk appsv1.Deployment
	bulk.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: strings.Repeat("x", 9<<10)}
	bulk.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app"}}
	bulk.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm", "team": "payments"}
	bulk.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: ready, AvailableReplicas: ready}
	for i := range 50 {
		app := &bulk.Spec.Template.Spec.Containers[0]
		app.Env = append(app.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("v", 40)})
	}
	for i := first; i < total; i++ {
		bulk.Namespace, bulk.Name, bulk.UID = fmt.Sprint("team-", i%50), fmt.Sprint("some-service-", i), types.UID(fmt.Sprintf("%036d", i))
		list.Items = append(list.Items, bulk)
	}
	return list
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// It is not parallel, because it measures the heap of the whole process.
func TestMemoryStaysSmallWhileListing(t *testing.T) {
	t.Run("all ready", func(t *testing.T) { checkMemory(t, 1, 6<<20) })
	// Each of these is followed, and waits in the queue for its look.
	t.Run("none ready", func(t *testing.T) { checkMemory(t, 0, 12<<20) })
}

func checkMemory(t *testing.T, ready int32, mostAtRest int64) {
	const workloads, mostAtPeak = 10_000, 40 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // The peak depends on GOGC.
	var peak atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Query().Has("watch"):
			<-request.Context().Done()
		case strings.HasSuffix(request.URL.Path, "/deployments"):
			w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf)
			if err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(bulkyPage(request, workloads, ready), w); err != nil {
				t.Error(err)
			}
			peak.Store(max(peak.Load(), heapInUse()))
		default:
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(server.Close)
	runtime.GC()
	before := heapInUse()

	c := start(t, &rest.Config{Host: server.URL}, nil)
	kubetest.Eventually(t, "readiness", c.Ready)
	runtime.GC()
	atPeak, atRest := peak.Load()-before, heapInUse()-before
	t.Logf("the heap grew by %.1f MiB at its peak, and by %.1f MiB at rest", float64(atPeak)/(1<<20), float64(atRest)/(1<<20))
	if listed := len(c.List(Query{})); listed != workloads || atPeak > mostAtPeak || atRest > mostAtRest {
		t.Errorf("%d workloads took %d bytes at the peak and %d at rest", listed, atPeak, atRest)
	}
}
