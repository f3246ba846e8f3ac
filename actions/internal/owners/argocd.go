package owners

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	// trackingLabel names the Application where Argo CD tracks by a label of its own, as its Helm chart sets it up to.
	trackingLabel = "argocd.argoproj.io/instance"
	// instanceLabel is the default for tracking by label. Charts put their release's name there, so alone it proves nothing.
	instanceLabel = "app.kubernetes.io/instance"
	// selfHealBackoff is the longest that Argo CD waits between two attempts to undo drift.
	selfHealBackoff = 5 * time.Minute
)

// trackingID is APP:GROUP/KIND:NAMESPACE/NAME.
var trackingID = regexp.MustCompile(`^([^:]+):[^/:]*/([^:]+):[^/]*/(.+)$`)

// argoCD finds the Application that syncs the object.
func argoCD(object Subject, fields []Field, lookup Lookup) Owner {
	app, marked := trackedBy(object.Unstructured)
	owner := Owner{Tool: Application, Kind: string(Application), Claim: claimOf(object, fields, Application, marked)}
	if owner.Claim == None {
		return Owner{}
	}
	if claim, ok := lastApplied(object, fields); ok {
		owner.Claim = claim
	}
	guessed := app == ""
	if guessed {
		app = object.GetLabels()[instanceLabel]
	}
	// An Application outside Argo CD's own namespace is NAMESPACE_NAME.
	owner.Ref = types.NamespacedName{Name: app}
	if namespace, name, ok := strings.Cut(app, "_"); ok {
		owner.Ref = types.NamespacedName{Namespace: namespace, Name: name}
	}
	if app != "" && owner.Claim != None {
		owner.readApplication(lookup(Application, owner.Ref), object.Unstructured, fields)
	}
	if guessed && owner.UID == "" {
		owner.Ref = types.NamespacedName{}
	}
	return owner
}

// trackedBy returns the Application that the object's mark names. A mark that names another object was copied from it, and is none.
func trackedBy(object *unstructured.Unstructured) (app string, marked bool) {
	mark := object.GetAnnotations()[trackingAnnotation]
	parts := trackingID.FindStringSubmatch(mark)
	switch label := object.GetLabels()[trackingLabel]; {
	case parts == nil && label != "":
		return label, true
	case parts == nil:
		return "", mark != ""
	case parts[2] != object.GetKind() || parts[3] != object.GetName():
		return "", false
	}
	return parts[1], true
}

// lastApplied goes by the manifest that a client-side apply leaves on the object, which says exactly what Git declares.
func lastApplied(object Subject, fields []Field) (Claim, bool) {
	var manifest map[string]any
	applied := slices.ContainsFunc(Managers(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation),
		func(entry metav1.ManagedFieldsEntry) bool { return toolOf(entry.Manager) == Application })
	if !applied || json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &manifest) != nil {
		return None, false
	}
	for _, field := range fields {
		if value, _, _ := unstructured.NestedFieldNoCopy(manifest, field.path...); value != nil {
			return Certain, true
		}
	}
	return None, true
}

func (o *Owner) readApplication(app, object *unstructured.Unstructured, fields []Field) {
	// Whoever can annotate a workload can name any Application, so the Application has to name the workload too.
	if app == nil || !slices.ContainsFunc(entries(app.Object, "status", "resources"), func(entry map[string]any) bool {
		return text(entry, "name") != "" && names(entry, object)
	}) {
		return
	}
	o.Ref.Namespace, o.UID, o.Revision, o.Interval = app.GetNamespace(), app.GetUID(), Revision(app), selfHealBackoff
	o.Parent = ParentOf(app)
	var ignored []string
	for _, rule := range entries(app.Object, "spec", "ignoreDifferences") {
		if names(rule, object) {
			pointers, _, _ := unstructured.NestedStringSlice(rule, "jsonPointers")
			ignored = append(ignored, pointers...)
		}
	}
	enabled, stated, _ := unstructured.NestedBool(app.Object, "spec", "syncPolicy", "automated", "enabled")
	automated, _, _ := unstructured.NestedFieldNoCopy(app.Object, "spec", "syncPolicy", "automated")
	options, _, _ := unstructured.NestedStringSlice(app.Object, "spec", "syncPolicy", "syncOptions")
	switch position := Application.Switch().Position(app); {
	case position == OffByDeckhand:
		o.Stance = Held
	case app.GetAnnotations()["argocd.argoproj.io/skip-reconcile"] == "true":
		o.Stance = Suspended
	case automated == nil || stated && !enabled:
		o.Stance = Tolerates
	case coveredBy(fields, ignored) && slices.Contains(options, "RespectIgnoreDifferences=true"):
		o.Stance = Ignores
	case coveredBy(fields, ignored):
		o.Stance = OverlooksUntilSync
	case position != On:
		o.Stance = CorrectsAtSync
	default:
		o.Stance = Corrects
	}
}

// DeploysTo reports whether an Application's destination is the cluster that holds it, given that cluster's name and address. One that
// deploys elsewhere is only a namesake of the owner, which belongs to another installation.
func DeploysTo(app *unstructured.Unstructured, cluster, host string) bool {
	if name := text(app.Object, "spec", "destination", "name"); name != "" {
		return name == "in-cluster" || name == cluster
	}
	server, err := url.Parse(text(app.Object, "spec", "destination", "server"))
	if err != nil {
		return false
	}
	own := []string{"kubernetes.default.svc", "kubernetes.default.svc.cluster.local", strings.TrimSuffix(host, ":443")}
	return slices.Contains(own, strings.TrimSuffix(server.Host, ":443"))
}

// names reports whether an entry of an Application, which may leave the name and the namespace open, is about the object.
func names(entry map[string]any, object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	is := func(key string, values ...string) bool { return slices.Contains(values, text(entry, key)) }
	return is("group", kind.Group, "*") && is("kind", kind.Kind, "*") &&
		is("namespace", object.GetNamespace(), "") && is("name", object.GetName(), "")
}

// ParentOf names the ApplicationSet or the Application that declares an Application, or nothing.
func ParentOf(app *unstructured.Unstructured) string {
	for _, ref := range app.GetOwnerReferences() {
		if ref.Kind == "ApplicationSet" {
			return fmt.Sprintf("ApplicationSet “%s”", ref.Name)
		}
	}
	if parent, _ := trackedBy(app); parent != "" {
		return fmt.Sprintf("Application “%.253s”", parent)
	}
	return ""
}
