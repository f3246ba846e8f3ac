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
	// Retrying is set while Argo CD tries again by itself, and Undone once Flux has rolled the release back or uninstalled it.
	Retrying, Undone bool
	// failures has a sentence, by namespace, for each of an Application's resources and hooks that failed.
	failures map[string][]string
	// namespaces are those to which an Application deploys. It is nil for Flux, which does not say.
	namespaces []string
}

// Reaches reports whether the syncer may deploy to the namespace. Whoever can annotate a workload can name any Application.
func (s Sync) Reaches(namespace string) bool {
	return s.namespaces == nil || slices.Contains(s.namespaces, namespace)
}

// FailuresIn has a sentence for each of the first few resources and hooks of a namespace that failed, where the message does not say it.
func (s Sync) FailuresIn(namespace string) []string { return s.failures[namespace] }

// SyncOf reads an Application, a Kustomization or a HelmRelease.
func SyncOf(config *unstructured.Unstructured) Sync {
	if config.GetKind() == string(Application) {
		return syncOfApplication(config)
	}
	// One with a kubeconfig applies to another cluster.
	if isTrue(config.Object, "spec", "suspend") || text(config.Object, "spec", "kubeConfig", "secretRef", "name") != "" {
		return Sync{}
	}
	// After a failed health check everything has been applied, and the workload at fault has a verdict of its own.
	harmless := []string{"Progressing", "DependencyNotReady", "HealthCheckFailed"}
	byType := map[string]map[string]any{}
	for _, condition := range entries(config.Object, "status", "conditions") {
		byType[text(condition, "type")] = condition
	}
	is := func(kind, status string) bool { return text(byType[kind], "status") == status }
	cause, reason := byType["Ready"], text(byType["Ready"], "reason")
	stalled := is("Stalled", "True") && is("Ready", "Unknown")
	if !stalled && (!is("Ready", "False") || slices.Contains(harmless, reason)) {
		return Sync{}
	}
	// Once a failed upgrade is remedied, Ready tells only of that, and Released or TestSuccess keeps the error.
	undone := is("Remediated", "True") && text(byType["Remediated"], "reason") == reason
	if undone || stalled {
		for _, kind := range []string{"TestSuccess", "Released"} {
			if is(kind, "False") {
				cause = byType[kind]
			}
		}
	}
	sync := failedSync(text(cause, "message"), text(cause, "lastTransitionTime"))
	sync.Undone = undone
	return sync
}

// failuresOf words the resources and hooks on which an operation failed. Its own message often says only that some did.
func failuresOf(operation map[string]any) map[string][]string {
	const most = 2
	failures := map[string][]string{}
	for _, resource := range entries(operation, "syncResult", "resources") {
		namespace, message := text(resource, "namespace"), text(resource, "message")
		failed := text(resource, "status") == "SyncFailed" || slices.Contains([]string{"Failed", "Error"}, text(resource, "hookPhase"))
		if failed && len(failures[namespace]) < most && !strings.Contains(text(operation, "message"), message) {
			name := phrase.Shorten(text(resource, "kind")+" “"+text(resource, "name")+"”", phrase.MaxQuote)
			failures[namespace] = append(failures[namespace], phrase.WithDetail(name, message))
		}
	}
	return failures
}

func syncOfApplication(config *unstructured.Unstructured) (sync Sync) {
	app := config.Object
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
	if phase := text(operation, "phase"); (phase == "Failed" || phase == "Error") && !overtaken || IsRetrying(config) {
		sync = failedSync(text(operation, "message"), cmp.Or(text(operation, "finishedAt"), text(operation, "startedAt")))
		sync.Retrying, sync.failures = IsRetrying(config), failuresOf(operation)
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
