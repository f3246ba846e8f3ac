package addons

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// applicationCRD spares the demo a download. Like the real one, it has no status subresource.
const applicationCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications, singular: application, shortNames: [app]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const selfHealingApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]q}
spec:
  project: default
  source: {repoURL: "https://git.example.com/apps", path: %[1]q}
  destination: {server: "https://kubernetes.default.svc", namespace: %[2]q}
  syncPolicy:
    automated: {selfHeal: true}
`

var applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

// ArgoCDStandIn does the part of Argo CD's work that a change through the bot meets. It syncs an automated Application at each
// new commit, and undoes drift under selfHeal. It marks objects with the tracking annotation, and writes as argocd-controller.
// An Application in a commit is an object like any other, so a parent takes a hold away from its child.
//
// It has no pruning, health, sync windows, ignoreDifferences, ApplicationSets or back-off, and always applies server-side.
type ArgoCDStandIn struct {
	config *rest.Config
	apps   dynamic.ResourceInterface
	// namespace is Argo CD's own, which holds the Applications.
	namespace string
	stop      context.CancelFunc
	running   sync.WaitGroup

	mu      sync.Mutex
	commits map[string][]byte // by spec.source.path
	lastErr error
}

// StartArgoCD looks at the Applications of a namespace once in each interval. If the cluster lacks their kind, it defines one
// with no schema; call [InstallCRDs] first to have the real one.
func StartArgoCD(ctx context.Context, config *rest.Config, namespace string, interval time.Duration) (*ArgoCDStandIn, error) {
	crds, err := cluster.Decode([]byte(applicationCRD))
	if err != nil {
		return nil, err
	}
	if err := define(ctx, config, crds); err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	a := &ArgoCDStandIn{
		config: config, apps: client.Resource(applications).Namespace(namespace), namespace: namespace,
		stop: stop, commits: map[string][]byte{},
	}
	a.running.Go(func() { wait.UntilWithContext(ctx, a.reconcileAll, interval) })
	return a, nil
}

// Stop ends the stand-in.
func (a *ArgoCDStandIn) Stop() {
	a.stop()
	a.running.Wait()
}

// LastError returns the latest failure, if any. Like a controller, the stand-in tries again after one.
func (a *ArgoCDStandIn) LastError() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lastErr
}

// Commit makes the manifests all that Git holds at the path of this name, and returns the revision. Unless one exists, it makes a
// self-healing Application of the same name, which deploys to the target namespace.
func (a *ArgoCDStandIn) Commit(ctx context.Context, name, target string, manifests []byte) (string, error) {
	if _, err := cluster.Decode(manifests); err != nil {
		return "", err
	}
	a.mu.Lock()
	a.commits[name] = manifests
	a.mu.Unlock()
	return commitID(manifests), createAllIfAbsent(ctx, a.config, a.namespace, fmt.Sprintf(selfHealingApplication, name, target))
}

func (a *ArgoCDStandIn) committed(path string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.commits[path]
}

func (a *ArgoCDStandIn) reconcileAll(ctx context.Context) {
	note := func(err error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if err != nil && ctx.Err() == nil {
			a.lastErr = err
		}
	}
	list, err := a.apps.List(ctx, metav1.ListOptions{})
	if err != nil {
		note(err)
		return
	}
	for _, item := range list.Items {
		note(a.reconcile(ctx, item.GetName()))
	}
}
