package actions_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestPauseHoldsARolloutUntilResumed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 2")
	r.release(web, "shop/app:2")
	if settled := r.plan(web, actions.Pause{Paused: false}).Settled; settled != "not paused" {
		t.Errorf("Settled = %q", settled)
	}
	restart, rival := r.plan(web, actions.Restart{}), r.plan(web, actions.Pause{Paused: true})

	pause := r.write(web, actions.Pause{Paused: true})
	if offers := offerLabels(r.follow(pause).endsIn(actions.Done, "paused at 2/2 updated").Offers); offers != "Resume" {
		t.Errorf("offers: %s", offers)
	}
	r.takeRequests()
	if settled := r.plan(web, actions.Pause{Paused: true}).Settled; settled != "already paused" {
		t.Errorf("Settled = %q", settled)
	}
	r.refuseApply(rival, actions.Conflict, "was paused in the meantime")
	for _, refusal := range []*actions.Refusal{
		r.refuseApply(restart, actions.Invalid, "is paused"),
		r.refusePlan(web, actions.Restart{}, actions.Invalid, "is paused"),
		r.refusePlan(web, actions.Rollback{}, actions.Invalid, "is paused"),
	} {
		if offerLabels(refusal.Offers) != "Resume" || refusal.Offers[0].Change != *pause.Plan.Inverse {
			t.Errorf("offers: %+v", refusal.Offers)
		}
	}
	r.expectNoWrite()

	r.setImage(web, "shop/app:3")
	resume := r.write(web, pause.Plan.Inverse.Action)
	if pause.Plan.Verb != "Pause" || resume.Plan.Verb != "Resume" || resume.Plan.Rollout == nil {
		t.Errorf("got %+v, then %+v", pause.Plan, resume.Plan)
	}
	r.follow(resume).endsIn(actions.Done, "2/2 ready")
	r.follow(pause).endsIn(actions.Replaced, "resumed since")
}

func TestOnlyADeploymentPauses(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.refusePlan(r.create(actions.KindStatefulSet, "db", "replicas: 0"), actions.Pause{Paused: true}, actions.Invalid, "Only a Deployment")
}
