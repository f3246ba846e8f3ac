package owners

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// selfHealBackoff is the longest that Argo CD waits between two attempts to undo drift.
	selfHealBackoff = 5 * time.Minute
	// RefreshAnnotation has Argo CD compare an Application now. It removes the annotation when it has.
	RefreshAnnotation = "argocd.argoproj.io/refresh"
)

// readApplication fills in what the Application will do about these fields of the object, and what would hold it off.
func (o *Owner) readApplication(config Config, object Subject, fields []Field) {
	app := config.Object
	// Whoever can annotate a workload can name any Application, so the Application has to name the workload too.
	if app == nil || !Lists(app, object.Unstructured) {
		return
	}
	o.Ref.Namespace, o.UID, o.Cluster = app.GetNamespace(), app.GetUID(), config.Cluster
	o.Revision, o.Interval, o.Matches = Revision(app), selfHealBackoff, Matches(app, object.Unstructured) && comparedSinceWritten(app, object)
	if syncing := text(app.Object, "operation", "sync", "revision"); syncing != o.Revision {
		o.Pending = syncing
	}
	o.Stance = stanceOf(config, object.Unstructured, fields)
	o.chooseSwitch(config)
}

// comparedSinceWritten reports whether Argo CD is sure to have compared the object as it is now. Both times are in whole seconds.
func comparedSinceWritten(app *unstructured.Unstructured, object Subject) bool {
	compared, err := time.Parse(time.RFC3339, text(app.Object, "status", "reconciledAt"))
	return err == nil && !slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status" && entry.Time != nil && !entry.Time.Time.Before(compared)
	})
}

func stanceOf(config Config, object *unstructured.Unstructured, fields []Field) Stance {
	app := config.Object
	var ignored []string
	for _, rule := range entries(app.Object, "spec", "ignoreDifferences") {
		if names(rule, object) {
			ignored = append(ignored, texts(rule, "jsonPointers")...)
		}
	}
	overlooks := coveredBy(fields, ignored)
	switch {
	case app.GetAnnotations()["argocd.argoproj.io/skip-reconcile"] == "true":
		return Suspended
	case overlooks && slices.Contains(texts(app.Object, "spec", "syncPolicy", "syncOptions"), "RespectIgnoreDifferences=true"):
		return Ignores
	case IsSyncing(app) && (!isAutomated(app) || autoSync.Position(app) != On):
		return Syncing
	case autoSync.Position(app) != On:
		return Tolerates
	case config.Project != nil && windowsForbid(config.Project, app, time.Now()):
		return WaitsForWindow
	case IsSyncing(app):
		return Syncing
	case HasFailedForGood(app):
		return WaitsForCommit
	case overlooks:
		return OverlooksUntilSync
	case selfHeal.Position(app) != On:
		return CorrectsAtSync
	}
	return Corrects
}

// chooseSwitch prefers the one that Deckhand holds already, and then a deny window, which works unless something declares the windows.
func (o *Owner) chooseSwitch(config Config) {
	app, project := config.Object, config.Project
	o.Switch, o.Project = DenyWindow, ProjectOf(app, "")
	if project != nil {
		o.Project, o.ProjectUID = types.NamespacedName{Namespace: project.GetNamespace(), Name: project.GetName()}, project.GetUID()
	}
	held := false
	switch {
	case project != nil && (denyWindow{o.Ref}).Position(project) == OffByDeckhand:
		held = true
	case autoSync.Position(app) == OffByDeckhand:
		held, o.Switch = true, AutoSync
	case project != nil && declares(project, windowsPath...):
		o.Switch = AutoSync
	}
	switch {
	case held && !SyncPasses(app, o.Switch):
		o.Stance = Held
	case SyncPasses(app, DenyWindow):
		o.Obstacle = SyncByHand
	case o.Switch != AutoSync:
	case setOf(app) != "":
		o.Obstacle = MadeBySet
	case declares(app, autoSync.path...):
		o.Obstacle = SwitchInGit
	case IsSyncing(app):
		o.Obstacle = SyncUnderWay
	}
	o.SelfHealHeld = selfHeal.Position(app) == OffByDeckhand
}

// declares reports whether a deploy tool or a controller sets a field, and so would take a hold there away.
func declares(object *unstructured.Unstructured, path ...string) bool {
	if claim, _ := lastApplied(Decode(object), []Field{Rare(path...)}); claim == Certain {
		return true
	}
	return slices.ContainsFunc(Managers(object, path...), func(entry metav1.ManagedFieldsEntry) bool {
		return toolOf(entry.Manager) != "" || IsAutomaton(entry)
	})
}

// ProjectOf names the Application's project, which is in Argo CD's own namespace. Usual stands in if the Application does not say which.
func ProjectOf(app *unstructured.Unstructured, usual string) types.NamespacedName {
	return types.NamespacedName{
		Namespace: cmp.Or(text(app.Object, "status", "controllerNamespace"), usual), Name: cmp.Or(text(app.Object, "spec", "project"), "default"),
	}
}

// IsSyncing reports whether the Application has an operation, which may be waiting for a retry.
func IsSyncing(app *unstructured.Unstructured) bool { return app.Object["operation"] != nil }

func isAutomated(app *unstructured.Unstructured) bool {
	return isTrue(app.Object, "operation", "initiatedBy", "automated")
}

// SyncPasses reports whether a sync is under way that the switch does not stop. A window stops all but a person's.
func SyncPasses(app *unstructured.Unstructured, kind SwitchKind) bool {
	return IsSyncing(app) && (kind != DenyWindow || !isAutomated(app))
}

// IsRetrying reports whether the present operation has failed at least once.
func IsRetrying(app *unstructured.Unstructured) bool {
	retries, _, _ := unstructured.NestedInt64(app.Object, "status", "operationState", "retryCount")
	return IsSyncing(app) && lastOperation(app, "phase") == "Running" && retries > 0
}

// IsAtRest reports whether Argo CD has answered a request to refresh, and is writing nothing for the Application.
func IsAtRest(app *unstructured.Unstructured) bool {
	// An operation that waits for a retry has an end time. Argo CD has only words for one that a window has stopped.
	waits := lastOperation(app, "finishedAt") != "" || strings.Contains(LastSyncMessage(app), "blocked by sync window")
	return app.GetAnnotations()[RefreshAnnotation] == "" && (!IsSyncing(app) || lastOperation(app, "phase") == "Running" && waits)
}

// HasFailedForGood reports whether the sync of the present revision has used up its retries. Argo CD then waits for another.
func HasFailedForGood(app *unstructured.Unstructured) bool {
	return hasTriedRevision(app) && slices.Contains([]string{"Failed", "Error"}, lastOperation(app, "phase"))
}

// LeavesDrift reports whether Argo CD has synced the present revision, and will not again. Only then does it look at self-heal.
func LeavesDrift(app *unstructured.Unstructured) bool {
	return hasTriedRevision(app) && selfHeal.Position(app) != On
}

func hasTriedRevision(app *unstructured.Unstructured) bool {
	several := texts(app.Object, "status", "operationState", "syncResult", "revisions")
	return !IsSyncing(app) && cmp.Or(lastOperation(app, "syncResult", "revision"), strings.Join(several, ", ")) == Revision(app)
}

func lastOperation(app *unstructured.Unstructured, path ...string) string {
	return text(app.Object, append([]string{"status", "operationState"}, path...)...)
}

// LastSync tells an Application's latest operation from the others.
func LastSync(app *unstructured.Unstructured) string {
	return lastOperation(app, "startedAt") + lastOperation(app, "syncResult", "revision")
}

// LastSyncMessage is what Argo CD said of its latest operation.
func LastSyncMessage(app *unstructured.Unstructured) string {
	return lastOperation(app, "message")
}

// SyncsByItself reports whether automatic sync is on, and no window stands in its way. Project may be nil.
func SyncsByItself(app, project *unstructured.Unstructured) bool {
	return autoSync.Position(app) == On && (project == nil || !windowsForbid(project, app, time.Now()))
}

// Matches reports whether Argo CD last found the object equal to what Git says.
func Matches(app, object *unstructured.Unstructured) bool {
	return text(resourceOf(app, object), "status") == "Synced"
}

// Lists reports whether the object is among the Application's resources.
func Lists(app, object *unstructured.Unstructured) bool { return resourceOf(app, object) != nil }

// resourceOf returns the Application's entry for the object, or nil.
func resourceOf(app, object *unstructured.Unstructured) map[string]any {
	for _, entry := range entries(app.Object, "status", "resources") {
		if text(entry, "name") != "" && names(entry, object) {
			return entry
		}
	}
	return nil
}

// names reports whether an entry of an Application, which may leave the name and the namespace open, is about the object.
func names(entry map[string]any, object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	is := func(key string, values ...string) bool { return slices.Contains(values, text(entry, key)) }
	return is("group", kind.Group, "*") && is("kind", kind.Kind, "*") &&
		is("namespace", object.GetNamespace(), "") && is("name", object.GetName(), "")
}

func setOf(app *unstructured.Unstructured) string {
	for _, ref := range app.GetOwnerReferences() {
		if ref.Kind == "ApplicationSet" {
			return ref.Name
		}
	}
	return ""
}

// ParentOf names the ApplicationSet or the Application that declares one of Argo CD's own objects, or nothing.
func ParentOf(object *unstructured.Unstructured) string {
	if set := setOf(object); set != "" {
		return fmt.Sprintf("ApplicationSet “%s”", set)
	}
	if parent, _ := trackedBy(object); parent != "" {
		return fmt.Sprintf("Application “%.253s”", parent)
	}
	return ""
}
