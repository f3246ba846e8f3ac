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

const helmObjects = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: %[1]q}
spec: {chart: %[1]q, sourceRef: {kind: GitRepository, name: %[1]q}, interval: 1m}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]q}
spec:
  chartRef: {kind: HelmChart, name: %[1]q}
  releaseName: %[1]q
  targetNamespace: %[2]q
  interval: 1s
`

const artifactStatus = `{"status": {"observedGeneration": 1,
	"artifact": {"url": %q, "path": %q, "digest": "sha256:%x", "revision": %q, "lastUpdateTime": %q}}}`

var fluxSources = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}

// FluxController is Flux's real kustomize-controller or helm-controller. In place of Git and of source-controller, it has a server of
// archives on loopback.
type FluxController struct {
	*Controller

	addon     Addon
	config    *rest.Config
	namespace string
	server    *httptest.Server

	mu       sync.Mutex
	archives map[string][]byte // by the path of their URL
}

// StartFlux is [Start] for [Flux] or [Helm], with a source to commit to. Its own objects live in the namespace, and may deploy to any.
func StartFlux(ctx context.Context, kube *cluster.Cluster, addon Addon, namespace string) (*FluxController, error) {
	controller, err := Start(ctx, kube, addon, namespace)
	if err != nil {
		return nil, err
	}
	f := &FluxController{Controller: controller, addon: addon, config: kube.Config, namespace: namespace, archives: map[string][]byte{}}
	f.server = httptest.NewServer(http.HandlerFunc(f.serveArchive))
	return f, nil
}

// Stop ends the controller and its source.
func (f *FluxController) Stop() error {
	defer f.server.Close()
	return f.Controller.Stop()
}

// Commit makes the manifests all that the source of this name holds, and returns the revision as Flux writes it. Unless one exists, it
// makes a Kustomization or a HelmRelease of the same name, which deploys to the target namespace every second. For a HelmRelease, the
// manifests are a chart's templates.
func (f *FluxController) Commit(ctx context.Context, name, target string, manifests []byte) (string, error) {
	commit := commitID(manifests)
	path, revision := "/"+commit+".tar.gz", "main@sha1:"+commit
	objects, resource, files := fluxObjects, "gitrepositories", map[string][]byte{"manifests.yaml": manifests}
	if f.addon == Helm {
		objects, resource, revision = helmObjects, "helmcharts", "1.0.0-c"+commit[:7]
		files = map[string][]byte{
			name + "/Chart.yaml":               fmt.Appendf(nil, "{apiVersion: v2, name: %q, version: %q}", name, revision),
			name + "/templates/manifests.yaml": manifests,
		}
	}
	archive, err := pack(files)
	if err != nil {
		return "", err
	}
	f.mu.Lock()
	f.archives[path] = archive
	f.mu.Unlock()

	if err := createAllIfAbsent(ctx, f.config, f.namespace, fmt.Sprintf(objects, name, target)); err != nil {
		return "", err
	}
	client, err := dynamic.NewForConfig(f.config)
	if err != nil {
		return "", err
	}
	status := fmt.Appendf(nil, artifactStatus, f.server.URL+path, path, sha256.Sum256(archive), revision, time.Now().Format(time.RFC3339))
	sources := client.Resource(fluxSources.WithResource(resource)).Namespace(f.namespace)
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

func pack(contents map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for name, content := range contents {
		if err := files.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return archive.Bytes(), err
}

// commitID has the length of Git's.
func commitID(manifests []byte) string { return fmt.Sprintf("%.20x", sha256.Sum256(manifests)) }
