package addons

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const fluxObjects = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]q}
spec: {url: "https://git.example.com/%[1]s", interval: 1m}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]q}
spec:
  sourceRef: {kind: GitRepository, name: %[1]q}
  targetNamespace: %[2]q
  interval: 1s
  prune: true
`

const artifactStatus = `{"status": {"artifact": {"url": %q, "path": %q, "digest": "sha256:%x", "revision": %q, "lastUpdateTime": %q}}}`

var gitRepositories = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "gitrepositories"}

// FluxController is Flux's real kustomize-controller. In place of Git and of source-controller, it has a server of archives on
// loopback. Flux's helm-controller does not run.
type FluxController struct {
	*Controller

	config    *rest.Config
	namespace string
	server    *httptest.Server

	mu       sync.Mutex
	archives map[string][]byte // by the path of their URL
}

// StartFlux is [Start] for Flux, with a source to commit to. Its Kustomizations live in the namespace, and may deploy to any.
func StartFlux(ctx context.Context, kube *cluster.Cluster, namespace string) (*FluxController, error) {
	controller, err := Start(ctx, kube, Flux, namespace)
	if err != nil {
		return nil, err
	}
	f := &FluxController{Controller: controller, config: kube.Config, namespace: namespace, archives: map[string][]byte{}}
	f.server = httptest.NewServer(http.HandlerFunc(f.serveArchive))
	return f, nil
}

// Stop ends the controller and its source.
func (f *FluxController) Stop() error {
	defer f.server.Close()
	return f.Controller.Stop()
}

// Commit makes the manifests all that the GitRepository of this name holds, and returns the revision as Flux writes it. Unless
// one exists, it makes a Kustomization of the same name, which deploys to the target namespace every second.
func (f *FluxController) Commit(ctx context.Context, name, target string, manifests []byte) (string, error) {
	archive, err := pack(manifests)
	if err != nil {
		return "", err
	}
	commit := commitID(manifests)
	path, revision := "/"+commit+".tar.gz", "main@sha1:"+commit
	f.mu.Lock()
	f.archives[path] = archive
	f.mu.Unlock()

	if err := createAllIfAbsent(ctx, f.config, f.namespace, fmt.Sprintf(fluxObjects, name, target)); err != nil {
		return "", err
	}
	client, err := dynamic.NewForConfig(f.config)
	if err != nil {
		return "", err
	}
	status := fmt.Appendf(nil, artifactStatus, f.server.URL+path, path, sha256.Sum256(archive), revision, time.Now().Format(time.RFC3339))
	sources := client.Resource(gitRepositories).Namespace(f.namespace)
	_, err = sources.Patch(ctx, name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
	return revision, err
}

func (f *FluxController) serveArchive(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	archive, found := f.archives[r.URL.Path]
	f.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(archive)
}

func pack(manifests []byte) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	if err := files.WriteHeader(&tar.Header{Name: "manifests.yaml", Mode: 0o600, Size: int64(len(manifests))}); err != nil {
		return nil, err
	}
	_, err := files.Write(manifests)
	err = errors.Join(err, files.Close(), zipped.Close())
	return archive.Bytes(), err
}

// commitID has the length of Git's.
func commitID(manifests []byte) string { return fmt.Sprintf("%.20x", sha256.Sum256(manifests)) }
