package rollouts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestRollbackSkipsRestarts(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(kind, "web")
			r.Patch(web, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop/app:2",
		"env":[{"name":"TOKEN","value":"hunter2"}]}]}}}}`)
			r.WaitReady(string(kind), "web")
			r.Follow(r.Write(web, actions.Restart{})).EndsIn(actions.Done, "")

			history, err := inspect.History(t.Context(), r.Kube, web)
			r.Must(err)
			wantHistory := []actions.Revision{
				{Number: 3, Current: true, RestartOnly: true},
				{
					Number: 2, Restorable: true,
					Edits: []actions.Edit{{Field: "app image", From: "shop/app:1", To: "shop/app:2"}, {Field: "app env TOKEN", From: "none", To: "set"}},
				},
				{Number: 1, Restorable: true},
			}
			diff := cmp.Diff(wantHistory, history, cmpopts.IgnoreFields(actions.Revision{}, "Created"))
			if diff != "" || history[0].Created.IsZero() {
				t.Errorf("created %s\n%s", history[0].Created, diff)
			}

			watch := r.Write(web, actions.Rollback{})
			wantEdits := []actions.Edit{
				{Field: "Revision", From: "3", To: "1"}, {Field: "app image", From: "shop/app:2", To: "shop/app:1"},
				{Field: "app env TOKEN", From: "set", To: "none"},
			}
			if diff := cmp.Diff(wantEdits, watch.Plan.Edits); diff != "" || !watch.Plan.Confirm {
				t.Errorf("Confirm = %t\n%s", watch.Plan.Confirm, diff)
			}
			r.Follow(watch).EndsIn(actions.Done, "")

			// Revision 1 is now revision 4, with nothing left over from the others.
			history, err = inspect.History(t.Context(), r.Kube, web)
			r.Must(err)
			if len(history) != 3 || history[0].Number != 4 || !history[0].Current {
				t.Errorf("history: %+v", history)
			}
			if noOp := r.Plan(web, watch.Plan.Change.Action).Found; noOp != "already at revision 1" {
				t.Errorf("a second click would toggle: Settled = %q", noOp)
			}
		})
	}
}

func TestRollbackOfABadDeployInMidRollout(t *testing.T) {
	t.Parallel()
	for kind, spec := range map[actions.Kind]string{actions.KindDeployment: "replicas: 3", actions.KindDaemonSet: ""} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			r.NeedsSimulator()
			web := r.Start(kind, "web", spec)
			r.SetImage(web, "shop/app:2-crash")
			bad := r.Follow(r.Write(web, actions.Observe{}))
			offers := bad.Reaches(actions.Stalled, "crash loop").Offers
			r.ExpectNoWrite()

			rollback := offers[len(offers)-1].Change
			back := r.Follow(r.Write(rollback.Target, rollback.Action))
			back.EndsIn(actions.Done, "")
			back.Never(actions.Stalled)
			bad.EndsIn(actions.Replaced, "replaced by a newer rollout")
			if image := r.Read(web).Images[0]; image != "shop/app:1" {
				t.Errorf("image = %s", image)
			}
		})
	}
}

func TestRollbackOfAStatefulSetNeedsItsBrokenPodDeleted(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	r.NeedsSimulator()
	db := r.Start(actions.KindStatefulSet, "db", "replicas: 2")
	r.SetImage(db, "shop/app:2-missing")
	r.Follow(r.Write(db, actions.Observe{})).Reaches(actions.Stalled, "cannot pull")

	watch := r.Write(db, actions.Rollback{})
	r.ExpectSaid(watch.Plan.Warnings, "“db-1”", "delete that pod")
	trail := r.Follow(watch)
	trail.Reaches(actions.Stalled, "Pod “db-1” is not ready")
	r.Must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "db-1", metav1.DeleteOptions{}))
	trail.EndsIn(actions.Done, "2/2 ready")
}

func TestRollbackIsPinned(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 0")
	r.RefusePlan(web, actions.Rollback{}, actions.Invalid, "no earlier revision")
	r.Release(web, "shop/app:2")
	r.RefusePlan(web, actions.Rollback{Revision: 7}, actions.Invalid, "no revision 7", "2, 1")
	if noOp := r.Plan(web, actions.Rollback{Revision: 2}).Found; noOp != "already at revision 2" {
		t.Errorf("Settled = %q", noOp)
	}
	plan := r.Plan(web, actions.Rollback{})
	r.Release(web, "shop/app:3")
	r.RefuseApply(plan, actions.Conflict, "changed the template")
	r.RefusePlan(web, plan.Change.Action, actions.Conflict, "changed the template")
	r.ExpectNoWrite()

	r.Write(web, actions.Rollback{Revision: 1})
	if image := r.Read(web).Images[0]; image != "shop/app:1" {
		t.Errorf("image = %s", image)
	}
}

func TestRevisionsShowNoSecret(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 0")
	for _, secret := range []string{"hunter2", "hunter3"} {
		r.Patch(web, strings.ReplaceAll(`{"spec":{"template":{
			"metadata":{"annotations":{"note":"SECRET"}},
			"spec":{"containers":[{
				"name":"app", "command":["SECRET"], "args":["--password=SECRET"], "env":[{"name":"TOKEN","value":"SECRET"}],
				"livenessProbe":{"httpGet":{"port":80,"path":"/?key=SECRET"}}
			}]}
		}}}`, "SECRET", secret))
		r.WaitReady("deployment", "web")
	}
	history, err := inspect.History(t.Context(), r.Kube, web)
	r.Must(err)
	plan := r.Plan(web, actions.Rollback{})
	if shown := fmt.Sprintf("%+v %+v", history, plan); strings.Contains(shown, "hunter") {
		t.Errorf("a secret is shown: %s", shown)
	}
	var fields []string
	for _, edit := range plan.Edits {
		fields = append(fields, edit.Field)
	}
	diff := cmp.Diff([]string{"Revision", "app env TOKEN", "app args", "app command", "app livenessProbe", "annotation note"}, fields)
	if diff != "" {
		t.Error(diff)
	}
}

func TestRollbackAboveAPartitionWaitsForItsPod(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	db := r.Start(actions.KindStatefulSet, "db", "replicas: 3", "updateStrategy: {rollingUpdate: {partition: 2}}")
	r.SetImage(db, "shop/app:2")
	r.Follow(r.Write(db, actions.Observe{})).EndsIn(actions.Done, "3/3 ready")
	r.Follow(r.Write(db, actions.Rollback{})).EndsIn(actions.Done, "3/3 ready")
	canary, err := r.Client.CoreV1().Pods(r.Name).Get(t.Context(), "db-2", metav1.GetOptions{})
	r.Must(err)
	if image := canary.Spec.Containers[0].Image; image != "shop/app:1" {
		t.Errorf("done while db-2 runs %s", image)
	}
}
