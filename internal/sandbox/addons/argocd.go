package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// argoCDSettings keep Argo CD's cache to the kinds that tests deploy.
const argoCDSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.inclusions: |
    - {apiGroups: [apps], kinds: [Deployment, StatefulSet], clusters: ["*"]}
    - {apiGroups: [argoproj.io], kinds: [Application, AppProject, ApplicationSet], clusters: ["*"]}
    - {apiGroups: [""], kinds: [ConfigMap], clusters: ["*"]}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: for-tests}
`

const defaultProject = `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}
`

// destinationSecret takes a name, an address, a namespace and credentials.
const destinationSecret = `
apiVersion: v1
kind: Secret
metadata: {name: cluster-%[1]s, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: %[1]q, server: %[2]q, namespaces: %[3]q, config: %[4]q}
`

const selfHealingApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]q}
spec:
  project: default
  source: {repoURL: "http://` + gitAddress + `/apps", path: %[1]q}
  destination: {server: "https://kubernetes.default.svc", namespace: %[2]q}
  syncPolicy:
    automated: {selfHeal: true}
`

// refreshKey is the annotation that asks for a refresh, and that Argo CD removes.
const refreshKey = "argocd.argoproj.io/refresh"

var (
	applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	appProjects  = applications.GroupVersion().WithResource("appprojects")
)

// ArgoCDServers are the real Argo CD's controller, its repository server and its Redis, with one Git repository. They have a network of
// their own, since the controller listens on every address. Its intervals are the defaults, but for the pause between two self-heals.
type ArgoCDServers struct {
	addon   Addon
	kube    *cluster.Cluster
	network *cluster.Network
	git     *repository
	// namespace is Argo CD's own, programs is the folder of its programs, and dir their home.
	namespace, programs, dir string

	guests  []*cluster.Guest
	closers []io.Closer
}

// StartArgoCD runs [ArgoCD] or [ArgoCD2] in a namespace, to which it may also deploy. It does not wait for the servers. The error is
// [ErrNotBuilt] until [Build] has run, and [cluster.ErrNoNetwork] without root.
func StartArgoCD(ctx context.Context, kube *cluster.Cluster, addon Addon, namespace string) (*ArgoCDServers, error) {
	programs, err := addon.program()
	if err != nil {
		return nil, err
	}
	network, err := cluster.NewNetwork()
	if err != nil {
		return nil, err
	}
	a := &ArgoCDServers{addon: addon, kube: kube, network: network, namespace: namespace, programs: programs, closers: []io.Closer{network}}
	if err := a.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", addon, err), a.Stop())
	}
	return a, nil
}

func (a *ArgoCDServers) start(ctx context.Context) (err error) {
	if a.dir, err = os.MkdirTemp("", "deckhand-argocd-"); err != nil {
		return err
	}
	if a.git, err = serveRepository(ctx, a.network, a.dir); err != nil {
		return err
	}
	a.closers = append(a.closers, a.git)
	if err := InstallCRDs(ctx, a.kube.Config, a.addon); err != nil {
		return err
	}
	if err := a.admit(a.kube.Config); err != nil {
		return err
	}
	own := fmt.Sprintf(destinationSecret, "in-cluster", "https://kubernetes.default.svc", a.namespace, "{}")
	if err := createAllIfAbsent(ctx, a.kube.Config, a.namespace, argoCDSettings+"---"+defaultProject+"---"+own); err != nil {
		return err
	}
	const redis = "--redis=127.0.0.1:6379"
	return errors.Join(
		a.run("redis-server", "--save", "", "--dir", a.dir),
		a.run("argocd-repo-server", redis, "--disable-tls"),
		a.run("argocd-application-controller", redis, "--namespace", a.namespace, "--repo-server=127.0.0.1:8081", "--repo-server-plaintext",
			"--self-heal-timeout-seconds=1"))
}

func (a *ArgoCDServers) admit(config *rest.Config) error {
	relay, err := a.network.Admit(config)
	if err == nil {
		a.closers = append(a.closers, relay)
	}
	return err
}

func (a *ArgoCDServers) run(name string, args ...string) error {
	program := filepath.Join(a.programs, name)
	if strings.HasPrefix(name, "argocd-") {
		// Argo CD is one program, which goes by the name that it is called by.
		program = filepath.Join(a.dir, name)
		if err := os.Symlink(filepath.Join(a.programs, "argocd"), program); err != nil {
			return err
		}
	}
	env := []string{"HOME=" + a.dir, "TMPDIR=" + a.dir, "PATH=" + os.Getenv("PATH"), "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false"}
	for _, place := range []string{"TLS_DATA_PATH", "SSH_DATA_PATH", "GNUPGHOME", "PLUGINSOCKFILEPATH"} {
		env = append(env, "ARGOCD_"+place+"="+a.dir)
	}
	guest, err := a.kube.StartGuest(a.network, program, args, append(env, "ARGOCD_ASK_PASS_SOCK="+filepath.Join(a.dir, "ask.sock")))
	if err == nil {
		a.guests = append(a.guests, guest)
	}
	return err
}

// StartSets adds the controller of ApplicationSets, and their kind.
func (a *ArgoCDServers) StartSets(ctx context.Context) error {
	sets := projects[a.addon].modules[0]
	sets.crds = []string{"manifests/crds/applicationset-crd.yaml"}
	crds, err := sets.readCRDs(ctx)
	if err != nil {
		return err
	}
	if err := define(ctx, a.kube.Config, crds); err != nil {
		return err
	}
	return a.run("argocd-applicationset-controller", "--namespace", a.namespace, "--probe-addr=0", "--metrics-addr=0")
}

// AddDestination lets Argo CD deploy to a namespace of another control plane, which it then knows by this name and by its address.
func (a *ArgoCDServers) AddDestination(ctx context.Context, name string, config *rest.Config, namespace string) error {
	config = rest.CopyConfig(config)
	if err := errors.Join(rest.LoadTLSFiles(config), a.admit(config)); err != nil {
		return err
	}
	credentials, err := json.Marshal(map[string]any{
		"bearerToken":     config.BearerToken,
		"tlsClientConfig": map[string][]byte{"caData": config.CAData, "certData": config.CertData, "keyData": config.KeyData},
	})
	if err != nil {
		return err
	}
	return createAllIfAbsent(ctx, a.kube.Config, a.namespace, fmt.Sprintf(destinationSecret, name, config.Host, namespace, credentials))
}

// Commit makes the manifests all that Git holds in the folder of this name, and returns the revision. Unless one exists, it makes a
// self-healing Application of the same name, which deploys to the target namespace. Like a webhook from Git, it then has every
// Application refreshed. With no target, it only commits.
func (a *ArgoCDServers) Commit(ctx context.Context, name, target string, manifests []byte) (string, error) {
	revision, err := a.git.commit(ctx, name, manifests)
	if err != nil || target == "" {
		return revision, err
	}
	if err := createAllIfAbsent(ctx, a.kube.Config, a.namespace, fmt.Sprintf(selfHealingApplication, name, target)); err != nil {
		return "", err
	}
	client, err := dynamic.NewForConfig(a.kube.Config)
	if err != nil {
		return "", err
	}
	return revision, refreshAll(ctx, client.Resource(applications).Namespace(a.namespace), revision)
}

// refreshAll returns once every Application has seen the revision. It repeats the request, since a server that is still starting fails
// it, and since Argo CD takes one that comes during a refresh as answered.
func refreshAll(ctx context.Context, apps dynamic.ResourceInterface, revision string) error {
	var behind string
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		list, err := apps.List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		behind = ""
		for _, app := range list.Items {
			if seen, _, _ := unstructured.NestedString(app.Object, "status", "sync", "revision"); seen == revision {
				continue
			}
			behind = fmt.Sprint(app.GetName(), ": ", app.Object["status"])
			if app.GetAnnotations()[refreshKey] == "" {
				request := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "normal"}}}`, refreshKey)
				options := metav1.PatchOptions{FieldManager: "argocd-server"}
				if _, err := apps.Patch(ctx, app.GetName(), types.MergePatchType, request, options); err != nil {
					return false, err
				}
			}
		}
		return behind == "", nil
	})
	if err != nil {
		return fmt.Errorf("wait for Argo CD to see the commit: %w; %s", err, behind)
	}
	return nil
}

// LogTail returns the last lines that each server wrote.
func (a *ArgoCDServers) LogTail() string {
	var tails []string
	for _, guest := range a.guests {
		tails = append(tails, guest.LogTail())
	}
	return strings.Join(tails, "\n\n")
}

// Stop ends the servers. It returns an error if one had ended by itself.
func (a *ArgoCDServers) Stop() (err error) {
	for _, guest := range slices.Backward(a.guests) {
		err = errors.Join(err, guest.Stop())
	}
	for _, closer := range a.closers {
		err = errors.Join(err, closer.Close())
	}
	return errors.Join(err, os.RemoveAll(a.dir))
}
