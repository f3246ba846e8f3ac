package addons

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// plainCRD takes a kind, its singular and its short name, and spares the demo a download. Like the real ones, it has no status subresource.
const plainCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss, singular: %[2]s, shortNames: [%[3]s]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// ArgoCDStandIn does the part of Argo CD's work that the demo shows, and passes the same core script as the real one. It syncs an
// automated Application unless a deny window names it. Without self-heal, it leaves drift only until anyone's next commit.
//
// It has no pruning, health, schedules, retries, ignoreDifferences or ApplicationSets, and always applies server-side.
type ArgoCDStandIn struct {
	config         *rest.Config
	apps, projects dynamic.ResourceInterface
	// namespace is Argo CD's own, which holds the Applications.
	namespace string
	stop      context.CancelFunc
	running   sync.WaitGroup

	mu      sync.Mutex
	commits map[string][]byte // by spec.source.path
	head    string            // the revision of the one repository
	lastErr error
}

// StartArgoCDStandIn looks at the Applications of a namespace once in each interval. If the cluster lacks their kinds, it defines them
// with no schema; call [InstallCRDs] first to have the real ones.
func StartArgoCDStandIn(ctx context.Context, config *rest.Config, namespace string, interval time.Duration) (*ArgoCDStandIn, error) {
	crds, err := cluster.Decode([]byte(
		fmt.Sprintf(plainCRD, "Application", "application", "app") + "---" + fmt.Sprintf(plainCRD, "AppProject", "appproject", "appproj")))
	if err != nil {
		return nil, err
	}
	if err := define(ctx, config, crds); err != nil {
		return nil, err
	}
	if err := createAllIfAbsent(ctx, config, namespace, defaultProject); err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	a := &ArgoCDStandIn{
		config: config, apps: client.Resource(applications).Namespace(namespace), namespace: namespace,
		projects: client.Resource(appProjects).Namespace(namespace), stop: stop, commits: map[string][]byte{},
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
	revision := commitID(append([]byte(a.head), manifests...))
	a.commits[name], a.head = manifests, revision
	a.mu.Unlock()
	return revision, createAllIfAbsent(ctx, a.config, a.namespace, fmt.Sprintf(selfHealingApplication, name, target))
}

func (a *ArgoCDStandIn) committed(path string) (manifests []byte, revision string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.commits[path], a.head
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
