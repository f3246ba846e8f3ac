package ownership_test

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

// applyAs is a tool's server-side apply.
func applyAs(r *actionstest.Rig, manager, name, manifest string) {
	r.T.Helper()
	options := metav1.PatchOptions{FieldManager: manager, Force: new(true)}
	_, err := r.Client.AppsV1().Deployments(r.Name).Patch(r.T.Context(), name, types.ApplyPatchType, []byte(manifest), options)
	r.Must(err)
}

func declaring(container string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [" + container + "]}}}}"
}

func permanentCPU(cpu string) actions.MakePermanent {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	return actions.MakePermanent{Container: "app", Resources: corev1.ResourceRequirements{Requests: requests}}
}

func TestEveryWriteNamesItsOwners(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	owned, synced := r.Start(actions.KindDeployment, "owned", "replicas: 0"), r.Start(actions.KindDeployment, "synced", "replicas: 0")
	r.Patch(owned,
		`{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Shop","name":"main","uid":"1","controller":true}]}}`)
	r.Patch(synced, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"shop"}}}`)
	r.Release(owned, "shop/app:2")
	r.Release(synced, "shop/app:2")
	for _, test := range []struct {
		action actions.Action
		inGit  bool
	}{
		{actions.Scale{To: 1}, true},
		{actions.Rollback{}, true},
		{permanentCPU("20m"), true},
		{actions.Delete{}, true},
		{actions.Restart{}, false},
		{actions.Pause{Paused: true}, false},
	} {
		r.ExpectSaid(r.Plan(owned, test.action).AllWarnings(), "Shop “main”")
		if plan := r.Plan(synced, test.action); plan.Contested != test.inGit {
			t.Errorf("%T under Flux: Contested = %t with %q", test.action, plan.Contested, plan.Warnings)
		}
	}
}

func TestAnUndoneTemplateIsToldFromANewerOne(t *testing.T) {
	t.Parallel()
	const byFlux = "put back by Flux (“kustomize-controller”)"
	for name, test := range map[string]struct {
		action    actions.Action
		container string
		state     actions.State
		summary   string
	}{
		"rollback undone":  {actions.Rollback{}, "{name: app, image: 'shop/app:2'}", actions.PutBack, byFlux},
		"rollback, a fix":  {actions.Rollback{}, "{name: app, image: 'shop/app:3'}", actions.Done, "0/0 ready"},
		"size undone":      {permanentCPU("20m"), "{name: app, resources: {requests: {cpu: 10m}}}", actions.PutBack, byFlux},
		"size, a new size": {permanentCPU("20m"), "{name: app, resources: {requests: {cpu: 30m}}}", actions.Done, "0/0 ready"},
		"restart, a fix":   {actions.Restart{}, "{name: app, image: 'shop/app:3'}", actions.Done, "0/0 ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(actions.KindDeployment, "web", "replicas: 0")
			r.Patch(web,
				`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop/app:2","resources":{"requests":{"cpu":"10m"}}}]}}}}`)
			r.WaitReady("deployment", "web")
			trail := r.Follow(actionstest.Lingering(r.Write(web, test.action)))
			trail.Reaches(actions.Done, "")
			applyAs(r, "kustomize-controller", "web", declaring(test.container))
			trail.EndsIn(test.state, test.summary)
		})
	}
}

func TestAWatchOutlastsTheOwnersInterval(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.UnderFlux("web", "")
	watch := r.Write(web, actions.Scale{To: 1})
	watch.Linger = time.Now().Add(-time.Second)
	trail := r.Follow(watch)
	trail.Reaches(actions.Done, "")
	applyAs(r, "kustomize-controller", "web", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0}}")
	trail.EndsIn(actions.PutBack, "put back to 0 by Flux (“kustomize-controller”)")
}

func TestFieldsAreReleasedEvenIfTheAnswerWasLost(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	manifest := actionstest.WorkloadYAML(actions.KindDeployment, "web", "replicas: 1")
	applyAs(r, "helm", "web", manifest)
	web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	r.Patch(web, `{"metadata":{"annotations":{"meta.helm.sh/release-name":"shop"}}}`)
	upgrade := func() error {
		options := metav1.PatchOptions{FieldManager: "helm", DryRun: []string{metav1.DryRunAll}}
		_, err := r.Client.AppsV1().Deployments(r.Name).Patch(t.Context(), "web", types.ApplyPatchType, []byte(manifest), options)
		return err
	}
	plan := r.Plan(web, actions.Scale{To: 2})
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPatch {
			return nil, http.ErrHandlerTimeout
		}
		return next.RoundTrip(request)
	})
	receipt, err := r.Cluster.Apply(t.Context(), plan, nil)
	r.Must(err)
	if upgrade() == nil {
		t.Fatal("a field that Deckhand holds gives no conflict")
	}
	r.ExpectSaid(r.Follow(actions.Watch{Plan: &plan, Receipt: receipt}).EndsIn(actions.Done, "").Notes, "--force-conflicts")

	r.InterceptWith(nil)
	_, _, err = r.Cluster.Landed(t.Context(), plan)
	r.Must(err)
	r.Must(upgrade())
}

// declareWeb is one release of web, with the further fields of its container.
func declareWeb(tag, fields string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {meta.helm.sh/release-name: shop}},
		spec: {replicas: 0, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "shop/app:` + tag + `", ` + fields + `}]}}}}`
}

func TestTheDeployAfterARollbackIsWhatItDeclares(t *testing.T) {
	t.Parallel()
	const (
		first = "env: [{name: OLD, value: x}], readinessProbe: {httpGet: {port: 80}}}, {name: sidecar, image: 'shop/sidecar:1'"
		later = "readinessProbe: {tcpSocket: {port: 80}}"
	)
	for manager, force := range map[string]bool{"helm": false, "kubectl": false, "kustomize-controller": true, "argocd-controller": true} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
			deploy := func(manifest string) corev1.PodSpec {
				deployed, err := r.Client.AppsV1().Deployments(r.Name).
					Patch(t.Context(), "web", types.ApplyPatchType, []byte(manifest), metav1.PatchOptions{FieldManager: manager, Force: &force})
				r.Must(err)
				r.WaitReady("deployment", "web")
				return deployed.Spec.Template.Spec
			}
			deploy(declareWeb("1", first))
			bad := deploy(declareWeb("2", later))
			r.Write(web, actions.Rollback{})
			r.Write(web, actions.Restart{})
			r.Write(web, actions.Scale{To: 1})

			fixed := deploy(declareWeb("3", later))
			bad.Containers[0].Image = "shop/app:3"
			if !reflect.DeepEqual(fixed, bad) {
				t.Errorf("the fix has these containers:\n%+v\nwant:\n%+v", fixed.Containers, bad.Containers)
			}
		})
	}
}

func TestARollbackNamesWhatAClientSideDeployWouldKeep(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 0")
	release := func(container string) {
		r.PatchAs("helm", web, `{"metadata":{"annotations":{"meta.helm.sh/release-name":"shop"}},
			"spec":{"template":{"spec":{"containers":[{"name":"app",`+container+`}]}}}}`)
		r.WaitReady("deployment", "web")
	}
	release(`"image":"shop/app:2","env":[{"name":"OLD","value":"x"}]`)
	if warnings := r.Plan(web, actions.Rollback{}).AllWarnings(); len(warnings) > 0 {
		t.Errorf("a rollback that adds nothing warns: %q", warnings)
	}
	release(`"image":"shop/app:3","env":null`)
	r.ExpectSaid(r.Plan(web, actions.Rollback{}).Warnings, "Helm removes only what it set itself", "fail on it: app env OLD.")
}
