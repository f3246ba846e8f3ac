package rollouts_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestPauseStopsARolloutUntilResumed(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 2")
	r.Release(web, "shop/app:2")
	if noOp := r.Plan(web, actions.Pause{Paused: false}).Found; noOp != "not paused" {
		t.Errorf("Settled = %q", noOp)
	}
	restart, rival := r.Plan(web, actions.Restart{}), r.Plan(web, actions.Pause{Paused: true})

	pause := r.Write(web, actions.Pause{Paused: true})
	if offers := actionstest.OfferLabels(r.Follow(pause).EndsIn(actions.Done, "paused at 2/2 updated").Offers); offers != "Resume" {
		t.Errorf("offers: %s", offers)
	}
	r.TakeRequests()
	if noOp := r.Plan(web, actions.Pause{Paused: true}).Found; noOp != "already paused" {
		t.Errorf("Settled = %q", noOp)
	}
	r.RefuseApply(rival, actions.Conflict, "was paused in the meantime")
	for _, refusal := range []*actions.Refusal{
		r.RefuseApply(restart, actions.Invalid, "is paused"),
		r.RefusePlan(web, actions.Restart{}, actions.Invalid, "is paused"),
		r.RefusePlan(web, actions.Rollback{}, actions.Invalid, "is paused"),
	} {
		if actionstest.OfferLabels(refusal.Offers) != "Resume" || refusal.Offers[0].Change != *pause.Plan.Inverse {
			t.Errorf("offers: %+v", refusal.Offers)
		}
	}
	r.ExpectNoWrite()

	r.SetImage(web, "shop/app:3")
	resume := r.Write(web, pause.Plan.Inverse.Action)
	if pause.Plan.Verb != "Pause" || resume.Plan.Verb != "Resume" || resume.Plan.Rollout == nil {
		t.Errorf("got %+v, then %+v", pause.Plan, resume.Plan)
	}
	r.Follow(resume).EndsIn(actions.Done, "2/2 ready")
	r.Follow(pause).EndsIn(actions.Replaced, "resumed since")
}

func TestOnlyADeploymentPauses(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	r.RefusePlan(r.Create(actions.KindStatefulSet, "db", "replicas: 0"), actions.Pause{Paused: true}, actions.Invalid, "Only a Deployment")
}
