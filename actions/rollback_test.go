package actions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestRollbackSkipsRestarts(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			web := r.run(kind, "web")
			r.patch(web, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop/app:2",
		"env":[{"name":"TOKEN","value":"hunter2"}]}]}}}}`)
			r.WaitReady(string(kind), "web")
			r.follow(r.write(web, actions.Restart{})).endsIn(actions.Done, "")

			history, err := r.cluster.History(t.Context(), web)
			r.must(err)
			wantHistory := []actions.Revision{
				{Number: 3, Current: true, RestartOnly: true},
				{
					Number: 2,
					Edits:  []actions.Edit{{Field: "app image", From: "shop/app:1", To: "shop/app:2"}, {Field: "app env TOKEN", From: "none", To: "set"}},
				},
				{Number: 1},
			}
			diff := cmp.Diff(wantHistory, history, cmpopts.IgnoreFields(actions.Revision{}, "Created"))
			if diff != "" || history[0].Created.IsZero() {
				t.Errorf("created %s\n%s", history[0].Created, diff)
			}

			watch := r.write(web, actions.Rollback{})
			wantEdits := []actions.Edit{
				{Field: "Revision", From: "3", To: "1"}, {Field: "app image", From: "shop/app:2", To: "shop/app:1"},
				{Field: "app env TOKEN", From: "set", To: "none"},
			}
			if diff := cmp.Diff(wantEdits, watch.Plan.Edits); diff != "" || !watch.Plan.Confirm {
				t.Errorf("Confirm = %t\n%s", watch.Plan.Confirm, diff)
			}
			r.follow(watch).endsIn(actions.Done, "")

			// Revision 1 is now revision 4, with nothing left over from the others.
			history, err = r.cluster.History(t.Context(), web)
			r.must(err)
			if len(history) != 3 || history[0].Number != 4 || !history[0].Current {
				t.Errorf("history: %+v", history)
			}
			if settled := r.plan(web, watch.Plan.Change.Action).Settled; settled != "already at revision 1" {
				t.Errorf("a second click would toggle: Settled = %q", settled)
			}
		})
	}
}

func TestRollbackOfABadDeployInMidRollout(t *testing.T) {
	t.Parallel()
	for kind, spec := range map[actions.Kind]string{actions.KindDeployment: "replicas: 3", actions.KindDaemonSet: ""} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.NeedsSimulator()
			web := r.run(kind, "web", spec)
			r.setImage(web, "shop/app:2-crash")
			bad := r.follow(r.write(web, actions.Observe{}))
			offers := bad.reaches(actions.Stalled, "crash loop").Offers
			r.expectNoWrite()

			rollback := offers[len(offers)-1].Change
			back := r.follow(r.write(rollback.Target, rollback.Action))
			back.endsIn(actions.Done, "")
			back.never(actions.Stalled)
			bad.endsIn(actions.Replaced, "replaced by a newer rollout")
			if image := r.read(web).Images[0]; image != "shop/app:1" {
				t.Errorf("image = %s", image)
			}
		})
	}
}

func TestRollbackOfAStatefulSetNeedsItsBrokenPodDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.NeedsSimulator()
	db := r.run(actions.KindStatefulSet, "db", "replicas: 2")
	r.setImage(db, "shop/app:2-missing")
	r.follow(r.write(db, actions.Observe{})).reaches(actions.Stalled, "cannot pull")

	watch := r.write(db, actions.Rollback{})
	r.expectSaid(watch.Plan.Warnings, "“db-1”", "delete that pod")
	trail := r.follow(watch)
	trail.reaches(actions.Stalled, "Pod “db-1” is not ready")
	r.must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "db-1", metav1.DeleteOptions{}))
	trail.endsIn(actions.Done, "2/2 ready")
}

func TestRollbackIsPinned(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 0")
	r.refusePlan(web, actions.Rollback{}, actions.Invalid, "no earlier revision")
	r.release(web, "shop/app:2")
	r.refusePlan(web, actions.Rollback{Revision: 7}, actions.Invalid, "no revision 7", "2, 1")
	if settled := r.plan(web, actions.Rollback{Revision: 2}).Settled; settled != "already at revision 2" {
		t.Errorf("Settled = %q", settled)
	}
	plan := r.plan(web, actions.Rollback{})
	r.release(web, "shop/app:3")
	r.refuseApply(plan, actions.Conflict, "changed the template")
	r.refusePlan(web, plan.Change.Action, actions.Conflict, "changed the template")
	r.expectNoWrite()

	r.write(web, actions.Rollback{Revision: 1})
	if image := r.read(web).Images[0]; image != "shop/app:1" {
		t.Errorf("image = %s", image)
	}
}

func TestRevisionsShowNoSecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 0")
	for _, secret := range []string{"hunter2", "hunter3"} {
		r.patch(web, strings.ReplaceAll(`{"spec":{"template":{
			"metadata":{"annotations":{"note":"SECRET"}},
			"spec":{"containers":[{
				"name":"app", "command":["SECRET"], "args":["--password=SECRET"], "env":[{"name":"TOKEN","value":"SECRET"}],
				"livenessProbe":{"httpGet":{"port":80,"path":"/?key=SECRET"}}
			}]}
		}}}`, "SECRET", secret))
		r.WaitReady("deployment", "web")
	}
	history, err := r.cluster.History(t.Context(), web)
	r.must(err)
	plan := r.plan(web, actions.Rollback{})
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
	r := newRig(t)
	db := r.run(actions.KindStatefulSet, "db", "replicas: 3", "updateStrategy: {rollingUpdate: {partition: 2}}")
	r.setImage(db, "shop/app:2")
	r.follow(r.write(db, actions.Observe{})).endsIn(actions.Done, "3/3 ready")
	r.follow(r.write(db, actions.Rollback{})).endsIn(actions.Done, "3/3 ready")
	canary, err := r.Client.CoreV1().Pods(r.Name).Get(t.Context(), "db-2", metav1.GetOptions{})
	r.must(err)
	if image := canary.Spec.Containers[0].Image; image != "shop/app:1" {
		t.Errorf("done while db-2 runs %s", image)
	}
}
