package addons

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const (
	argoManager = "argocd-controller"
	// syncStatus takes the version that was read, refreshKey, the state, Git's revision, the objects, and the revision that was last synced.
	syncStatus = `{"metadata": {"resourceVersion": %q, "annotations": {%q: null}}, "status": {"sync": {"status": %q, "revision": %q},
		"resources": %s,
		"operationState": {"phase": "Succeeded", "startedAt": "2020-01-01T00:00:00Z", "operation": {}, "syncResult": {"revision": %q}}}}`
)

// application is what the stand-in reads of an Application.
type application struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Project     string
		Source      struct{ Path string }
		Destination struct{ Namespace string }
		SyncPolicy  struct {
			Automated *struct {
				Enabled  *bool
				SelfHeal bool
			}
		}
	}
	Status struct {
		OperationState struct{ SyncResult struct{ Revision string } }
	}
}

// appProject is what the stand-in reads of an AppProject.
type appProject struct {
	Spec struct{ SyncWindows []syncWindow }
}

type syncWindow struct {
	Kind         string
	Applications []string
}

// syncs reports whether Argo CD would sync by itself, when the cluster differs from this revision.
func (app application) syncs(revision string, windows []syncWindow) bool {
	automated := app.Spec.SyncPolicy.Automated
	denies := func(window syncWindow) bool {
		return window.Kind == "deny" && slices.Contains(window.Applications, app.Name)
	}
	if automated == nil || (automated.Enabled != nil && !*automated.Enabled) || slices.ContainsFunc(windows, denies) {
		return false
	}
	return automated.SelfHeal || app.Status.OperationState.SyncResult.Revision != revision
}

// declared is an object as Git has it.
type declared struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

func (a *ArgoCDStandIn) reconcile(ctx context.Context, name string) error {
	app, err := read[application](ctx, a.apps, name)
	manifests, revision := a.committed(app.Spec.Source.Path)
	if err != nil || manifests == nil || app.Annotations["argocd.argoproj.io/skip-reconcile"] == "true" {
		return err
	}
	objects, err := cluster.Decode(manifests)
	if err != nil {
		return err
	}
	drifted, err := a.drifted(ctx, app, objects)
	if err != nil {
		return err
	}
	// Read again: a hold that was written before the drift must count.
	latest, err := read[application](ctx, a.apps, name)
	if err != nil || latest.ResourceVersion != app.ResourceVersion {
		return err
	}
	project, err := read[appProject](ctx, a.projects, app.Spec.Project)
	if err != nil {
		return err
	}
	state, synced := "Synced", app.Status.OperationState.SyncResult.Revision
	if len(drifted) > 0 && app.syncs(revision, project.Spec.SyncWindows) {
		for _, object := range drifted {
			if _, err := object.apply(ctx); err != nil {
				return err
			}
		}
		synced, drifted = revision, nil
	}
	if len(drifted) > 0 {
		state = "OutOfSync"
	}
	status := fmt.Appendf(nil, syncStatus, app.ResourceVersion, refreshKey, state, revision, inventory(objects, drifted), synced)
	_, err = a.apps.Patch(ctx, name, types.MergePatchType, status, metav1.PatchOptions{FieldManager: "argocd-application-controller"})
	return err
}

// inventory returns an Application's status.resources.
func inventory(objects []*unstructured.Unstructured, drifted []declared) []byte {
	entries := make([]string, len(objects))
	for i, object := range objects {
		kind, state := object.GroupVersionKind(), "Synced"
		if slices.ContainsFunc(drifted, func(each declared) bool { return each.Unstructured == object }) {
			state = "OutOfSync"
		}
		entries[i] = fmt.Sprintf(`{"group": %q, "version": %q, "kind": %q, "namespace": %q, "name": %q, "status": %q}`,
			kind.Group, kind.Version, kind.Kind, object.GetNamespace(), object.GetName(), state)
	}
	return []byte("[" + strings.Join(entries, ", ") + "]")
}

func read[T any](ctx context.Context, client dynamic.ResourceInterface, name string) (typed T, err error) {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return typed, err
	}
	text, err := object.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &typed)
	}
	return typed, err
}

// drifted returns the objects that a sync would change.
func (a *ArgoCDStandIn) drifted(ctx context.Context, app application, objects []*unstructured.Unstructured) ([]declared, error) {
	var drifted []declared
	for _, object := range objects {
		client, err := cluster.Locate(a.config, app.Spec.Destination.Namespace, object)
		if err != nil {
			return nil, err
		}
		id := fmt.Sprintf("%s:%s/%s:%s/%s", app.Name, object.GroupVersionKind().Group, object.GetKind(), object.GetNamespace(), object.GetName())
		if err := unstructured.SetNestedField(object.Object, id, "metadata", "annotations", "argocd.argoproj.io/tracking-id"); err != nil {
			return nil, err
		}
		wanted := declared{Unstructured: object, client: client}
		differs, err := wanted.differs(ctx)
		if err != nil {
			return nil, err
		}
		if differs {
			drifted = append(drifted, wanted)
		}
	}
	return drifted, nil
}

func (d declared) apply(ctx context.Context, dryRun ...string) (*unstructured.Unstructured, error) {
	return d.client.Apply(ctx, d.GetName(), d.Unstructured, metav1.ApplyOptions{FieldManager: argoManager, Force: true, DryRun: dryRun})
}

func (d declared) differs(ctx context.Context) (bool, error) {
	live, err := d.client.Get(ctx, d.GetName(), metav1.GetOptions{})
	if err != nil {
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	}
	synced, err := d.apply(ctx, metav1.DryRunAll)
	if err != nil {
		return false, err
	}
	if synced.GetResourceVersion() != live.GetResourceVersion() {
		return d.differs(ctx) // Someone wrote between the two reads.
	}
	live.SetManagedFields(nil)
	synced.SetManagedFields(nil)
	return !reflect.DeepEqual(live, synced), nil
}
