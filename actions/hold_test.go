package actions_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const fluxHold = "kustomize.toolkit.fluxcd.io/reconcile"

// underFlux makes a Deployment that bears Flux's mark and these further labels. No controller runs.
func (r *rig) underFlux(name, labels string) actions.Target {
	r.t.Helper()
	r.connect("", actions.Options{Integrations: []actions.Integration{actions.IntegrationFlux}})
	target := r.create(actions.KindDeployment, name, "replicas: 0")
	r.patch(target, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"shop"`+labels+`}}}`)
	return target
}

func (r *rig) expectLabel(target actions.Target, key, want string) {
	r.t.Helper()
	deployment, err := r.Client.AppsV1().Deployments(r.Name).Get(r.t.Context(), target.Name, metav1.GetOptions{})
	r.must(err)
	got, set := deployment.Labels[key]
	if !set {
		got = "absent"
	}
	if got != want {
		r.t.Errorf("the label %s is %q, want %q", key, got, want)
	}
}

func TestAHoldRestoresExactlyWhatWasThere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for was, labels := range map[string]string{"absent": "", "enabled": `,"` + fluxHold + `":"enabled"`} {
		web := r.underFlux(was, labels)
		first := r.write(web, r.plan(web, actions.Scale{To: 1}).Hold.Action)
		r.expectLabel(web, fluxHold, "disabled")
		r.expectSaid(first.Plan.Effects, "New commits do not reach it")
		if plan := r.plan(web, actions.Scale{To: 1}); plan.Contested || plan.Hold == nil || !plan.Owners[0].Held {
			t.Errorf("under a hold, a scale is planned as %+v", plan)
		}

		r.takeRequests()
		second := r.write(web, actions.Hold{})
		r.expectNoWrite()
		if !first.Plan.Inverse.Fields().Overlap(second.Plan.Change.Fields()) {
			t.Error("the two holds are not taken for one")
		}
		release := *first.Plan.Inverse
		r.follow(r.write(web, release.Action)).endsIn(actions.Done, "released to Flux")
		r.expectLabel(web, fluxHold, was)
		if settled := r.plan(web, release.Action).Settled; settled != "not held" {
			t.Errorf("a second release has Settled = %q", settled)
		}
	}
}

func TestSomeoneElsesHoldIsNeverReleased(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.underFlux("web", "")
	stale := r.plan(web, actions.Hold{})
	r.patch(web, `{"metadata":{"labels":{"`+fluxHold+`":"disabled"}}}`)
	r.refuseApply(stale, actions.Conflict, "Someone else has held Flux off")
	if plan := r.plan(web, actions.Hold{}); plan.Settled != "already held by someone else" || plan.Inverse != nil {
		t.Errorf("Settled = %q, Inverse = %v", plan.Settled, plan.Inverse)
	}
	if plan := r.plan(web, actions.Scale{To: 1}); plan.Contested || plan.Hold != nil {
		t.Errorf("under that hold, a scale is planned as %+v", plan)
	}
	r.write(web, stale.Inverse.Action)
	r.write(web, actions.Hold{Release: true})
	r.expectNoWrite()
}

func TestAHoldNeedsAnOwnerAndItsIntegration(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.underFlux("web", "")
	r.refusePlan(r.create(actions.KindDeployment, "free"), actions.Hold{}, actions.Invalid, "nothing to hold off")
	r.connect("", actions.Options{})
	if plan := r.plan(web, actions.Scale{To: 1}); !plan.Contested || plan.Hold != nil {
		t.Errorf("with Flux off, a scale is planned as %+v", plan)
	}
	if refusal := r.refusePlan(web, actions.Hold{}, actions.Forbidden, "Flux"); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("the code is %q", refusal.Code)
	}
}

// underArgoCD has the stand-in deploy web and api, as one Application.
func (r *rig) underArgoCD() (web, api actions.Target, patchApplication func(manager, patch string)) {
	r.t.Helper()
	manifests := workloadYAML(actions.KindDeployment, "web", "replicas: 0") + "---" +
		workloadYAML(actions.KindDeployment, "api", "replicas: 0")
	_, err := r.RunArgoCD().Commit(r.t.Context(), "shop", r.Name, []byte(manifests))
	r.must(err)
	r.connect("", actions.Options{Integrations: []actions.Integration{actions.IntegrationArgoCD}, ArgoCDNamespace: r.Name})
	web = actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	api = actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "api"}
	kubetest.Eventually(r.t, "the Application to list its objects", func() bool {
		_, err := r.cluster.Plan(r.t.Context(), actions.Change{Target: api, Action: actions.Hold{}})
		return err == nil
	})
	applications := dynamic.NewForConfigOrDie(r.Config).
		Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}).Namespace(r.Name)
	return web, api, func(manager, patch string) {
		r.t.Helper()
		_, err := applications.Patch(r.t.Context(), "shop", types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager})
		r.must(err)
	}
}

func TestAHoldCoversTheWholeApplication(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web, api, patchApplication := r.underArgoCD()
	hold := r.write(web, actions.Hold{})
	r.expectSaid(hold.Plan.Effects, "the whole of Application “shop”")
	if !hold.Plan.Inverse.Fields().Overlap(r.plan(api, actions.Hold{}).Change.Fields()) {
		t.Error("two workloads of one Application do not share its hold")
	}
	trail := r.follow(lingering(hold))
	trail.reaches(actions.Done, "Argo CD is held off")
	patchApplication("argocd-controller", `{"spec":{"syncPolicy":{"automated":{"selfHeal":true}}}}`)
	if !trail.endsIn(actions.PutBack, "the hold was taken away by Argo CD (“argocd-controller”)").Overwritten {
		t.Error("the hold is said to be in force")
	}
}

func TestAReleaseNeverSwitchesAutomaticSyncOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web, _, patchApplication := r.underArgoCD()
	release := r.write(web, actions.Hold{}).Plan.Inverse

	// A writer that drops false values has not ended the hold, and neither has the loss of the workload.
	patchApplication("argocd-server", `{"spec":{"syncPolicy":{"automated":{"selfHeal":null}}}}`)
	r.remove(web)
	planned := r.plan(release.Target, release.Action)
	r.expectSaid(planned.Warnings, "everything in Application “shop”")

	patchApplication("argocd-server", `{"spec":{"syncPolicy":{"automated":null}}}`)
	r.takeRequests()
	_, err := r.cluster.Apply(t.Context(), planned, nil)
	r.must(err)
	r.expectNoWrite()
}
