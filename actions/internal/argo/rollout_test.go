package argo

import "testing"

func TestAHealthyStatusThatOnlyNotesAResumeIsNotYetObserved(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		phase, reason string
		observed      bool
	}{{"Healthy", "RolloutResumed", false}, {"Progressing", "RolloutResumed", true}, {"Healthy", "NewReplicaSetAvailable", true}} {
		var r Rollout
		r.Status.Phase, r.Status.Conditions = each.phase, []Condition{{Type: "Progressing", Reason: each.reason}}
		if r.Observed() != each.observed {
			t.Errorf("%s after %s: observed is %t", each.phase, each.reason, r.Observed())
		}
	}
}
