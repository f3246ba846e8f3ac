package hold_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const fluxHold = "kustomize.toolkit.fluxcd.io/reconcile"

func expectLabel(r *actionstest.Rig, target actions.Target, key, want string) {
	r.T.Helper()
	deployment, err := r.Client.AppsV1().Deployments(r.Name).Get(r.T.Context(), target.Name, metav1.GetOptions{})
	r.Must(err)
	got, set := deployment.Labels[key]
	if !set {
		got = "absent"
	}
	if got != want {
		r.T.Errorf("the label %s is %q, want %q", key, got, want)
	}
}

func TestAHoldRestoresExactlyWhatWasThere(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for was, labels := range map[string]string{"absent": "", "enabled": `,"` + fluxHold + `":"enabled"`} {
		web := r.UnderFlux(was, labels)
		first := r.Write(web, r.Plan(web, actions.Scale{To: 1}).Hold.Action)
		expectLabel(r, web, fluxHold, "disabled")
		r.ExpectSaid(first.Plan.Effects, "New commits do not reach it")
		if plan := r.Plan(web, actions.Scale{To: 1}); plan.Contested || plan.Hold == nil || !plan.Owners[0].Held {
			t.Errorf("under a hold, a scale is planned as %+v", plan)
		}

		r.TakeRequests()
		second := r.Write(web, actions.Hold{})
		r.ExpectNoWrite()
		if !first.Plan.Inverse.Fields().Overlap(second.Plan.Change.Fields()) {
			t.Error("the two holds are not taken for one")
		}
		release := *first.Plan.Inverse
		r.Follow(r.Write(web, release.Action)).EndsIn(actions.Done, "released to Flux")
		expectLabel(r, web, fluxHold, was)
		if noOp := r.Plan(web, release.Action).Found; noOp != "not held" {
			t.Errorf("a second release has Settled = %q", noOp)
		}
	}
}

func TestSomeoneElsesHoldIsNeverReleased(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.UnderFlux("web", "")
	stale := r.Plan(web, actions.Hold{})
	r.Patch(web, `{"metadata":{"labels":{"`+fluxHold+`":"disabled"}}}`)
	r.RefuseApply(stale, actions.Conflict, "Someone else has held Flux off")
	if plan := r.Plan(web, actions.Hold{}); plan.Found != "already held by someone else" || plan.Inverse != nil {
		t.Errorf("Found = %q, Inverse = %v", plan.Found, plan.Inverse)
	}
	if plan := r.Plan(web, actions.Scale{To: 1}); plan.Contested || plan.Hold != nil {
		t.Errorf("under that hold, a scale is planned as %+v", plan)
	}
	r.Write(web, stale.Inverse.Action)
	r.Write(web, actions.Hold{Release: true})
	r.ExpectNoWrite()
}

func TestAHoldNeedsAnOwnerAndItsIntegration(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.UnderFlux("web", "")
	r.RefusePlan(r.Create(actions.KindDeployment, "free"), actions.Hold{}, actions.Invalid, "nothing to hold off")
	r.Connect("", kube.Options{})
	if plan := r.Plan(web, actions.Scale{To: 1}); !plan.Contested || plan.Hold != nil {
		t.Errorf("with Flux off, a scale is planned as %+v", plan)
	}
	if refusal := r.RefusePlan(web, actions.Hold{}, actions.Forbidden, "Flux"); refusal.Code != actions.CodeIntegrationOff {
		t.Errorf("the code is %q", refusal.Code)
	}
}

// underArgoCD has the real Argo CD deploy web and api, as one Application.
func underArgoCD(r *actionstest.Rig) (web, api actions.Target, patch func(resource, name, manager, patch string) map[string]any) {
	r.T.Helper()
	manifests := actionstest.WorkloadYAML(actions.KindDeployment, "web", "replicas: 0") + "---" +
		actionstest.WorkloadYAML(actions.KindDeployment, "api", "replicas: 0")
	_, err := r.RunArgoCD(addons.ArgoCD).Commit(r.T.Context(), "shop", r.Name, []byte(manifests))
	r.Must(err)
	r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationArgoCD}, ArgoCDNamespace: r.Name})
	web = actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "web"}
	api = actions.Target{Namespace: r.Name, Kind: actions.KindDeployment, Name: "api"}
	kubetest.Eventually(r.T, "the Application to have made its objects", func() bool {
		_, errOfAPI := r.Cluster.Plan(r.T.Context(), actions.Change{Target: api, Action: actions.Hold{}})
		_, errOfWeb := r.Cluster.Plan(r.T.Context(), actions.Change{Target: web, Action: actions.Hold{}})
		return errOfAPI == nil && errOfWeb == nil
	})
	return web, api, func(resource, name, manager, patch string) map[string]any {
		r.T.Helper()
		patched, err := dynamic.NewForConfigOrDie(r.Config).
			Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: resource}).Namespace(r.Name).
			Patch(r.T.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager})
		r.Must(err)
		return patched.Object["spec"].(map[string]any)
	}
}

func TestAHoldOnArgoCD(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web, api, patch := underArgoCD(r)
	hold := r.Write(web, actions.Hold{})
	r.ExpectSaid(hold.Plan.Effects, "Nothing in Application “shop” is synced")
	if !hold.Plan.Inverse.Fields().Overlap(r.Plan(api, actions.Hold{}).Change.Fields()) {
		t.Error("two workloads of one Application do not share its hold")
	}
	trail := r.Follow(actionstest.Lingering(hold))
	trail.Reaches(actions.Done, "Argo CD is held off")
	patch("appprojects", "default", "argocd-server", `{"spec":{"syncWindows":[]}}`)
	if !trail.EndsIn(actions.PutBack, "the hold was taken away by “argocd-server”").Overwritten {
		t.Error("the hold is said to be in force")
	}

	// A stored hold on self-heal is another hold. It is released, but never set.
	planned, _ := hold.Plan.Change.Action.(actions.Hold)
	stored := actions.Hold{Owner: planned.Owner}
	hold.Plan.Change.Action = stored
	r.RefuseApply(*hold.Plan, actions.Conflict, "does not keep Argo CD off")
	if hold.Plan.Change.Fields().Overlap(hold.Plan.Inverse.Fields()) {
		t.Error("a window would take over the release of self-heal")
	}
	stored.Release = true
	for _, left := range []string{"false", "null"} { // Argo CD 2 drops a false value.
		patch("applications", "shop", "deckhand-hold", `{"spec":{"syncPolicy":{"automated":{"selfHeal":`+left+`}}}}`)
		r.Write(web, stored)
		if policy := fmt.Sprint(patch("applications", "shop", "test", "{}")["syncPolicy"]); policy != "map[automated:map[selfHeal:true]]" {
			t.Errorf("after a release from %s, the policy is %s", left, policy)
		}
	}
	patch("applications", "shop", "deckhand-hold", `{"spec":{"syncPolicy":{"automated":{"selfHeal":false}}}}`)
	release := r.Plan(web, stored)
	patch("applications", "shop", "argocd-server", `{"spec":{"syncPolicy":{"automated":null}}}`)
	r.TakeRequests()
	_, err := r.Cluster.Apply(t.Context(), release, nil)
	r.Must(err)
	r.ExpectNoWrite() // It would switch automatic sync on.

	// A window is taken away even if the Application is gone, since it would stop the next of that name.
	window := r.Write(api, actions.Hold{}).Plan.Inverse
	r.Must(dynamic.NewForConfigOrDie(r.Config).Resource(planned.Tool().Resource()).Namespace(r.Name).
		Delete(t.Context(), "shop", metav1.DeleteOptions{}))
	r.Write(api, window.Action)
	if windows := patch("appprojects", "default", "test", "{}")["syncWindows"]; windows != nil {
		t.Errorf("the project still has %v", windows)
	}
}

func TestAResourceSetIsNamedAndHasNoHold(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRigWith(t, actions.IntegrationFlux)
	web := r.Create(actions.KindDeployment, "web", "replicas: 0")
	r.PatchAs("flux-operator", web, `{"metadata":{"labels":{"resourceset.fluxcd.controlplane.io/name":"shop"}},"spec":{"replicas":1}}`)
	plan := r.Plan(web, actions.Scale{To: 2})
	r.ExpectSaid(plan.AllWarnings(), "Flux Operator manages this workload, through ResourceSet “shop”", "within an hour")
	if !plan.Contested || plan.Hold != nil {
		t.Errorf("a scale is planned as %+v", plan)
	}
	if r.Plan(web, actions.Restart{}).Contested {
		t.Error("a restart, which no manifest declares, is contested")
	}
	r.RefusePlan(web, actions.Hold{}, actions.Invalid, "no hold for a ResourceSet")
}
