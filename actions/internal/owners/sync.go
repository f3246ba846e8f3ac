package owners

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Syncer names the Application, the Kustomization or the HelmRelease that deploys an object. An Application's namespace is empty for
// Argo CD's own.
type Syncer struct {
	Tool Tool
	Ref  types.NamespacedName
}

// SyncerOf goes by the marks on an object of that kind.
func SyncerOf(object metav1.Object, kind string) (Syncer, bool) {
	labels := object.GetLabels()
	for _, tool := range []Tool{HelmRelease, Kustomization} {
		group := tool.Resource().Group
		if ref := (types.NamespacedName{Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]}); ref.Name != "" {
			return Syncer{tool, ref}, ref.Namespace != ""
		}
	}
	app := labels[trackingLabel]
	if parts := trackingID.FindStringSubmatch(object.GetAnnotations()[trackingAnnotation]); parts != nil {
		if app = parts[1]; parts[2] != kind || parts[3] != object.GetName() {
			return Syncer{}, false // The mark was copied from another object.
		}
	}
	byArgoCD := func(entry metav1.ManagedFieldsEntry) bool { return toolOf(entry.Manager) == Application }
	if app == "" && labels[instanceLabel] != "" && slices.ContainsFunc(object.GetManagedFields(), byArgoCD) {
		app = labels[instanceLabel]
	}
	if namespace, name, ok := strings.Cut(app, "_"); ok {
		return Syncer{Application, types.NamespacedName{Namespace: namespace, Name: name}}, true
	}
	return Syncer{Application, types.NamespacedName{Name: app}}, app != ""
}

// Sync is how a syncer's latest attempt went.
type Sync struct {
	Failed bool
	// Message is its own account of the failure.
	Message string
	Since   time.Time
	// namespaces are those to which an Application deploys. It is nil for Flux, which does not say.
	namespaces []string
}

// Reaches reports whether the syncer may deploy to the namespace. Whoever can annotate a workload can name any Application.
func (s Sync) Reaches(namespace string) bool {
	return s.namespaces == nil || slices.Contains(s.namespaces, namespace)
}

// SyncOf reads an Application, a Kustomization or a HelmRelease.
func SyncOf(config *unstructured.Unstructured) Sync {
	if config.GetKind() == string(Application) {
		return syncOfApplication(config.Object)
	}
	// One with a kubeconfig applies to another cluster.
	if isTrue(config.Object, "spec", "suspend") || text(config.Object, "spec", "kubeConfig", "secretRef", "name") != "" {
		return Sync{}
	}
	// After a failed health check everything has been applied, and the workload at fault has a verdict of its own.
	harmless := []string{"Progressing", "DependencyNotReady", "HealthCheckFailed"}
	for _, condition := range entries(config.Object, "status", "conditions") {
		if text(condition, "type") == "Ready" && text(condition, "status") == "False" && !slices.Contains(harmless, text(condition, "reason")) {
			return failedSync(text(condition, "message"), text(condition, "lastTransitionTime"))
		}
	}
	return Sync{}
}

func syncOfApplication(app map[string]any) (sync Sync) {
	for _, condition := range entries(app, "status", "conditions") {
		if slices.Contains([]string{"ComparisonError", "InvalidSpecError"}, text(condition, "type")) {
			sync = failedSync(text(condition, "message"), text(condition, "lastTransitionTime"))
		}
	}
	// The last operation stays on record after a later commit has left nothing to sync.
	status, _ := app["status"].(map[string]any)
	operation, _ := status["operationState"].(map[string]any)
	overtaken := text(status, "sync", "status") == "Synced" &&
		(text(status, "sync", "revision") == "" || text(status, "sync", "revision") != text(operation, "syncResult", "revision"))
	if phase := text(operation, "phase"); (phase == "Failed" || phase == "Error") && !overtaken {
		sync = failedSync(text(operation, "message"), cmp.Or(text(operation, "finishedAt"), text(operation, "startedAt")))
	}
	if !sync.Failed {
		return sync
	}
	sync.namespaces = []string{text(app, "spec", "destination", "namespace")}
	for _, resource := range entries(status, "resources") {
		if namespace := text(resource, "namespace"); !slices.Contains(sync.namespaces, namespace) {
			sync.namespaces = append(sync.namespaces, namespace)
		}
	}
	return sync
}

func failedSync(message, at string) Sync {
	since, _ := time.Parse(time.RFC3339, at) // Zero stands for not known.
	return Sync{Failed: true, Message: phrase.Shorten(message, phrase.MaxQuote), Since: since}
}
