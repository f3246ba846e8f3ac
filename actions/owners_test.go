package actions_test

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
)

// applyAs is a tool's server-side apply.
func (r *rig) applyAs(manager, name, manifest string) {
	r.t.Helper()
	options := metav1.PatchOptions{FieldManager: manager, Force: new(true)}
	_, err := r.Client.AppsV1().Deployments(r.Name).Patch(r.t.Context(), name, types.ApplyPatchType, []byte(manifest), options)
	r.must(err)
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
	r := newRig(t)
	owned, synced := r.run(actions.KindDeployment, "owned", "replicas: 0"), r.run(actions.KindDeployment, "synced", "replicas: 0")
	r.patch(owned,
		`{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Shop","name":"main","uid":"1","controller":true}]}}`)
	r.patch(synced, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"shop"}}}`)
	r.release(owned, "shop/app:2")
	r.release(synced, "shop/app:2")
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
		r.expectSaid(r.plan(owned, test.action).Warnings, "Shop “main”")
		if plan := r.plan(synced, test.action); plan.Contested != test.inGit {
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
			r := newRig(t)
			web := r.run(actions.KindDeployment, "web", "replicas: 0")
			r.patch(web,
				`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop/app:2","resources":{"requests":{"cpu":"10m"}}}]}}}}`)
			r.WaitReady("deployment", "web")
			trail := r.follow(lingering(r.write(web, test.action)))
			trail.reaches(actions.Done, "")
			r.applyAs("kustomize-controller", "web", declaring(test.container))
			trail.endsIn(test.state, test.summary)
		})
	}
}

func TestAWatchOutlastsTheOwnersInterval(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.underFlux("web", "")
	watch := r.write(web, actions.Scale{To: 1})
	watch.Linger = time.Now().Add(-time.Second)
	trail := r.follow(watch)
	trail.reaches(actions.Done, "")
	r.applyAs("kustomize-controller", "web", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0}}")
	trail.endsIn(actions.PutBack, "put back to 0 by Flux (“kustomize-controller”)")
}

func TestFieldsAreGivenUpEvenIfTheAnswerWasLost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	manifest := workloadYAML(actions.KindDeployment, "web", "replicas: 1")
	r.applyAs("helm", "web", manifest)
	web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	r.patch(web, `{"metadata":{"annotations":{"meta.helm.sh/release-name":"shop"}}}`)
	upgrade := func() error {
		options := metav1.PatchOptions{FieldManager: "helm", DryRun: []string{metav1.DryRunAll}}
		_, err := r.Client.AppsV1().Deployments(r.Name).Patch(t.Context(), "web", types.ApplyPatchType, []byte(manifest), options)
		return err
	}
	plan := r.plan(web, actions.Scale{To: 2})
	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPatch {
			return nil, http.ErrHandlerTimeout
		}
		return next.RoundTrip(request)
	})
	receipt, err := r.cluster.Apply(t.Context(), plan, nil)
	r.must(err)
	if upgrade() == nil {
		t.Fatal("a field that Deckhand holds gives no conflict")
	}
	r.expectSaid(r.follow(actions.Watch{Plan: plan, Receipt: receipt}).endsIn(actions.Done, "").Notes, "--force-conflicts")

	r.interceptWith(nil)
	_, _, err = r.cluster.Landed(t.Context(), plan)
	r.must(err)
	r.must(upgrade())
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
			r := newRig(t)
			web := actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
			deploy := func(manifest string) corev1.PodSpec {
				deployed, err := r.Client.AppsV1().Deployments(r.Name).
					Patch(t.Context(), "web", types.ApplyPatchType, []byte(manifest), metav1.PatchOptions{FieldManager: manager, Force: &force})
				r.must(err)
				r.WaitReady("deployment", "web")
				return deployed.Spec.Template.Spec
			}
			deploy(declareWeb("1", first))
			bad := deploy(declareWeb("2", later))
			r.write(web, actions.Rollback{})
			r.write(web, actions.Restart{})
			r.write(web, actions.Scale{To: 1})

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
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 0")
	release := func(container string) {
		r.patchAs("helm", web, `{"metadata":{"annotations":{"meta.helm.sh/release-name":"shop"}},
			"spec":{"template":{"spec":{"containers":[{"name":"app",`+container+`}]}}}}`)
		r.WaitReady("deployment", "web")
	}
	release(`"image":"shop/app:2","env":[{"name":"OLD","value":"x"}]`)
	if warnings := r.plan(web, actions.Rollback{}).Warnings; len(warnings) > 0 {
		t.Errorf("a rollback that adds nothing warns: %q", warnings)
	}
	release(`"image":"shop/app:3","env":null`)
	r.expectSaid(r.plan(web, actions.Rollback{}).Warnings, "Helm removes only what it set itself", "fail on it: app env OLD.")
}
