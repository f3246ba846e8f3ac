package main

import (
	"bufio"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// logLines is the length of each container's log.
const logLines = 2000

// addNodeFront puts a server before the next process of the bot, which answers for what the lab's pods lack: a metrics API, and kubelets
// with logs. It passes everything else on.
func (l *lab) addNodeFront(in *installation) error {
	upstream, err := url.Parse(in.site.Config.Host)
	if err != nil {
		return err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(in.site.Config))
	if err != nil {
		return err
	}
	silence := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // The end of the bot breaks its watches.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/metrics.k8s.io/v1beta1/namespaces/"+hundred+"/pods", serveUse)
	mux.HandleFunc("GET /api/v1/namespaces/"+hundred+"/pods/{pod}/log", serveLog)
	mux.Handle("/", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, Transport: transport, FlushInterval: -1, ErrorLog: silence,
	})
	server := httptest.NewUnstartedServer(mux)
	server.EnableHTTP2, server.Config.ErrorLog = true, silence
	server.StartTLS()
	l.closers = append(l.closers, server.Close)

	config := rest.CopyConfig(in.site.Config)
	config.Host = server.URL
	config.TLSClientConfig = rest.TLSClientConfig{CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	in.settings["KUBECONFIG"] = filepath.Join(l.dir, in.state, "fronted")
	return cluster.WriteKubeconfig(config, in.settings["KUBECONFIG"])
}

// serveUse answers as metrics-server does: with all of the selected pods at once, and their labels.
func serveUse(w http.ResponseWriter, r *http.Request) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var list metricsv1beta1.PodMetricsList
	for _, set := range podSets {
		if !selector.Matches(labels.Set(set.labels())) {
			continue
		}
		for i := range set.pods {
			use := corev1.ResourceList{
				corev1.ResourceCPU:    *resource.NewScaledQuantity(int64(20_000_017+i*50_000), resource.Nano),
				corev1.ResourceMemory: *resource.NewQuantity(int64(90_000+i)<<10, resource.BinarySI),
			}
			list.Items = append(list.Items, metricsv1beta1.PodMetrics{
				ObjectMeta: metav1.ObjectMeta{Namespace: hundred, Name: set.podName(i), Labels: set.labels()}, Timestamp: metav1.Now(),
				Containers: []metricsv1beta1.ContainerMetrics{{Name: "app", Usage: use}, {Name: "proxy", Usage: use}},
			})
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list) // It fails only if the bot has gone.
}

// serveLog has an error in every hundredth line.
func serveLog(w http.ResponseWriter, r *http.Request) {
	lines, err := strconv.Atoi(r.URL.Query().Get("tailLines"))
	if err != nil || lines > logLines {
		lines = logLines
	}
	out, now := bufio.NewWriter(w), time.Now().UTC()
	for age := lines; age > 0; age-- {
		text := "INFO GET /cart/items served in 12 ms, request 5f0c2a9e-7b1d-4c58-9a3e-d41c8e6b2f70"
		if age%100 == 0 {
			text = "ERROR upstream timed out"
		}
		_, _ = fmt.Fprintln(out, now.Add(-time.Duration(age)*100*time.Millisecond).Format(time.RFC3339Nano), text)
	}
	_ = out.Flush() // It fails only if the bot has gone.
}
