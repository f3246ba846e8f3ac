package node

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
)

// serveAPIServer answers what the API server asks of kubelets and of a metrics server.
func (s *Simulator) serveAPIServer() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", s.serveLog)
	mux.HandleFunc("GET "+metricsPath, serveMetricsDiscovery)
	mux.HandleFunc("GET "+metricsPath+"/pods", s.listPodMetrics)
	mux.HandleFunc("GET "+metricsPath+"/namespaces/{namespace}/pods", s.listPodMetrics)
	mux.HandleFunc("GET "+metricsPath+"/namespaces/{namespace}/pods/{pod}", s.getPodMetrics)
	server := httptest.NewUnstartedServer(mux)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // the API server drops spare connections mid-handshake
	server.StartTLS()
	return server
}
